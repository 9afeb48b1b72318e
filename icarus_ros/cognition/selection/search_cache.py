"""Weighs the running tree against its rivals on every cycle, reusing what has not changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.choice import Options
from icarus_ros.cognition.selection.search import Allowance, Search
from icarus_ros.cognition.value.prediction import Foresight
from icarus_ros.cognition.value.trees import Candidate, Tree, score
from icarus_ros.language.task import Task


@dataclass(frozen=True)
class Outlook:
    """The options as far as the search has come.

    The running tree is `fulfilled` when it still applies and none of its steps is needed.
    """

    options: Options
    search: Search
    fulfilled: bool

    @property
    def cut(self) -> str:
        """Why the first candidate is not proven the best."""
        return self.search.cut or ("" if self.search.finished else "the search is still under way")


class Deliberation:
    """A search is carried from cycle to cycle for as long as nothing that it reads has changed.

    One that is under way also outlasts changes in measurements, or noise would keep it from ever ending.
    """

    def __init__(self, foresight: Foresight, task: Task, keep: int | None) -> None:
        self._foresight = foresight
        self._task = task
        self._keep = keep
        self._searched: tuple[object, object, Search, Beliefs] | None = None
        self._reviewed: tuple[Tree | None, Candidate | None, bool] | None = None

    def look(
        self, beliefs: Beliefs, ending: Sequence[Tree], remainder: Tree | None, allowance: Allowance
    ) -> Outlook:
        """The options once the skills that are `ending` have succeeded."""
        grounds, measurements = self._grounds(beliefs, ending)
        old = self._searched
        if not (old and old[0] == grounds and (old[1] == measurements or not old[2].finished)):
            state = self._after(ending, beliefs)
            calls = () if self._keep == 0 else self._task.skills
            search = Search(self._foresight, calls, state, self._keep or None)
            old = self._searched = grounds, measurements, search, state
            self._reviewed = None
        _, measured, search, state = old
        search.advance(allowance)
        candidates = search.candidates
        if measured != measurements:
            state, self._reviewed = self._after(ending, beliefs), None
            afresh = [self._review(candidate.tree, state)[0] for candidate in candidates]
            candidates = sorted(filter(None, afresh), key=attrgetter("rank"))
        if self._reviewed is None or self._reviewed[0] != remainder:
            self._reviewed = remainder, *self._review(remainder, state)
        _, running, fulfilled = self._reviewed
        options = Options(state, self._foresight, self._task, candidates, running)
        return Outlook(options, search, fulfilled)

    def _after(self, ending: Sequence[Tree], state: Beliefs) -> Beliefs:
        for tree in ending:
            state = self._foresight.after(tree.way, tree.objects, state)
        return state

    def _review(self, remainder: Tree | None, state: Beliefs) -> tuple[Candidate | None, bool]:
        reviewed = self._foresight.review(remainder, state) if remainder else None
        if reviewed is None or not reviewed[0].cycles:
            return None, reviewed is not None
        return score(reviewed[0], self._foresight.settings), False

    def _grounds(self, beliefs: Beliefs, ending: Sequence[Tree]) -> tuple[object, object]:
        """Everything that a search from these beliefs reads: all but attributes' values, and those."""
        scene, foresight = beliefs.scene, self._foresight
        grounds = (
            beliefs.relations,
            scene.objects,
            [(tree.way, tree.objects) for tree in ending],
            foresight.estimator.version,
            {*foresight.aside, *foresight.unserved},
            [scene.having(kind, present) for kind, present, _ in foresight.sights],
        )
        return grounds, [scene.rows(kind, read) for kind, _, read in foresight.sights if read]
