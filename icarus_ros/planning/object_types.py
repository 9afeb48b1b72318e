"""Turns fixed facts such as "?x is a car" into PDDL's types, with which a planner has less to match."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import Literal
from icarus_ros.planning.problem import Formula, PlanningOperator, PlanningProblem, conjuncts, every


@dataclass(frozen=True)
class ObjectTypes:
    """Predicates that serve as types, each with its `members`, the largest first.

    Of any two, either one is within the other, or they share no object.
    """

    members: Mapping[str, Set[str]]

    @classmethod
    def of(cls, problem: PlanningProblem) -> "ObjectTypes":
        """The fixed predicates that steps ask of their parameters, as far as they nest."""
        asked = {literal.name for each in problem.operators for literal in _of_parameters(each)}
        fixed = asked - problem.changed_predicates
        sets = {name: {row[0] for row in problem.facts.get(name, ())} for name in fixed}
        members: dict[str, Set[str]] = {}
        for name in sorted(sets, key=lambda name: (-len(sets[name]), name)):
            own = sets[name]
            if own and all(own <= other or own.isdisjoint(other) for other in members.values()):
                members[name] = own
        return cls(members)

    def parent(self, name: str) -> str | None:
        """The smallest type around a type. None stands for `object`, here and below."""
        names = list(self.members)
        larger = names[: names.index(name)]
        around = [other for other in larger if self.members[name] <= self.members[other]]
        return around[-1] if around else None

    def of_object(self, name: str) -> str | None:
        """The smallest type that an object is of."""
        kinds = [kind for kind, members in self.members.items() if name in members]
        return kinds[-1] if kinds else None

    def split(self, operator: PlanningOperator) -> tuple[dict[Variable, str], Formula]:
        """The types of an operator's parameters, and the rest of its precondition."""
        asked = _of_parameters(operator)
        types: dict[Variable, str] = {}
        for kind in self.members:  # A smaller one comes later, and so prevails.
            for parameter in operator.decomposition.identifying:
                if Literal(kind, (parameter,)) in asked:
                    types[parameter] = kind
        implied = [
            Literal(kind, (parameter,))
            for parameter, own in types.items()
            for kind in self.members
            if self.members[own] <= self.members[kind]
        ]
        return types, every(
            part for part in conjuncts(operator.precondition) if part not in implied
        )


def _of_parameters(operator: PlanningOperator) -> list[Literal]:
    """The literals that a precondition asks outright of one parameter."""
    alone = [(parameter,) for parameter in operator.decomposition.identifying]
    return [
        part
        for part in conjuncts(operator.precondition)
        if isinstance(part, Literal) and part.terms in alone
    ]
