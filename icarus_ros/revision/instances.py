"""Reads a recorded attempt in the terms of a domain, which need not be the recorded one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.query_compiler import Query
from icarus_ros.cognition.recorded_decisions import action_text
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.skill_instances import Bindings
from icarus_ros.errors import InputError
from icarus_ros.language.expressions import Variable, evaluate, variables
from icarus_ros.language.model import Decomposition, Domain, Fact, Row
from icarus_ros.language.task import make_task
from icarus_ros.language.text import fold, words_of
from icarus_ros.revision.attempt_frames import Frame
from icarus_ros.revision.recorded_attempts import RecordedAttempt


class Instances:
    """A domain's beliefs in a frame, and its primitive instances that an attempt may have been."""

    def __init__(self, domain: Domain) -> None:
        self.compiled = CompiledDomain(domain)
        self.beliefs = lru_cache(maxsize=16)(self._infer)
        self._goal = lru_cache(maxsize=4)(self._read_goal)
        self._query = cache(_query)

    def senders(self, attempt: RecordedAttempt) -> list[Decomposition]:
        """The decompositions of its skill that have its action."""
        skill = self.compiled.domain.skills.get(attempt.skill)
        action = _read_call(attempt.action, attempt.start.scene)[0]
        if skill is None or skill.arity != len(arguments_of(attempt)):
            return []
        return [each for each in skill.decompositions if each.action and each.action.name == action]

    def of(
        self, attempt: RecordedAttempt, senders: Sequence[Decomposition]
    ) -> Iterator[tuple[Decomposition, Bindings]]:
        """The `senders` that applied at its start, with each object variable that had just one value.

        Where there are several, the action's arguments must be the recorded ones too.
        """
        beliefs = self.beliefs(attempt.start)
        arguments = arguments_of(attempt)
        for each in senders:
            assert each.action
            query = self._query(each)
            rows = query.run(beliefs.scene, beliefs.relations, [arguments])
            matches = [dict(zip(query.wanted, row, strict=True)) for row in rows]
            exact = [
                match
                for match in matches
                for values in [[evaluate(x, match) for x in each.action.arguments]]
                if fold(action_text(each.action.name, values)) == fold(attempt.action)
            ]
            if matches := exact or (matches if len(senders) == 1 else []):
                first = matches[0]
                names = object_variables(each)
                yield each, {v: first[v] for v in names if all(m[v] == first[v] for m in matches)}

    def _infer(self, frame: Frame) -> Beliefs:
        """No percept gives a remembered belief, so those are taken as recorded."""
        remembered = self.compiled.domain.remembered
        facts = [
            _read_call(text, frame.scene)
            for text in (frame.believed if remembered else ())
            if words_of(text)[0] in remembered
        ]
        return self.compiled.inference.infer(frame.scene, None, self._goal(frame.goal), facts)

    def _read_goal(self, texts: tuple[str, ...]) -> list[Fact]:
        facts: list[Fact] = []
        for text in texts:
            with suppress(InputError):  # This domain lacks the concept, so nothing in it asks.
                facts += make_task(self.compiled.domain, goal=[text]).goal
        return facts


def arguments_of(attempt: RecordedAttempt) -> Row:
    return _read_call(attempt.step, attempt.start.scene)[1]


def object_variables(decomposition: Decomposition) -> list[Variable]:
    """Those that have an object for their value when it starts, and so may stand in an effect."""
    body = decomposition.body
    return list(variables(*decomposition.parameters, *sorted(body.names & body.bound)))


def _query(decomposition: Decomposition) -> Query:
    assert decomposition.action
    wanted = variables(*object_variables(decomposition), *decomposition.action.arguments)
    return Query(decomposition.body, decomposition.parameters, wanted)


def _read_call(text: str, scene: Scene) -> Fact:
    """Perception may give an object a name with spaces."""
    spaced = [
        name for table in scene.tables.values() for name in table.names if len(name.split()) > 1
    ]
    words = [rf"{re.escape(name)}(?!\S)" for name in sorted(spaced, key=len, reverse=True)]
    name, *arguments = map(fold, re.findall("|".join([*words, r"\S+"]), text[1:-1]))
    return name, tuple(arguments)
