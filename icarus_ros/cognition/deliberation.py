"""Weighs the running tree against its rivals on every cycle, reusing what has not changed."""

from collections.abc import Sequence
from dataclasses import dataclass

from icarus_ros.cognition.choice import Options
from icarus_ros.cognition.foresight import Foresight
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.search import Allowance, Search
from icarus_ros.cognition.trees import Candidate, Tree, score
from icarus_ros.language.task import Task


@dataclass(frozen=True)
class Outlook:
    """The options as far as the search has come. It was `resumed` if it began in an earlier cycle.

    The running tree is `fulfilled` when it still applies and none of its steps is needed.
    """

    options: Options
    search: Search
    resumed: bool
    fulfilled: bool

    @property
    def cut(self) -> str:
        """Why the first candidate is not proven the best."""
        return self.search.cut or ("" if self.search.finished else "the search is still under way")


class Deliberation:
    """A search is carried from cycle to cycle for as long as nothing that it reads has changed."""

    def __init__(self, foresight: Foresight, task: Task, keep: int | None) -> None:
        self._foresight = foresight
        self._task = task
        self._keep = keep
        self._searched: tuple[object, Search, Beliefs] | None = None
        self._reviewed: tuple[Tree | None, Candidate | None, bool] | None = None

    def look(
        self, beliefs: Beliefs, ending: Sequence[Tree], remainder: Tree | None, allowance: Allowance
    ) -> Outlook:
        """The options once the skills that are `ending` have succeeded."""
        grounds = self._grounds(beliefs, ending)
        resumed = self._searched is not None and self._searched[0] == grounds
        if self._searched is None or not resumed:
            state = beliefs
            for tree in ending:
                state = self._foresight.after(tree.way, tree.objects, state)
            calls = () if self._keep == 0 else self._task.skills
            search = Search(self._foresight, calls, state, self._keep or None)
            self._searched, self._reviewed = (grounds, search, state), None
        _, search, state = self._searched
        search.advance(allowance)
        if self._reviewed is None or self._reviewed[0] != remainder:
            self._reviewed = remainder, *self._review(remainder, state)
        _, running, fulfilled = self._reviewed
        options = Options(state, self._foresight, self._task, search.candidates, running)
        return Outlook(options, search, resumed, fulfilled)

    def _review(self, remainder: Tree | None, state: Beliefs) -> tuple[Candidate | None, bool]:
        reviewed = self._foresight.review(remainder, state) if remainder else None
        if reviewed is None or not reviewed[0].cycles:
            return None, reviewed is not None
        return score(reviewed[0], self._foresight.settings), False

    def _grounds(self, beliefs: Beliefs, ending: Sequence[Tree]) -> object:
        """Everything that a search from these beliefs reads."""
        scene, foresight = beliefs.scene, self._foresight
        seen = [
            (scene.having(kind, present), scene.rows(kind, deciding) if deciding else None)
            for kind, present, deciding in foresight.sights
        ]
        steps = [(tree.way, tree.objects) for tree in ending]
        return (
            beliefs.relations,
            scene.objects,
            steps,
            foresight.estimator.version,
            set(foresight.aside),
            seen,
        )
