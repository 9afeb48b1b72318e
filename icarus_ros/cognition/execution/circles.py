"""Notices a tree that gets nowhere: it keeps running to its end, without the gain that was predicted.

A run is not in vain if it leads to something new, since a hope such as `(filled ?kit)` may take ten picks.
A number is new only if it is the highest or the lowest so far. Noise soon stops being that.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from zlib import crc32

from icarus_ros.cognition.execution.missing_values import asked_by
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.compiled_domain import grounded
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Candidate, Tree
from icarus_ros.language.expressions import Value
from icarus_ros.language.model import Domain, Fact

_KEPT_STATES = 100


@dataclass(frozen=True)
class Runs:
    """The runs of one skill instance's trees, since one last gained what was predicted."""

    enough: float = 0.0
    """The reward above which the last run has done so. It is half-way to the predicted one."""
    went_well_at: float | None = None
    """When the last run's latest step succeeded. None if it did not, or a rival cut the run short."""
    in_vain: int = 0
    """How many in a row have gone well, and led to nothing new."""
    states: tuple[int, ...] = ()
    """Digests of the steps and the beliefs with which they began."""
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The least and the most that each number has been then."""

    def has_gained(self, reward: float) -> bool:
        return reward > self.enough

    def with_another(self, choice: Candidate, predictor: Predictor, beliefs: Beliefs) -> "Runs":
        """The record once a tree begins anew."""
        domain = predictor.compiled.domain
        reward = predictor.reward(beliefs)
        hoped = hopes(choice.tree, domain)
        values = {"reward": reward, **dict(_attributes_behind(hoped, domain, beliefs))}

        ranges = dict(self.ranges)
        words = []
        for name, value in values.items():
            if isinstance(value, str):
                words.append((name, value))
            else:
                least, most = ranges.get(name, (value, value))
                ranges[name] = (min(least, value), max(most, value))
        concepts = sorted(domain.underlying(concept for concept, _ in hoped))
        perceived = predictor.compiled.inference.measured  # Their attributes are among the values.
        rows = [sorted(beliefs[concept]) for concept in concepts if concept not in perceived]
        state = crc32(repr((choice.identity, rows, sorted(words))).encode())

        in_vain = self.in_vain if self.went_well_at is None else self.in_vain + 1
        states = self.states
        if state not in states:
            states = (*states, state)[-_KEPT_STATES:]
        if states != self.states or ranges != self.ranges:
            in_vain = 0
        return Runs(reward + max(choice.tree.change, 0.0) / 2, None, in_vain, states, ranges)


def hopes(tree: Tree, domain: Domain) -> dict[Fact, bool]:
    """What is predicted of a tree, though no verdict checks it and no success stores it."""
    skill = tree.decomposition
    unchecked = list(skill.expects)
    if skill.action is None:
        unchecked += [effect for effect in skill.effects if effect[0].name not in domain.remembered]
    found = grounded(unchecked, skill, tree.objects) if unchecked else {}
    for child in tree.children:
        found |= hopes(child, domain)
    return found


def why_in_vain(tree: Tree, runs: Runs, domain: Domain, beliefs: Beliefs) -> str:
    show = beliefs.scene.show
    times = "once" if runs.in_vain == 1 else f"{runs.in_vain} times"
    ran = f"{show(tree.instance)} got nowhere: it ran {times}"
    for fact, holds in hopes(tree, domain).items():
        if (fact in beliefs) != holds:
            return f"{ran}, but {show(fact)} stayed {'false' if holds else 'true'}"
    asked = sorted(quantity for step in tree.steps() for quantity in asked_by(step))
    for quantity in asked:
        if math.isnan(beliefs.value(quantity, domain.quantities[quantity[0]].default)):
            return f"{ran}, but {show(quantity)} got no value"
    return f"{ran}, without the reward that was predicted"


def _attributes_behind(
    hoped: Mapping[Fact, bool], domain: Domain, beliefs: Beliefs
) -> Iterator[tuple[str, Value]]:
    """The values on which some facts rest. Of each kind, only the objects that they name count, if any."""
    scene = beliefs.scene
    named = {name for _, row in hoped for name in row}
    for body in domain.definitions(concept for concept, _ in hoped):
        for pattern in body.percepts:
            of_kind = scene.objects.get(pattern.kind, ())
            for name in named.intersection(of_kind) or of_kind:
                attributes = scene.percept(name).attributes
                for attribute, _ in pattern.attributes:
                    value = attributes.get(attribute)
                    if isinstance(value, str) or (value is not None and math.isfinite(value)):
                        yield f"{name} {attribute}", value
