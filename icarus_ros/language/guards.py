"""Splits a `:guard` into parts, and passes each on to the steps under its skill.

A step that runs alone, in a plan or in a learned skill has the guards of every skill that can call it.
So none of those gets round a guard.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from icarus_ros.language.expressions import Variable, variables
from icarus_ros.language.graphs import sharing_groups
from icarus_ros.language.model import Body, Decomposition, Guard, Literal, Skill, Term, terms_of

MAX_PASSED_GUARDS = 20_000


def guard_parts(conditions: Body, bound: Collection[Variable]) -> tuple[Guard, ...]:
    """The parts that can each be true or false by itself. `bound` are the skill's own variables."""
    literals = [(literal, True) for literal in conditions.positives]
    literals += [(literal, False) for literal in conditions.negatives]
    shared = conditions.bound.difference(bound)
    parts = []
    for linked in sharing_groups([shared.intersection(literal.terms) for literal, _ in literals]):
        own = [each for index, each in enumerate(literals) if index in linked]
        body = Body(
            positives=tuple(literal for literal, holds in own if holds),
            negatives=tuple(literal for literal, holds in own if not holds),
        )
        used = variables(*terms_of(*body.literals))
        parts.append(Guard(body, tuple(variable for variable in used if variable in bound)))
    return tuple(parts)


def with_outer_guards(skills: Mapping[str, Skill]) -> dict[str, Skill]:
    """The skills, with the `outer_guards` and the `lost_guard` of each primitive decomposition."""
    outer: dict[Decomposition, list[Guard]] = {}
    lost: dict[Decomposition, str] = {}
    for skill in skills.values():
        for owner in skill.decompositions:
            for step, guard in _passed_down(owner, skills):
                if guard is None:
                    lost.setdefault(step, owner.name)
                else:
                    outer.setdefault(step, []).append(guard)

    def completed(step: Decomposition) -> Decomposition:
        if step not in outer and step not in lost:
            return step
        guards = tuple(dict.fromkeys(outer.get(step, ())))
        return replace(step, outer_guards=guards, lost_guard=lost.get(step, ""))

    return {
        name: Skill(name, tuple(map(completed, skill.decompositions)))
        for name, skill in skills.items()
    }


def _passed_down(
    owner: Decomposition, skills: Mapping[str, Skill]
) -> Iterator[tuple[Decomposition, Guard | None]]:
    """Each step under a skill, with each guard in the step's own terms, or None if it has no such terms."""
    waiting: list[tuple[Decomposition, Guard | None]] = [(owner, each) for each in owner.guards]
    found = set(waiting)
    while waiting:
        caller, guard = waiting.pop()
        for call in caller.subskills:
            callees = skills[call.name].decompositions if call.name in skills else ()
            for callee in callees:
                # Recursion can shuffle a guard's objects in very many ways.
                too_many = len(found) > MAX_PASSED_GUARDS
                passed = None if guard is None or too_many else _as_called(guard, call, callee)
                if (callee, passed) in found:
                    continue
                found.add((callee, passed))
                waiting.append((callee, passed))
                if callee.action:
                    yield callee, passed


def _as_called(guard: Guard, call: Literal, callee: Decomposition) -> Guard | None:
    """A caller's guard in terms of the callee's parameters. None unless the call passes all its objects."""
    passed = dict(zip(call.terms, callee.parameters, strict=False))
    if not passed.keys() >= set(guard.given):
        return None
    given = tuple(passed[variable] for variable in guard.given)
    names: dict[Term, Term] = dict(zip(guard.given, given, strict=True))
    used = variables(*terms_of(*guard.conditions.literals))
    taken = {*callee.identifying, *used}
    for variable in used:
        if variable not in names and variable in callee.identifying:
            fresh = variable
            while fresh in taken:
                fresh = Variable(f"{fresh}2")
            taken.add(fresh)
            names[variable] = fresh

    def renamed(literals: tuple[Literal, ...]) -> tuple[Literal, ...]:
        return tuple(
            replace(literal, terms=tuple(names.get(term, term) for term in literal.terms))
            for literal in literals
        )

    conditions = guard.conditions
    body = Body(positives=renamed(conditions.positives), negatives=renamed(conditions.negatives))
    return Guard(body, given)
