"""An object that is a frame of the transform tree, as a mobile robot's base is."""

import math

import numpy as np

from icarus_ros.perception.descriptions import as_word
from icarus_ros.perception.detection_columns import Catalogue, Description, DetectionColumns, Poses
from icarus_ros.perception.frames import Frames
from icarus_ros.perception.sources import Source


class FollowedFrame:
    """The one object of a source that has a `tf_frame`."""

    def __init__(self, source: Source, frames: Frames, robot_frame: str) -> None:
        traits = source.traits
        self._source = source
        self._frames = frames
        self._robot_frame = robot_frame
        self._catalogue = Catalogue()
        attributes = tuple(traits.attributes.items())
        description = Description(
            traits.kind, as_word(traits.name), attributes, as_word(traits.kind)
        )
        self._codes = np.array([self._catalogue.code(description)], dtype=np.intp)

    def sight(self, now: float) -> DetectionColumns:
        """Where the frame is, by the newest transforms. Raises `NoTransform` if they do not say."""
        traits = self._source.traits
        ends = (self._source.tf_frame, self._robot_frame)
        pose = self._frames.transform(*ends, None)
        poses = Poses(
            centres=np.array([pose[:3, :3] @ traits.offset + pose[:3, 3]]),
            yaws=np.array([math.atan2(pose[1, 0], pose[0, 0])]),
            sizes=np.array([traits.default_size or (math.nan,) * 3]),
            sensors=np.full((1, 3), math.nan),
        )
        stamp = self._frames.known_until(*ends, now)
        return DetectionColumns(
            self._catalogue, self._codes, np.empty((1, 0)), stamp, np.zeros(1), poses
        )
