"""The finding on one source of percepts."""

from dataclasses import replace
from typing import NamedTuple

from icarus_ros.cognition.scene import Scene
from icarus_ros.doctor.contents import CHECK_THE_WORKSPACE, Contents
from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.finding import Finding, Relapses, Verdict, awaited, fault, note, ok
from icarus_ros.doctor.graph import Graph, Look, Role
from icarus_ros.doctor.presence import Wanted, presence_fault
from icarus_ros.doctor.traffic import (
    Traffic,
    doubt_about_stamps,
    remedy_for_lag,
    remedy_for_lateness,
    remedy_for_silence,
    untimed,
)
from icarus_ros.language.hands import HOLDS, SOMETHING
from icarus_ros.language.text import fold
from icarus_ros.perception.feed import Feed
from icarus_ros.perception.frames import Frames
from icarus_ros.perception.freshness import WARMING_UP
from icarus_ros.robot.mock import DETECTIONS_TOPIC, FINGERS_TOPIC


class Perceived(NamedTuple):
    """The agent's `scene`, its `trouble` with one source, and whether any object is inside the workspace."""

    scene: Scene
    trouble: str
    any_inside: bool


class SourceCheck:
    """Judges one `feed` of the agent's perception. Only messages with poses have `contents`."""

    def __init__(self, feed: Feed, expected: Expected, frames: Frames) -> None:
        source = feed.source
        self.feed = feed
        self.contents: Contents | None = None
        if "pose" in source.paths:
            self.contents = Contents(source, expected.robot.perception, frames)
        self._expected = expected
        self._wanted = Wanted.of(expected, Role.PUBLISHER, source.topic, source.type)
        self._thing = self._wanted.thing
        self._traffic = Traffic()
        self._relapses = Relapses()

    def hear(self, data: bytes, received: float) -> None:
        self._traffic.hear(received)
        if self.contents:
            self.contents.hear(data, received)

    def finding(self, perceived: Perceived, look: Look) -> Finding:
        absence = presence_fault(self._wanted, self._expected, look.graph)
        if absence and self._comes_with_arm_server(look.graph):
            return ok(self._thing, "the arm server will publish it, from its simulated table")
        if absence:
            return absence
        if not look.runs:
            return untimed(self._thing)
        if perceived.trouble and not self._is_harmless(perceived):
            finding = self._explain(perceived.trouble, look.graph)
        else:
            finding = self._describe(perceived, look)
        return self._relapses.weigh(finding, look.now)

    def _is_harmless(self, perceived: Perceived) -> bool:
        """Whether the trouble is only that attributes have no reading which the domain never reads."""
        if perceived.trouble != self.feed.no_reading:
            return False
        scene = perceived.scene
        bodies = self._expected.mission.domain.bodies
        patterns = [pattern for body in bodies for pattern in body.percepts]
        read = {(pattern.kind, key) for pattern in patterns for key, _ in pattern.attributes}
        unknown = {
            (scene.kind_of(name), key)
            for name, keys in scene.unknown_values.items()
            for key in keys
            if key in self.feed.source.attributes
        }
        return read.isdisjoint(unknown)

    def _comes_with_arm_server(self, graph: Graph) -> bool:
        """Whether the topic is the mock table's, and the arm server that has the table is yet to start."""
        source = self.feed.source
        expected = self._expected
        if not expected.mock or source.topic not in (DETECTIONS_TOPIC, FINGERS_TOPIC):
            return False
        return expected.arm_server not in graph.nodes and not expected.why_missing(source.type)

    def _explain(self, trouble: str, graph: Graph) -> Finding:
        """The agent's own words for the trouble, with what to do."""
        feed = self.feed
        thing = self._thing
        if trouble == WARMING_UP:
            otherwise = (
                "If that does not help, its poses jump about: raise `noise` under `tracking`."
            )
            return awaited(thing, trouble, otherwise)
        if feed.dropping and not feed.source.locates:
            return fault(thing, trouble, "Correct its source in the config.")
        if feed.dropping:
            remedy = "Each pose needs a frame, and a transform from that to the config's `frame`."
            return fault(thing, trouble, remedy)
        if feed.trouble and feed.source.gripper:
            return fault(thing, trouble, "Correct the gripper's joints or its topic in the config.")
        if feed.trouble:
            example = f"; {self.contents.example}" if self.contents else ""
            return fault(thing, trouble + example, CHECK_THE_WORKSPACE)
        if trouble == feed.no_reading:
            remedy = "No step starts on that. Have its publisher fill it in, or read another field."
            return fault(thing, trouble, remedy)
        if feed.lags:
            return fault(thing, trouble, self._remedy_for_old_state())
        if feed.heard and feed.holds_state:
            return fault(thing, trouble, "Restart its publisher, or raise `holds_for`.")
        if feed.heard:
            remedy = remedy_for_lateness(feed.timing, self._traffic, self._expected)
            return fault(thing, f"{trouble} (heard: {self._traffic})", remedy)
        return self._explain_silence(trouble, graph)

    def _remedy_for_old_state(self) -> str:
        if self._traffic.messages == 1:
            return "If it is latched, its publisher may have stalled. Else compare the two clocks."
        return remedy_for_lag(self.feed.lag, self._expected)

    def _explain_silence(self, trouble: str, graph: Graph) -> Finding:
        feed = self.feed
        if self._traffic.messages or (feed.source.silent and not feed.holds_state):
            remedy = "Put an object in its view, or correct `classes` or `where`."
            return fault(self._thing, trouble, remedy)
        remedy = remedy_for_silence(self._wanted, graph)
        if feed.waited < (feed.source.holds_for or 0.0):
            return awaited(self._thing, f"{trouble}, but it may be slow", remedy)
        if feed.holds_state and feed.source.holds_for is None:
            remedy = f"Publish it latched, so that its last value is known at the start. {remedy}"
        return fault(self._thing, trouble, remedy)

    def _describe(self, perceived: Perceived, look: Look) -> Finding:
        """The finding on a source whose messages the agent takes in."""
        feed = self.feed
        source = feed.source
        if source.gripper:
            finding = self._of_hand(perceived.scene, look.graph)
        elif feed.holds_state:
            finding = ok(self._thing, f"{self._traffic}; its last value holds")
        else:
            finding = self._of_stream(perceived.any_inside)
        if finding.is_fault or self._has_kept_pace():
            return finding
        if self._traffic.messages == 1:
            return awaited(self._thing, "1 message has come, so its rate is unknown")
        return replace(finding, tentative=True)

    def _of_stream(self, any_inside: bool) -> Finding:
        feed = self.feed
        rate = str(self._traffic)
        finding = ok(self._thing, rate)
        if self.contents:
            finding = self.contents.finding(self._thing, rate, any_inside)
        doubt = doubt_about_stamps(feed.timing) if feed.source.stamps and feed.heard else ""
        if doubt and finding.verdict is Verdict.OK:
            remedy = "Have the publisher stamp each message, on the agent's clock."
            return note(self._thing, f"{finding.words}; {doubt}", remedy)
        return finding

    def _of_hand(self, scene: Scene, graph: Graph) -> Finding:
        name = self.feed.source.traits.name
        unseen = scene.unseen.get(fold(name))
        if unseen:
            remedy = "Let just one node publish the gripper's state there."
            return fault(self._thing, unseen.cause, remedy)
        held = scene.percept(name).attributes[HOLDS]
        if held == SOMETHING and not self._expected.agents(graph):
            cause = "the gripper holds something, or rests part-way closed, so the agent would wait"
            return fault(self._thing, cause, "Take the object out, and open the gripper.")
        return ok(self._thing, f"{self._traffic}; {name} holds {held}")

    def _has_kept_pace(self) -> bool:
        """Whether a whole gap between two messages has gone by without trouble, if a gap can be too long."""
        feed = self.feed
        if feed.holds_state or feed.source.silent:
            return True
        calm_since = self._relapses.calm_since
        return calm_since is not None and feed.timing.arrived > calm_since
