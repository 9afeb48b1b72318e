"""Detections that are believed at once: those of a state, and those with no pose."""

import math
from collections import defaultdict

import numpy as np

from icarus_ros.perception.brief_states import BriefStates
from icarus_ros.perception.detected_tracks import DetectedTracks
from icarus_ros.perception.detection_columns import Indices
from icarus_ros.perception.detection_rows import Detections
from icarus_ros.perception.feed import Feed
from icarus_ros.perception.naming import Namer
from icarus_ros.perception.pairing import pair
from icarus_ros.perception.tracks import NO_ROW


class AsRead:
    """Gives each detection to the nearest track of its identity, however far, or else to a new track."""

    def __init__(self, tracks: DetectedTracks, namer: Namer, brief: BriefStates) -> None:
        self._tracks = tracks
        self._namer = namer
        self._brief = brief

    def take(self, found: Detections, feed: Feed, now: float) -> None:
        """Take in one message, which arrived at `now`."""
        tracks = self._tracks
        named_rows = [tracks.named.get(identity, NO_ROW) for identity in found.identities.tolist()]
        if NO_ROW in named_rows or len(set(named_rows)) < len(named_rows):
            rows, items = self._pair_at_any_distance(found)
            self._add(found.without(items), feed, now)
            found = found.take(items)
        else:
            rows = np.array(named_rows)
        if feed.holds_state:
            self._brief.note_changes(rows, found)
        tracks.follow(rows, found, feed.index, now)

    def _pair_at_any_distance(self, found: Detections) -> tuple[Indices, Indices]:
        """The rows of the tracks that get a detection, and the indices of their detections."""
        tracks = self._tracks
        by_identity = defaultdict(list)
        for item, identity in enumerate(found.identities.tolist()):
            by_identity[identity].append(item)
        pairs: list[tuple[int, int]] = []
        for identity, items in by_identity.items():
            if found.profiles[items[0]].name:
                rows = [tracks.named[identity]] if identity in tracks.named else []
            else:
                rows = (tracks.identities == identity).nonzero()[0].tolist()
            if found.posed and len(rows) * len(items) > 1:
                reaches = np.full(len(rows), math.inf)
                alike = found.take(np.array(items))
                known, chosen = pair(tracks.centres[rows], tracks.identities[rows], reaches, alike)
                rows = [rows[index] for index in known]
                items = [items[index] for index in chosen]
            pairs += zip(rows, items, strict=False)
        paired = np.array(pairs, dtype=np.intp).reshape(-1, 2)
        return paired[:, 0], paired[:, 1]

    def _add(self, found: Detections, feed: Feed, now: float) -> None:
        """Make a new track of each detection, but only one for each name."""
        tracks = self._tracks
        first_row = len(tracks)
        items = []
        for item, profile in enumerate(found.profiles.tolist()):
            if profile.identity not in tracks.named:
                tracks.add(self._namer.new_name(profile), profile)
                items.append(item)
        if items:
            rows = np.arange(first_row, len(tracks))
            tracks.born_at[rows] = now
            tracks.restart(rows, found.take(np.array(items)), feed.index, now)
