"""The arm and the hand, as asked about one object at a time."""

import math

import numpy as np

from icarus_ros.language.text import fold
from icarus_ros.perception import arm, gripper

_WITHIN_HAND = 0.08
_VANISHED = (0.3, 5.0)


class WorkingArm(arm.WorkingArm):
    def works_on(self, name):
        return fold(name) in self.held or (self.moving and name in self.handled)

    def covers(self, sights):
        covers = super().covers
        return [
            covers(np.array([place]), np.array([sensor or (math.nan,) * 3]))[0]
            for place, sensor in sights
        ]


class Gripper(gripper.Gripper):
    def identify(self, tracks, now, hand) -> None:
        """Work out what is held, if that is not known yet."""
        if not self.puzzled:
            return
        track = self._likeliest(tracks, now, hand)
        if track:
            self.held = track.name

    def _likeliest(self, tracks, now, hand):
        placed = [track for track in tracks.values() if track.latest.position]
        if hand is not None:
            near = [track for track in placed if math.dist(track.position, hand) < _WITHIN_HAND]
            return min(near, key=lambda track: math.dist(track.position, hand), default=None)
        for name in self.intended:
            intended = tracks.get(fold(name))
            if intended in placed:
                return intended
        gripped_at = self._gripped_at or now
        moved = [track for track in placed if track.born_at < gripped_at < track.moved_at]
        if len(moved) == 1:
            return moved[0]
        vanished = [track for track in placed if _has_just_vanished(track, now)]
        if len(vanished) == 1:
            return vanished[0]
        return None


def _has_just_vanished(track, now) -> bool:
    """Whether an object has lately gone out of sight, and not because another covers it."""
    if track.absence and track.absence.top:
        return False
    least, most = _VANISHED
    return least < now - track.seen_at < most
