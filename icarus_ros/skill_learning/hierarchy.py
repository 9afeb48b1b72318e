"""What has been learned so far, as data."""

from dataclasses import dataclass, replace

from icarus_ros.skill_learning.goal_order import Precedence
from icarus_ros.skill_learning.ways import Aim, Way


@dataclass(frozen=True)
class Hierarchy:
    """The concepts that `goals` are made of, the `order` among their literals, and the `ways`."""

    goals: tuple[str, ...]
    ways: tuple[Way, ...]
    order: tuple[Precedence, ...] = ()

    def ways_for(self, aim: Aim) -> list[Way]:
        return [way for way in self.ways if way.head.aim == aim]

    def needed_aims(self) -> list[Aim]:
        """Those of the goals that have a way, and then those that their ways come to need."""
        aims = [aim for aim in (Aim(concept, True) for concept in self.goals) if self.ways_for(aim)]
        for aim in aims:  # It grows as it is gone through.
            subgoals = [each.aim for way in self.ways_for(aim) for each in way.subgoals]
            aims += [each for each in dict.fromkeys(subgoals) if each not in aims]
        return aims

    def with_way(self, changed: Way) -> "Hierarchy":
        """The hierarchy with other subgoals for one of its ways."""
        ways = [changed if way.bare == changed.bare else way for way in self.ways]
        return replace(self, ways=tuple(ways))

    def without_way(self, dropped: Way) -> "Hierarchy":
        return replace(self, ways=tuple(way for way in self.ways if way != dropped))

    def toggling(self, precedence: Precedence) -> "Hierarchy":
        """The hierarchy with a precedence that it lacks, or without one that it has."""
        return replace(self, order=tuple(sorted(set(self.order) ^ {precedence})))
