"""A robot's config as it applies on mock hardware, where a simulated table stands in for the camera."""

import json
from dataclasses import replace

from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import parse_document
from icarus_ros.perception.source_reader import read_source
from icarus_ros.perception.sources import Source
from icarus_ros.robot.config import Robot, tells_what_is_held

DETECTIONS_TOPIC = "mock/detections"
FINGERS_TOPIC = "mock/joint_states"
"""The table's own topics. Nothing reads them without `mock`, so they cannot mislead a real robot."""

_BLOCK = "block"
_USUAL_NAMES = ["red", "green", "blue"]
_MOST_BLOCKS = 6


def block_names(robot: Robot) -> list[str]:
    """The blocks on the table: those that the config names, or else three of our own."""
    names = [
        name
        for source in robot.perception.sources
        for name, kind in source.named_kinds.items()
        if source.locates and fold(kind) == _BLOCK
    ]
    return list(dict.fromkeys(names))[:_MOST_BLOCKS] or _USUAL_NAMES


def with_mock_table(robot: Robot) -> Robot:
    """The robot, with its blocks and its hand perceived on the table. Its other sources stay."""
    arm = robot.arm
    if arm is None:
        return robot
    keys = {
        "preset": "detection3d",
        "topic": DETECTIONS_TOPIC,
        "classes": {"*": {"name": "{class}"}},
    }
    camera = read_source(parse_document(json.dumps(keys), arm.entry.source))
    hand = replace(arm, joint_states=(FINGERS_TOPIC,)).hand_source()
    kept = [source for source in robot.perception.sources if not _is_replaced(source)]
    perception = replace(robot.perception, sources=[*kept, camera, hand])
    names = [*block_names(robot), *(name for source in kept for name in source.named_kinds)]
    return replace(
        robot,
        arm=arm.on_mock_hardware(),
        perception=perception,
        expected=frozenset(map(fold, names)),
    )


def _is_replaced(source: Source) -> bool:
    has_blocks = any(fold(traits.kind) == _BLOCK for traits in source.all_traits)
    return (source.locates and has_blocks) or tells_what_is_held(source)
