"""One task under way: its trees, its retries, and how far it has come."""

from collections.abc import Collection, Mapping, Set
from dataclasses import replace

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.cycle import Assign, Ending, Result
from icarus_ros.cognition.execution.goal_checks import GoalChecks
from icarus_ros.cognition.execution.parked_trees import Parked, ParkedTrees
from icarus_ros.cognition.execution.planning import Planning
from icarus_ros.cognition.execution.progress import Progress, Wait
from icarus_ros.cognition.execution.reloading import carry_over
from icarus_ros.cognition.execution.retries import Retries
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.memory import UnsureStep
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.choice import Chooser, HighestValue
from icarus_ros.cognition.selection.plans import plannable
from icarus_ros.cognition.selection.preemption import find_preemptor
from icarus_ros.cognition.selection.search import Allowance
from icarus_ros.cognition.selection.search_cache import SearchCache, SearchResult
from icarus_ros.cognition.value.barred import Barred
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import PLAN, Candidate, Tree
from icarus_ros.language.model import Fact


class RunningTask:
    """All that is kept of a task between cycles.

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
        self.id = assignment.id
        self.task = assignment.task
        self.progress = Progress(began=now, asked_at=now)
        self.retries = Retries()
        self.parked = ParkedTrees()
        self.planning = Planning()
        self.tree: Tree | None = None
        self.done: tuple[str, ...] = ()
        self._predictor = predictor
        self.settings = predictor.settings
        # An intention leaves nothing to learn by trial: it is carried out by its value.
        self.chooser = HighestValue(self.settings.switch_margin) if self.task.intended else chooser
        self.chooser.begin_task()
        self.goal_checks = GoalChecks(self.task, predictor.compiled.domain, expected)
        self.searches = SearchCache(self.task, self.chooser.candidates_needed)
        self.may_plan = (
            self.task.has_goal
            and not self.task.intended
            and isinstance(chooser, HighestValue)
            and self.settings.plan_time > 0
            and bool(plannable(predictor.compiled.domain, self.task))
        )

    @property
    def predictor(self) -> Predictor:
        """With the task's rewards, and without the steps that it has given up on."""
        retries = self.retries
        barred = Barred(frozenset(retries.aside), self.parked.waits, frozenset(retries.unserved))
        if barred != self._predictor.barred:
            self._predictor = replace(self._predictor, barred=barred)
        return self._predictor

    @property
    def waits_to_see(self) -> bool:
        return Wait.UNSEEN in self.progress.waits

    @property
    def next_step(self) -> Tree | None:
        return next(self.tree.steps(), None) if self.tree else None

    @property
    def shown(self) -> tuple[Tree | None, tuple[str, ...]]:
        """The running tree and its steps so far, or else those of the first that is waiting."""
        parked = None if self.tree else next(iter(self.parked.waiting.values()), None)
        return (parked.tree, parked.done) if parked else (self.tree, self.done)

    def foresee(self, beliefs: Beliefs, allowance: Allowance) -> SearchResult:
        """The alternatives that would follow the success of the step in flight."""
        ending, remainder = self.tree.after_first_step() if self.tree else ([], None)
        return self.searches.look(self.predictor, beliefs, ending, remainder, allowance)

    def weigh_rivals(
        self, beliefs: Beliefs, began: float, now: float, allowance: Allowance
    ) -> tuple[Candidate | None, SearchResult]:
        """A rival that beats an interruptible step, begun at that time, and the search that found it."""
        searched = self.searches.look(self.predictor, beliefs, (), None, allowance)
        spent = (now - began) * self.settings.rate
        return self.tree and find_preemptor(searched.alternatives, self.tree, spent), searched

    def has_led(self, leads: bool, now: float) -> bool:
        """Whether a rival has been ahead for as many cycles as confirm a belief."""
        if not leads:
            self.progress.end_wait(Wait.RIVAL)
        least = (self.settings.confirm_frames - 1.5) / self.settings.rate
        return leads and self.progress.waited(Wait.RIVAL, now) > least

    def begin(self, choice: Candidate, attempt_id: str) -> None:
        """The first step of `choice` has been started."""
        self.tree = choice.tree
        if choice.tree.decomposition is PLAN and not choice.tree.started:
            self.planning.begun[self.planning.grounds] += 1
            self.tree = choice.tree._replace(started=True)
        self.planning.drop()
        if choice.steps[0].decomposition.waits:
            self.parked.waiting[attempt_id] = Parked(self.tree, self.done, choice.steps[0].identity)
            self.drop_tree()
        self.progress.end_wait(Wait.RIVAL)
        self.progress.attempts += 1
        self.progress.cut_short = ""
        self.progress.end_wait(Wait.SERVER)

    def conclude(
        self, step: Tree, attempt: Attempt, now: float, memory: Set[Fact], unsure: UnsureStep | None
    ) -> dict[Fact, bool]:
        """A step has its verdict, which may leave it `unsure`. Returns what that changes in memory."""
        self.chooser.observe(attempt)
        parked = self.parked.waiting.pop(attempt.id, None)
        tree, done = (parked.tree, parked.done) if parked else (self.tree, self.done)
        ended: list[Tree] = []
        if attempt.verdict is Verdict.SUCCEEDED:
            self.retries.forgive(step.identity)
            ended, tree = tree.after_first_step() if tree else ([step], None)
            done = (*done, attempt.step)
            self.progress.carried_out = tree is None
        elif attempt.verdict is Verdict.PREEMPTED:
            tree = None
        elif unsure:
            self.retries.set_aside(step.identity, str(unsure), now)
        elif attempt.verdict is not Verdict.CANCELLED:
            last = f"last {attempt.verdict.value}: {attempt.reason}"
            self.strike(step, f"{attempt.step} after {self.settings.max_tries} tries, {last}", now)
        if parked is None:
            self.tree = tree
            self.done = done if tree else ()
            self.progress.faltered = attempt.verdict is not Verdict.SUCCEEDED
        elif tree:
            self.parked.ready.append(Parked(tree, done, parked.wait))
        return self._predictor.remembered_effects(ended, memory)

    def succeed_late(self, step: Tree, text: str, memory: Set[Fact]) -> dict[Fact, bool]:
        """A lost step has worked after all. Returns what that changes in memory."""
        self.retries.forgive(step.identity)
        ended = [step]
        if self.tree:
            ended, self.tree = self.tree.after_first_step()
            self.done = (*self.done, text) if self.tree else ()
            self.progress.carried_out = self.tree is None
            self.progress.faltered = False
        return self._predictor.remembered_effects(ended, memory)

    def hear_of(self, unsure: UnsureStep, worked: bool) -> None:
        """The user has said whether a step worked. If it did, a tree must not go on with it."""
        self.retries.take_back(str(unsure))
        if worked and self.next_step and self.next_step.instance == unsure.step:
            self.drop_tree()

    def go_on_with(self, rest: Tree | None) -> None:
        """A skill of the tree has ended with no step."""
        self.tree = rest
        self.progress.carried_out = rest is None
        self.progress.end_wait(Wait.IDLE)
        if rest is None:
            self.done = ()

    def drop_tree(self) -> None:
        self.tree = None
        self.done = ()

    def strike(self, step: Tree, reason: str, now: float) -> None:
        """A step has gone wrong once more."""
        self.retries.strike(step.identity, reason, self.settings.max_tries, now)

    def wait_to_see(self, step: Tree, objects: list[str], reason: str, now: float) -> None:
        """The chosen tree needs objects that are unseen. After a while, its step is set aside."""
        if self.progress.waited(Wait.UNSEEN, now) >= self.settings.unseen_timeout:
            self.retries.postpone(step.identity, reason, objects, now)

    def stop_waiting_to_see(self) -> None:
        self.progress.end_wait(Wait.UNSEEN)

    def wait_for_server(self, step: str, unavailable: Mapping[str, str], now: float) -> None:
        """The chosen step cannot be sent. After a while, trees that can be get their turn."""
        if self.progress.waited(Wait.SERVER, now) >= self.settings.accept_timeout:
            self.retries.unserved.update(unavailable)
            self.progress.unserved_step = step
            self.progress.end_wait(Wait.SERVER)

    def stand_by(self, seconds: float) -> None:
        """So long has gone by in which nothing could start."""
        self.progress.hold_waits(seconds)

    def stay_paused(self, seconds: float) -> None:
        """A pause does not count towards the task's timeout."""
        self.progress.began += seconds

    def clock_jumped(self, seconds: float) -> None:
        self.progress.began += seconds
        self.progress.asked_at += seconds
        self.progress.waits.clear()
        self.retries.since += seconds

    def take_over(self, old: "RunningTask", scene: Scene) -> None:
        """Go on with a task that was begun in another domain."""
        self.progress = old.progress
        self.parked = old.parked.carried_over(self._predictor.compiled.domain)
        if old.tree and (tree := carry_over(old.tree, self._predictor.compiled.domain)):
            self.tree = tree
            self.done = old.done
        elif old.tree and old.done and old.tree.decomposition is not PLAN:
            skill = scene.show(old.tree.instance)
            self.progress.cut_short = f"the rest of {skill} does not fit the reloaded domain"

    def ending(self, result: Result, reason: str, beliefs: Beliefs, now: float) -> Ending:
        """Its reason also says where an interrupted tree stands."""
        if step := self.next_step:
            show = beliefs.scene.show
            deletes = [literal.ground(step.bindings) for literal in step.decomposition.deletes]
            still = " ".join(show(f) for f in deletes if f[0] in beliefs.relations and f in beliefs)
            reason += f"; stopped short of {show(step.instance)}" + f", with {still}" * bool(still)
        seconds = round(now - self.progress.began, 6)
        return Ending(self.id, result, reason, self.progress.attempts, seconds)
