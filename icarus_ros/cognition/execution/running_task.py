"""One task under way: which tree is running, and when the task is over."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.cycle import Assign, Ending, Result
from icarus_ros.cognition.execution.certainty import Certainty
from icarus_ros.cognition.execution.goal_checks import GoalChecks
from icarus_ros.cognition.execution.handling import SOMETHING, held
from icarus_ros.cognition.execution.parked_trees import Parked, ParkedTrees
from icarus_ros.cognition.execution.planning import Planning
from icarus_ros.cognition.execution.progress import Progress, Wait
from icarus_ros.cognition.execution.reloading import carry_over
from icarus_ros.cognition.execution.retries import Retries
from icarus_ros.cognition.execution.task_outcome import EMPTY, TaskOutcome
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.choice import Alternatives, Chooser, HighestValue
from icarus_ros.cognition.selection.plans import may_be_beaten, plannable
from icarus_ros.cognition.selection.preemption import find_preemptor
from icarus_ros.cognition.selection.search import Allowance, at_most
from icarus_ros.cognition.selection.search_cache import SearchCache, SearchResult
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import PLAN, Candidate, Tree
from icarus_ros.language.model import Fact

_LAST_CYCLES = 5
"""So long before its timeout, a task whose goal holds stops waiting for more."""


@dataclass(frozen=True)
class Decision:
    """The tree to go on with, or the reason to idle, which may also be the task's `result`."""

    choice: Candidate | None = None
    reason: str = ""
    result: Result | None = None
    searched: SearchResult | None = None


