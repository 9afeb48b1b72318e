"""Expands skills into candidate trees, depth first, a bounded amount at a time."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from icarus_ros.cognition.foresight import Foresight
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.skills import Bindings
from icarus_ros.cognition.trees import Candidate, Tree, score
from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import Decomposition, Fact, Literal

Allowance = Callable[[int], bool]
"""Says whether a search that has expanded so many skill instances may go on in this cycle."""


def unlimited(expansions: int) -> bool:
    return True


def at_most(limit: int) -> Allowance:
    return lambda expansions: expansions < limit


class _Frame(NamedTuple):
    """A skill instance part-way through its subskills, inside its `parent`."""

    way: Decomposition
    bindings: Bindings
    entered: Beliefs
    call: Literal
    parent: "_Frame | None"
    depth: int
    position: int = 0
    children: tuple[Tree, ...] = ()


class Search:
    """The candidates that `calls` give in one state. It keeps the best `keep`, or all of them.

    `cut` says why some were never looked at, if a limit was reached.
    """

    def __init__(
        self,
        foresight: Foresight,
        calls: Sequence[Literal],
        state: Beliefs,
        keep: int | None = None,
    ) -> None:
        self._foresight = foresight
        self._skills = foresight.knowledge.skills
        self._keep = keep
        self._found: dict[tuple[Fact, ...], Candidate] = {}
        self._ranked: list[Candidate] | None = None
        self._choices = [
            self._enter(call, None, state)
            for call in reversed(calls)
            if not self._done(call, {}, state)
        ]
        self.needless = not self._choices
        """Whether some call is achieved without a step."""
        self.expansions = 0
        self.cut = ""

    @property
    def finished(self) -> bool:
        return not self._choices

    @property
    def complete(self) -> bool:
        """Whether the first candidate is proven the best."""
        return self.finished and not self.cut

    @property
    def candidates(self) -> list[Candidate]:
        """Those found so far, best first."""
        if self._ranked is None:
            self._ranked = sorted(self._found.values(), key=attrgetter("rank"))[: self._keep]
            self._found = {candidate.identity: candidate for candidate in self._ranked}
        return self._ranked

    def advance(self, allowance: Allowance = unlimited) -> None:
        """Search on until finished, or until the allowance says to pause."""
        most = self._foresight.settings.max_expansions
        while self._choices and allowance(self.expansions):
            if (choice := next(self._choices[-1], None)) is None:
                self._choices.pop()
            elif self.expansions == most:
                self.cut = f"it reached the limit of {most:,} expansions"
                self._choices.clear()
            else:
                self.expansions += 1
                self._proceed(*choice)

    def _enter(
        self, call: Literal, parent: _Frame | None, state: Beliefs
    ) -> Iterator[tuple[_Frame, Beliefs]]:
        """Each instance of each decomposition that applies to a call."""
        outer, depth = (parent.bindings, parent.depth + 1) if parent else ({}, 1)
        for way in self._foresight.knowledge.domain.skills[call.name].decompositions:
            given = {
                parameter: outer[term] if isinstance(term, Variable) else term
                for parameter, term in zip(way.parameters, call.terms, strict=True)
                if not isinstance(term, Variable) or term in outer
            }
            for bindings in self._skills.match(way, given, state):
                frame = _Frame(way, bindings, state, call, parent, depth)
                if _meets_itself(frame):
                    continue
                if depth > self._foresight.settings.max_depth:
                    self.cut = f"it reached the limit of {depth - 1} nested skills"
                    return
                yield frame, state

    def _proceed(self, frame: _Frame, state: Beliefs) -> None:
        """Go on until a subskill offers a choice, or the tree is whole."""
        while True:
            way, bindings, entered, call, parent, _, position, children = frame
            if position < len(way.subskills):
                if not self._done(way.subskills[position], bindings, state):
                    self._choices.append(self._enter(way.subskills[position], frame, state))
                    return
                frame = frame._replace(position=position + 1)
                continue
            if (
                finished := self._foresight.finish(way, bindings, children, entered, state)
            ) is None:
                return
            tree, state = finished
            if (outer := _unify(call, tree, parent.bindings if parent else {})) is None:
                return
            if parent is None:
                self._offer(tree)
                return
            children = (*parent.children, tree) if tree.cycles else parent.children
            frame = parent._replace(bindings=outer, position=parent.position + 1, children=children)

    def _done(self, call: Literal, bindings: Bindings, state: Beliefs) -> bool:
        bound = all(not isinstance(term, Variable) or term in bindings for term in call.terms)
        return bound and self._skills.achieved(*call.ground(bindings), state)

    def _offer(self, tree: Tree) -> None:
        if not tree.cycles:
            self.needless = True
            return
        candidate = score(tree, self._foresight.settings)
        twin = self._found.get(candidate.identity)
        if twin is None or candidate.value > twin.value:
            self._found[candidate.identity] = candidate
            self._ranked = None


def _unify(call: Literal, tree: Tree, bindings: Bindings) -> Bindings | None:
    """The caller's bindings, extended by the arguments that the subskill found."""
    bindings = bindings.copy()
    for term, argument in zip(call.terms, tree.objects, strict=False):
        if isinstance(term, Variable) and bindings.setdefault(term, argument) != argument:
            return None
    return bindings


def _meets_itself(frame: _Frame) -> bool:
    """Whether an enclosing skill is this same instance, entered in this same state."""
    ancestor = frame.parent
    while ancestor:
        same_state = (
            ancestor.way.name == frame.way.name and ancestor.entered.key == frame.entered.key
        )
        if same_state and _arguments(ancestor) == _arguments(frame):
            return True
        ancestor = ancestor.parent
    return False


def _arguments(frame: _Frame) -> list[str | None]:
    return [frame.bindings.get(parameter) for parameter in frame.way.parameters]
