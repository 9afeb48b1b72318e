"""Whether a task's goal holds, and which of its literals do not."""

from dataclasses import replace

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.query_compiler import UNSEEDED, Query, kept_query
from icarus_ros.cognition.matching.relations import Relation
from icarus_ros.cognition.value.prohibitions import Prohibitions
from icarus_ros.language.expressions import Expression, quantities_in, show, variables
from icarus_ros.language.model import Body, Domain, Literal, Row
from icarus_ros.language.task import Task


class Goal:
    """A task's goal. It holds by a binding of its variables that the domain's declarations allow.

    Its `facts` are the literals that are neither negated nor have variables. It is false if it is empty.
    `gained` and `lost` name the concepts that can bring it about by a new belief, and by losing one.
    """

    def __init__(self, task: Task | None, domain: Domain) -> None:
        task = task or Task(())
        rest = task.open_goal
        self._domain = domain
        self.facts = task.goal
        self._rows: dict[str, set[Row]] = {}
        for name, row in self.facts:
            self._rows.setdefault(name, set()).add(row)
        self.open_part = rest
        self.prohibitions = Prohibitions(task, domain)
        self._rest = self._query(rest) if rest.literals or rest.tests else None
        self.open_texts = task.goal_texts[len(self.facts) :]
        self.gained = set(self._rows)
        self.gained.update(literal.name for literal in rest.positives)
        self.lost = {literal.name for literal in rest.negatives}
        self.gained.update(lookup.name for lookup in rest.lookups)
        self.lost.update(lookup.name for lookup in rest.lookups)
        self.names = task.goal_names
        self._reads = rest.reads
        self._last_answers: dict[Query, tuple[list[Relation], bool]] = {}

    def __bool__(self) -> bool:
        return bool(self.facts or self._rest)

    def holds(self, beliefs: Beliefs) -> bool:
        for name, rows in self._rows.items():
            if not rows <= beliefs[name]:
                return False
        if self._rest is None:
            return bool(self.facts) and self.prohibitions.allows(())
        return self._matches(self._rest, beliefs)

    def parts(self, beliefs: Beliefs) -> dict[str, bool]:
        """Each literal as text, and whether it holds. Those with variables hold only together."""
        parts = {beliefs.scene.show(fact): fact in beliefs for fact in self.facts}
        rest = self._rest.body if self._rest else Body()
        linked = tuple(
            literal for literal in rest.negatives if not rest.bound.isdisjoint(literal.terms)
        )
        tests = tuple(test for test in rest.tests if not rest.bound.isdisjoint(variables(test)))
        together = self._matches(self._query(replace(rest, negatives=linked, tests=tests)), beliefs)
        parts |= dict.fromkeys(map(str, rest.positives), together)
        for literal in rest.negatives:
            parts[f"(not {literal})"] = (
                together if literal in linked else self._absent(literal, beliefs)
            )
        for test in rest.tests:
            parts[show(test)] = together if test in tests else self._passes(test, beliefs)
        return parts

    def present_values(self, beliefs: Beliefs) -> list[str]:
        """What its quantities are, in words, as far as it names their objects."""
        named = [each for each in quantities_in(*self.open_part.tests) if not variables(each)]
        return [beliefs.value_in_words(each.ground({}), each.default) for each in named]

    def unmet(self, beliefs: Beliefs) -> list[str]:
        """The literals that do not hold, as text."""
        if self._rest is None:
            return [beliefs.scene.show(fact) for fact in self.facts if fact not in beliefs]
        return [text for text, holds in self.parts(beliefs).items() if not holds]

    def _query(self, body: Body) -> Query:
        return kept_query(body, (), tuple(self.prohibitions.variables), self._domain)

    def _matches(self, query: Query, beliefs: Beliefs) -> bool:
        """A goal reads only beliefs and values. The answer is kept until one of those changes."""
        read = [beliefs.relations[name] for name in self._reads]
        last_read, matches = self._last_answers.get(query, (None, False))
        if read != last_read:
            bindings = query.run(beliefs.scene, beliefs.relations, UNSEEDED)
            matches = any(map(self.prohibitions.allows, bindings))
            self._last_answers[query] = (read, matches)
        return matches

    def _passes(self, test: Expression, beliefs: Beliefs) -> bool:
        return self._has_match(Body(tests=(test,)), beliefs)

    def _absent(self, literal: Literal, beliefs: Beliefs) -> bool:
        """Whether no belief fits a literal."""
        if not variables(*literal.terms):
            return literal.ground({}) not in beliefs
        return self._has_match(Body(negatives=(literal,)), beliefs)

    def _has_match(self, body: Body, beliefs: Beliefs) -> bool:
        query = kept_query(body, (), (), self._domain)
        return bool(query.run(beliefs.scene, beliefs.relations, UNSEEDED))
