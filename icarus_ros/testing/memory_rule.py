"""The referee's rule about memory."""

import math
from collections.abc import Iterator, Mapping

from icarus_ros.cognition.attempts import Outcome, Status
from icarus_ros.cognition.cycle import Cycle, Result
from icarus_ros.language.model import Fact, Literal
from icarus_ros.language.value_facts import subject_of
from icarus_ros.testing.witness import SeenStep, Witness


class MemoryRule:
    """What was acknowledged or done outlasts a crash. What may have worked is not repeated."""

    name = "rule 4 (memory)"

    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self._promised: frozenset[Fact] | None = None
        """The agent's memory when the disk last worked, or when the agent last acted as if it had."""
        self._either_way: set[Fact] = set()
        """The facts of which that promises nothing."""
        self._owed = False
        """Whether a restarted agent has yet to show that it remembers that."""
        self._unanswered = 0
        """How many of the tells that crashes have cut short are accounted for."""
        self._unpromised: list[SeenStep] = []
        """The steps whose outcomes that does not include."""
        self._in_doubt: list[SeenStep] = []
        self._told_concepts: set[str] = set()
        """Those of which anything has been told while a step was in flight."""

    def check(self, cycle: Cycle) -> Iterator[str]:
        witness = self._witness
        run = witness.run
        if not witness.domain.remembered or run.settings.dry_run:
            return
        if witness.restarted:
            self._owed = self._promised is not None
            self._in_doubt += self._unpromised
            self._unpromised = []
        acknowledged = run.operator.acknowledged
        unanswered = run.operator.unanswered[self._unanswered :] if self._owed else []
        told = {fact for facts in [*acknowledged, *unanswered] for fact in facts}
        if any(map(self._changes_with_a_tree, told)):
            self._in_doubt = []  # The agent may have asked about any step by that.
        subjects = set(map(subject_of, told))
        self._in_doubt = [step for step in self._in_doubt if not _may_answer(subjects, step)]
        if self._unpromised:
            self._told_concepts.update(name for name, _ in told)
        sent = witness.started if witness.started and witness.started.call else None
        succeeded = any(ending.result is Result.SUCCEEDED for ending in cycle.endings)
        commits = bool(run.disk.works or sent or succeeded)

        if self._owed and (commits or acknowledged):
            self._owed = False
            self._unanswered = len(run.operator.unanswered)
            yield from self._check_recall(told, cycle)
        yield from self._check_answers(cycle)
        if sent:
            yield from self._check_repeat(sent)
        if commits:
            self._promised = frozenset(cycle.remembered)
            self._either_way = set()
            self._unpromised = [step for step in self._unpromised if not _is_answered(step)]
        elif acknowledged:
            self._promise_only(acknowledged, cycle)

    def _promise_only(self, acknowledged: list[Mapping[Fact, bool]], cycle: Cycle) -> None:
        """A `tell` may have been stored a cycle earlier, so it vouches for no other change since."""
        self._either_way |= (self._promised or frozenset()) ^ cycle.remembered
        self._promised = frozenset(cycle.remembered)
        for facts in acknowledged:
            for fact, holds in facts.items():
                if (fact in cycle.remembered) == holds:
                    self._either_way.discard(fact)
                else:
                    self._either_way.add(fact)

    def _check_recall(self, told: set[Fact], cycle: Cycle) -> Iterator[str]:
        """A `tell` that answers a question changes more than its own facts, so it excuses any change."""
        promised = self._promised or frozenset()
        # Once it has its first beliefs, the agent may end a high-level skill in the same cycle.
        may_have_decided = cycle.number >= self._witness.run.settings.confirm_frames
        for fact in sorted((promised ^ cycle.remembered) - self._either_way):
            if told or (may_have_decided and self._changes_with_a_tree(fact)):
                continue
            what = "was forgotten" if fact in promised else "is remembered again"
            yield f"{Literal(*fact)} {what} after the crash"

    def _check_answers(self, cycle: Cycle) -> Iterator[str]:
        for report in cycle.reports:
            step = self._witness.steps.get(report.attempt) if isinstance(report, Outcome) else None
            if step is None or step not in self._unpromised or not isinstance(report, Outcome):
                continue
            if report.status is Status.UNKNOWN:
                self._in_doubt.append(step)
            only_verdict = all(attempt.id == report.attempt for attempt in cycle.attempts)
            if (
                report.status is Status.SUCCEEDED
                and only_verdict
                and self._witness.is_judged_by_server(step)
            ):
                answer = step.call.facts if step.call else {}
                for fact, holds in (self._remembered_effects(step) | answer).items():
                    if (fact in cycle.remembered) != holds and not self._changes_with_a_tree(fact):
                        yield f"{step.start.step} succeeded, but {Literal(*fact)} did not change"
                yield from self._check_values(step, answer)

    def _check_values(self, step: SeenStep, answer: Mapping[Fact, bool]) -> Iterator[str]:
        """Whatever has been told or answered counts more than what a step declares."""
        witness = self._witness
        overruled = {name for name, _ in answer} | self._told_concepts
        for quantity, _, after in step.changes:
            if quantity[0] in witness.domain.remembered and quantity[0] not in overruled:
                value = witness.knowable().value(quantity)
                if not math.isclose(value, after, abs_tol=1e-9):
                    yield f"{step.start.step} succeeded, but {Literal(*quantity)} is {value:g}, not {after:g}"

    def _check_repeat(self, sent: SeenStep) -> Iterator[str]:
        for step in self._in_doubt:
            same = step.start.step == sent.start.step and _subjects(step) == _subjects(sent)
            if same and not step.skill.repeatable:
                yield f"{step.start.step} may have worked at {step.began:.1f} s, but was repeated"
            undone = self._witness.supposing(self._remembered_effects(step))
            if not step.skill.repeatable and not all(
                undone.satisfies(*each) for each in sent.guards
            ):
                yield f"{sent.start.step} started, though {step.start.step} may have made its guard false"
        refused = sent.call is not None and sent.call.end is Status.REJECTED
        remembered = self._witness.domain.remembered
        if any(name in remembered for name, _ in _subjects(sent)) and not refused:
            self._unpromised.append(sent)

    def _remembered_effects(self, step: SeenStep) -> dict[Fact, bool]:
        """Less those that its `:whenever` may overrule."""
        conditional = (each.affects for each in step.skill.whenever)
        remembered = self._witness.domain.remembered.difference(*conditional)
        return {fact: holds for fact, holds in step.effects.items() if fact[0] in remembered}

    def _changes_with_a_tree(self, fact: Fact) -> bool:
        """Whether a high-level skill has an effect on its concept. Commands do not show when one ends."""
        high_level = [each for each in self._witness.domain.decompositions if not each.action]
        return any(
            effect.name == fact[0] for each in high_level for effect in each.adds + each.deletes
        )


def _subjects(step: SeenStep) -> set[Fact]:
    return {*step.effects, *(change.quantity for change in step.changes)}


def _may_answer(told: set[Fact], step: SeenStep) -> bool:
    conditional = {name for each in step.skill.whenever for name in each.affects}
    return any(subject in _subjects(step) or subject[0] in conditional for subject in told)


def _is_answered(step: SeenStep) -> bool:
    return step.call is not None and step.call.answer is not None
