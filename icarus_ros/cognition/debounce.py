"""Steadies beliefs against noisy percepts."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import starmap

from icarus_ros.cognition.inference import (
    NOTHING_REMEMBERED,
    Beliefs,
    Inference,
    Primitives,
    Remembered,
    value_rows,
)
from icarus_ros.cognition.readings import Readings
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.model import Fact, Row, Term
from icarus_ros.language.value_facts import value_fact

MOST_CAUTION = 8
"""The most evidence that false alarms can make a flip need, as a multiple of the usual frames."""

LONGEST_VOTE = 5
"""How long a split vote on the first beliefs lasts, as a multiple of the usual frames."""

_AGREEMENT = 2
"""How many disputing frames are taken back by one that agrees."""

_LONG_DOUBT = 10
"""How many times as long a doubt lasts once it has had a second false alarm."""


@dataclass
class Doubt:
    """Recent frames' evidence against a belief's present value.

    A frame that disputes it adds one to `against`, one that agrees takes two away, and it flips once
    that reaches `needed`. Each false alarm doubles what is needed, so a measurement that sits on a
    threshold stops flipping it; a long `calm` ends the doubt. A flip that no step accounts for is
    on `probation` for so many more frames.
    """

    needed: int
    against: int = 0
    calm: int = 0
    probation: int = 0


class Debouncer:
    """Keeps the primitive beliefs, and flips one only when `frames` successive frames agree on it.

    The first beliefs have no past to go by, so the first frames vote on them: `frames` of them if
    they are unanimous, and otherwise `LONGEST_VOTE` times as many. A belief about nothing but
    exact objects needs no steadying, and flips at once.
    """

    def __init__(self, inference: Inference, frames: int) -> None:
        self._inference = inference
        self._frames = frames
        self.primitives: dict[str, set[Row]] = {}
        self.doubts: dict[Fact, Doubt] = {}
        self.readings = Readings(frames)
        self.votes: Counter[Fact] | None = Counter()
        """For each belief, how many of the `frames_seen` had it. None once the vote is over."""
        self.frames_seen = 0
        self.stamp: float | None = None
        self._last: Beliefs | None = None
        self._goal: tuple[Fact, ...] = ()

    @property
    def ready(self) -> bool:
        """Whether enough frames have come to outvote a noisy first one."""
        return self.votes is None and self.frames_seen >= self._frames

    @property
    def at_rest(self) -> bool:
        """Whether more frames that agree with every belief would change nothing."""
        return (
            self.ready
            and self.readings.at_rest
            and not any(
                doubt.against or doubt.probation or doubt.needed > self._frames
                for doubt in self.doubts.values()
            )
        )

    def unconfirmed(self, scene: Scene) -> set[Fact]:
        """The primitive facts, believed or not, that `scene` or a recent frame disputes."""
        recent = {
            fact
            for fact, doubt in self.doubts.items()
            if doubt.against or doubt.probation or self._chatters(doubt)
        }
        return recent | self.disputed(scene)

    def disputed(self, scene: Scene) -> set[Fact]:
        """The primitive facts that `scene` alone disputes. Of a quantity, that is both its values."""
        believed = self.readings.believed().items()
        newest = self._inference.measure(scene).items()
        values = set(starmap(value_fact, believed)) ^ set(starmap(value_fact, newest))
        return values | self._disputed(self._inference.perceive(scene))

    def update(
        self,
        scene: Scene,
        stamp: float | None,
        goal: tuple[Fact, ...],
        expects_change: Callable[[Row], bool] = lambda objects: False,
        remembered: Remembered = NOTHING_REMEMBERED,
    ) -> Beliefs:
        """The beliefs after a frame. One that bears the last frame's stamp is no new evidence.

        `expects_change` says whether a step in flight may be changing the beliefs about some objects.
        """
        if self.stamp is None:
            self.primitives = {}
        if len(self.primitives) < len(self._inference.primitive):
            at_first_sight = {
                name: set(rows) for name, rows in self._inference.perceive(scene).items()
            }
            self.primitives = at_first_sight | self.primitives
        if stamp is not None and stamp != self.stamp:
            perceived = self._inference.perceive(scene)
            self.stamp = stamp
            self.frames_seen += 1
            self._weigh(perceived, expects_change)
            if self._inference.measured:
                self.readings.add(self._inference.measure(scene))
            if self.votes is not None:
                self._vote(perceived, self.votes)
        if scene.exact:
            self._take_exact(scene)
        return self.infer(scene, goal, remembered)

    def infer(self, scene: Scene, goal: tuple[Fact, ...], remembered: Remembered) -> Beliefs:
        """The beliefs with no new frame, as when only memory has changed."""
        primitives = dict(self.primitives)
        if goal != self._goal:
            primitives |= self._inference.goal_rows(goal)
        if self._inference.measured:
            primitives |= value_rows(self.readings.believed(), self._inference.measured)
        self._last = self._inference.derive(scene, primitives, self._last, goal, remembered)
        self._goal = goal
        return self._last

    def foresee(self, scene: Scene) -> Beliefs:
        """The last beliefs in another scene, which counts as no frame. Only derived ones can differ."""
        return self._inference.derive(scene, {}, self._last, self._goal)

    def flips_at_once(self, scene: Scene) -> bool:
        """Whether a scene disputes a belief that needs no steadying."""
        if not scene.exact:
            return False
        disputed = self._disputed(self._inference.perceive(scene))
        return any(self._is_exact(fact, scene) for fact in disputed)

    def is_counting(self, scene: Scene) -> bool:
        """Whether a frame counts towards the first beliefs, or towards the flip of a so far steady one."""
        if not self.ready:
            return True
        disputed = self._disputed(self._inference.perceive(scene))
        if disputed - self.doubts.keys():
            return True
        return any(
            doubt.needed == self._frames and (doubt.against or doubt.probation or fact in disputed)
            for fact, doubt in self.doubts.items()
        )

    def changing(self, objects: Collection[str], facts: Collection[Fact] = ()) -> bool:
        """Whether one of `facts`, or a so far steady belief about `objects`, may be about to flip."""
        for fact, doubt in self.doubts.items():
            if not doubt.against:
                continue
            _, row = fact
            steady_so_far = doubt.needed == self._frames
            if fact in facts or (steady_so_far and any(name in objects for name in row)):
                return True
        return self.readings.changing(objects)

    def _chatters(self, doubt: Doubt) -> bool:
        """Whether a belief has had a false alarm, and too few frames have agreed since the last."""
        return doubt.needed > self._frames and doubt.calm < self._frames

    def _take_exact(self, scene: Scene) -> None:
        """Believe at once what is perceived of exact objects."""
        perceived = self._inference.perceive(scene)
        measured = self._inference.measure(scene)
        self.readings.take_exact(measured, lambda quantity: self._is_exact(quantity, scene))
        for fact in self._disputed(perceived) | self.doubts.keys():
            if self._is_exact(fact, scene):
                name, row = fact
                self.doubts.pop(fact, None)
                if row in perceived[name]:
                    self.primitives[name].add(row)
                else:
                    self.primitives[name].discard(row)

    def _is_exact(self, fact: Fact, scene: Scene) -> bool:
        """Whether every object that the patterns of a primitive fact can match is exact."""
        name, row = fact
        for clause in self._inference.domain.concepts[name].clauses:
            named: dict[Term, str] = dict(zip(clause.parameters, row, strict=True))
            for pattern in clause.body.percepts:
                subject = named.get(pattern.subject, pattern.subject)
                whole_kind = scene.objects.get(pattern.kind, ())
                matchable = [subject] if isinstance(subject, str) else whole_kind
                if not scene.exact.issuperset(matchable):
                    return False
        return True

    def _vote(self, perceived: Primitives, votes: Counter[Fact]) -> None:
        """Count a frame's votes. After the last frame, the majority decides each first belief."""
        votes.update((name, row) for name, rows in perceived.items() for row in rows)
        split = [fact for fact, count in votes.items() if count < self.frames_seen]
        if self.frames_seen < self._frames * (LONGEST_VOTE if split else 1):
            return
        self.votes = None
        for name, row in split:
            has_majority = 2 * votes[name, row] > self.frames_seen
            believed = row in self.primitives[name]
            if has_majority != believed:
                self._flip((name, row))
                self.doubts[name, row] = Doubt(self._frames, probation=self._frames - 1)

    def _disputed(self, perceived: Primitives) -> set[Fact]:
        """The facts that are perceived but not believed, or believed but not perceived."""
        return {
            (name, row)
            for name, rows in perceived.items()
            if rows != self.primitives[name]
            for row in rows ^ self.primitives[name]
        }

    def _weigh(self, perceived: Primitives, expects_change: Callable[[Row], bool]) -> None:
        """Take one frame as evidence."""
        disputed = self._disputed(perceived)
        for fact in self.doubts.keys() - disputed:
            self._count_for(fact)
        for fact in disputed:
            self._count_against(fact, expects_change)

    def _count_for(self, fact: Fact) -> None:
        """A frame agrees with a belief that is in doubt."""
        doubt = self.doubts[fact]
        most = MOST_CAUTION * self._frames
        false_alarm = 0 < doubt.against <= _AGREEMENT
        if false_alarm:
            doubt.needed = min(2 * doubt.needed, most)
        doubt.against = max(doubt.against - _AGREEMENT, 0)
        doubt.probation = max(doubt.probation - 1, 0)
        doubt.calm += 1
        alarmed_twice = doubt.needed > 2 * self._frames
        if doubt.calm >= (_LONG_DOUBT * most if alarmed_twice else most):
            del self.doubts[fact]

    def _count_against(self, fact: Fact, expects_change: Callable[[Row], bool]) -> None:
        """A frame disputes a belief."""
        doubt = self.doubts.setdefault(fact, Doubt(self._frames))
        doubt.against += 1
        doubt.calm = 0
        if doubt.against >= doubt.needed:
            self._flip(fact)
            doubt.against = 0
            doubt.probation = 0 if expects_change(fact[1]) else self._frames - 1

    def _flip(self, fact: Fact) -> None:
        name, row = fact
        self.primitives[name] ^= {row}
