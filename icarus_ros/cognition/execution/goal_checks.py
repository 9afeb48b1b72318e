"""Finds goals that no motion could reach: those that contradict themselves, or name unknown objects."""

from collections.abc import Collection, Mapping, Sequence

from icarus_ros.cognition.execution.contradictions import find_clash
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.relations import LARGE
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.trees import Candidate
from icarus_ros.errors import likeliest
from icarus_ros.language.model import Clause, Domain, Literal, terms_of
from icarus_ros.language.task import Task
from icarus_ros.language.text import abridged

_SHOWN_NAMES = 20


class GoalChecks:
    """The checks of one task's goal. It may name the `expected` objects before they are perceived."""

    def __init__(self, task: Task, domain: Domain, expected: Collection[str]) -> None:
        self._task = task
        self._domain = domain
        self._clash: list[str] | None = None
        literals = [Literal(*fact) for fact in task.goal]
        literals += task.open_goal.positives + task.open_goal.negatives
        looked_up = [Literal(each.name, each.terms) for each in task.open_goal.lookups]
        literals += looked_up
        # A maintained task may offer rewards for objects that are yet to come.
        if not task.maintain:
            literals += [literal for literal, _ in task.rewards]
        self.needed_objects = _needed_objects(literals, domain)
        """The names in the task that must be those of perceived objects."""
        self._objects = self.needed_objects.difference(expected)
        names = {term for term in terms_of(*literals) if isinstance(term, str)}
        self._words = names.difference(expected, domain.constants, self._objects)
        """The other names, which may be in memory or be the value of an attribute."""
        self._in_lookups = _needed_objects(looked_up, domain).difference(expected)
        self._in_negations: set[str] = set()
        if not any(each.removes for each in domain.decompositions):
            self._in_negations = _needed_objects(task.open_goal.negatives, domain)

    def contradiction(self, scene: Scene) -> str:
        """Why the goal can never hold, if it cannot."""
        if self._clash is None:
            self._clash = find_clash(self._task, self._domain, scene)
        return f"the goal can never hold: {' '.join(self._clash)}" if self._clash else ""

    def vanished_objects(self, scene: Scene) -> str:
        """Why a negation in the goal says nothing: its object has gone, and no skill removes any."""
        gone = sorted(name for name in self._in_negations if name not in scene)
        return f"not perceived: {_listed(gone)}, which the task names" if gone else ""

    def unknown_words(self, beliefs: Beliefs) -> str:
        """That a name in the task is in no belief and no percept, if one is not."""
        unknown = sorted(_unknown(self._words | self._in_lookups, beliefs))
        if not unknown:
            return ""
        likely = likeliest(unknown[0], _names_for_hints(beliefs))
        hint = f" (did you mean '{beliefs.scene.spell(likely)}'?)" if likely else ""
        return f"nothing is known of {_listed(unknown)}, which the task names{hint}"

    def unknown_objects(self, beliefs: Beliefs, first: Candidate | None) -> str:
        """Why a task must not begin with a tree. One that is about such an object may go and find it."""
        scene = beliefs.scene
        words = _unknown(self._words, beliefs)
        unknown = sorted(name for name in self._objects | words if name not in scene)
        steps = first.steps if first else ()
        if not unknown or any(name in step.objects for name in unknown for step in steps):
            return ""
        likely = likeliest(unknown[0], [key for keys in scene.objects.values() for key in keys])
        hint = f"; did you mean '{scene.spell(likely)}'?" if likely else ""
        return f"not perceived: {_listed(unknown)}, which the task names{hint}"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(abridged(names, _SHOWN_NAMES))


def _unknown(names: set[str], beliefs: Beliefs) -> set[str]:
    """Those of some names that are in no belief and in no percept."""
    unknown = {name for name in names if not beliefs.mentions(name)}
    return unknown - _perceived_names(beliefs.scene) if unknown else unknown


def _names_for_hints(beliefs: Beliefs) -> set[str]:
    """It would take too long to compare a misspelt name with those of a very large table."""
    few = [each.names for each in beliefs.relations.values() if len(each.names) <= LARGE]
    return set(filter(beliefs.mentions, set().union(*few))) | _perceived_names(beliefs.scene)


def _perceived_names(scene: Scene) -> set[str]:
    """The objects, and the words that are an attribute's value."""
    tables = scene.tables.values()
    values = (table.column((key, "name"))[0] for table in tables for key in table.columns)
    names = set().union(*scene.objects.values(), *values)
    return {name for name in names if isinstance(name, str)}


def _needed_objects(goal: Sequence[Literal], domain: Domain) -> set[str]:
    """The names in a goal that must be perceived objects', unlike words that are only attributes' values."""
    # For each concept, the positions at which every clause wants a perceived object. All are supposed
    # at first, and some are struck out until no more can be.
    positions = {name: set(range(concept.arity)) for name, concept in domain.concepts.items()}
    concepts = domain.underlying(literal.name for literal in goal)
    settled = False
    while not settled:
        settled = True
        for name in concepts:
            clauses = domain.concepts[name].clauses
            found = set.intersection(*(_perceived(clause, positions) for clause in clauses))
            if found != positions[name]:
                positions[name] = found
                settled = False
    terms = [literal.terms[index] for literal in goal for index in positions[literal.name]]
    return {term for term in terms if isinstance(term, str)}


def _perceived(clause: Clause, positions: Mapping[str, set[int]]) -> set[int]:
    """The positions of the parameters that a clause, or a concept that it reads, matches to a pattern."""
    terms = {pattern.subject for pattern in clause.body.percepts}
    for literal in clause.body.positives:
        terms.update(literal.terms[index] for index in positions.get(literal.name, ()))
    return {index for index, parameter in enumerate(clause.parameters) if parameter in terms}
