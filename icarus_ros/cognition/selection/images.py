"""Keeps a search among twins exact, though features tell the twins apart.

Features change only durations. So the search still tries one tree for all its images under swaps of
twins, and keeps each that might be the best whatever the features are. Which image is best is then worked
out in arrays, from the features as they are in each cycle.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from heapq import nlargest
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from icarus_ros.cognition.matching.formulas import Array
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.assignment import (
    AT_ONCE,
    COST_OF_CYCLE,
    Assignment,
    Choices,
    Pick,
    may_reach,
)
from icarus_ros.cognition.selection.bounds import SLACK, less_slack
from icarus_ros.cognition.selection.symmetry import Symmetry, TwinGroup
from icarus_ros.cognition.value.durations import Durations
from icarus_ros.cognition.value.equations import (
    Ratio,
    average_change_ratio,
    change_levels,
    horizon_cycles,
    total_cycles,
)
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Candidate, Tree, score
from icarus_ros.language.model import Row

MAX_INSTANCES = 1_000_000
"""The most images of one step. Features of three objects among thousands would have more."""

Twins = Mapping[TwinGroup, Sequence[Row]]
"""For each of a tree's groups, the twins that may take its place."""


class _Read(NamedTuple):
    """An object that features read: for each group along an `axis`, its position in its table.

    An object without twins has no axis, and one position.
    """

    axis: int | None
    positions: tuple[int, ...]


class _Step(NamedTuple):
    """A step whose duration varies along some of its tree's `axes`.

    Its images are one `run` of its decomposition's `instances`.
    """

    instances: "_Instances"
    run: int
    axes: list[int]


class _Instances:
    """All instances of one decomposition that the kept trees may have, as runs laid end to end.

    A run has all images of one step. `starts` says where each run begins, and where the last ends.
    """

    def __init__(self, durations: Durations) -> None:
        self.durations = durations
        self.starts = [0]
        self._runs: dict[tuple[_Read, ...], int] = {}
        self._positions: list[Array] = []
        self._joined: list[Array] | None = None

    def run_of(self, reads: tuple[_Read, ...], shape: Sequence[int]) -> int:
        """The number of the run for a step that reads these objects. Like steps share one."""
        if reads not in self._runs:
            self._runs[reads] = len(self._runs)
            self._joined = None
            count = math.prod(shape)
            grid = np.indices(shape).reshape(len(shape), count)
            rows = [
                np.take(positions, [0] * count if axis is None else grid[axis])
                for axis, positions in reads
            ]
            self._positions.append(np.array(rows, dtype=np.intp).reshape(len(reads), count))
            self.starts.append(self.starts[-1] + count)
        return self._runs[reads]

    def measure(self, scene: Scene) -> None:
        """Set the `cycles` of each instance, and the `least` and the `most` of each run."""
        if not self._runs:
            return
        if self._joined is None:
            self._joined = list(np.concatenate(self._positions, axis=1))
        self.cycles = self.durations.each(scene, self._joined, self.starts[-1])
        starts = np.array(self.starts[:-1])
        self.least = np.minimum.reduceat(self.cycles, starts).tolist()
        self.most = np.maximum.reduceat(self.cycles, starts).tolist()


class _Kept:
    """A tree that stands for all its images.

    It has its A as a `ratio`, and an axis for each group of twins that its varying `steps` read.
    """

    def __init__(
        self, tree: Tree, ratio: Ratio, steps: list[_Step], axes: list[TwinGroup], choices: Choices
    ) -> None:
        self.tree = tree
        self.ratio = ratio
        self.steps = steps
        self.axes = axes
        self.choices = choices
        # The image that was picked last is mostly picked again.
        self._last_groups: tuple[int, ...] | None = None
        self._last_image = tree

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
        """Those of its `choices`, or None if they are too many to be tried all at once."""
        few = math.prod(map(len, self.choices.groups)) <= AT_ONCE
        return self.choices.clashes() if few else None

    def image(self, groups: tuple[int, ...], symmetry: Symmetry) -> Tree:
        """The tree with one of the twins for each axis. Its durations are still those of `tree`."""
        if groups != self._last_groups:
            self._last_image = symmetry.least(self.tree, dict(zip(self.axes, groups, strict=True)))
            self._last_groups = groups
        return self._last_image


