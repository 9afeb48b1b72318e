"""Reads a recorded attempt in the terms of a domain, which need not be the recorded one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.query_compiler import Query
from icarus_ros.cognition.recorded_decisions import action_text
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.skill_instances import Bindings
from icarus_ros.errors import InputError
from icarus_ros.language.expressions import Variable, evaluate, lookups, variables
from icarus_ros.language.model import Action, Decomposition, Domain, Fact, Row
from icarus_ros.language.task import make_task
from icarus_ros.language.text import fold, words_of
from icarus_ros.revision.attempt_frames import Frame
from icarus_ros.revision.recorded_attempts import RecordedAttempt


class Instances:
    """Finds a domain's beliefs in a frame, and the primitive instances that an attempt may have been."""

    def __init__(self, domain: Domain) -> None:
        self.compiled = CompiledDomain(domain)
        self.beliefs = lru_cache(maxsize=16)(self._infer)
        self._goal = lru_cache(maxsize=4)(self._read_goal)
        self._query = cache(partial(_query, domain=domain))

    def senders(self, attempt: RecordedAttempt) -> list[Decomposition]:
        """The decompositions of an attempt's skill that have its action."""
        skill = self.compiled.domain.skills.get(attempt.skill)
        action, _ = _read_call(attempt.action, attempt.start.scene)
        if skill is None or skill.arity != len(arguments_of(attempt)):
            return []
        return [each for each in skill.decompositions if each.action and each.action.name == action]

    def of(
        self, attempt: RecordedAttempt, senders: Sequence[Decomposition]
    ) -> Iterator[tuple[Decomposition, Bindings]]:
        """The `senders` that applied at an attempt's start, each with the objects that are certain.

        Where there are several, the action's arguments must be the recorded ones too.
        """
        beliefs = self.beliefs(attempt.start)
        arguments = arguments_of(attempt)
        for sender in senders:
            assert sender.action
            query = self._query(sender)
            rows = query.run(beliefs.scene, beliefs.relations, [arguments])
            matches = [dict(zip(query.wanted, row, strict=True)) for row in rows]
            exact = [match for match in matches if _sends(sender.action, match, attempt.action)]
            if exact or len(senders) > 1:
                matches = exact
            if matches:
                yield sender, _agreed(object_variables(sender), matches)

    def _infer(self, frame: Frame) -> Beliefs:
        """The beliefs in a frame. No percept gives a remembered one, so those are taken as recorded."""
        remembered = self.compiled.domain.remembered
        facts = []
        if remembered:
            texts = [text for text in frame.believed if words_of(text)[0] in remembered]
            facts = [_read_call(text, frame.scene) for text in texts]
        return self.compiled.inference.infer(frame.scene, None, self._goal(frame.goal), facts)

    def _read_goal(self, texts: tuple[str, ...]) -> list[Fact]:
        facts: list[Fact] = []
        for text in texts:
            with suppress(InputError):  # This domain lacks the concept, so nothing in it asks.
                facts += make_task(self.compiled.domain, goal=[text]).goal
        return facts


def arguments_of(attempt: RecordedAttempt) -> Row:
    _, arguments = _read_call(attempt.step, attempt.start.scene)
    return arguments


def object_variables(decomposition: Decomposition) -> list[Variable]:
    """The variables that stand for an object when a skill starts, and so may stand in an effect."""
    body = decomposition.body
    return list(variables(*decomposition.parameters, *sorted(body.names & body.bound)))


def _sends(action: Action, match: Mapping[Variable, Any], recorded: str) -> bool:
    """Whether the action, with a match's values, reads as the recorded one does."""
    if lookups(*action.arguments):
        return True
    values = [evaluate(argument, match) for argument in action.arguments]
    return fold(action_text(action.name, values)) == fold(recorded)


def _agreed(wanted: Sequence[Variable], matches: Sequence[Mapping[Variable, Any]]) -> Bindings:
    """The values of the `wanted` variables on which all the matches agree."""
    first, *others = matches
    return {
        variable: first[variable]
        for variable in wanted
        if all(other[variable] == first[variable] for other in others)
    }


def _query(decomposition: Decomposition, domain: Domain) -> Query:
    """A frame has no remembered values, so whatever reads a quantity is taken to have held."""
    assert decomposition.action

    def is_known(concept: str) -> bool:
        return domain.underlying([concept]).isdisjoint(domain.quantities)

    body = decomposition.body
    given = set(decomposition.parameters)
    body = replace(
        body,
        positives=tuple(
            each
            for each in body.positives
            if is_known(each.name) or not given.issuperset(variables(*each.terms))
        ),
        negatives=tuple(each for each in body.negatives if is_known(each.name)),
        tests=tuple(test for test in body.tests if not lookups(test)),
    )
    wanted = variables(*object_variables(decomposition), *decomposition.action.arguments)
    return Query(body, decomposition.parameters, wanted)


def _read_call(text: str, scene: Scene) -> Fact:
    """The name and the arguments in a text such as `(on a b)`. An object's name may have spaces."""
    spaced = [
        name for table in scene.tables.values() for name in table.names if len(name.split()) > 1
    ]
    spaced.sort(key=len, reverse=True)
    whole_names = [rf"{re.escape(name)}(?!\S)" for name in spaced]
    word = "|".join([*whole_names, r"\S+"])
    name, *arguments = map(fold, re.findall(word, text[1:-1]))
    return name, tuple(arguments)
