"""One task under way: its activities, its retries, and how far it has come."""

from collections.abc import Collection
from dataclasses import replace

from icarus_ros.cognition.cycle import Assign, Ending, Result
from icarus_ros.cognition.execution.activity import Activity
from icarus_ros.cognition.execution.circles import Runs
from icarus_ros.cognition.execution.goal_checks import GoalChecks
from icarus_ros.cognition.execution.planning import Planning, digest_for_skills
from icarus_ros.cognition.execution.progress import Progress
from icarus_ros.cognition.execution.reloading import carry_over
from icarus_ros.cognition.execution.retries import Retries, Setback
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.memory import UnsureStep
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.choice import Alternatives, Chooser, HighestValue
from icarus_ros.cognition.selection.learned_calls import needs_rollout
from icarus_ros.cognition.selection.plans import plannable
from icarus_ros.cognition.selection.predictions import Prediction, Predictions
from icarus_ros.cognition.selection.search_cache import SearchCache
from icarus_ros.cognition.value.barred import Barred
from icarus_ros.cognition.value.hold_ups import is_held_up, may_be_held_up
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import PLAN, StaysSkipped, Tree, score


class RunningTask:
    """All that is kept of a task between cycles. `given` is the task as the user gave it.

    The `Executor` tells it what happens. `turns.py` decides which activity leads.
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
        self.overlaps = domain.overlaps and self.chooses_by_value
        """Whether its steps may run side by side."""
        self.rank = self.given.priority
        """Only a queued task with a higher priority than this suspends it."""
        self.suspended_at: float | None = None
        self.withheld = ""
        """The step that a dry run kept from starting when the task was last idle."""
        self.side_searches: dict[Activity | None, SearchCache] = {}
        """For the rivals of an activity in flight. Under None, for the best tree that would have to wait."""
        self.all_trees = SearchCache(self.given, keep=None)
        self.may_plan = (
            self.given.has_goal
            and not self.one_activity
            and self.settings.plan_time > 0
            and bool(plannable(domain, self.given))
        )
        self.rolls_out = self.may_plan and bool(domain.learned or domain.progress)
        """Whether it predicts that its trees will reach the goal, before it relies on them."""
        self._predictor = predictor
        self._predictions = Predictions()

    @property
    def suspended(self) -> bool:
        return self.suspended_at is not None

    @property
    def predictor(self) -> Predictor:
        """With the task's rewards, and without the steps that are barred just now."""
        retries = self.retries
        waiting = frozenset([each.wait for each in self.activities if each.wait])
        barred = self._predictor.barred
        is_unchanged = (
            barred.waiting == waiting
            and barred.aside == retries.aside.keys()
            and barred.unserved == retries.unserved
            and barred.unchecked == retries.unchecked.keys()
        )
        if not is_unchanged:
            barred = Barred(
                frozenset(retries.aside), waiting, retries.unserved, frozenset(retries.unchecked)
            )
            self._predictor = replace(self._predictor, barred=barred)
        return self._predictor

    @property
    def leading(self) -> Activity | None:
        """The activity that the next decision is about."""
        for activity in self.activities:
            if activity.leads:
                return activity
        return None

    @property
    def leading_tree(self) -> Tree | None:
        leading = self.leading
        return leading.tree if leading else None

    @property
    def under_way(self) -> list[Activity]:
        """The activities that have steps in flight."""
        return [activity for activity in self.activities if activity.attempts]

    def activity_of(self, attempt_id: str) -> Activity | None:
        """None if the activity was dropped while that attempt was in flight."""
        return next((each for each in self.activities if attempt_id in each.attempts), None)

    def predict(self, tree: Tree, beliefs: Beliefs) -> Prediction | None:
        """What remains of an activity's tree, and the state after that. None if it no longer applies."""
        return self._predictions.of(self.predictor, tree, beliefs)

    def value_of(self, activity: Activity, beliefs: Beliefs) -> float | None:
        predicted = self.predict(activity.tree, beliefs)
        return score(predicted[0], self.settings).value if predicted else None

    def held_up_step(self, activity: Activity, beliefs: Beliefs) -> Tree | None:
        """The next step of an activity with nothing in flight, if that would have to wait."""
        predictor = self.predictor
        predicted = self.predict(activity.tree, beliefs) if may_be_held_up(predictor) else None
        if predicted is None or activity.attempts:
            return None
        tree, _ = predicted
        return next(tree.steps()) if tree.cycles and is_held_up(predictor, tree, beliefs) else None

    def tries_of(self, skill: Tree) -> int:
        return skill.decomposition.tries or self.settings.max_tries

    def refresh(self, situation: Situation) -> None:
        """Before a decision: unbar the steps that are due."""
        retries = self.retries
        retries.note_servers(situation)
        retries.note_awaited(situation)
        if retries.runs and self.leading is None:
            retries.note_reward(self.predictor.reward(situation.beliefs))
        retry_is_due = situation.now - retries.aside_since >= self.settings.retry_after
        if self.given.maintain and retries.aside and retry_is_due:
            retries.clear()

    def begin(self, tree: Tree, attempt_id: str, runs: Runs | None) -> None:
        """The first step of a tree has started. The tree is the leading activity's, or else a new one."""
        if runs:
            self.retries.note_start(tree.identity, runs)
        if tree.decomposition is PLAN and not tree.started:
            if runs and not runs.in_vain:
                self.planning = self.planning.uncounted()
            self.planning = self.planning.counted()
            tree = tree._replace(started=True)
        self.planning = self.planning.dropped()
        activity = self._lead_with(tree)
        activity.begin(tree, attempt_id, self.predictor)
        self.progress.attempts += 1
        self.progress.cut_short = ""
        if not activity.done:
            self.progress.last_mishap = ""

    def note_new_tree(self, tree: Tree, beliefs: Beliefs) -> None:
        if self.overlaps:
            self._drop_superseded(tree, beliefs)
        predicted = self.predict(tree, beliefs) if self.rolls_out else None
        self.progress.foreseen = None
        if predicted and needs_rollout(self.predictor, tree, beliefs, predicted[1]):
            self.progress.foreseen = digest_for_skills(self.predictor.compiled.domain, predicted[1])

    def _drop_superseded(self, tree: Tree, beliefs: Beliefs) -> None:
        """A new tree begins. Drop those that are held up, and whose work it will do."""
        predicted = self.predict(tree, beliefs)
        for activity in [each for each in self.activities if each.ready]:
            if predicted and self.held_up_step(activity, beliefs):
                value_now = self.value_of(activity, beliefs) or 0.0
                afterwards = self.predictor.repredict(activity.tree, predicted[1])
                if afterwards is None or score(afterwards[0], self.settings).value <= 0 < value_now:
                    self.drop(activity)

    def extend_plan(self, activity: Activity, plan: Tree) -> None:
        """An activity goes on with a new plan, after those steps of its old one that are in flight."""
        self.planning = self.planning.counted().dropped()
        activity.tree = activity.tree._replace(children=(*activity.in_flight, *plan.children))

    def move_on(
        self, activity: Activity, attempt_id: str, now: float, stays_skipped: StaysSkipped
    ) -> list[Tree]:
        """An activity is past an attempt's step. Returns that step, and the skills that end with it."""
        self.retries.note_run(activity.tree.identity, went_well_at=now)
        completed, rest = activity.pass_step(attempt_id, stays_skipped, self.predictor)
        self.progress.carried_out = rest is None
        if rest is None:
            self.drop(activity)
        else:
            self._put_last(activity)
        return completed

    def release(self, attempt_id: str) -> None:
        """An attempt is over."""
        activity = self.activity_of(attempt_id)
        if activity:
            activity.release(attempt_id)
            self._put_last(activity)

    def note_faltered(self, activity: Activity | None, faltered: bool) -> None:
        self.progress.faltered = faltered
        if activity:
            activity.faltered = faltered

    def skip_to(self, rest: Tree | None) -> None:
        """A skill has ended with no step, and this is what remains of its tree."""
        self.progress.carried_out = rest is None
        if rest is None:
            self.drop_leading()
        else:
            self._lead_with(rest)

    def drop(self, activity: Activity) -> None:
        self.activities.remove(activity)
        self.side_searches.pop(activity, None)

    def drop_leading(self) -> None:
        """Unless it has steps in flight, which need its guards."""
        if self.leading and not self.leading.attempts:
            self.drop(self.leading)

    def put_off_leading(self, rival: Tree, beliefs: Beliefs) -> None:
        """The leading activity is held up, and a rival starts. It is kept, unless the rival does its work."""
        leading = self.leading
        step = self.held_up_step(leading, beliefs) if leading else None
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
        for activity in [each for each in self.activities if worked and not each.attempts]:
            if any(step.instance == unsure.step for step in activity.tree.front_steps()):
                self.drop(activity)

    def suspend(self, now: float) -> None:
        """Make way for a more urgent task. Its waits go on."""
        self.suspended_at = now
        self.planning = self.planning.dropped()
        self.progress.held_back = {}
        for activity in self.activities:
            activity.make_way()

    def resume(self, now: float) -> None:
        """The time since it was suspended does not count, and its objects must be seen anew."""
        assert self.suspended_at is not None
        self.progress.began += now - self.suspended_at
        self.progress.asked_at = now
        self.progress.stop_timer()
        self.suspended_at = None
        self.chooser.begin_task()

    def clock_jumped(self, seconds: float) -> None:
        self.progress.began += seconds
        self.progress.asked_at += seconds
        self.progress.stop_timer()
        self.progress.shift_steps(seconds)
        self.retries.clock_jumped(seconds)
        if self.suspended_at is not None:
            self.suspended_at += seconds

    def take_over(self, old: "RunningTask", scene: Scene) -> None:
        """Go on with a task that was begun in another domain, and with those of its trees that fit."""
        self.progress = replace(old.progress, held_back={}, foreseen=None)
        self.rank = old.rank
        self.suspended_at = old.suspended_at
        for activity in old.activities:
            tree = carry_over(activity.tree, self._predictor.compiled.domain)
            if tree:
                self.activities.append(replace(activity, tree=tree))
            elif (
                (activity.leads or activity.kept)
                and activity.done
                and activity.tree.decomposition is not PLAN
            ):
                skill = scene.show(activity.tree.instance)
                self.progress.cut_short = f"the rest of {skill} does not fit the reloaded domain"

    def ending(self, result: Result, reason: str, beliefs: Beliefs, now: float) -> Ending:
        """The task's end, whose reason also says where each tree was interrupted that had the robot."""
        for activity in self.activities:
            step = activity.first_step
            if step and (activity.leads or activity.kept):
                reason += f"; {_stopped_short(step, beliefs)}"
        ended_at = now if self.suspended_at is None else self.suspended_at
        seconds = round(ended_at - self.progress.began, 6)
        return Ending(self.id, result, reason, self.progress.attempts, seconds, self.withheld)

    def _lead_with(self, tree: Tree) -> Activity:
        activity = self.leading
        if activity is None:
            activity = Activity(tree)
            self.activities.append(activity)
        else:
            activity.tree = tree
            self._put_last(activity)
        return activity

    def _put_last(self, activity: Activity) -> None:
        """The order of the list settles ties of value."""
        self.activities.remove(activity)
        self.activities.append(activity)


def _stopped_short(step: Tree, beliefs: Beliefs) -> str:
    """Names the next step, and the beliefs that it would have ended."""
    show = beliefs.scene.show
    deletes = [literal.ground(step.bindings) for literal in step.decomposition.deletes]
    still = [show(fact) for fact in deletes if fact[0] in beliefs.relations and fact in beliefs]
    text = f"stopped short of {show(step.instance)}"
    return f"{text}, with {' '.join(still)}" if still else text
