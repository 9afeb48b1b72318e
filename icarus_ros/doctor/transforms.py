"""Whether frames can be brought into the robot's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.finding import Finding, Relapses, fault, listed, ok
from icarus_ros.doctor.graph import Graph, Look, Role
from icarus_ros.doctor.presence import Wanted, package_fault, presence_fault
from icarus_ros.doctor.traffic import untimed
from icarus_ros.errors import suggestion
from icarus_ros.messages.conversion import Message
from icarus_ros.perception.frames import TF, TF_STATIC, TF_TYPE, Frames, NoTransform, NotYet

Needs = Mapping[str, float | None]
"""Frames, each with the time up to which its pose must be known, or None if the newest will do."""

_LONGEST_SILENCE = 3.0
"""Seconds for which a moving transform may stay away, unless a source allows its frame more."""


class TransformCheck:
    """Hears `/tf` and `/tf_static`, and judges the frames that other checks need."""

    def __init__(self, expected: Expected) -> None:
        self.frames = Frames()
        self._expected = expected
        self._target = expected.robot.perception.frame.lstrip("/")
        self._topics = [
            Wanted.of(expected, Role.PUBLISHER, name, TF_TYPE) for name in (TF, TF_STATIC)
        ]
        followed = [source for source in expected.robot.perception.sources if source.tf_frame]
        allowed = [source.holds_for or 0.0 for source in followed]
        self._longest_silence = max([_LONGEST_SILENCE, *allowed])
        self._known: set[str] = set()
        self._relapses: dict[str, Relapses] = defaultdict(Relapses)

    def hear(self, topic: str, message: Message, received: float) -> None:
        if topic not in (TF, TF_STATIC):
            return
        self.frames.hear(message, topic == TF_STATIC, received)
        for transform in message.transforms:
            self._known.add(transform.header.frame_id.lstrip("/"))
            self._known.add(transform.child_frame_id.lstrip("/"))

    def findings(self, needs: Needs, look: Look) -> Iterator[Finding]:
        self.frames.forget(look.now)
        frames = {frame.lstrip("/"): time for frame, time in needs.items()}
        frames.pop(self._target, None)
        if not frames and TF not in self._expected.robot.perception.topics:
            return
        uninstalled = package_fault(self._topics[0].thing, [TF_TYPE], self._expected)
        if uninstalled:
            yield uninstalled
            return
        for wanted in self._topics:
            trouble = presence_fault(wanted, self._expected, look.graph)
            if trouble and wanted.endpoints(look.graph):  # A robot may need only one of the two.
                yield trouble
        for frame, time in sorted(frames.items()):
            finding = self._judge(frame, time, look)
            yield self._relapses[frame].weigh(finding, look.now)

    def _judge(self, frame: str, time: float | None, look: Look) -> Finding:
        thing = f"transform {frame} to {self._target}"
        try:
            self.frames.transform(frame, self._target, None)
        except NoTransform as error:
            return self._why_unlinked(thing, frame, error, look.graph)
        if not look.runs:
            return untimed(thing)
        staleness = self._why_stale(frame, time, look.now)
        if staleness:
            remedy = (
                "Its publisher has stopped, lags, or is on another clock; compare its use_sim_time. "
                "Publish a frame that never moves on tf_static."
            )
            return fault(thing, f"it is stale: {staleness}", remedy)
        return ok(thing, "known, and up to date")

    def _why_stale(self, frame: str, time: float | None, now: float) -> str:
        if now - self.frames.updated_at(frame, self._target, now) > self._longest_silence:
            cause = self.frames.why_useless(frame, self._target, now, self._longest_silence)
            return cause or f"one of its links has not come for {self._longest_silence:g} s"
        try:
            self.frames.transform(frame, self._target, time)
        except NotYet as error:
            return _cause(error)
        except NoTransform:
            pass  # The transforms that have come are all newer.
        return ""

    def _why_unlinked(self, thing: str, frame: str, error: NoTransform, graph: Graph) -> Finding:
        link = "Publish the missing transform, as with static_transform_publisher."
        link += self._other_trees(graph)
        if not self._known:
            topics = " or ".join(wanted.name for wanted in self._topics)
            return fault(thing, f"no transform has come on {topics}", link)
        if self._target not in self._known:
            cause = f"no transform has the config's frame '{self._target}'"
            likely = suggestion(self._target, self._known)
            return fault(thing, f"{cause}; {likely}", f"{link} Or correct `frame`.")
        if frame not in self._known:
            cause = f"no transform has the frame '{frame}'; {suggestion(frame, self._known)}"
            return fault(thing, cause, link)
        return fault(thing, _cause(error), link)

    def _other_trees(self, graph: Graph) -> str:
        """A hint, if transforms are published on topics that the agent would not read."""
        ours = [wanted.name for wanted in self._topics]
        others = sorted(
            name.removesuffix("_static")
            for name, endpoints in graph.names(Role.PUBLISHER).items()
            if name not in ours and endpoints[0].type == TF_TYPE
        )
        if not others:
            return ""
        return (
            f" There are transforms on {listed(others)}. "
            f"To read those, give --tf {others[0]} and launch with tf:={others[0]}."
        )


def _cause(error: NoTransform) -> str:
    """The error's text, without the two frames that the finding names already."""
    return str(error).partition("': ")[2]
