"""What a task needs next: a tree to go on with, a plan, patience, or its end."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from icarus_ros.cognition.cycle import Result
from icarus_ros.cognition.execution.certainty import Certainty
from icarus_ros.cognition.execution.needless_skills import Needless, find_needless, grounds_of
from icarus_ros.cognition.execution.progress import Wait
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.task_outcome import EMPTY, TaskOutcome
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.choice import Alternatives, HighestValue
from icarus_ros.cognition.selection.plans import may_be_beaten
from icarus_ros.cognition.selection.search import Allowance, at_most
from icarus_ros.cognition.selection.search_cache import SearchResult
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Candidate, Tree
from icarus_ros.language.expressions import variables

_LAST_CYCLES = 5
"""So long before its timeout, a task whose goal holds stops waiting for more."""


@dataclass(frozen=True)
class Decision:
    """The tree to go on with, or the reason to idle, which may also be the task's `result`.

    A skill that has `ended` with no step has effects to remember.
    """

    choice: Candidate | None = None
    reason: str = ""
    result: Result | None = None
    searched: SearchResult | None = None
    ended: Tree | None = None


class Decider:
    """It serves one cycle, and never starts or stops an attempt itself."""

    def __init__(self, running: RunningTask) -> None:
        self._running = running
        self._task = running.task
        self._progress = running.progress
        self._settings = running.settings
        self._parked = running.parked
        self._planning = running.planning
        self._retries = running.retries
        self._chooser = running.chooser
        self._searches = running.searches
        self._goal_checks = running.goal_checks

    @property
    def _predictor(self) -> Predictor:
        return self._running.predictor

    def decide(
        self,
        beliefs: Beliefs,
        certainty: Certainty,
        unavailable: Mapping[str, str],
        now: float,
        allowance: Allowance,
    ) -> Decision:
        """What to do, with nothing in flight. `unavailable` says why each action cannot be sent."""
        task = self._task
        retries = self._retries
        retries.note_servers(unavailable)
        retries.resume(beliefs.scene)
        ready = self._parked.ready and not self._running.tree
        if ready and (resumed := self._parked.take_best(self._predictor, beliefs)):
            self._running.tree = resumed.tree
            self._running.done = resumed.done
        stalled = self._stalled(beliefs)
        signs_from = min(self._progress.asked_at, now - self._settings.trust_time)
        outcome = TaskOutcome(task, self._predictor, beliefs, certainty.for_success(signs_from))
        tree = self._running.tree
        if tree and (needless := find_needless(tree, self._predictor, beliefs)):
            return self._end_needless(needless, outcome, now)
        if self._predictor.rewards.goal.holds(beliefs) and not stalled:
            return self._at_goal(outcome, now)
        if contradiction := self._goal_checks.contradiction(beliefs.scene):
            return Decision(reason=contradiction, result=Result.FAILED)
        if task.maintain and retries.aside and now - retries.since >= self._settings.retry_after:
            retries.clear()
        if self._parked.waiting and (task.intended or not isinstance(self._chooser, HighestValue)):
            return self._wait(beliefs.scene)
        searched = self._searches.look(self._predictor, beliefs, (), self._running.tree, allowance)
        intention = task.intended and not task.has_goal and not stalled
        if intention and (decision := self._at_end_of_intention(outcome, searched, now)):
            return decision
        return replace(self._choose(outcome, searched, now), searched=searched)

    def hold_up(self, reason: str, now: float) -> Decision:
        """Idle, and fail if that goes on for longer than the agent's patience."""
        patient = self._progress.waited(Wait.IDLE, now) < self._settings.patience
        return Decision(
            reason=reason, result=None if patient or self._task.maintain else Result.FAILED
        )

    def _find_stepless(self, searched: SearchResult) -> Needless | None:
        """The first skill to end in a whole tree that needs no step, if that tree is wanted."""
        tree = searched.search.stepless
        if tree is None or not (self._task.intended or tree.change > 0):
            return None
        return find_needless(tree, self._predictor, searched.alternatives.state)

    def _end_needless(self, needless: Needless, outcome: TaskOutcome, now: float) -> Decision:
        claim = f"{outcome.beliefs.scene.show(needless.skill.instance)} is done"
        if doubt := outcome.doubt_of_facts(claim, grounds_of(needless.skill, self._predictor)):
            return self._await(doubt, now)
        self._running.go_on_with(needless.rest)
        return Decision(reason=claim, ended=needless.skill)

    def _at_goal(self, outcome: TaskOutcome, now: float) -> Decision:
        beliefs = outcome.beliefs
        claim = "the goal holds"
        self._planning.drop()
        # A goal can come true half-way through a tree, with something in the hand.
        if self._running.tree:
            searched = self._searches.look(
                self._predictor, beliefs, (), self._running.tree, at_most(0)
            )
            if (running := searched.alternatives.running) and running.value > 0:
                return Decision(running)
        soon = now - self._progress.began + _LAST_CYCLES / self._settings.rate
        last_moment = 0 < self._task.timeout <= soon
        if not last_moment and self._parked.would_gain(self._predictor, beliefs):
            return self._wait(beliefs.scene)
        if not self._progress.attempts and (
            unknown := self._goal_checks.unknown_objects(beliefs, None)
        ):
            return self.hold_up(unknown, now)  # A negation would hold of a misspelt name.
        if vanished := self._goal_checks.vanished_objects(beliefs.scene):
            return self._await(vanished, now)
        if self._progress.cut_short and not self._task.maintain:
            return Decision(reason=self._progress.cut_short, result=Result.FAILED)
        if doubt := outcome.doubt_of_goal(claim):
            return self._await(doubt, now)
        self._chooser.goal_reached(Alternatives(beliefs, self._predictor, self._task))
        self._retries.clear()
        self._planning.begun.clear()
        return self._succeed(claim, now)

    def _at_end_of_intention(
        self, outcome: TaskOutcome, searched: SearchResult, now: float
    ) -> Decision | None:
        call = self._task.skills[0]
        claim = f"{call.name if variables(*call.terms) else call} is done"
        if self._progress.carried_out and not self._task.maintain:
            return self._succeed(claim, now)
        if not searched.alternatives.running and (needless := self._find_stepless(searched)):
            return self._end_needless(needless, outcome, now)
        if searched.fulfilled or (searched.search.needless and not searched.alternatives.running):
            doubt = outcome.doubt_of_facts(
                claim, self._predictor.compiled.skills.aims(call.name, call.terms)
            )
            return self._await(doubt, now) if doubt else self._succeed(claim, now)
        return None

    def _choose(self, outcome: TaskOutcome, searched: SearchResult, now: float) -> Decision:
        progress = self._progress
        unserved = self._retries.unserved
        choice = self._chooser.choose(replace(searched.alternatives, faltered=progress.faltered))
        if choice is None and (needless := self._find_stepless(searched)):
            return self._end_needless(needless, outcome, now)
        if self._needs_plan(choice, searched):
            plan = self._planning.consult(self._predictor, self._task, outcome.beliefs, now)
            if self._planning.pending:
                if not unserved:  # A tree that only lacks a server may yet go on.
                    self._running.drop_tree()
                return Decision(reason="planning")
            choice = plan if plan and not (choice and choice.value >= plan.value) else choice
        else:
            self._planning.drop()
        if choice is None and self._parked.waiting and not unserved:
            self._running.drop_tree()
            return self._wait(outcome.beliefs.scene)
        if choice is None and unserved:
            progress.end_wait(Wait.IDLE)
            causes = "; ".join(dict.fromkeys(unserved.values()))
            return Decision(reason=f"cannot start {progress.unserved_step}: {causes}")
        first = None if progress.attempts else choice
        if first and (unknown := self._goal_checks.unknown_objects(outcome.beliefs, first)):
            return self.hold_up(unknown, now)
        if choice is None or choice is not searched.alternatives.running:
            self._running.drop_tree()
        if choice is None:
            return self._give_up(outcome, searched, now)
        progress.end_wait(Wait.IDLE)
        return self._take(choice, outcome, now)

    def _take(self, choice: Candidate, outcome: TaskOutcome, now: float) -> Decision:
        """A tree may begin with a skill that needs no step, and that has to end before any starts."""
        needless = find_needless(choice.tree, self._predictor, outcome.beliefs)
        return self._end_needless(needless, outcome, now) if needless else Decision(choice)

    def _needs_plan(self, choice: Candidate | None, searched: SearchResult) -> bool:
        """Skills come first. A tree that waits may yet reach the goal."""
        state = searched.alternatives.state
        asked = self._planning.asked is not None
        if (
            not (self._running.may_plan and (asked or searched.search.finished))
            or self._parked.waiting
        ):
            return False
        if self._predictor.rewards.goal.holds(state):
            return False
        return choice is None or (
            searched.alternatives.running is None
            and may_be_beaten(self._predictor, self._task, choice, state)
        )

    def _stalled(self, beliefs: Beliefs) -> bool:
        """Whether the running tree would go on, but for a server."""
        if not (self._running.tree and self._retries.unserved):
            return False
        return bool(
            replace(
                self._predictor, barred=replace(self._predictor.barred, unserved=frozenset())
            ).repredict(self._running.tree, beliefs)
        )

    def _wait(self, scene: Scene) -> Decision:
        """While a wait is under way, the task neither fails nor succeeds for want of something to do."""
        self._progress.end_wait(Wait.IDLE)
        steps = [scene.show(next(p.tree.steps()).instance) for p in self._parked.waiting.values()]
        return Decision(reason=f"waiting in {' and '.join(steps)}")

    def _succeed(self, reason: str, now: float) -> Decision:
        self._progress.asked_at = now
        self._running.drop_tree()
        self._progress.end_wait(Wait.IDLE)
        return Decision(reason=reason, result=None if self._task.maintain else Result.SUCCEEDED)

    def _await(self, doubt: str, now: float) -> Decision:
        """Idle until a doubt is over, and fail if it lasts."""
        if (
            self._progress.waited(Wait.IDLE, now) < self._settings.unseen_timeout
            or self._task.maintain
        ):
            return Decision(reason=doubt)
        reason = f"it stayed unknown whether the task is done; {doubt}"
        return Decision(reason=reason, result=Result.FAILED)

    def _give_up(self, outcome: TaskOutcome, searched: SearchResult, now: float) -> Decision:
        """Idle, and end the task if that has gone on for long enough."""
        fresh = not self._progress.attempts
        if fresh and outcome.certainty.snapshot.hindrance:
            self._progress.end_wait(Wait.IDLE)
            return Decision(reason=outcome.certainty.snapshot.hindrance)
        reasons = outcome.why_nothing(searched, learning=self._chooser.candidates_needed == 0)
        aside = str(self._retries) * bool(self._retries.aside)
        reason = "; ".join(filter(None, [self._planning.failure, *reasons, aside]))
        if not (self.hold_up(reason, now).result and searched.search.finished):
            return Decision(reason=reason)
        if self._task.has_goal or self._task.intended or searched.cut or outcome.hindered():
            return Decision(reason=reason, result=Result.FAILED)
        if fresh and outcome.nothing_to_work_on():
            return Decision(reason=EMPTY, result=Result.FAILED)
        if fresh and (names := outcome.unknown_names()):
            return Decision(reason=f"not perceived: {', '.join(names)}", result=Result.FAILED)
        if doubt := outcome.doubt_of_reward(claim := "nothing is left worth doing"):
            return self._await(doubt, now)
        if outcome.earned_nothing():
            reason = f"none of the task's rewards was earned: {reason}"
            return Decision(reason=reason, result=Result.FAILED)
        return Decision(reason=claim, result=Result.SUCCEEDED)
