"""The frames around a recorded attempt that show what it changed."""

from dataclasses import dataclass

from icarus_ros.cognition.scene import Scene

LONGEST_LAG = 10.0
"""Seconds after an action's end for which a late effect, or a late frame, is looked for."""


@dataclass(frozen=True, eq=False)
class Frame:
    """One cycle's scene, with the task's `goal` and what the recorded agent `believed`, as text."""

    scene: Scene
    stamp: float
    goal: tuple[str, ...]
    believed: list[str]


class AttemptFrames:
    """Picks them from those that it is shown, in order. Times are the frames' stamps.

    `before` is the first that is no older than the last action's end, and `judged` the first after its
    own end and its verdict. `after` is the last within `settle_time` of that end, unless another step
    begins sooner. `later` is the last that no other step can have changed.
    """

    def __init__(self, last_end: float, settle_time: float) -> None:
        self.before: Frame | None = None
        self.judged: Frame | None = None
        self.after: Frame | None = None
        self.later: Frame | None = None
        self.ended_at: float | None = None
        self.since_end = 0
        self.has_verdict = self.followed = self.displaced = self.over = False
        """It is `followed` once any step begins, and `displaced` by one that is no retry."""
        self._last_end = last_end
        self._settle_time = settle_time
        self._running: Frame | None = None
        self._ended: list[Frame] = []

    @property
    def shared(self) -> list[tuple[Frame, Frame]]:
        """Stretches whose changes may be late effects of the last action, which has yet to settle.

        What changes just as this one's action ends is taken for its own.
        """
        running = [(self.before, self._running)] if self.before and self._running else []
        return running + [(self._ended[0], each) for each in self._ended[1:]]

    def see(self, frame: Frame, now: float) -> None:
        unsettled = frame.stamp <= self._last_end + self._settle_time
        if self.ended_at is None and self.before is None and frame.stamp >= self._last_end:
            self.before = frame
        if self.ended_at is not None and now - self.ended_at > LONGEST_LAG and self.has_verdict:
            self.over = self.judged is not None or frame.stamp < self.ended_at
        if self.over:
            return
        if self.ended_at is None or frame.stamp < self.ended_at:
            self._running = frame if unsettled and self.before else self._running
            return
        self.since_end += 1
        if unsettled:
            self._ended[1:] = [frame]
        if not self.has_verdict:
            return
        settling = frame.stamp - self.ended_at <= self._settle_time
        if self.judged is None or (settling and not self.followed):
            self.judged = self.judged or frame
            self.after = frame
        if settling or not self.displaced:
            self.later = frame
        else:
            self.over = True
