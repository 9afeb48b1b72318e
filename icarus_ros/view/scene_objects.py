"""The perceived objects as the page shows them."""

from collections import defaultdict
from functools import lru_cache
from typing import Any

from icarus_ros.cognition.scene import Scene
from icarus_ros.language.definitions import PLACE_AND_SIZE
from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import Domain, Pattern
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.perception.hands import held
from icarus_ros.view.replay import Replay


def describe_objects(scene: Scene, replay: Replay | None) -> list[dict[str, Any]]:
    """An object `matters` if a pattern of the domain could match it, or a belief names it.

    Its `states` are the attributes that those patterns read, beside its place and its size. With no
    replay the domain is unknown, so every object and every attribute counts.
    """
    in_hand = held(scene)
    objects = []
    for percept in scene.percepts():
        key = fold(percept.name)
        unseen = scene.unseen.get(key)
        state = "seen"
        if unseen:
            state = "hidden" if unseen.hidden else "missing"
        read: set[str] | None = set(percept.attributes)
        if replay:
            read = _attributes_read(percept, replay.agent.compiled.domain)
        is_named = replay is not None and read is None and replay.replayed.beliefs.mentions(key)
        objects.append(
            {
                "kind": percept.kind,
                "name": percept.name,
                "held": key in in_hand,
                "state": state,
                "unseen": str(unseen) if unseen else "",
                "attributes": dict(percept.attributes),
                "matters": read is not None or is_named,
                "states": sorted((read or set()).intersection(percept.attributes) - PLACE_AND_SIZE),
            }
        )
    return objects


def _attributes_read(percept: Percept, domain: Domain) -> set[str] | None:
    """None if no pattern is about the object."""
    by_subject = _attributes_by_subject(domain)
    subjects = [(percept.kind, ""), (percept.kind, fold(percept.name))]
    found = [by_subject[subject] for subject in subjects if subject in by_subject]
    return set().union(*found) if found else None


@lru_cache(maxsize=4)
def _attributes_by_subject(domain: Domain) -> dict[tuple[str, str], set[str]]:
    read: dict[tuple[str, str], set[str]] = defaultdict(set)
    for body in domain.bodies:
        for pattern in body.percepts:
            read[_subject_of(pattern)].update(name for name, _ in pattern.attributes)
    return dict(read)


def _subject_of(pattern: Pattern) -> tuple[str, str]:
    """Its kind, and its object's name if it is about only one."""
    return pattern.kind, "" if isinstance(pattern.subject, Variable) else str(pattern.subject)