class Images:
    """Keeps the trees that a search offers, and picks the best of their images in any scene.

    `cut` says why the best may have been missed.
    """

    def __init__(self, predictor: Predictor, symmetry: Symmetry, scene: Scene) -> None:
        self.cut = ""
        self._settings = predictor.settings
        self._horizon = horizon_cycles(predictor.settings.horizon, predictor.settings.rate)
        self._symmetry = symmetry
        self._scene = scene
        self._instances = {
            decomposition: _Instances(durations)
            for decomposition, durations in predictor.durations.items()
        }
        self._kept: list[_Kept] = []

    def offer(self, tree: Tree, floor: float) -> None:
        """Keep a tree, unless no features could lift any of its images to `floor`."""
        steps, ratio = self._ratio(tree)
        least = [self._instances[step.decomposition].durations.least for step in steps]
        most = [math.inf] * len(steps)
        if may_reach(ratio, less_slack(floor), least, most):
            self._kept.append(self._keep(tree, steps, ratio))

    def best(self, scene: Scene, keep: int) -> list[Candidate]:
        """The best image of the best tree, then a few rivals: other trees, or else other images."""
        for instances in self._instances.values():
            instances.measure(scene)
        picks = self._picks(keep)
        top_values = nlargest(keep, [pick.value for pick, _ in picks])
        floor = min(top_values, default=0.0) - SLACK
        candidates = [self._candidate(kept, pick) for pick, kept in picks if pick.value >= floor]
        distinct: dict[object, Candidate] = {}
        for candidate in sorted(candidates, key=attrgetter("rank")):
            distinct.setdefault(candidate.identity, candidate)
        return list(distinct.values())[:keep]

    def _picks(self, keep: int) -> list[tuple[Pick, _Kept]]:
        """The best images of the `keep` most hopeful trees, and of any other that could beat those."""
        least = {}
        hopes = {}
        for kept in self._kept:
            least[kept] = [instances.least[run] for instances, run, _ in kept.steps]
            hopes[kept] = kept.ratio.value(least[kept], COST_OF_CYCLE)
        images_per_tree = keep if len(self._kept) < keep else 1
        picks: list[tuple[Pick, _Kept]] = []
        floor = -math.inf
        for number, kept in enumerate(sorted(hopes, key=hopes.__getitem__, reverse=True)):
            if number >= keep:
                most = [instances.most[run] for instances, run, _ in kept.steps]
                if not may_reach(kept.ratio, floor, least[kept], most):
                    continue
            assignment = self._assign(kept, images_per_tree)
            picks += [(pick, kept) for pick in assignment.picks]
            floor = max(floor, less_slack(assignment.value))
        return picks

    def _ratio(self, tree: Tree) -> tuple[list[Tree], Ratio]:
        """The steps whose durations vary, and A in terms of those."""
        varying = []
        levels = []
        fixed = []
        subskills = tree.children or [tree]  # A primitive skill is its own one step.
        for subskill, level in zip(subskills, change_levels(tree.children), strict=False):
            for step in subskill.steps():
                if step.decomposition in self._instances:
                    varying.append(step)
                    levels.append(level)
                else:
                    fixed.append((level, step.cycles))
        ratio = average_change_ratio(tree.change, tree.children, self._horizon, fixed, levels)
        return varying, ratio

    def _keep(self, tree: Tree, steps: list[Tree], ratio: Ratio) -> _Kept:
        """Lay out the images of a tree whose varying `steps` are these."""
        objects_read = [
            self._instances[step.decomposition].durations.objects_read(step.objects)
            for step in steps
        ]
        groups_read = list(map(self._symmetry.groups_of, objects_read))
        all_read = set().union(*groups_read)
        # Axes and their groups are in the order of the tree's text, by which ties go.
        roles = self._symmetry.groups_in(tree)
        axes = [group for group in roles if group in all_read]
        twins = self._twins(axes, axes_per_step=max([1, *map(len, groups_read)]))
        orders = [np.argsort([twin[roles[group]] for twin in twins[group]]) for group in axes]
        placed = []
        for step, objects, groups in zip(steps, objects_read, groups_read, strict=True):
            instances = self._instances[step.decomposition]
            reads = tuple(self._read(name, groups, twins) for name in objects)
            run = instances.run_of(reads, [len(twins[group]) for group in groups])
            placed.append(_Step(instances, run, [axes.index(group) for group in groups]))
        return _Kept(tree, ratio, placed, axes, Choices([group.family for group in axes], orders))

    def _twins(self, axes: Sequence[TwinGroup], axes_per_step: int) -> Twins:
        """The twins along each axis, cut short if a step would have over `MAX_INSTANCES` images."""
        most = round(MAX_INSTANCES ** (1 / axes_per_step))
        twins = {}
        for group in axes:
            family = self._symmetry.twins(group)
            twins[group] = family[:most]
            if len(family) > most:
                self.cut = f"a step's features read over {MAX_INSTANCES:,} combinations of objects"
        return twins

    def _read(self, name: str, groups: list[TwinGroup], twins: Twins) -> _Read:
        """Where an object and its counterparts are, for a step that reads these `groups`."""
        group = self._symmetry.group_of(name)
        if group is None:
            return _Read(None, (self._scene.position(name),))
        role = self._symmetry.members(group).index(name)
        positions = [self._scene.position(twin[role]) for twin in twins[group]]
        return _Read(groups.index(group), tuple(positions))

    def _assign(self, kept: _Kept, count: int) -> Assignment:
        durations = [
            step.instances.cycles[index]
            for step, index in zip(kept.steps, kept.indexes, strict=True)
        ]
        assignment = Assignment(kept.ratio, kept.choices, durations, kept.clashes, count)
        if not assignment.proven:
            self.cut = "the objects' features allow too many trees of like value"
        return assignment

    def _candidate(self, kept: _Kept, pick: Pick) -> Candidate:
        image = kept.image(pick.groups, self._symmetry)
        return score(self._timed(image, iter(pick.durations)), self._settings)

    def _timed(self, tree: Tree, durations: Iterator[float]) -> Tree:
        """The tree with these durations for its varying steps, in order."""
        decomposition, objects, children, change, cycles, *_ = tree
        if children:
            children = tuple([self._timed(child, durations) for child in children])
            cycles = total_cycles(children)
        elif decomposition in self._instances:
            cycles = next(durations)
        return Tree(decomposition, objects, children, change, cycles, skipped=tree.skipped)
