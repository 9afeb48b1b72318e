"""Writes out derived predicates that are plain conjunctions. A planner finds no landmarks through them."""

from dataclasses import replace

from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Literal
from icarus_ros.planning.problem import Compound, Formula, PlanningProblem, every, renamed


def inline(problem: PlanningProblem) -> PlanningProblem:
    """The problem means the same."""
    derived = {head.name for head, _ in problem.derived}
    plain = {head.name: (head, f) for head, f in problem.derived if _is_plain(f, derived)}

    def rewrite(formula: Formula) -> Formula:
        if isinstance(formula, Compound):
            parts = tuple(map(rewrite, formula.parts))
            return every(parts) if formula.operator == "and" else replace(formula, parts=parts)
        if formula.name not in plain:
            return formula
        head, body = plain[formula.name]
        return renamed(body, dict(zip(variables(*head.terms), formula.terms, strict=True)))

    if not plain:
        return problem
    return replace(
        problem,
        derived=[(head, rewrite(f)) for head, f in problem.derived if head.name not in plain],
        operators=[replace(o, precondition=rewrite(o.precondition)) for o in problem.operators],
        goal=rewrite(problem.goal),
    )


def _is_plain(formula: Formula, derived: set[str]) -> bool:
    match formula:
        case Literal(name) | Compound("not", (Literal(name),)):
            return name not in derived
        case Compound("and", parts):
            return all(_is_plain(part, derived) for part in parts)
    return False
