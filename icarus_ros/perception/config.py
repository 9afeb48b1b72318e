"""What a robot's config says about perception as a whole."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.messages.conversion import PERCEPTS
from icarus_ros.messages.move import Workspace
from icarus_ros.perception.detection_columns import Flags, Numbers
from icarus_ros.perception.frames import TF, TF_STATIC, TF_TYPE
from icarus_ros.perception.sources import Source
from icarus_ros.perception.views import are_within

PERCEPTS_TOPIC = "percepts"


@dataclass(frozen=True)
class TrackingSettings:
    """The `tracking` section of a config, in metres and seconds.

    `forget_after` counts only time in which the detector was working.
    """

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
            for traits in source.all_traits:
                offered[fold(traits.kind)].update(source.offers(traits))
        return dict(offered)

    @property
    def topics(self) -> dict[str, str]:
        """The type of every topic that is read."""
        if not self.sources:
            return {PERCEPTS_TOPIC: PERCEPTS}
        topics = {source.topic: source.type for source in self.sources}
        if any(source.needs_transforms for source in self.sources):
            return {TF: TF_TYPE, TF_STATIC: TF_TYPE} | topics
        return topics

    @property
    def origin_means_lost(self) -> bool:
        """Whether a pose of exactly (0, 0, 0) is a driver's way to say that it has lost an object.

        An arm stands there itself. Without one, the origin is a place like any other in the workspace.
        """
        outside = self.workspace is not None and not self.workspace.contains((0.0, 0.0, 0.0))
        return self.has_arm or outside

    def within_reach(self, positions: Numbers) -> Flags:
        """Whether each of some positions, (n, 3), is near enough to the workspace to be plausible."""
        if self.workspace is None:
            return np.ones(len(positions), dtype=bool)
        return are_within(positions, self.workspace, self.tracking.margin)
