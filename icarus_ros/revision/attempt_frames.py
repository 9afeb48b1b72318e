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
    """Picks the frames that show what one attempt changed, from all that it is shown in order.

    Times are the frames' stamps.

    `before` is the first that is no older than the last action's end, and `judged` the first after the
    attempt's end and verdict. `after` is the last within `settle_time` of that end, unless another step
    begins sooner. `later` is the last that no other step can have changed.
    """

    def __init__(self, last_end: float, settle_time: float) -> None:
        self.before: Frame | None = None
        self.judged: Frame | None = None
        self.after: Frame | None = None
        self.later: Frame | None = None
        self.ended_at: float | None = None
        self.since_end = 0
        self.has_verdict = False
        self.followed = False  # Another step has begun.
        self.displaced = False  # Another step has begun that is no retry.
        self.over = False  # No later frame can say any more.
        self._last_end = last_end
        self._settle_time = settle_time
        # These are frames in which the last action has yet to settle.
        self._last_while_running: Frame | None = None
        self._first_since_end: Frame | None = None
        self._last_since_end: Frame | None = None

    @property
    def shared(self) -> list[tuple[Frame, Frame]]:
        """Stretches whose changes may be late effects of the last action, which has yet to settle.

        What changes just as this attempt's action ends is taken for its own.
        """
        stretches = []
        if self.before and self._last_while_running:
            stretches.append((self.before, self._last_while_running))
        if self._first_since_end and self._last_since_end:
            stretches.append((self._first_since_end, self._last_since_end))
        return stretches

    def see(self, frame: Frame, now: float) -> None:
        """Take in the next cycle's frame. `now` is that cycle's time."""
        ended_at = self.ended_at
        if ended_at is None and self.before is None and frame.stamp >= self._last_end:
            self.before = frame
        if ended_at is not None and self.has_verdict and now - ended_at > LONGEST_LAG:
            self.over = self.judged is not None or frame.stamp < ended_at
        if self.over:
            return
        last_action_unsettled = frame.stamp <= self._last_end + self._settle_time
        if ended_at is None or frame.stamp < ended_at:
            if last_action_unsettled and self.before:
                self._last_while_running = frame
            return
        self.since_end += 1
        if last_action_unsettled:
            if self._first_since_end is None:
                self._first_since_end = frame
            else:
                self._last_since_end = frame
        if self.has_verdict:
            self._see_after_verdict(frame, settling=frame.stamp - ended_at <= self._settle_time)

    def _see_after_verdict(self, frame: Frame, settling: bool) -> None:
        if self.judged is None:
            self.judged = frame
            self.after = frame
        elif settling and not self.followed:
            self.after = frame
        if settling or not self.displaced:
            self.later = frame
        else:
            self.over = True
