"""Instantiated skill trees, and the value of one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.equations import (
    DECIMALS,
    average_change,
    change_during,
    horizon_cycles,
)
from icarus_ros.language.expressions import NOWHERE, Variable
from icarus_ros.language.model import Body, Decomposition, Domain, Fact, Guard, Row

PLAN = Decomposition("plan", (), Body(), Body(), None, (), (), (), 1.0, 0.0, None, (), "", NOWHERE)
"""The root of a tree whose steps a planner chose."""


class BoundGuard(NamedTuple):
    """A guard, and the objects for its given variables."""

    guard: Guard
    objects: Row

    @property
    def conditions(self) -> Body:
        return self.guard.conditions

    @property
    def bindings(self) -> dict[Variable, str]:
        return dict(zip(self.guard.given, self.objects, strict=True))


def bound_guards(guards: Iterable[Guard], bindings: Mapping[Variable, str]) -> list[BoundGuard]:
    return [BoundGuard(guard, tuple([bindings[each] for each in guard.given])) for guard in guards]


class Skipped(NamedTuple):
    """A `call` of a subskill that needs no step, as long as the calls that are its `grounds` are achieved.

    Its turn comes after `place` children of its skill. Its grounds are itself, or else its own subskills.
    """

    call: Fact
    place: int
    grounds: tuple[Fact, ...]

    def fits(self, domain: Domain) -> bool:
        """Whether an edited domain still has a skill for each of its calls."""
        return all(
            name in domain.skills and domain.skills[name].arity == len(arguments)
            for name, arguments in (self.call, *self.grounds)
        )


class Tree(NamedTuple):
    """A decomposition applied to objects, with a tree for each subskill still to do.

    `objects` are the values of the decomposition's identifying variables. `change` is the paper's
    C, and `cycles` its d. A skill is `started` once one of its steps has succeeded, and its conditions
    are then no longer checked. A subskill that needs no step is left out, unless its end has
    something to store in memory. It is noted as `skipped` until its turn has passed, since it may be
    needed after all. A step that is in flight has the id of its `attempt`.
    """

    decomposition: Decomposition
    objects: Row
    children: tuple["Tree", ...]
    change: float
    cycles: float
    started: bool = False
    attempt: str = ""
    skipped: tuple[Skipped, ...] = ()

    @property
    def skips(self) -> bool:
        """Whether it has a skipped subskill, at any depth."""
        return bool(self.skipped) or any(child.skips for child in self.children)

    def grounds_for_skips(self) -> Iterator[Fact]:
        """The calls that are taken for achieved, at any depth."""
        for skipped in self.skipped:
            yield from skipped.grounds
        for child in self.children:
            yield from child.grounds_for_skips()

    @property
    def under_way(self) -> bool:
        """Whether one of its steps is in flight."""
        return bool(self.attempt) or any(child.under_way for child in self.children)

    @property
    def begun(self) -> bool:
        """Whether the conditions for starting it are past."""
        return self.started or self.under_way

    @property
    def instance(self) -> Fact:
        """The skill's name and its arguments."""
        return self.decomposition.name, self.objects[: len(self.decomposition.parameters)]

    @property
    def identity(self) -> Fact:
        """What tells one step from another: its decomposition's key and its objects."""
        return self.decomposition.key, self.objects

    @property
    def bindings(self) -> dict[Variable, str]:
        return dict(zip(self.decomposition.identifying, self.objects, strict=True))

    @property
    def handled(self) -> tuple[str, ...]:
        """The objects that a step's decomposition `handles`."""
        bindings = self.bindings
        terms = self.decomposition.handles
        names = (bindings.get(term) if isinstance(term, Variable) else term for term in terms)
        return tuple(dict.fromkeys(name for name in names if name is not None))

    def steps(self) -> Iterator["Tree"]:
        """The primitive skills, in order."""
        if self.decomposition.action:
            yield self
        for child in self.children:
            yield from child.steps()

    def paths(self) -> Iterator[tuple["Tree", ...]]:
        """Each step in order, followed by the skills that it is part of, innermost first."""
        if self.decomposition.action:
            yield (self,)
        for child in self.children:
            for path in child.paths():
                yield *path, self

    def first_guards(self) -> list[BoundGuard]:
        return guards_over(next(self.paths()))

    def front_steps(self) -> Iterator["Tree"]:
        """The steps that no skill's order puts after another. A plan has no such order."""
        if self.decomposition.action:
            yield self
        unordered = self.decomposition.together or self.decomposition is PLAN
        for child in self.children:
            yield from child.front_steps()
            if not unordered and any(child.steps()):
                return

    def with_first(self, step: "Tree") -> "Tree":
        """The tree with one of its very own `front_steps` moved before the others."""
        for index, child in enumerate(self.children):
            if any(each is step for each in child.front_steps()):
                first = child.with_first(step)
                if index == 0 and first is child:
                    return self
                others = self.children[:index] + self.children[index + 1 :]
                return self._replace(children=(first, *others))
        return self

    def with_attempt_first(self, attempt: str) -> "Tree":
        """The same for the step that has this attempt, if there is one."""
        step = next((each for each in self.front_steps() if each.attempt == attempt), None)
        return self.with_first(step) if step else self

    def with_attempt(self, attempt: str) -> "Tree":
        """The tree while its first step has this attempt in flight, or none."""
        if self.decomposition.action:
            return self._replace(attempt=attempt)
        first, *later = self.children
        children = (first.with_attempt(attempt), *later)
        return self._replace(children=children, skipped=self._skipped_after(0, shift=0))

    def past_child(self, index: int, rest: "Tree | None") -> "Tree":
        """The skill once it has come as far as a child, of which only the `rest` remains."""
        later = self.children[index + 1 :]
        children = (rest, *later) if rest else later
        skipped = self._skipped_after(index, shift=len(self.children) - len(children))
        return self._replace(children=children, started=True, skipped=skipped)

    def _skipped_after(self, index: int, shift: int) -> tuple[Skipped, ...]:
        """Those whose turn comes after a child's. All members of a `:together` have theirs at once."""
        if not self.skipped or self.decomposition.together:
            return ()
        later = [each for each in self.skipped if each.place > index]
        return tuple(each._replace(place=each.place - shift) for each in later)

    def after_first_step(
        self, stays_skipped: "StaysSkipped | None" = None
    ) -> tuple[list["Tree"], "Tree | None"]:
        """The skills that end with the first step, innermost first, and what then remains.

        A skill that has only skipped subskills left ends too, unless `stays_skipped` denies it.
        """
        if self.decomposition.action:
            return [self], None
        ended, first = self.children[0].after_first_step(stays_skipped)
        rest = self.past_child(0, first)
        if rest.children or (rest.skipped and stays_skipped and not stays_skipped(rest, ended)):
            return ended, rest
        return [*ended, self], None


