"""Writes out derived predicates that are plain conjunctions. A planner finds no landmarks through them."""

from dataclasses import replace

from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Literal
from icarus_ros.planning.problem import Compound, Formula, PlanningProblem, every, renamed


def inline(problem: PlanningProblem) -> PlanningProblem:
    """A problem that means the same, with each plain definition in place of its predicate."""
    derived = {head.name for head, _ in problem.derived}
    plain = {head.name: (head, body) for head, body in problem.derived if _is_plain(body, derived)}
    if not plain:
        return problem

    def rewrite(formula: Formula) -> Formula:
        if isinstance(formula, Compound):
            parts = tuple(map(rewrite, formula.parts))
            return every(parts) if formula.operator == "and" else replace(formula, parts=parts)
        if isinstance(formula, float) or formula.name not in plain:
            return formula
        head, body = plain[formula.name]
        return renamed(body, dict(zip(variables(*head.terms), formula.terms, strict=True)))

    kept = [(head, body) for head, body in problem.derived if head.name not in plain]
    return replace(problem, derived=kept).with_conditions(rewrite)


def _is_plain(formula: Formula, derived: set[str]) -> bool:
    """Whether a formula is a conjunction of literals, none of which is derived."""
    match formula:
        case Literal(name) | Compound("not", (Literal(name),)):
            return name not in derived
        case Compound("and", parts):
            return all(_is_plain(part, derived) for part in parts)
    return False
