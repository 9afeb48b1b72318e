"""Of trees that are worth about the same, picks one whose work the fewest others could take over.

Otherwise two arms would both take the parts that either can reach, and one would be left with the rest.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

from icarus_ros.cognition.execution.other_work import OtherWork
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.remainder_cache import repredict
from icarus_ros.cognition.value.hold_ups import runs_through
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.resources import Resources, declared_resources
from icarus_ros.cognition.value.trees import Candidate
from icarus_ros.language.model import Fact

Work = frozenset[Fact]
"""The paying beliefs that a tree changes. Trees with the same work are alternatives."""


def least_shareable(
    best: Candidate, listed: Sequence[Candidate], later: Beliefs, others: OtherWork, now: Beliefs
) -> Candidate:
    """`listed` are all trees that apply `later`, once the `others` have ended. The `best` applies `now`."""
    predictor = others.predictor
    works = [(each, _work_of(each, predictor, later)) for each in listed if each.value > 0]
    takers: dict[Work, set[Resources]] = defaultdict(set)
    for candidate, work in works:
        takers[work].add(declared_resources(candidate.steps[0]))
    to_beat = len(takers[_work_of(best, predictor, later)])
    resources = declared_resources(best.steps[0])
    less_shared = [
        (len(takers[work]), candidate)
        for candidate, work in works
        if len(takers[work]) < to_beat and declared_resources(candidate.steps[0]) == resources
    ]
    ranked = [candidate for _, candidate in sorted(less_shared, key=itemgetter(0))]
    return next(as_good_as(best, ranked, others, now), best)


def as_good_as(
    best: Candidate, candidates: Iterable[Candidate], others: OtherWork, now: Beliefs
) -> Iterator[Candidate]:
    """Those that can begin now, and are within `switch_margin` of the best."""
    predictor = others.predictor
    least = best.value * (1 - predictor.settings.switch_margin)
    for candidate in candidates:
        found = repredict(predictor, candidate.tree, now).candidate
        if found is None or found.value < least or not runs_through(predictor, found.tree, now):
            continue
        if others.admits_first(found.steps[0], now) and not others.refusal(found.tree, now):
            yield found


def _work_of(candidate: Candidate, predictor: Predictor, state: Beliefs) -> Work:
    predicted = predictor.repredict(candidate.tree, state)
    after = predicted[1] if predicted else state
    paying = sorted(predictor.rewards.concepts)
    return frozenset((name, row) for name in paying for row in state[name] ^ after[name])
