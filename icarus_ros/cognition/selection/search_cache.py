"""Weighs the running tree against its rivals on every cycle, reusing what has not changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.choice import Alternatives
from icarus_ros.cognition.selection.search import Allowance, Search
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Candidate, Tree, score
from icarus_ros.language.task import Task


@dataclass(frozen=True)
class SearchResult:
    """The alternatives as far as the search has come.

    The running tree is `fulfilled` when it still applies and none of its steps is needed. The
    alternatives are `foreseen` if they follow the success of a step in flight.
    """

    alternatives: Alternatives
    search: Search
    fulfilled: bool
    foreseen: bool

    @property
    def cut(self) -> str:
        """Why the first candidate is not proven the best."""
        return self.search.cut or ("" if self.search.finished else "the search is still under way")


class SearchCache:
    """A search is carried from cycle to cycle for as long as nothing that it reads has changed.

    One that is under way also outlasts changes in measurements, or noise would keep it from ever ending.
    Features are no such measurements: `images.py` takes them anew in each cycle.
    """

    def __init__(self, task: Task, keep: int | None) -> None:
        self._task = task
        self._keep = keep
        self._last: tuple[object, object, Search, Beliefs] | None = None
        self._repredicted: tuple[Tree | None, Candidate | None, bool] | None = None

    def look(
        self,
        predictor: Predictor,
        beliefs: Beliefs,
        ending: Sequence[Tree],
        remainder: Tree | None,
        allowance: Allowance,
    ) -> SearchResult:
        """The alternatives once the skills that are `ending` have succeeded."""
        grounds, measurements = _grounds(predictor, beliefs, ending, features=self._keep is None)
        old = self._last
        same = old and old[0] == grounds and (old[1] == measurements or not old[2].finished)
        if not (old and same and old[2].remeasure(beliefs.scene)):
            state = _after(predictor, ending, beliefs)
            calls = () if self._keep == 0 else self._task.skills
            search = Search(predictor, calls, state, self._keep or None)
            old = self._last = grounds, measurements, search, state
            self._repredicted = None
        _, measured, search, state = old
        search.advance(allowance)
        candidates = search.candidates
        if measured != measurements:
            state = _after(predictor, ending, beliefs)
            self._repredicted = None
            afresh = [_repredict(predictor, candidate.tree, state)[0] for candidate in candidates]
            candidates = sorted(filter(None, afresh), key=attrgetter("rank"))
        elif remainder and predictor.durations and state.scene is not beliefs.scene:
            state = _after(predictor, ending, beliefs)
            self._repredicted = None
        if self._repredicted is None or self._repredicted[0] != remainder:
            self._repredicted = remainder, *_repredict(predictor, remainder, state)
        _, running, fulfilled = self._repredicted
        alternatives = Alternatives(state, predictor, self._task, candidates, running)
        return SearchResult(alternatives, search, fulfilled, bool(ending))


def _after(predictor: Predictor, ending: Sequence[Tree], state: Beliefs) -> Beliefs:
    for tree in ending:
        state = predictor.after(tree.decomposition, tree.objects, state)
    return state


def _repredict(
    predictor: Predictor, remainder: Tree | None, state: Beliefs
) -> tuple[Candidate | None, bool]:
    repredicted = predictor.repredict(remainder, state) if remainder else None
    if repredicted is None or not repredicted[0].cycles:
        return None, repredicted is not None
    return score(repredicted[0], predictor.settings), False


def _grounds(
    predictor: Predictor, beliefs: Beliefs, ending: Sequence[Tree], features: bool
) -> tuple[object, object]:
    """Everything that a search from these beliefs reads: all but attributes' values, and those.

    Only one that lists every tree counts its `features` among them.
    """
    scene = beliefs.scene
    reads = [*predictor.attributes_read, *predictor.features_read * features]
    grounds = (
        beliefs.relations,
        scene.objects,
        [(tree.decomposition, tree.objects) for tree in ending],
        predictor.estimator.version,
        predictor.barred,
        [scene.having(kind, present) for kind, present, _ in predictor.attributes_read],
    )
    return grounds, [scene.rows(kind, read) for kind, _, read in reads if read]