class RunningTask:
    """Decides what a task needs next. It never starts or stops an attempt itself.

    `tree` is what remains of the running tree, and `done` has the steps before that. A tree that comes
    to a wait is `parked`. Others run meanwhile, except in an intention, or if a learner is choosing.
    """

    def __init__(
        self,
        assignment: Assign,
        now: float,
        predictor: Predictor,
        chooser: Chooser,
        expected: Collection[str],
    ) -> None:
        self.id, self.task = assignment.id, assignment.task
        self.progress, self.retries = Progress(now), Retries()
        self.parked, self.planning = ParkedTrees(), Planning()
        self.tree: Tree | None = None
        self.done: tuple[str, ...] = ()
        self._predictor, self._settings = predictor, predictor.settings
        # An intention leaves nothing to learn by trial: it is carried out by its value.
        self._chooser = (
            HighestValue(self._settings.switch_margin) if self.task.intended else chooser
        )
        self._chooser.begin_task()
        self._goal = GoalChecks(self.task, predictor.compiled.domain, expected)
        self._searches = SearchCache(self.task, self._chooser.candidates_needed)
        self._may_plan = (
            self.task.has_goal
            and not self.task.intended
            and isinstance(chooser, HighestValue)
            and self._settings.plan_time > 0
            and bool(plannable(predictor.compiled.domain, self.task))
        )

    @property
    def predictor(self) -> Predictor:
        """With the task's rewards, and without the steps that it has given up on."""
        old, aside, unserved = self._predictor, self.retries.aside, self.retries.unserved
        waiting = self.parked.waits
        if aside.keys() != old.aside or unserved.keys() != old.unserved or waiting != old.waiting:
            self._predictor = replace(
                old, aside=frozenset(aside), unserved=frozenset(unserved), waiting=waiting
            )
        return self._predictor

    @property
    def waits_to_see(self) -> bool:
        return Wait.UNSEEN in self.progress.waits

    @property
    def shown(self) -> tuple[Tree | None, tuple[str, ...]]:
        """The running tree and its steps so far, or else those of the first that is waiting."""
        parked = None if self.tree else next(iter(self.parked.waiting.values()), None)
        return (parked.tree, parked.done) if parked else (self.tree, self.done)

    def foresee(self, beliefs: Beliefs, allowance: Allowance) -> SearchResult:
        """The alternatives that would follow the success of the step in flight."""
        ending, remainder = self.tree.after_first_step() if self.tree else ([], None)
        return self._searches.look(self.predictor, beliefs, ending, remainder, allowance)

    def weigh_rivals(
        self, beliefs: Beliefs, began: float, now: float, allowance: Allowance
    ) -> tuple[Candidate | None, SearchResult]:
        """A rival that beats an interruptible step, begun at that time, and the search that found it."""
        searched = self._searches.look(self.predictor, beliefs, (), None, allowance)
        spent = (now - began) * self._settings.rate
        return self.tree and find_preemptor(searched.alternatives, self.tree, spent), searched

    def has_led(self, leads: bool, now: float) -> bool:
        """Whether a rival has been ahead for as many cycles as confirm a belief."""
        if not leads:
            self.progress.end_wait(Wait.RIVAL)
        least = (self._settings.confirm_frames - 1.5) / self._settings.rate
        return leads and self.progress.waited(Wait.RIVAL, now) > least

    def decide(
        self,
        beliefs: Beliefs,
        certainty: Certainty,
        unavailable: Mapping[str, str],
        now: float,
        allowance: Allowance,
    ) -> Decision:
        """What to do, with nothing in flight. `unavailable` says why each action cannot be sent."""
        task, retries = self.task, self.retries
        retries.note_servers(unavailable)
        retries.resume(beliefs.scene)
        ready = self.parked.ready and not self.tree
        if ready and (resumed := self.parked.take_best(self.predictor, beliefs)):
            self.tree, self.done = resumed.tree, resumed.done
        stalled = self._stalled(beliefs)
        outcome = TaskOutcome(task, self.predictor, beliefs, certainty)
        if self.predictor.rewards.goal.holds(beliefs) and not stalled:
            return self._at_goal(outcome, now)
        if contradiction := self._goal.contradiction(beliefs.scene):
            return Decision(reason=contradiction, result=Result.FAILED)
        if task.maintain and retries.aside and now - retries.since >= self._settings.retry_after:
            retries.clear()
        if self.parked.waiting and (task.intended or not isinstance(self._chooser, HighestValue)):
            return self._wait(beliefs.scene)
        searched = self._searches.look(self.predictor, beliefs, (), self.tree, allowance)
        intention = task.intended and not task.has_goal and not stalled
        if intention and (decision := self._at_end_of_intention(outcome, searched, now)):
            return decision
        return replace(self._choose(outcome, searched, now), searched=searched)

    def begin(self, choice: Candidate, attempt_id: str) -> None:
        """The first step of `choice` has been started."""
        self.tree = choice.tree.begun()
        self.planning.drop()
        if choice.steps[0].decomposition.waits:
            self.parked.waiting[attempt_id] = Parked(self.tree, self.done, choice.steps[0].identity)
            self.tree, self.done = None, ()
        self.progress.end_wait(Wait.RIVAL)
        self.progress.attempts += 1
        self.progress.cut_short = ""
        self.progress.end_wait(Wait.SERVER)

    def conclude(self, step: Tree, attempt: Attempt, now: float) -> dict[Fact, bool]:
        """A step has its verdict. Returns what that changes in memory."""
        self._chooser.observe(attempt)
        parked = self.parked.waiting.pop(attempt.id, None)
        tree, done = (parked.tree, parked.done) if parked else (self.tree, self.done)
        ended: list[Tree] = []
        if attempt.verdict is Verdict.SUCCEEDED:
            self.retries.forgive(step.identity)
            ended, tree = tree.after_first_step() if tree else ([step], None)
            done, self.progress.carried_out = (*done, attempt.step), tree is None
        elif attempt.verdict is Verdict.PREEMPTED:
            tree = None
        elif attempt.verdict is Verdict.LOST and self._leaves_no_trace(step):
            self.retries.strike(
                step.identity, f"{attempt.step} may have worked: {attempt.reason}", 1, now
            )
        elif attempt.verdict is not Verdict.CANCELLED:
            last = f"last {attempt.verdict.value}: {attempt.reason}"
            self.strike(step, f"{attempt.step} after {self._settings.max_tries} tries, {last}", now)
        if parked is None:
            self.tree, self.done = tree, done if tree else ()
            self.progress.faltered = attempt.verdict is not Verdict.SUCCEEDED
        elif tree:
            self.parked.ready.append(Parked(tree, done, parked.wait))
        return self._predictor.remembered_effects(ended)

    def strike(self, step: Tree, reason: str, now: float) -> None:
        """A step has gone wrong once more."""
        self.retries.strike(step.identity, reason, self._settings.max_tries, now)

    def wait_to_see(self, step: Tree, objects: list[str], reason: str, now: float) -> None:
        """The chosen tree needs objects that are unseen. After a while, its step is set aside."""
        if self.progress.waited(Wait.UNSEEN, now) >= self._settings.unseen_timeout:
            self.retries.postpone(step.identity, reason, objects, now)

    def stop_waiting_to_see(self) -> None:
        self.progress.end_wait(Wait.UNSEEN)

    def wait_for_server(self, step: str, unavailable: Mapping[str, str], now: float) -> None:
        """The chosen step cannot be sent. After a while, trees that can be get their turn."""
        if self.progress.waited(Wait.SERVER, now) >= self._settings.accept_timeout:
            self.retries.unserved.update(unavailable)
            self.progress.unserved_step = step
            self.progress.end_wait(Wait.SERVER)

    def hold_up(self, reason: str, now: float) -> Decision:
        """Idle, and fail if that goes on for longer than the agent's patience."""
        patient = self.progress.waited(Wait.IDLE, now) < self._settings.patience
        return Decision(
            reason=reason, result=None if patient or self.task.maintain else Result.FAILED
        )

    def stand_by(self, seconds: float) -> None:
        """So long has gone by in which nothing could start."""
        self.progress.hold_waits(seconds)

    def stay_paused(self, seconds: float) -> None:
        """A pause does not count towards the task's timeout."""
        self.progress.began += seconds

    def clock_jumped(self, seconds: float) -> None:
        self.progress.began += seconds
        self.progress.waits.clear()
        self.retries.since += seconds

    def take_over(self, old: "RunningTask", scene: Scene) -> None:
        """Go on with a task that was begun in another domain."""
        self.progress = old.progress
        self.parked = old.parked.carried_over(self._predictor.compiled.domain)
        if old.tree and (tree := carry_over(old.tree, self._predictor.compiled.domain)):
            self.tree, self.done = tree, old.done
        elif old.tree and old.done and old.tree.decomposition is not PLAN:
            skill = scene.show(old.tree.instance)
            self.progress.cut_short = f"the rest of {skill} does not fit the reloaded domain"

    def ending(self, result: Result, reason: str, beliefs: Beliefs, now: float) -> Ending:
        """Its reason also says where an interrupted tree stands."""
        if self.tree:
            step, show = next(self.tree.steps()), beliefs.scene.show
            deletes = [literal.ground(step.bindings) for literal in step.decomposition.deletes]
            still = " ".join(show(f) for f in deletes if f[0] in beliefs.relations and f in beliefs)
            reason += f"; stopped short of {show(step.instance)}" + f", with {still}" * bool(still)
        seconds = round(now - self.progress.began, 6)
        return Ending(self.id, result, reason, self.progress.attempts, seconds)

    def _at_goal(self, outcome: TaskOutcome, now: float) -> Decision:
        beliefs, claim = outcome.beliefs, "the goal holds"
        self.planning.drop()
        if self.tree:  # A goal can come true half-way through a tree, with something in the hand.
            searched = self._searches.look(self.predictor, beliefs, (), self.tree, at_most(0))
            if (running := searched.alternatives.running) and running.value > 0:
                return Decision(running)
        last_moment = (
            0 < self.task.timeout <= now - self.progress.began + _LAST_CYCLES / self._settings.rate
        )
        if not last_moment and self.parked.would_gain(self.predictor, beliefs):
            return self._wait(beliefs.scene)
        if not self.progress.attempts and (unknown := self._goal.unknown_objects(beliefs, None)):
            return self.hold_up(unknown, now)  # A negation would hold of a misspelt name.
        if self.progress.cut_short and not self.task.maintain:
            return Decision(reason=self.progress.cut_short, result=Result.FAILED)
        if doubt := outcome.doubt_of_goal(claim):
            return self._await(doubt, now)
        self._chooser.goal_reached(Alternatives(beliefs, self.predictor, self.task))
        self.retries.clear()
        return self._succeed(claim)

    def _at_end_of_intention(
        self, outcome: TaskOutcome, searched: SearchResult, now: float
    ) -> Decision | None:
        call = self.task.skills[0]
        claim = f"{call} is done"
        if self.progress.carried_out and not self.task.maintain:
            return self._succeed(claim)
        if searched.fulfilled or (searched.search.needless and not searched.alternatives.running):
            doubt = outcome.doubt_of_facts(
                claim, self._predictor.compiled.skills.aims(call.name, call.terms)
            )
            return self._await(doubt, now) if doubt else self._succeed(claim)
        return None

    def _choose(self, outcome: TaskOutcome, searched: SearchResult, now: float) -> Decision:
        progress, unserved = self.progress, self.retries.unserved
        choice = self._chooser.choose(replace(searched.alternatives, faltered=progress.faltered))
        if self._needs_plan(choice, searched):
            plan = self.planning.consult(self.predictor, self.task, outcome.beliefs, now)
            if self.planning.pending:
                self.tree, self.done = None, ()
                return Decision(reason="planning")
            choice = plan if plan and not (choice and choice.value >= plan.value) else choice
        else:
            self.planning.drop()
        if choice is None and self.parked.waiting and not unserved:
            self.tree, self.done = None, ()
            return self._wait(outcome.beliefs.scene)
        if choice is None and unserved:
            progress.end_wait(Wait.IDLE)
            causes = "; ".join(dict.fromkeys(unserved.values()))
            return Decision(reason=f"cannot start {progress.unserved_step}: {causes}")
        first = None if progress.attempts else choice
        if first and (unknown := self._goal.unknown_objects(outcome.beliefs, first)):
            return self.hold_up(unknown, now)
        if choice is None or choice is not searched.alternatives.running:
            self.tree, self.done = None, ()
        if choice is None:
            return self._give_up(outcome, searched, now)
        progress.end_wait(Wait.IDLE)
        return Decision(choice)

    def _needs_plan(self, choice: Candidate | None, searched: SearchResult) -> bool:
        """Skills come first. A tree that waits may yet reach the goal."""
        if not (self._may_plan and searched.search.finished) or self.parked.waiting:
            return False
        state = searched.alternatives.state
        return choice is None or (
            searched.alternatives.running is None
            and may_be_beaten(self.predictor, self.task, choice, state)
        )

    def _leaves_no_trace(self, step: Tree) -> bool:
        """Whether all of a step's effects are remembered, so that a retry might do its work twice."""
        skill, perceivable = step.decomposition, self._predictor.compiled.domain.perceivable
        effects = [perceivable(literal.name) for literal in skill.adds + skill.deletes]
        return bool(effects) and not (any(effects) or skill.removes or skill.waits)

    def _stalled(self, beliefs: Beliefs) -> bool:
        """Whether the running tree would go on, but for a server."""
        if not (self.tree and self.retries.unserved):
            return False
        return bool(replace(self.predictor, unserved=frozenset()).repredict(self.tree, beliefs))

    def _wait(self, scene: Scene) -> Decision:
        """While a wait is under way, the task neither fails nor succeeds for want of something to do."""
        self.progress.end_wait(Wait.IDLE)
        steps = [scene.show(next(p.tree.steps()).instance) for p in self.parked.waiting.values()]
        return Decision(reason=f"waiting in {' and '.join(steps)}")

    def _succeed(self, reason: str) -> Decision:
        self.tree, self.done = None, ()
        self.progress.end_wait(Wait.IDLE)
        return Decision(reason=reason, result=None if self.task.maintain else Result.SUCCEEDED)

    def _await(self, doubt: str, now: float) -> Decision:
        """Idle until a doubt is over, and fail if it lasts."""
        if (
            self.progress.waited(Wait.IDLE, now) < self._settings.unseen_timeout
            or self.task.maintain
        ):
            return Decision(reason=doubt)
        reason = f"it stayed unknown whether the task is done; {doubt}"
        return Decision(reason=reason, result=Result.FAILED)

    def _give_up(self, outcome: TaskOutcome, searched: SearchResult, now: float) -> Decision:
        """Idle, and end the task if that has gone on for long enough."""
        fresh = not self.progress.attempts
        if fresh and SOMETHING in held(outcome.beliefs.scene):
            self.progress.end_wait(Wait.IDLE)
            return Decision(reason="waiting for the hand to be emptied of an unknown object")
        reasons = outcome.why_nothing(searched, learning=self._chooser.candidates_needed == 0)
        reasons += filter(
            None, [self.planning.failure, str(self.retries) * bool(self.retries.aside)]
        )
        reason = "; ".join(reasons)
        if not (self.hold_up(reason, now).result and searched.search.finished):
            return Decision(reason=reason)
        if self.task.has_goal or self.task.intended or searched.cut or outcome.hindered():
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
