"""What a detector reports, and whether any of it is of use to the agent."""

import math
from contextlib import suppress
from typing import NamedTuple

from icarus_ros.doctor.finding import Finding, fault, listed, note, ok, unchecked
from icarus_ros.errors import IcarusError
from icarus_ros.language.text import fold
from icarus_ros.messages.field_paths import Fields
from icarus_ros.messages.move import show_position
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.detection_columns import DetectionColumns
from icarus_ros.perception.frames import Frames, Matrix, Triple
from icarus_ros.perception.pipeline import TRANSFORM_WAIT
from icarus_ros.perception.sight import Sight
from icarus_ros.perception.sources import Source
from icarus_ros.robot.arm import NOISE

CHECK_THE_WORKSPACE = "Check the `workspace`, the sensor's transform, and that poses are in metres."
_GIVE_CENTRES = (
    "Give objects' centres, and their sizes in metres. Or lower the `workspace` to the table."
)


class _Outsider(NamedTuple):
    """An object that lies outside the workspace."""

    name: str
    position: Triple


class Contents:
    """The objects, classes and frames that the messages of a source with poses have had.

    `needs` has each frame, with the time up to which its transform must have come.
    """

    def __init__(self, source: Source, config: PerceptionConfig, frames: Frames) -> None:
        self.needs: dict[str, float | None] = {}
        self.any_inside = False
        self._source = source
        self._config = config
        self._frames = frames
        self._sight: Sight | None = None
        self._names: set[str] = set()
        self._ignored: set[str] = set()
        self._outsider: _Outsider | None = None
        self._implausible = ""
        self._least_depth: float | None = None
        """Metres below the workspace's floor, to which each object with a size has reached at the least."""

    @property
    def example(self) -> str:
        """One of the poses that are of no use, in words."""
        if self._outsider is None:
            return self._implausible
        name, position = self._outsider
        return f"{name} is at {show_position(position)} in {self._config.frame}"

    def define(self, fields: Fields) -> None:
        """Give the definition of the source's type, before its first message."""
        self._sight = Sight(self._source, fields, self._locate, self._config.origin_means_lost)

    def hear(self, data: bytes, received: float) -> None:
        assert self._sight is not None
        with suppress(IcarusError):  # The agent's own perception gives the cause.
            self._note_all(self._sight.read(data, received))
        if not self.needs:  # With no object in sight, the message as a whole may yet name a frame.
            with suppress(IcarusError):
                self.needs = dict.fromkeys(self._sight.own_frames(data))

    def finding(self, thing: str, rate: str, any_inside: bool) -> Finding:
        """`any_inside` says whether any of the config's sources has an object inside the workspace."""
        if not self._names:
            return self._without_objects(thing, rate)
        if self._config.has_arm and not any_inside:
            cause = f"all its objects are outside the workspace; {self.example}"
            return fault(thing, cause, CHECK_THE_WORKSPACE)
        if self._config.has_arm and (self._least_depth or 0.0) > NOISE:
            cause = f"each object reaches {self._least_depth:.3f} m or more below the workspace"
            return note(thing, f"{cause}, so the arm server would reject it", _GIVE_CENTRES)
        words = [rate, f"sees {listed(self._names)}"]
        seen = set(map(fold, self._names))
        unseen = [name for name in self._source.named_kinds if fold(name) not in seen]
        if unseen:
            words.append(f"does not see {listed(unseen)}")
        if self._ignored and not self._source.silent:
            words.append(f"ignores {listed(self._ignored)}")
        return ok(thing, "; ".join(words))

    def _without_objects(self, thing: str, rate: str) -> Finding:
        source = self._source
        show_one = "Put an object in its view, and look again."
        if not self._ignored or source.silent:
            words = f"{rate}, but it reports no object, so its classes and poses are unknown"
            return unchecked(thing, words, show_one)
        wants = f"; `classes` has {listed(source.classes)}" if source.classes else ""
        cause = f"it reports only {listed(self._ignored)}, which the config leaves out{wants}"
        if source.view:  # It may be looking elsewhere.
            return unchecked(thing, f"{rate}, but {cause}", show_one)
        return fault(
            thing, cause, "Correct `classes` or `where`, or put a listed object in its view."
        )

    def _note_all(self, columns: DetectionColumns) -> None:
        self._ignored.update(filter(None, columns.passed_over))
        for description, cause in columns.implausible:
            self._implausible = f"for {description.name or description.label}, {cause}"
        if columns.poses is None:
            return
        centres = columns.poses.centres.tolist()
        heights = columns.poses.sizes[:, 2].tolist()
        for code, centre, height in zip(columns.codes.tolist(), centres, heights, strict=True):
            description = columns.catalogue.descriptions[code]
            self._note(description.name or description.label, tuple(centre))
            self._note_depth(centre[2] - height / 2)

    def _note(self, name: str, position: Triple) -> None:
        self._names.add(name)
        workspace = self._config.workspace
        if workspace is None or workspace.contains(position):
            self.any_inside = True
        else:
            self._outsider = _Outsider(name, position)

    def _note_depth(self, bottom: float) -> None:
        """`bottom` is the height of an object's lowest face, or NaN if its size is unknown."""
        workspace = self._config.workspace
        if workspace and not math.isnan(bottom):
            floor, _ = workspace.spans[2]
            depth = floor - bottom
            self._least_depth = (
                depth if self._least_depth is None else min(self._least_depth, depth)
            )

    def _locate(self, frame: str, time: float | None) -> tuple[Matrix, bool]:
        self.needs[frame] = None if time is None else time - TRANSFORM_WAIT
        robot = self._config.frame
        return self._frames.transform(frame, robot, None), self._frames.may_be_sensor(frame, robot)