StaysSkipped = Callable[[Tree, Sequence[Tree]], bool]
"""Says whether a skill's skipped subskills are still needless, now that some skills have ended."""


def skipped_as_a_whole(skill: Tree, place: int) -> tuple[Skipped, ...]:
    """What its caller notes of a skill that needs no step. One that has started is not begun anew."""
    if skill.started:
        return tuple(each._replace(place=place) for each in skill.skipped)
    grounds = tuple(skill.grounds_for_skips())
    return (Skipped(skill.instance, place, grounds),) if grounds else ()


def stands_alone(path: Sequence[Tree]) -> bool:
    """Whether the step of one of a tree's `paths` runs alone, in a plan, or in a learned skill."""
    return len(path) == 1 or path[1].decomposition is PLAN or path[1].decomposition.learned


def guards_over(path: Sequence[Tree]) -> list[BoundGuard]:
    """All that guards the step of one of a tree's `paths`."""
    guards = []
    for skill in path:
        guards += bound_guards(skill.decomposition.guards, skill.bindings)
    if stands_alone(path):
        guards += bound_guards(path[0].decomposition.outer_guards, path[0].bindings)
    return guards


@dataclass(frozen=True)
class Candidate:
    """A tree with the paper's B (`during`) and A (`value`)."""

    tree: Tree
    during: float
    value: float

    @cached_property
    def steps(self) -> tuple[Tree, ...]:
        return tuple(self.tree.steps())

    @cached_property
    def identity(self) -> tuple[Fact, ...]:
        """What tells one candidate from another: its skill's instance, then each step's identity."""
        return self.tree.instance, *(step.identity for step in self.steps)

    @cached_property
    def rank(self) -> tuple[object, ...]:
        """Sorts the best first: by value, then duration, then the text of the skill and its steps."""
        instances = [tree.instance for tree in (self.tree, *self.steps)]
        texts = [(name, *arguments) for name, arguments in instances]
        return -self.value, round(self.tree.cycles, DECIMALS), texts, self.identity


def score(tree: Tree, settings: Settings) -> Candidate:
    """A tree with its B and its A."""
    during = change_during(tree.children)
    horizon = horizon_cycles(settings.horizon, settings.rate)
    value = average_change(tree.change, during, tree.cycles, horizon)
    return Candidate(tree, during, round(value, DECIMALS))
