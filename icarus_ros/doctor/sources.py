"""Whether each source of percepts is sound. The agent's own perception hears them, and names the trouble."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from icarus_ros.cognition.scene import Scene
from icarus_ros.doctor.contents import MOVE_THE_WORKSPACE, Contents
from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.finding import Finding, Relapses, Verdict, fault, note, ok, unchecked
from icarus_ros.doctor.graph import Graph, Look, Role
from icarus_ros.doctor.presence import Wanted, comes_with_arm_server, presence_fault
from icarus_ros.doctor.traffic import (
    Traffic,
    doubt_about_stamps,
    remedy_for_lateness,
    remedy_for_silence,
    untimed,
)
from icarus_ros.doctor.transforms import Needs
from icarus_ros.language.hands import HOLDS, SOMETHING
from icarus_ros.language.text import fold
from icarus_ros.messages.conversion import Message
from icarus_ros.perception.feed import Feed, Publishers
from icarus_ros.perception.frames import TF_TYPE, Frames
from icarus_ros.perception.freshness import WARMING_UP
from icarus_ros.perception.pipeline import Perception


@dataclass
class _Watched:
    """One source's feed, and what the doctor notes beside it. Only a source with poses has `contents`."""

    feed: Feed
    wanted: Wanted
    contents: Contents | None
    traffic: Traffic = field(default_factory=Traffic)
    relapses: Relapses = field(default_factory=Relapses)


class SourceCheck:
    """The check of a config's `perception`."""

    def __init__(self, expected: Expected, frames: Frames) -> None:
        config = expected.robot.perception
        self._expected = expected
        self._perception = Perception(config, expected.stale_after)
        self._watched = []
        for feed in self._perception.feeds:
            source = feed.source
            wanted = Wanted.of(expected, Role.PUBLISHER, source.topic, source.type)
            contents = Contents(source, config, frames) if source.locates else None
            self._watched.append(_Watched(feed, wanted, contents))

    @property
    def needs(self) -> Needs:
        """The frames of the views, of the hand, and of the poses that have come."""
        needs: dict[str, float | None] = {}
        for watched in self._watched:
            source = watched.feed.source
            if source.view and source.view.frame:
                needs.setdefault(source.view.frame, None)
            if source.gripper and source.gripper.hand_frame:
                needs.setdefault(source.gripper.hand_frame, None)
            if watched.contents:
                needs |= watched.contents.needs
        return needs

    def hear(self, topic: str, message: Message, received: float) -> None:
        self._perception.hear(topic, message, received)
        for watched in self._watched:
            if watched.feed.source.topic == topic:
                watched.traffic.hear(received)
                if watched.contents:
                    watched.contents.hear(message, received)

    def connect(self, topic: str, publishers: Publishers) -> None:
        self._perception.connect(topic, publishers)

    def findings(self, look: Look) -> Iterator[Finding]:
        scene = self._perception.snapshot(look.now).scene
        for watched in self._watched:
            absence = presence_fault(watched.wanted, self._expected, look.graph)
            if absence and comes_with_arm_server(watched.wanted, self._expected, look.graph):
                yield ok(absence.thing, "the arm server will publish it, from its simulated table")
            elif absence:
                yield absence
            elif not look.runs:
                yield untimed(watched.wanted.thing)
            else:
                yield self._of_messages(watched, scene, look)

    def _of_messages(self, watched: _Watched, scene: Scene, look: Look) -> Finding:
        feed = watched.feed
        thing = watched.wanted.thing
        trouble = self._perception.trouble_of(feed, look.now)
        if trouble == WARMING_UP:
            starting = replace(unchecked(thing, trouble), tentative=True)
            weighed = watched.relapses.weigh(starting, look.now)
            remedy = "Give a longer --wait. If that does not help, raise `noise` under `tracking`."
            return weighed if weighed.is_fault else fault(thing, trouble, remedy)
        if trouble:
            finding = self._explain(trouble, watched, look.graph)
        else:
            finding = self._describe(watched, scene, look.graph)
        if not finding.is_fault and not _has_kept_pace(watched):
            finding = replace(finding, tentative=True)
            if watched.traffic.messages == 1:
                words = "1 message, so its rate is unknown"
                finding = replace(unchecked(thing, words, "Give a longer --wait."), tentative=True)
        return watched.relapses.weigh(finding, look.now)

    def _explain(self, trouble: str, watched: _Watched, graph: Graph) -> Finding:
        """The agent's own words for a source's trouble, with what to do."""
        feed = watched.feed
        thing = watched.wanted.thing
        if feed.dropping:
            remedy = "Each pose needs a frame, and a transform from that to the config's `frame`."
            return fault(thing, trouble, remedy)
        if feed.source.gripper and feed.trouble:
            return fault(thing, trouble, "Correct the gripper's joints or its topic in the config.")
        if watched.contents and feed.trouble:
            return fault(thing, f"{trouble}; {watched.contents.example}", MOVE_THE_WORKSPACE)
        if feed.heard:
            remedy = remedy_for_lateness(feed.timing, watched.traffic, self._expected)
            return fault(thing, f"{trouble} (heard: {watched.traffic})", remedy)
        if watched.traffic.messages or feed.source.type == TF_TYPE:
            return fault(
                thing, trouble, "Put an object in its view, or correct `classes` or `where`."
            )
        remedy = remedy_for_silence(watched.wanted, graph)
        if feed.holds_state:
            remedy = f"Publish it latched, so that its last value is known at the start. {remedy}"
        return fault(thing, trouble, remedy)

    def _describe(self, watched: _Watched, scene: Scene, graph: Graph) -> Finding:
        """The finding on a source whose messages the agent takes in."""
        feed = watched.feed
        source = feed.source
        thing = watched.wanted.thing
        rate = str(watched.traffic)
        if source.gripper:
            return self._of_hand(watched, scene, graph)
        if feed.holds_state:
            return ok(thing, f"{rate}; its last value holds")
        finding = ok(thing, rate)
        if watched.contents:
            work_to_do = any(each.contents and each.contents.any_inside for each in self._watched)
            finding = watched.contents.finding(thing, rate, work_to_do)
        doubt = doubt_about_stamps(feed.timing) if source.stamps and feed.heard else ""
        if doubt and finding.verdict is Verdict.OK:
            remedy = "Have the publisher stamp each message, on the agent's clock."
            return note(thing, f"{finding.words}; {doubt}", remedy)
        return finding

    def _of_hand(self, watched: _Watched, scene: Scene, graph: Graph) -> Finding:
        thing = watched.wanted.thing
        name = watched.feed.source.traits.name
        unseen = scene.unseen.get(fold(name))
        if unseen:
            return fault(
                thing, unseen.cause, "Let only one node publish the gripper's state there."
            )
        held = scene.percept(name).attributes[HOLDS]
        if held == SOMETHING and not self._expected.agents(graph):
            cause = "the gripper holds something, or rests part-way closed, so the agent would wait"
            return fault(thing, cause, "Take the object out, and open the gripper.")
        return ok(thing, f"{watched.traffic}; {name} holds {held}")


def _has_kept_pace(watched: _Watched) -> bool:
    """Whether a whole gap between two messages has gone by without trouble, if a gap can be too long."""
    feed = watched.feed
    if feed.holds_state or feed.source.silent:
        return True
    calm_since = watched.relapses.calm_since
    return calm_since is not None and feed.timing.arrived > calm_since
