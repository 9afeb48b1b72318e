"""Keeps a search among twins exact, though features tell the twins apart.

Features change only durations. So the search still tries one tree for all its images under swaps of
twins, and keeps each that might be the best whatever the features are. Which image is best is then worked
out in arrays, from the features as they are in each cycle.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from heapq import nlargest
from itertools import accumulate
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np

from icarus_ros.cognition.matching.formulas import Array
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.assignment import AT_ONCE, Assignment, Choices, Pick, Ratio
from icarus_ros.cognition.selection.symmetry import Group, Symmetry
from icarus_ros.cognition.value.durations import Durations
from icarus_ros.cognition.value.equations import horizon_cycles, last_change, total_cycles
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Candidate, Tree, score
from icarus_ros.language.model import Row

MAX_INSTANCES = 1_000_000
"""Of one step's images. Features of three objects among thousands would have more."""

_SLACK = 1e-7


class _Read(NamedTuple):
    """An object that features read: for each group along an `axis`, its position in its table."""

    axis: int | None
    positions: tuple[int, ...]


class _Step(NamedTuple):
    """Its images are the `run`th stretch of a decomposition's instances, with the tree's `axes`."""

    instances: "_Instances"
    run: int
    axes: list[int]


class _Instances:
    """All instances of one decomposition that the kept trees may have, end to end."""

    def __init__(self, durations: Durations) -> None:
        self.durations = durations
        self.starts = [0]
        self._runs: dict[tuple[_Read, ...], int] = {}
        self._positions: list[Array] = []
        self._joined: list[Array] | None = None

    def run_of(self, reads: tuple[_Read, ...], shape: Sequence[int]) -> int:
        if reads not in self._runs:
            self._runs[reads] = len(self._runs)
            self._joined = None
            grid = np.indices(shape).reshape(len(shape), count := math.prod(shape))
            rows = [np.take(at, [0] * count if axis is None else grid[axis]) for axis, at in reads]
            self._positions.append(np.array(rows, dtype=np.intp).reshape(len(reads), count))
            self.starts.append(self.starts[-1] + count)
        return self._runs[reads]

    def measure(self, scene: Scene) -> None:
        """Set the `cycles` of each instance, and the `least` and the `most` of each run."""
        if self._joined is None:
            self._joined = list(np.concatenate(self._positions, axis=1))
        self.cycles = self.durations.each(scene, self._joined, self.starts[-1])
        starts = np.array(self.starts[:-1])
        self.least = np.minimum.reduceat(self.cycles, starts).tolist()
        self.most = np.maximum.reduceat(self.cycles, starts).tolist()


class _Kept:
    """A tree, its A as a ratio, and an axis for each group of twins that its `steps` read."""

    def __init__(
        self, tree: Tree, ratio: Ratio, steps: list[_Step], axes: list[Group], choices: Choices
    ) -> None:
        self.tree = tree
        self.ratio = ratio
        self.steps = steps
        self.axes = axes
        self.choices = choices
        self.image: tuple[tuple[int, ...], Tree] | None = None
        """The last that was best, which mostly is so again."""

    @cached_property
    def indexes(self) -> list[Array]:
        """For each step, where its images' durations are, along the tree's axes."""
        grids = np.ix_(*self.choices.groups)
        found = []
        for instances, run, axes in self.steps:
            index = np.zeros([1] * len(grids), dtype=np.intp)
            for axis in axes:
                index = index * grids[axis].size + grids[axis]
            found.append(index + instances.starts[run])
        return found

    @cached_property
    def clashes(self) -> Array | None:
        few = math.prod(map(len, self.choices.groups)) <= AT_ONCE
        return self.choices.clashes() if few else None


