"""What a robot's config says about perception as a whole."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.messages.conversion import PERCEPTS
from icarus_ros.messages.move import Workspace
from icarus_ros.perception.frames import TF, TF_STATIC, TF_TYPE
from icarus_ros.perception.sources import Source

PERCEPTS_TOPIC = "percepts"


@dataclass(frozen=True)
class TrackingSettings:
    """In metres and seconds. `forget_after` counts only time in which the detector was working."""

    noise: float = 0.004
    unseen_after: float = 0.5
    forget_after: float = 10.0
    margin: float = 0.25


@dataclass(frozen=True)
class PerceptionConfig:
    """The topics to read, the objects that are always there, and the frame to put them all in.

    `has_arm` says whether the domain sends an arm to its objects.
    """

    frame: str
    sources: Sequence[Source] = ()
    fixed: Sequence[Percept] = ()
    workspace: Workspace | None = None
    tracking: TrackingSettings = field(default_factory=TrackingSettings)
    has_arm: bool = True

    @property
    def offered(self) -> dict[str, set[str]]:
        """The attributes that each kind of percept can have."""
        offered: dict[str, set[str]] = defaultdict(set)
        for percept in self.fixed:
            offered[fold(percept.kind)].update(percept.attributes)
        for source in self.sources:
            for traits in [traits for _, traits in source.classes] or [source.traits]:
                offered[fold(traits.kind)].update(source.offers(traits))
        return dict(offered)

    @property
    def topics(self) -> dict[str, str]:
        """The type of every topic that is read."""
        posed = any("pose" in s.paths or (s.gripper and s.gripper.hand_frame) for s in self.sources)
        own = {s.topic: s.type for s in self.sources} or {PERCEPTS_TOPIC: PERCEPTS}
        return dict.fromkeys([TF, TF_STATIC] * posed, TF_TYPE) | own

    @property
    def origin_means_lost(self) -> bool:
        """Whether a pose of exactly (0, 0, 0) is a driver's way to say that it has lost an object.

        An arm stands there itself. Without one, the origin is a place like any other in the workspace.
        """
        outside = self.workspace is not None and not self.workspace.contains((0.0, 0.0, 0.0))
        return self.has_arm or outside

    def within_reach(self, position: Sequence[float]) -> bool:
        """Whether a position is near enough to the workspace to be plausible."""
        return self.workspace is None or self.workspace.contains(position, self.tracking.margin)
