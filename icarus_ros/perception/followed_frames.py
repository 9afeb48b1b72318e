"""An object that is a frame of the transform tree, as a mobile robot's base is."""

import math

from icarus_ros.language.text import fold
from icarus_ros.perception.detections import Detection, Sighting, as_word
from icarus_ros.perception.frames import Frames
from icarus_ros.perception.sources import Source


def sight_frame(source: Source, frames: Frames, robot_frame: str) -> Sighting:
    """Where a source's `tf_frame` is, by the newest transforms. Raises `NoTransform` if they do not say."""
    traits = source.traits
    pose = frames.transform(source.tf_frame, robot_frame, None)
    centre = pose[:3, :3] @ traits.offset + pose[:3, 3]
    name = as_word(traits.name)
    detection = Detection(
        kind=traits.kind,
        label=as_word(traits.kind),
        name=name,
        identity=(True, fold(name)),
        numbered=False,
        attributes=traits.attributes,
        position=tuple(centre.tolist()),
        yaw=math.atan2(pose[1, 0], pose[0, 0]),
        size=traits.default_size,
    )
    return Sighting([detection])