class Images:
    """`cut` says why the best may have been missed."""

    def __init__(self, predictor: Predictor, symmetry: Symmetry, scene: Scene) -> None:
        self.cut = ""
        self._settings = predictor.settings
        self._symmetry = symmetry
        self._scene = scene
        self._instances = {key: _Instances(each) for key, each in predictor.durations.items()}
        self._kept: list[_Kept] = []

    def offer(self, tree: Tree, floor: float) -> None:
        """Keep a tree, unless no features could lift any of its images to `floor`."""
        steps, ratio = self._ratio(tree)
        least = [self._instances[step.decomposition].durations.least for step in steps]
        if ratio.may_reach(floor - _SLACK * (1 + abs(floor)), least, [math.inf] * len(steps)):
            self._kept.append(self._keep(tree, steps, ratio))

    def best(self, scene: Scene, keep: int) -> list[Candidate]:
        """The best image of the best tree, then a few rivals: other trees, or else other images."""
        for instances in self._instances.values():
            if instances.starts[-1]:
                instances.measure(scene)
        hopes = []
        for kept in self._kept:
            least = [instances.least[run] for instances, run, _ in kept.steps]
            hopes.append((kept.ratio.value(least), least, kept))
        found: list[tuple[Pick, _Kept]] = []
        best = -math.inf
        count = keep if len(self._kept) < keep else 1
        for number, (_, least, kept) in enumerate(sorted(hopes, key=itemgetter(0), reverse=True)):
            if number >= keep:
                most = [instances.most[run] for instances, run, _ in kept.steps]
                if not kept.ratio.may_reach(best - _SLACK * (1 + abs(best)), least, most):
                    continue
            assignment = self._assign(kept, count)
            found += [(pick, kept) for pick in assignment.picks]
            best = max(best, assignment.value)
        last = min(nlargest(keep, [pick.value for pick, _ in found]), default=0.0) - _SLACK
        images = [self._image(kept, pick) for pick, kept in found if pick.value >= last]
        ranked = sorted((score(tree, self._settings) for tree in images), key=attrgetter("rank"))
        firsts: dict[object, Candidate] = {}
        for candidate in ranked:
            firsts.setdefault(candidate.identity, candidate)
        return list(firsts.values())[:keep]

    def _ratio(self, tree: Tree) -> tuple[list[Tree], Ratio]:
        """The steps whose durations vary, and A in terms of those."""
        horizon = horizon_cycles(self._settings.horizon, self._settings.rate)
        gain = tree.change * horizon + last_change(tree.children)
        cycles = horizon
        steps = []
        levels = []
        changes = accumulate((child.change for child in tree.children), initial=0.0)
        for child, level in zip(tree.children or [tree], changes, strict=False):
            for step in child.steps():
                if step.decomposition in self._instances:
                    steps.append(step)
                    levels.append(level)
                else:
                    gain = gain + level * step.cycles
                    cycles = cycles + step.cycles
        return steps, Ratio(gain, cycles, levels)

    def _keep(self, tree: Tree, steps: list[Tree], ratio: Ratio) -> _Kept:
        symmetry = self._symmetry
        names = [self._instances[s.decomposition].durations.objects_read(s.objects) for s in steps]
        read = [list(dict.fromkeys(filter(None, map(symmetry.group_of, each)))) for each in names]
        # Axes and their groups are in the order of the tree's text, by which ties go.
        roles = {
            g: role for g, role in symmetry.groups_in(tree).items() if any(g in r for r in read)
        }
        most = round(MAX_INSTANCES ** (1 / max([1, *map(len, read)])))
        twins = {group: symmetry.twins(group)[:most] for group in roles}
        if any(len(symmetry.twins(group)) > most for group in roles):
            self.cut = f"a step's features read over {MAX_INSTANCES:,} combinations of objects"
        axes = list(roles)
        placed = []
        for step, objects, groups in zip(steps, names, read, strict=True):
            reads = tuple(self._read(name, groups, twins) for name in objects)
            instances = self._instances[step.decomposition]
            run = instances.run_of(reads, [len(twins[group]) for group in groups])
            placed.append(_Step(instances, run, [axes.index(group) for group in groups]))
        orders = [np.argsort([row[role] for row in twins[group]]) for group, role in roles.items()]
        return _Kept(tree, ratio, placed, axes, Choices([family for family, _ in axes], orders))

    def _read(self, name: str, groups: list[Group], twins: dict[Group, Sequence[Row]]) -> _Read:
        if (group := self._symmetry.group_of(name)) is None:
            return _Read(None, (self._scene.position(name),))
        role = self._symmetry.twins(group)[group[1]].index(name)
        return _Read(
            groups.index(group), tuple([self._scene.position(r[role]) for r in twins[group]])
        )

    def _assign(self, kept: _Kept, count: int) -> Assignment:
        durations = [s.instances.cycles[at] for s, at in zip(kept.steps, kept.indexes, strict=True)]
        assignment = Assignment(kept.ratio, kept.choices, durations, kept.clashes, count)
        if not assignment.proven:
            self.cut = "the objects' features allow too many trees of like value"
        return assignment

    def _image(self, kept: _Kept, pick: Pick) -> Tree:
        if kept.image is None or kept.image[0] != pick.groups:
            given = dict(zip(kept.axes, pick.groups, strict=True))
            kept.image = pick.groups, self._symmetry.least(kept.tree, given)
        return self._timed(kept.image[1], iter(pick.durations))

    def _timed(self, tree: Tree, durations: Iterator[float]) -> Tree:
        decomposition, objects, children, change, cycles, _ = tree
        if children:
            children = tuple([self._timed(child, durations) for child in children])
            cycles = total_cycles(children)
        elif decomposition in self._instances:
            cycles = next(durations)
        return Tree(decomposition, objects, children, change, cycles)
