"""Whether the sources of percepts are sound. The agent's own perception hears them, and names the trouble."""

from collections.abc import Iterator

from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.finding import Finding
from icarus_ros.doctor.graph import Look
from icarus_ros.doctor.one_source import Perceived, SourceCheck
from icarus_ros.doctor.transforms import Needs
from icarus_ros.messages.field_paths import Fields
from icarus_ros.perception.feed import Publishers
from icarus_ros.perception.frames import Frames
from icarus_ros.perception.pipeline import Perception


class PerceptionCheck:
    """The check of a config's `perception`."""

    def __init__(self, expected: Expected, frames: Frames) -> None:
        self._perception = Perception(expected.robot.perception, expected.stale_after)
        self._checks = [SourceCheck(feed, expected, frames) for feed in self._perception.feeds]

    @property
    def needs(self) -> Needs:
        """The frames that the config names, and those of the poses that have come."""
        needs: dict[str, float | None] = {}
        for check in self._checks:
            source = check.feed.source
            named = [source.tf_frame, source.view.frame if source.view else ""]
            named.append(source.gripper.hand_frame if source.gripper else "")
            needs = dict.fromkeys(filter(None, named)) | needs
            if check.contents:
                needs |= check.contents.needs
        return needs

    def define(self, topic: str, fields: Fields) -> None:
        self._perception.define(topic, fields)
        for check in self._checks:
            if check.contents and check.feed.source.topic == topic:
                check.contents.define(fields)

    def hear(self, topic: str, data: bytes, received: float) -> None:
        self._perception.hear(topic, data, received)
        for check in self._checks:
            if check.feed.source.topic == topic:
                check.hear(data, received)

    def connect(self, topic: str, publishers: Publishers) -> None:
        self._perception.connect(topic, publishers)

    def findings(self, look: Look) -> Iterator[Finding]:
        scene = self._perception.snapshot(look.now).scene
        any_inside = any(check.contents and check.contents.any_inside for check in self._checks)
        for check in self._checks:
            feed = check.feed
            trouble = self._perception.trouble_of(feed, look.now)
            yield check.finding(Perceived(scene, trouble, any_inside), look)
