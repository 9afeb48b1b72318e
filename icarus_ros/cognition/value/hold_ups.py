"""What holds a step up for a while: a false guard, or a server that is out.

A tree that nothing would hold up comes first. With none worth doing, a hopeful predictor finds one that
could run once the present hold-ups have passed. That tree goes as far as it can, and then waits.
"""

from collections.abc import Sequence

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import BoundGuard, Tree, guards_over


def may_be_held_up(predictor: Predictor) -> bool:
    """False if no step can be, so that nothing need be checked."""
    return predictor.compiled.domain.has_guards or predictor.barred.has_delays


def may_take(
    predictor: Predictor, step: Tree, guards: Sequence[BoundGuard], state: Beliefs, start: Beliefs
) -> bool:
    """Whether a step can be taken in `state`, by a tree that begins in `start`.

    There is hope for a guard that is false at the start, but not for one that the tree makes false.
    """
    holds = predictor.compiled.skills.guard_holds
    false = [guard for guard in guards if not holds(*guard, state)]
    if predictor.hopeful:
        return not any(holds(*guard, start) for guard in false)
    return not (false or predictor.barred.delays(step.decomposition, step.objects))


def is_held_up(predictor: Predictor, tree: Tree, state: Beliefs) -> bool:
    """Whether a tree's first step would have to wait."""
    if not may_be_held_up(predictor):
        return False
    return not may_take(predictor, next(tree.steps()), tree.first_guards(), state, state)


def runs_through(predictor: Predictor, tree: Tree, start: Beliefs) -> bool:
    """Whether every step of a predicted tree can be taken in its turn."""
    if not may_be_held_up(predictor):
        return True
    return _state_after(predictor, (tree,), start, start) is not None


def _state_after(
    predictor: Predictor, path: tuple[Tree, ...], state: Beliefs, start: Beliefs
) -> Beliefs | None:
    """The state after the innermost skill of a path. None if one of its steps cannot be taken."""
    skill = path[0]
    is_step = skill.decomposition.action is not None
    if is_step and not may_take(predictor, skill, guards_over(path), state, start):
        return None
    for child in skill.children:
        after = _state_after(predictor, (child, *path), state, start)
        if after is None:
            return None
        state = after
    return predictor.after(skill.decomposition, skill.objects, state)
