"""The referee's rule about what is unknown: a value that is missing, or an attribute that has vanished."""

from collections.abc import Iterator
from dataclasses import replace

from icarus_ros.cognition.cycle import Cycle
from icarus_ros.language.expressions import Value, Variable, parts
from icarus_ros.language.model import Domain
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.testing.truth import Truth
from icarus_ros.testing.witness import SeenStep, Witness, start_matches

_NEARLY = 1e-3


class UnknownsRule:
    """No step starts, or goes on past its guard, on a condition that something unknown could deny.

    The referee tries the condition again, supposing the worst of what is unknown.
    """

    name = "rule 1 (starts)"

    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self._scene: object = None
        self._had: dict[str, set[str]] = {}
        """The attributes that each object has been shown with, since it appeared."""
        self._vanished: list[tuple[Percept, str]] = []

    def check(self, cycle: Cycle) -> Iterator[str]:
        witness = self._witness
        self._note_attributes(cycle)
        if not (witness.domain.quantities or self._vanished):
            return
        started = witness.started
        if started and not start_matches(started, self._with_tests_passing(started)):
            yield f"{started.start.step} started, but its conditions rested on a missing value"
        running = witness.uncancelled()
        for step in [started, *running] if started else running:
            for cause, truth in self._suppositions(step) if step.guards else ():
                if not all(truth.satisfies(*guard) for guard in step.guards):
                    yield f"{step.start.step} ran, but its guard rested on {cause}"

    def _note_attributes(self, cycle: Cycle) -> None:
        scene = cycle.snapshot.scene
        if self._witness.restarted:
            self._had = {}
        elif scene is self._scene:
            return
        self._scene = scene
        shown = {fold(percept.name): percept for percept in scene.percepts()}
        self._had = {
            name: self._had.get(name, set()).union(percept.attributes)
            for name, percept in shown.items()
        }
        self._vanished = [
            (percept, attribute)
            for name, percept in shown.items()
            for attribute in sorted(self._had[name].difference(percept.attributes))
        ]

    def _suppositions(self, step: SeenStep) -> Iterator[tuple[str, Truth]]:
        witness = self._witness
        if witness.domain.quantities:
            yield "a missing value", self._with_tests_passing(step)
        for percept, attribute in self._vanished:
            for value in _telling_values(percept.kind, attribute, witness.domain):
                supposed = replace(percept, attributes={**percept.attributes, attribute: value})
                yield (
                    f"{percept.name}'s {attribute}, which has vanished",
                    witness.with_object(supposed),
                )

    def _with_tests_passing(self, step: SeenStep) -> Truth:
        """A step may run without the quantities that it asks for."""
        changes = step.skill.changes
        asked = {
            each.quantity.name for each in changes if each.expected and each.operator == "assign"
        }
        return self._witness.with_tests_passing(frozenset(self._witness.domain.quantities) - asked)


def _telling_values(kind: str, attribute: str, domain: Domain) -> list[Value]:
    """Those that the concepts compare an attribute with, and numbers on both sides of them."""
    values: list[Value] = []
    clauses = [clause for concept in domain.concepts.values() for clause in concept.clauses]
    for body in [clause.body for clause in clauses if clause.value is None]:
        patterns = [each for each in body.percepts if each.kind == fold(kind)]
        for term in [
            term for each in patterns for key, term in each.attributes if key == attribute
        ]:
            if not isinstance(term, Variable):
                values.append(term)
            elif term in body.numbers:
                limits = [part for part in parts(*body.tests) if isinstance(part, float)]
                values += [limit + offset for limit in limits for offset in (-_NEARLY, _NEARLY)]
    return values
