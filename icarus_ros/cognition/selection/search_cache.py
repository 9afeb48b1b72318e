"""Weighs the running tree against its rivals on every cycle, reusing what has not changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.relations import Relation
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.choice import Alternatives
from icarus_ros.cognition.selection.foresight import ForeseeingSearch, Rollout
from icarus_ros.cognition.selection.learned_calls import only_for_the_goal, serves_the_goal
from icarus_ros.cognition.selection.remainder_cache import RemainderCache, repredict
from icarus_ros.cognition.selection.search import Allowance, Restriction, Search
from icarus_ros.cognition.value.barred import Barred
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Candidate, Tree
from icarus_ros.language.model import Decomposition, Row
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
        if self.search.cut or self.search.finished:
            return self.search.cut
        return "the search is still under way"

    @property
    def rollout(self) -> Rollout | None:
        """What would follow the best tree, if that was asked for."""
        return self.search.rollout if isinstance(self.search, ForeseeingSearch) else None


class _Scope(NamedTuple):
    """Whether a search has the learned skills. With some `begun` trees, or none, it makes a rollout too."""

    with_learned: bool = True
    begun: tuple[Tree, ...] | None = None


class _Grounds(NamedTuple):
    """Everything that a search reads, except the values of attributes and of perceived quantities."""

    relations: Mapping[str, Relation]
    objects: Mapping[str, tuple[str, ...]]
    ending: list[tuple[Decomposition, Row]]
    estimator_version: int
    barred: Barred
    having_attributes: list[tuple[str, ...]]
    restriction: Restriction | None


@dataclass(frozen=True)
class _KeptSearch:
    """A search, with the `state` that it starts from and what it read when it began."""

    search: Search
    scope: _Scope
    state: Beliefs
    grounds: _Grounds
    measurements: list[object]

    def carries_over(self, grounds: _Grounds, measurements: list[object], scene: Scene) -> bool:
        """Whether the search can serve another cycle. If so, it now has the features of `scene`."""
        if grounds != self.grounds:
            return False
        if self.search.finished and measurements != self.measurements:
            return False
        return self.search.remeasure(scene)


class SearchCache:
    """Carries a task's search from cycle to cycle, for as long as nothing that it reads has changed.

    A search that is under way also outlasts changes in measurements, or noise would keep it from ever
    ending. Features are no such measurements: `images.py` takes them anew in each cycle.
    It finds the best `keep` candidates, or all if that is None.
    """

    def __init__(self, task: Task, keep: int | None) -> None:
        self._task = task
        self._keep = keep
        self._kept: _KeptSearch | None = None
        self._remainder = RemainderCache()

    def look(
        self,
        predictor: Predictor,
        beliefs: Beliefs,
        ending: Sequence[Tree],
        remainder: Tree | None,
        allowance: Allowance,
        restriction: Restriction | None = None,
        begun: tuple[Tree, ...] | None = None,
    ) -> SearchResult:
        """The alternatives once the skills that are `ending` have succeeded.

        Given the other trees that have `begun`, it makes a rollout for a new one.
        """
        grounds = _grounds(predictor, beliefs, ending, restriction)
        measurements = self._measurements(predictor, beliefs)
        kept = self._kept
        if kept and kept.carries_over(grounds, measurements, beliefs.scene):
            state = kept.state
        else:
            kept = None
            state = _after(predictor, ending, beliefs)
            self._remainder.forget()
        scope = self._scope(predictor, ending, remainder, state, begun)
        if kept is None or scope != kept.scope:
            search = self._new_search(predictor, state, restriction, scope)
            kept = _KeptSearch(
                search, scope, state, grounds, kept.measurements if kept else measurements
            )
            self._kept = kept
        kept.search.advance(allowance)
        candidates = kept.search.candidates

        # The search may have begun in an earlier scene, but what is offered must hold in this one.
        state = kept.state
        measurements_changed = measurements != kept.measurements
        features_may_differ = bool(predictor.durations) and state.scene is not beliefs.scene
        if measurements_changed or (remainder is not None and features_may_differ):
            state = _after(predictor, ending, beliefs)
            self._remainder.forget()
        if measurements_changed:
            candidates = _ranked_afresh(predictor, candidates, state)

        running, fulfilled = self._remainder.predict(predictor, remainder, state)
        alternatives = Alternatives(state, predictor, self._task, candidates, running)
        return SearchResult(alternatives, kept.search, fulfilled, foreseen=bool(ending))

    def _scope(
        self,
        predictor: Predictor,
        ending: Sequence[Tree],
        remainder: Tree | None,
        state: Beliefs,
        begun: tuple[Tree, ...] | None,
    ) -> _Scope:
        domain = predictor.compiled.domain
        if not (domain.learned or domain.progress) or self._keep is None:
            return _Scope()
        if ending:  # No learned tree can begin yet.
            return _Scope(with_learned=False)
        running, _ = self._remainder.predict(predictor, remainder, state)
        # Where steps overlap, a new tree may run beside the running one.
        if not domain.overlaps and serves_the_goal(predictor, running, state):
            return _Scope(with_learned=False)
        return _Scope(begun=begun)

    def _new_search(
        self, predictor: Predictor, state: Beliefs, restriction: Restriction | None, scope: _Scope
    ) -> Search:
        calls = self._task.skills
        if self._keep == 0:
            return Search(predictor, (), state)
        if scope.begun is not None:
            return ForeseeingSearch(predictor, calls, state, self._keep, restriction, scope.begun)
        if not scope.with_learned:
            needless = only_for_the_goal(predictor.compiled.domain, predictor.rewards)
            calls = tuple(call for call in calls if call.name not in needless)
        return Search(predictor, calls, state, self._keep, restriction)

    def _measurements(self, predictor: Predictor, beliefs: Beliefs) -> list[object]:
        """Only a search that tries every tree counts its features among them."""
        return _measurements(predictor, beliefs, self._keep is None or predictor.durations_overlap)


def all_that_is_read(predictor: Predictor, beliefs: Beliefs) -> object:
    """While this stays equal, so does every prediction from the beliefs."""
    return _grounds(predictor, beliefs, (), None), _measurements(predictor, beliefs, True)


def _measurements(predictor: Predictor, beliefs: Beliefs, with_features: bool) -> list[object]:
    """The values of the attributes that a search reads, and of the perceived quantities."""
    reads = predictor.attributes_read
    if with_features:
        reads = reads + predictor.features_read
    attributes = [beliefs.scene.rows(kind, deciding) for kind, _, deciding in reads if deciding]
    measured = predictor.compiled.inference.measured
    return [*attributes, *(beliefs[name] for name in measured), beliefs.before]


def _grounds(
    predictor: Predictor, beliefs: Beliefs, ending: Sequence[Tree], restriction: Restriction | None
) -> _Grounds:
    scene = beliefs.scene
    relations = beliefs.relations
    measured = predictor.compiled.inference.measured
    if measured:
        relations = {name: each for name, each in relations.items() if name not in measured}
    return _Grounds(
        relations,
        scene.objects,
        [(tree.decomposition, tree.objects) for tree in ending],
        predictor.estimator.version,
        predictor.barred,
        [scene.having(kind, present) for kind, present, _ in predictor.attributes_read],
        restriction,
    )


def _after(predictor: Predictor, ending: Sequence[Tree], state: Beliefs) -> Beliefs:
    for tree in ending:
        state = predictor.after(tree.decomposition, tree.objects, state)
    return state


def _ranked_afresh(
    predictor: Predictor, candidates: Sequence[Candidate], state: Beliefs
) -> list[Candidate]:
    """The candidates that still apply in a state, with their values there, best first."""
    afresh = [repredict(predictor, candidate.tree, state).candidate for candidate in candidates]
    applying = [candidate for candidate in afresh if candidate is not None]
    return sorted(applying, key=attrgetter("rank"))
