"""One task under way: its activities, its retries, and how far it has come."""

from collections.abc import Collection
from dataclasses import replace

from icarus_ros.cognition.cycle import Assign, Ending, Result
from icarus_ros.cognition.execution.activity import Activity
from icarus_ros.cognition.execution.circles import Runs
from icarus_ros.cognition.execution.goal_checks import GoalChecks
from icarus_ros.cognition.execution.planning import Planning
from icarus_ros.cognition.execution.progress import Progress
from icarus_ros.cognition.execution.reloading import carry_over
from icarus_ros.cognition.execution.retries import Retries, Setback
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.memory import UnsureStep
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.choice import Alternatives, Chooser, HighestValue
from icarus_ros.cognition.selection.plans import plannable
from icarus_ros.cognition.selection.search_cache import SearchCache
from icarus_ros.cognition.value.barred import Barred
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import PLAN, Tree
from icarus_ros.language.model import WHOLE_ROBOT


class RunningTask:
    """All that is kept of a task between cycles. `given` is the task as the user gave it.

    The `Executor` tells it what happens. It knows which activity goes on after a wait (`refresh`).
    """

    def __init__(
        self,
        assignment: Assign,
        now: float,
        predictor: Predictor,
        chooser: Chooser,
        expected: Collection[str],
    ) -> None:
        domain = predictor.compiled.domain
        self.id = assignment.id
        self.given = assignment.task
        self.settings = predictor.settings
        self.activities: list[Activity] = []
        self.progress = Progress(began=now, asked_at=now)
        self.retries = Retries()
        self.planning = Planning()
        # An intention leaves nothing to learn by trial: it is carried out by its value.
        self.chooser = HighestValue(self.settings.switch_margin) if self.given.intended else chooser
        self.chooser.begin_task()
        self.chooses_by_value = isinstance(self.chooser, HighestValue)
        self.goal_checks = GoalChecks(self.given, domain, expected)
        self.searches = SearchCache(self.given, self.chooser.candidates_needed)
        self.one_activity = self.given.intended or not self.chooses_by_value
        """An intention, or a task for which a learner chooses, begins no other tree during a wait."""
        self.may_plan = (
            self.given.has_goal
            and not self.one_activity
            and self.settings.plan_time > 0
            and bool(plannable(domain, self.given))
        )
        self._predictor = predictor

    @property
    def predictor(self) -> Predictor:
        """With the task's rewards, and without the steps that are barred just now."""
        barred = Barred(
            aside=frozenset(self.retries.aside),
            waiting=frozenset([each.wait for each in self.activities if each.wait]),
            unserved=self.retries.unserved,
            unchecked=frozenset(self.retries.unchecked),
        )
        if barred != self._predictor.barred:
            self._predictor = replace(self._predictor, barred=barred)
        return self._predictor

    @property
    def leading(self) -> Activity | None:
        """The activity that holds the robot."""
        for activity in self.activities:
            if activity.resources:
                return activity
        return None

    @property
    def leading_tree(self) -> Tree | None:
        leading = self.leading
        return leading.tree if leading else None

    @property
    def waiting(self) -> list[Activity]:
        """The activities that are in a wait."""
        return [activity for activity in self.activities if activity.waiting]

    def activity_of(self, attempt_id: str) -> Activity | None:
        """None if the activity was dropped while that attempt was in flight."""
        return next((each for each in self.activities if each.attempt == attempt_id), None)

    def tries_of(self, skill: Tree) -> int:
        return skill.decomposition.tries or self.settings.max_tries

    def refresh(self, situation: Situation) -> None:
        """Before a decision: unbar the steps that are due, and let a ready activity have the free robot."""
        retries = self.retries
        retries.note_servers(situation)
        retries.note_objects(situation.scene)
        if retries.runs and self.leading is None:
            retries.note_reward(self.predictor.reward(situation.beliefs))
        if any(activity.ready for activity in self.activities):
            self._resume_best(situation.beliefs)
        retry_is_due = situation.now - retries.aside_since >= self.settings.retry_after
        if self.given.maintain and retries.aside and retry_is_due:
            retries.clear()

    def begin(self, tree: Tree, step: Tree, attempt_id: str, runs: Runs | None) -> None:
        """The first `step` of a tree has started. The tree is the leading activity's, or else a new one."""
        if runs:
            self.retries.note_start(tree.identity, runs)
        if tree.decomposition is PLAN and not tree.started:
            if runs and not runs.in_vain:
                self.planning = self.planning.uncounted()
            self.planning = self.planning.counted()
            tree = tree._replace(started=True)
        self.planning = self.planning.dropped()
        activity = self._lead_with(tree)
        activity.attempt = attempt_id
        activity.resources = step.decomposition.uses
        if step.decomposition.waits:
            activity.wait = step.identity
        self.progress.attempts += 1
        self.progress.cut_short = ""
        if not activity.done:
            self.progress.last_mishap = ""

    def move_on(self, activity: Activity, now: float) -> list[Tree]:
        """An activity is past its first step. Returns that step, and the skills that end with it."""
        completed, rest = activity.tree.after_first_step()
        self.retries.note_run(activity.tree.identity, went_well_at=now)
        self.progress.carried_out = rest is None
        if rest is None:
            self.drop(activity)
        else:
            activity.tree = rest
        return completed

    def release(self, attempt_id: str) -> None:
        """An attempt is over. Its activity goes to the end of the list, which settles ties of value."""
        activity = self.activity_of(attempt_id)
        if activity:
            activity.attempt = ""
            self.activities.remove(activity)
            self.activities.append(activity)

    def skip_to(self, rest: Tree | None) -> None:
        """A skill has ended with no step, and this is what remains of its tree."""
        self.progress.carried_out = rest is None
        if rest is None:
            self.drop_leading()
        else:
            self._lead_with(rest)

    def drop(self, activity: Activity) -> None:
        self.activities.remove(activity)

    def drop_leading(self) -> None:
        if self.leading:
            self.drop(self.leading)

    def put_off_leading(self, rival: Tree, beliefs: Beliefs) -> None:
        """The leading activity is held up, and a rival starts. It is kept, unless the rival does its work."""
        leading = self.leading
        step = leading.held_up_step(self.predictor, beliefs) if leading else None
        if leading is None or step is None:
            return
        same_skill = rival.instance == leading.tree.instance
        same_step = any(each.instance == step.instance for each in rival.steps())
        if leading.done and not (same_skill or same_step or self.one_activity):
            leading.make_way(step)
        else:
            self.drop(leading)

    def suffer(self, setback: Setback, now: float) -> None:
        self.retries.take(setback, now)

    def succeed(self, beliefs: Beliefs, now: float) -> None:
        """The task is done. If it is maintained, it starts afresh."""
        if self.given.has_goal:
            self.chooser.goal_reached(Alternatives(beliefs, self.predictor, self.given))
            self.retries.clear()
            self.planning = Planning()
        self.progress.asked_at = now
        self.drop_leading()

    def hear_of(self, unsure: UnsureStep, worked: bool) -> None:
        """The user has said whether a step worked. If it did, a tree must not go on with it."""
        self.retries.take_back(str(unsure))
        step = self.leading.first_step if self.leading else None
        if worked and step and step.instance == unsure.step:
            self.drop_leading()

    def clock_jumped(self, seconds: float) -> None:
        self.progress.began += seconds
        self.progress.asked_at += seconds
        self.progress.stop_timer()
        self.retries.clock_jumped(seconds)

    def take_over(self, old: "RunningTask", scene: Scene) -> None:
        """Go on with a task that was begun in another domain, and with those of its trees that fit."""
        self.progress = old.progress
        for activity in old.activities:
            tree = carry_over(activity.tree, self._predictor.compiled.domain)
            if tree:
                self.activities.append(replace(activity, tree=tree))
            elif activity.resources and activity.done and activity.tree.decomposition is not PLAN:
                skill = scene.show(activity.tree.instance)
                self.progress.cut_short = f"the rest of {skill} does not fit the reloaded domain"

    def ending(self, result: Result, reason: str, beliefs: Beliefs, now: float) -> Ending:
        """The task's end, whose reason also says where the leading tree was interrupted."""
        step = self.leading.first_step if self.leading else None
        if step:
            reason += f"; {_stopped_short(step, beliefs)}"
        seconds = round(now - self.progress.began, 6)
        return Ending(self.id, result, reason, self.progress.attempts, seconds)

    def _resume_best(self, beliefs: Beliefs) -> None:
        """Give the robot to the best ready activity, unless one has it that can go on.

        Those that are not held up come first. Those that no longer apply are dropped.
        """
        predictor = self.predictor
        leading = self.leading
        held_up = leading.held_up_step(predictor, beliefs) if leading else None
        if leading and not held_up:
            return
        ranks: dict[Activity, tuple[bool, float]] = {}
        for activity in [each for each in self.activities if each.ready]:
            value = activity.value(predictor, beliefs)
            can_go_on = activity.held_up_step(predictor, beliefs) is None
            if value is None:
                self.drop(activity)
            elif can_go_on or leading is None:
                ranks[activity] = (can_go_on, value)
        if not ranks:
            return
        if leading and held_up:
            leading.make_way(held_up)
        best = max(ranks, key=ranks.__getitem__)
        best.resources = WHOLE_ROBOT
        best.wait = None

    def _lead_with(self, tree: Tree) -> Activity:
        activity = self.leading
        if activity is None:
            activity = Activity(tree, WHOLE_ROBOT)
        else:
            activity.tree = tree
            self.activities.remove(activity)
        self.activities.append(activity)
        return activity


def _stopped_short(step: Tree, beliefs: Beliefs) -> str:
    """Names the next step, and the beliefs that it would have ended."""
    show = beliefs.scene.show
    deletes = [literal.ground(step.bindings) for literal in step.decomposition.deletes]
    still = [show(fact) for fact in deletes if fact[0] in beliefs.relations and fact in beliefs]
    text = f"stopped short of {show(step.instance)}"
    return f"{text}, with {' '.join(still)}" if still else text
