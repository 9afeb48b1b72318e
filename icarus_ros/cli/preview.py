"""What an agent would believe from a bag of raw perception. Nothing is decided, and nothing moves."""

import math
from pathlib import Path

import click

from icarus_ros.bags.reader import Bag
from icarus_ros.bags.storage import Topic
from icarus_ros.bags.types import fields_of, types_defined_by
from icarus_ros.cli.tables import print_losses
from icarus_ros.cognition.believing import Believer
from icarus_ros.cognition.inference import Inference
from icarus_ros.cognition.records import Snapshot
from icarus_ros.errors import Place, refuse
from icarus_ros.language.expressions import show
from icarus_ros.language.model import Domain
from icarus_ros.perception.pipeline import Perception
from icarus_ros.robot import load_robot

_SAME_CLOCK = 60.0


def preview(bag: Bag, config: Path, domain: Domain | None) -> bool:
    """Print each change of objects, beliefs and troubles. Returns whether there were any percepts."""
    robot, mission = load_robot(config)
    if not robot.perception.sources:
        raise refuse(Place(str(config)), "it has no `perception` to try")
    perception, wanted = Perception(robot.perception), robot.perception.topics
    believer = Believer(Inference(domain or mission.domain), mission.settings.confirm_frames)
    names: dict[str, str] = {}
    checked: set[Topic] = set()

    def select(topic: Topic) -> bool:
        """A relative name in the config may lie in any one namespace of the bag."""
        for name, type_name in wanted.items():
            fits = topic.name.endswith("/" + name.lstrip("/")) and topic.type == type_name
            if (
                fits
                and names.setdefault(topic.name, name) == name
                and list(names.values()).count(name) == 1
            ):
                return True
            if fits:
                del names[topic.name]
        return False

    changes, due, first = _Changes(), -math.inf, None
    snapshot, newest, offset = None, 0.0, 0.0
    for topic, recorded, message in bag.read(select, lambda message: message):
        if topic not in checked:
            checked.add(topic)
            for source in (s for s in robot.perception.sources if s.topic == names[topic.name]):
                source.check(fields_of(types_defined_by(topic.type, topic.definition)))
        # A simulated run is recorded on the wall clock but stamped on its own.
        if perception.newest not in (None, newest):
            newest = perception.newest or 0.0
            offset = newest - recorded if abs(newest - recorded) > _SAME_CLOCK else 0.0
        now = recorded + offset
        perception.hear(names[topic.name], message, now)
        first = recorded if first is None else first
        if recorded >= due:
            due, snapshot = recorded + 0.999 / mission.settings.rate, perception.snapshot(now)
            beliefs = believer.update(snapshot.scene, snapshot.stamp, ())
            changes.show(recorded - first, snapshot, beliefs.texts() if believer.ready else [])
    print_losses(bag.losses)
    if absent := [s.topic for s in robot.perception.sources if s.topic not in names.values()]:
        click.echo(
            f"the bag has no {', '.join(absent)} of the configured type; {bag.describe_topics()}"
        )
    if snapshot and believer.ready:
        click.echo("\n; the last scene, as `icarus explain` reads it")
        for percept in snapshot.scene.percepts():
            values = [
                f"{k} {show(round(v, 4) if isinstance(v, float) else v)}"
                for k, v in percept.attributes.items()
            ]
            click.echo(
                f"({' '.join([percept.kind, percept.name, *values])})"
                + "  ; unseen" * percept.unseen
            )
    return believer.ready


class _Changes:
    def __init__(self) -> None:
        self._beliefs: set[str] = set()
        self._objects: dict[str, str] = {}
        self._trouble = ""

    def show(self, seconds: float, snapshot: Snapshot, beliefs: list[str]) -> None:
        objects = {p.name: "unseen" if p.unseen else "seen" for p in snapshot.scene.percepts()}
        states = dict.fromkeys(self._objects, "gone") | objects
        lines = [
            f"{state}: {' '.join(names)}"
            for state in ("seen", "unseen", "gone")
            if (names := [n for n, now in states.items() if now == state != self._objects.get(n)])
        ]
        for label, changed in (
            ("believes", set(beliefs) - self._beliefs),
            ("no longer", self._beliefs - set(beliefs)),
        ):
            lines += [f"{label}: {' '.join(sorted(changed))}"] * bool(changed)
        if snapshot.trouble != self._trouble:
            lines.append(f"trouble: {snapshot.trouble or 'none now'}")
        for line in lines:
            click.echo(f"[{seconds:7.1f}] {line}")
        self._beliefs, self._objects, self._trouble = set(beliefs), objects, snapshot.trouble
