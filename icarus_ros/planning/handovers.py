"""Plans that differ from another only in that a second robot takes some steps over."""

from collections.abc import Iterator, Sequence

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.model import Fact
from icarus_ros.planning.adapting import adapted, ways_to_take


def handovers(predictor: Predictor, steps: Sequence[Tree], start: Beliefs) -> Iterator[list[Fact]]:
    """The late steps come first, since those decide when a plan ends.

    The list is empty where a step would no longer apply. The others need not reach the goal.
    """
    states = [start]
    for step in steps:
        states.append(predictor.after(step.decomposition, step.objects, states[-1]))
    for index, step in reversed(list(enumerate(steps))):
        position = predictor.performing.get(step.decomposition)
        if position is None:
            continue
        old = step.objects[position]
        others = {
            row[position]
            for row in ways_to_take(predictor, step, states[index], any_performer=True)
        }
        earlier = [each.identity for each in steps[:index]]
        for new in sorted(others - {old}):
            for moved in _shares(steps[index:], old):
                changed = [
                    _by(each, old, new) if at in moved else each
                    for at, each in enumerate(steps[index:])
                ]
                later, _ = adapted(predictor, changed, states[index])
                is_whole = len(later) == len(changed)
                yield earlier + [each.identity for each in later] if is_whole else []


def _shares(steps: Sequence[Tree], performer: str) -> Iterator[frozenset[int]]:
    """A performer's first step, its steps with one object, or all its steps up to the last of those."""
    own = [at for at, step in enumerate(steps) if performer in step.objects]
    shares = [own[:1]]
    for name in dict.fromkeys(name for at in own for name in steps[at].objects):
        with_it = [at for at in own if name in steps[at].objects]
        shares.append([at for at in own if at <= with_it[-1]])
        if with_it[0] == 0:
            shares.append(with_it)
    return iter(dict.fromkeys(map(frozenset, shares)))


def _by(step: Tree, old: str, new: str) -> Tree:
    return step._replace(objects=tuple(new if name == old else name for name in step.objects))
