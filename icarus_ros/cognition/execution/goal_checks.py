"""Finds goals that no motion could reach: those that contradict themselves, or name unknown objects."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.query_compiler import UNSEEDED, Query
from icarus_ros.cognition.matching.relations import Relation
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.implications import Implied, implied_by, sole_clause
from icarus_ros.cognition.value.prohibitions import Prohibitions
from icarus_ros.cognition.value.trees import Candidate
from icarus_ros.errors import likeliest
from icarus_ros.language.expressions import Variable, variables
from icarus_ros.language.model import Body, Clause, Domain, Fact, Literal, Row, terms_of
from icarus_ros.language.task import Task
from icarus_ros.language.text import as_name


class GoalChecks:
    """A goal may name the `expected` objects before they have been perceived."""

    def __init__(self, task: Task, domain: Domain, expected: Collection[str]) -> None:
        self._task = task
        self._domain = domain
        # A maintained task may offer rewards for objects that are yet to come.
        paid = [] if task.maintain else [literal for literal, _ in task.rewards]
        literals = [*(Literal(*fact) for fact in task.goal), *task.open_goal.positives, *paid]
        literals += task.open_goal.negatives
        self._needed = _needed_objects(literals, domain).difference(expected)
        words = {term for term in terms_of(*literals) if isinstance(term, str)}
        self._words = words.difference(expected, domain.constants, self._needed)
        self._clash: list[str] | None = None
        removes = any(each.removes for each in domain.decompositions)
        self._denied_of = set() if removes else _needed_objects(task.open_goal.negatives, domain)

    def contradiction(self, scene: Scene) -> str:
        """Why the goal can never hold, if it cannot."""
        if self._clash is None:
            self._clash = _find_clash(self._task, self._domain, scene)
        return f"the goal can never hold: {' '.join(self._clash)}" if self._clash else ""

    def vanished_objects(self, scene: Scene) -> str:
        """Why a negation in the goal says nothing: its object has gone, and no skill removes any."""
        gone = sorted(name for name in self._denied_of if name not in scene)
        return f"not perceived: {', '.join(gone)}, which the task names" if gone else ""

    def unknown_objects(self, beliefs: Beliefs, first: Candidate | None) -> str:
        """Why a task must not begin with a tree. One that is about such an object may go and find it."""
        scene = beliefs.scene
        words = self._words
        if words:  # Memory may have it, or some attribute.
            tables = scene.tables.values()
            values = (table.column((key, "name"))[0] for table in tables for key in table.columns)
            words = words.difference(*(row for _, row in beliefs), *values)
        unknown = sorted(name for name in self._needed | words if name not in scene)
        steps = first.steps if first else ()
        if not unknown or any(name in step.objects for name in unknown for step in steps):
            return ""
        likely = likeliest(unknown[0], [key for keys in scene.objects.values() for key in keys])
        hint = f"; did you mean '{scene.spell(likely)}'?" if likely else ""
        return f"not perceived: {', '.join(unknown)}, which the task names{hint}"


def _find_clash(task: Task, domain: Domain, scene: Scene) -> list[str]:
    """Some goal literals that cannot hold together, as far as definitions and declarations tell."""
    implied = implied_by(task.goal, domain)
    rows: dict[str, set[Row]] = defaultdict(set)
    for name, row in implied:
        rows[name].add(row)
    relations = {name: Relation(rows[name]) for name in domain.concepts}
    for facts in _by_definition(implied, domain, relations, scene):
        return list(dict.fromkeys(scene.show(implied[fact]) for fact in facts))
    if forbidden := Prohibitions(task, domain).always_broken_by():
        return list(map(scene.show, forbidden))
    for literal in task.open_goal.negatives:
        if task.open_goal.bound.isdisjoint(literal.terms):
            for fact in _matches(literal, {}, relations):
                return [scene.show(implied[fact]), f"(not {literal})"]
    return []


def _needed_objects(goal: Sequence[Literal], domain: Domain) -> set[str]:
    """The names in a goal that must be perceived objects', unlike words that are only attributes' values."""
    subjects = {name: set(range(concept.arity)) for name, concept in domain.concepts.items()}

    def perceived(clause: Clause) -> set[int]:
        terms = {pattern.subject for pattern in clause.body.percepts}
        terms |= {x.terms[i] for x in clause.body.positives for i in subjects.get(x.name, ())}
        return {i for i, parameter in enumerate(clause.parameters) if parameter in terms}

    concepts = [
        domain.concepts[name] for name in domain.underlying(literal.name for literal in goal)
    ]
    while fewer := {
        concept.name: found
        for concept in concepts
        if (found := set.intersection(*map(perceived, concept.clauses))) != subjects[concept.name]
    }:
        subjects |= fewer
    terms = (literal.terms[index] for literal in goal for index in subjects[literal.name])
    return {term for term in terms if isinstance(term, str)}


def _by_definition(
    implied: Implied, domain: Domain, relations: Mapping[str, Relation], scene: Scene
) -> Iterator[list[Fact]]:
    """An object of the wrong kind or in two roles, an attribute with two values, or a negation."""
    attributes: dict[tuple[str, str], tuple[str, Fact]] = {}
    for fact in implied:
        for body, values in sole_clause(fact, domain):
            named = [values.get(p.subject, p.subject) for p in body.percepts]  # type: ignore[arg-type]
            if len(set(named)) < len(named):
                yield [fact]
            for pattern, subject in zip(body.percepts, named, strict=True):
                if isinstance(subject, str) and scene.kind_of(subject) not in (None, pattern.kind):
                    yield [fact]
                owners = [subject] if isinstance(subject, str) else scene.objects.get(pattern.kind)
                for key, term in pattern.attributes if owners and len(owners) == 1 else ():
                    value = values.get(term) if isinstance(term, Variable) else as_name(term)
                    if owners and value:
                        first, other = attributes.setdefault((owners[0], key), (value, fact))
                        if first != value:
                            yield [other, fact]
            for literal in (x for x in body.negatives if x.name in relations):
                if values.keys() >= body.bound.intersection(literal.terms):
                    for negated in _matches(literal, values, relations):
                        yield [negated, fact]


def _matches(
    literal: Literal, values: Mapping[Variable, str], relations: Mapping[str, Relation]
) -> Iterator[Fact]:
    wanted = variables(*literal.terms)
    query = Query(Body(positives=(literal,)), list(values), wanted)
    seeds = [tuple(values.values())] if values else UNSEEDED
    for row in sorted(query.run(Scene({}), relations, seeds)):
        yield literal.ground(dict(zip(wanted, row, strict=True)))
