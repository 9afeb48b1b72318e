"""Where each source's sensor is looking, and so which sensors should find an object."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from icarus_ros.perception.detected_tracks import DetectedTracks
from icarus_ros.perception.detection_columns import Indices
from icarus_ros.perception.feed import Feed
from icarus_ros.perception.frames import Frames, Matrix, NoTransform
from icarus_ros.perception.hiding import Sights
from icarus_ros.perception.views import View


class SensorViews:
    """The views of the sources that have one, placed in the robot's frame."""

    def __init__(
        self, tracks: DetectedTracks, feeds: Sequence[Feed], frames: Frames, robot_frame: str
    ) -> None:
        self._tracks = tracks
        self._feeds = feeds
        self._views = {feed: feed.source.view for feed in feeds if feed.source.view}
        self._frames = frames
        self._robot_frame = robot_frame
        self._poses: dict[Feed, Matrix] = {}
        self.lost: dict[Feed, NoTransform] = {}
        """The feeds whose views cannot be placed, with the reason."""

    def aim(self) -> None:
        """Place each view as it is now."""
        self._poses = {}
        self.lost = {}
        for feed, view in self._views.items():
            try:
                self._poses[feed] = self._place(view, None)
            except NoTransform as error:
                self.lost[feed] = error

    def troubles(self) -> Iterator[str]:
        for feed, error in self.lost.items():
            yield f"{feed.source.topic}: its view cannot be placed: {error}"

    def sights(self, rows: Indices) -> Sights:
        """A line to each of some objects from each sensor that should find it, in the order of the feeds.

        An object with no plausible place may be anywhere, and is taken to be in some sensor's view.
        """
        tracks = self._tracks
        has_place = tracks.placed[rows] & ~tracks.faulty[rows]
        anywhere = rows[~has_place]
        parts = [Sights(anywhere, np.full((len(anywhere), 3), math.nan))]
        rows = rows[has_place]
        for feed in self._feeds:
            if feed in self._poses:
                parts.append(self._sights_in_view(feed, rows))
            elif feed.source.locates:
                parts.append(
                    self._reported_sights(feed, rows[tracks.reported_by[rows, feed.index]])
                )
        return Sights(*map(np.concatenate, zip(*parts, strict=True)))

    def _sights_in_view(self, feed: Feed, rows: Indices) -> Sights:
        tracks = self._tracks
        view = self._views[feed]
        pose = self._pose_at_last_message(feed, view)
        origin = pose[:3, 3]
        centres = tracks.values.take(rows, axis=0)[:, :3]
        rows = rows[view.contains((centres - origin) @ pose[:3, :3])]
        could_report = tracks.reported_by[rows, feed.index]
        for index in (~could_report).nonzero()[0].tolist():
            description = tracks.profiles[rows[index]].description
            traits = feed.source.traits_of(description.label)
            could_report[index] = traits is not None and traits.kind == description.kind
        rows = rows[could_report]
        if view.angles:
            return Sights(rows, origin[None].repeat(len(rows), axis=0))
        return self._reported_sights(feed, rows)

    def _reported_sights(self, feed: Feed, rows: Indices) -> Sights:
        """Lines from where a feed last saw some objects. That is unknown unless it was the last to."""
        sensors = self._tracks.sensors.take(rows, axis=0)
        sensors[self._tracks.feeds[rows] != feed.index] = math.nan
        return Sights(rows, sensors)

    def _pose_at_last_message(self, feed: Feed, view: View) -> Matrix:
        """A view's pose as it was for its source's last message, or else as it is now."""
        if not feed.source.silent and feed.timing.stamp:
            with suppress(NoTransform):
                return self._place(view, feed.timing.stamp)
        return self._poses[feed]

    def _place(self, view: View, time: float | None) -> Matrix:
        return self._frames.transform(view.frame or self._robot_frame, self._robot_frame, time)
