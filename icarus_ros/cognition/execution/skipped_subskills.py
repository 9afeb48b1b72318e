"""Takes up a subskill that was skipped when its tree was chosen, and that is needed after all.

`Predictor.repredict` finds that such a tree no longer applies. Here the subskill gets steps of its own.
"""

from collections.abc import Sequence
from dataclasses import replace

from icarus_ros.cognition.execution.activity import Activity
from icarus_ros.cognition.execution.certainty import Certainty
from icarus_ros.cognition.execution.circles import Runs
from icarus_ros.cognition.execution.running_step import RunningStep
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.search import Search, at_most
from icarus_ros.cognition.value.prediction import without_waits_barred
from icarus_ros.cognition.value.trees import Candidate, Tree
from icarus_ros.language.model import Fact, Literal

_EXPANSIONS = 2000
"""The limit of the search for one subskill. It cannot pause, and go on in the next cycle."""


def take_up_skipped(task: RunningTask, situation: Situation) -> None:
    for activity in task.activities:
        if activity.tree.skips and task.predict(activity.tree, situation.beliefs) is None:
            _take_up(task, activity, situation)


def stays_skipped(
    step: RunningStep, situation: Situation | None, skill: Tree, ended: Sequence[Tree]
) -> bool:
    """Whether a skill's last subskills are surely needless after a step, and the skills that `ended` with it.

    If they may not be, the skill stays in its tree, and the next decision is about it.
    """
    if situation is None or step.tracker.state.answer:
        return False
    predictor = step.task.predictor
    compiled = predictor.compiled
    changes = _news_in_memory(situation)
    for each in ended[1:]:
        changes |= compiled.remembered_changes(each.decomposition, each.objects, {})

    def are_needless(beliefs: Beliefs) -> bool:
        state = compiled.inference.predict(beliefs, changes) if changes else beliefs
        return predictor.all_achieved(skill.grounds_for_skips(), state)

    return are_needless(situation.beliefs) and Certainty(situation, predictor).confirms(
        are_needless
    )


def _news_in_memory(situation: Situation) -> dict[Fact, bool]:
    """What this cycle's verdicts have done to memory. The beliefs do not have that yet."""
    changes: dict[Fact, bool] = {}
    for name, remembered in situation.memory.relations(situation.domain).items():
        believed = situation.beliefs.relations[name]
        if believed is not remembered:
            changes |= {(name, row): False for row in believed.rows - remembered.rows}
            changes |= {(name, row): True for row in remembered.rows - believed.rows}
    return changes


def _take_up(task: RunningTask, activity: Activity, situation: Situation) -> None:
    """The tree stays as it is if it would not apply even so."""
    if _depth(activity.tree) > task.settings.max_depth:
        return
    predictor = without_waits_barred(task.predictor)
    skills = predictor.compiled.skills
    added: list[Candidate] = []

    def expand(call: Fact, state: Beliefs) -> Sequence[Tree] | None:
        for skill, _, rows in skills.instances(*call, state):
            if skill.action and any(predictor.leaves_out(skill, row, state) for row in rows):
                return ()
        search = Search(predictor, [Literal(*call)], state, keep=1)
        search.advance(at_most(_EXPANSIONS))
        if search.needless:
            return [search.stepless] if search.stepless else ()
        best = search.candidates[:1]
        added.extend(best)
        return [best[0].tree] if best else None

    predicted = predictor.repredict(activity.tree, situation.beliefs, expand)
    if predicted is None:
        return
    for candidate in added:
        _count_recursion(task, activity.tree, candidate, situation)
    activity.tree = predicted[0]


def _count_recursion(task: RunningTask, tree: Tree, added: Candidate, situation: Situation) -> None:
    """A skill that calls itself might be needed again for ever. So `circles.py` counts its runs."""
    enclosing = _times_in(tree, added.tree.instance)
    if not enclosing:
        return
    identity = added.tree.identity
    runs = task.retries.runs.get(identity, Runs())
    is_whole_tree = identity == tree.identity and not task.given.maintain
    if enclosing == 1 and not is_whole_tree:  # The record is of an earlier call.
        runs = Runs()
    runs = replace(runs, went_well_at=situation.now)
    runs = runs.with_another(added, task.predictor, situation.beliefs)
    task.retries.note_start(identity, replace(runs, went_well_at=situation.now))


def _times_in(tree: Tree, instance: Fact) -> int:
    own = 1 if tree.instance == instance else 0
    return own + sum(_times_in(child, instance) for child in tree.children)


def _depth(tree: Tree) -> int:
    return 1 + max(map(_depth, tree.children), default=0)
