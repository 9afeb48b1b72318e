"""A percept as something that an arm must keep clear of."""

from icarus_ros.language.percepts import Percept
from icarus_ros.messages.move import Obstacle, Pose
from icarus_ros.perception.occlusion import box_of


def obstacle_of(percept: Percept) -> Obstacle | None:
    """None unless it has a position and a size."""
    box = box_of(percept)
    if box is None or box.size is None:
        return None
    width, depth, height = box.size
    return Obstacle(percept.name, Pose._make([*box.centre, box.yaw]), (width, depth, height))
