"""What an agent would believe from a bag of raw perception. Nothing is decided, and nothing moves."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import click

from icarus_ros.bags.decoding import decode, decode_with_types
from icarus_ros.bags.reader import Bag
from icarus_ros.bags.storage import Topic
from icarus_ros.bags.types import fields_of
from icarus_ros.cli.tables import print_losses
from icarus_ros.cognition.cycle import Snapshot
from icarus_ros.cognition.debounce import Debouncer
from icarus_ros.cognition.inference import Inference
from icarus_ros.cognition.scene import Scene
from icarus_ros.errors import IcarusError
from icarus_ros.language.expressions import Value, show
from icarus_ros.language.model import Domain
from icarus_ros.language.text import fold
from icarus_ros.messages.conversion import CYCLE, Message
from icarus_ros.messages.field_paths import Fields
from icarus_ros.messages.stamps import StampReader
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.frames import TF_STATIC
from icarus_ros.perception.perceiver import Perceiver, make_perceiver
from icarus_ros.replay.rerun import Rerun, WhatIf
from icarus_ros.robot.config import load_robot

_SAME_CLOCK = 86_400.0  # Seconds. A stamp that lags its recording by more is on another clock.
_LONGEST_SILENCE = 3600.0  # Seconds of a gap in the bag for which cycles are run.


@dataclass(frozen=True)
class _CycleDue:
    """The moment for a cycle: so many `seconds` into the bag, and `now` on the agent's clock."""

    seconds: float
    now: float


@dataclass(frozen=True)
class _SensorMessage:
    """A serialised message on a `topic` as the config names it, which arrives `now` on the agent's clock."""

    topic: str
    data: bytes
    now: float


@dataclass(frozen=True)
class _Definition:
    """The `fields` of the type that a `topic` has from now on. Each file of a bag has its own."""

    topic: str
    fields: Fields


@dataclass(frozen=True)
class _AgentCycle:
    """The record of a cycle, from an agent that was running while the bag was made."""

    message: Message


def preview(bag: Bag, config: Path, domain: Domain | None) -> bool:
    """Print each change of objects, beliefs and troubles. Returns whether there were any percepts."""
    robot, mission = load_robot(config)
    settings = mission.settings
    names = _TopicNames(robot.perception.topics)
    perceiver = make_perceiver(robot.perception, settings.stale_after)
    debouncer = Debouncer(Inference(domain or mission.domain), settings.confirm_frames)
    changes = _Changes()
    snapshot = None
    reruns: dict[str, Rerun] = defaultdict(lambda: Rerun(WhatIf()))
    for event in _events(bag, robot.perception, names, 1 / settings.rate):
        match event:
            case _AgentCycle(message):
                _notice_arm(perceiver, reruns[message.run], message)
            case _Definition(topic, fields):
                _check_fields(topic, fields, robot.perception)
                perceiver.define(topic, fields)
            case _SensorMessage(topic, data, now):
                perceiver.hear(topic, data, now)
            case _CycleDue(seconds, now):
                snapshot = perceiver.snapshot(now)
                beliefs = debouncer.update(snapshot.scene, snapshot.stamp, ())
                changes.show(seconds, snapshot, beliefs.texts() if debouncer.ready else [])
    print_losses(bag.losses)
    wanted = [source.topic for source in robot.perception.sources] or robot.perception.topics
    absent = [topic for topic in wanted if topic not in names.found.values()]
    if absent:
        click.echo(
            f"the bag has no {', '.join(absent)} of the configured type; {bag.describe_topics()}"
        )
    if snapshot and debouncer.frames_seen:
        _print_scene(snapshot.scene)
    return debouncer.frames_seen > 0


def _notice_arm(perceiver: Perceiver, rerun: Rerun, recorded: Message) -> None:
    """An agent's own cycle tells where its arm was at work, and so what that hid."""
    with suppress(IcarusError):  # Raw perception can be shown without it.
        replayed = rerun.follow(recorded)
        if replayed:
            perceiver.notice(replayed.cycle)


class _TopicNames:
    """The config's name for each of a bag's topics. A relative one may lie in any one namespace."""

    def __init__(self, wanted: Mapping[str, str]) -> None:
        self.found: dict[str, str] = {}
        self._wanted = wanted

    def select(self, topic: Topic) -> bool:
        """Whether a topic is wanted. The first that fits a configured name takes that name."""
        for name, type_name in self._wanted.items():
            fits = topic.name.endswith("/" + name.lstrip("/")) and topic.type == type_name
            if fits and topic.name not in self.found and name not in self.found.values():
                self.found[topic.name] = name
        return topic.name in self.found


class _Stamps:
    """Reads the stamps of a bag's messages. A topic's first message shows which `fields` its type has."""

    def __init__(self) -> None:
        self.fields: dict[Topic, Fields] = {}
        self._readers: dict[Topic, StampReader] = {}

    def read(self, topic: Topic, data: bytes) -> float:
        if topic not in self._readers:
            types, _ = decode_with_types(topic, data)
            self.fields[topic] = fields_of(types)
            self._readers[topic] = StampReader(self.fields[topic], topic.type)
        return self._readers[topic].read(data)


def _events(
    bag: Bag, config: PerceptionConfig, names: _TopicNames, period: float
) -> Iterator[_CycleDue | _Definition | _SensorMessage | _AgentCycle]:
    """The bag's messages in order, with a cycle due every `period` seconds among them."""
    stamps = _Stamps()
    defined: set[Topic] = set()
    # These two are on the bag's clock. Adding `offset` gives the agent's.
    began = 0.0
    due = 0.0
    offset = 0.0

    def is_wanted(topic: Topic) -> bool:
        return topic.type == CYCLE or names.select(topic)

    def read(topic: Topic, data: bytes) -> _AgentCycle | tuple[bytes, float]:
        if topic.type == CYCLE:
            return _AgentCycle(decode(topic, data))
        return bytes(data), stamps.read(topic, bytes(data))

    for topic, recorded, content in bag.read_bytes(is_wanted, read):
        if isinstance(content, _AgentCycle):
            yield content
            continue
        data, stamp = content
        name = names.found[topic.name]
        if not defined:
            began = recorded
            # A cycle comes just after the messages that were recorded at its very moment.
            due = recorded + period / 100
        if topic not in defined:
            defined.add(topic)
            yield _Definition(name, stamps.fields[topic])
        due = max(due, recorded - _LONGEST_SILENCE)
        while due < recorded:
            yield _CycleDue(due - began, due + offset)
            due += period
        # A simulated run is recorded on the wall clock but stamped on its own, at any speed.
        if stamp and recorded - stamp > _SAME_CLOCK and name != TF_STATIC and _paces(name, config):
            offset = stamp - recorded
        yield _SensorMessage(name, data, recorded + offset)
    if defined:
        yield _CycleDue(due - began, due + offset)


def _check_fields(topic: str, fields: Fields, config: PerceptionConfig) -> None:
    """Check the sources that read a topic against the bag's own definition of its type."""
    for source in config.sources:
        if source.topic == topic:
            source.check(fields)


def _paces(topic: str, config: PerceptionConfig) -> bool:
    """Whether a topic's stamps stand for a simulation's clock. A gripper's have the least latency."""
    streams = [source for source in config.sources if not source.state]
    if not streams:
        return True
    grippers = [source for source in streams if source.gripper]
    chosen = grippers[0] if grippers else streams[0]
    return chosen.topic == topic


def _print_scene(scene: Scene) -> None:
    click.echo("\n; the last scene, as `icarus explain` reads it")
    for percept in scene.percepts():
        values = [f"{name} {_show_rounded(value)}" for name, value in percept.attributes.items()]
        unseen = scene.unseen.get(fold(percept.name))
        comment = f"  ; {unseen}" if unseen else ""
        click.echo(f"({' '.join([percept.kind, percept.name, *values])}){comment}")


def _show_rounded(value: Value) -> str:
    return show(round(value, 4) if isinstance(value, float) else value)


class _Changes:
    """Prints what differs from one cycle to the next."""

    def __init__(self) -> None:
        self._beliefs: set[str] = set()
        self._states: dict[str, str] = {}  # By the object's name.
        self._trouble = ""

    def show(self, seconds: float, snapshot: Snapshot, beliefs: list[str]) -> None:
        lines = self._follow_objects(snapshot.scene) + self._follow_beliefs(set(beliefs))
        if snapshot.trouble != self._trouble:
            lines.append(f"trouble: {snapshot.trouble or 'none now'}")
        self._trouble = snapshot.trouble
        for line in lines:
            click.echo(f"[{seconds:7.1f}] {line}")

    def _follow_objects(self, scene: Scene) -> list[str]:
        """A line for each state that objects have newly come into."""
        states = {
            scene.spell(key): str(scene.unseen.get(key, "seen"))
            for keys in scene.objects.values()
            for key in keys
        }
        names_by_state = defaultdict(list)
        for name in self._states | states:
            state = states.get(name, "gone")
            if state != self._states.get(name):
                names_by_state[state].append(name)
        self._states = states
        lines = []
        for state, names in names_by_state.items():
            word, _, cause = state.partition(" ")
            lines.append(f"{word}: {' '.join(names)} {cause}".rstrip())
        return lines

    def _follow_beliefs(self, beliefs: set[str]) -> list[str]:
        gained = beliefs - self._beliefs
        lost = self._beliefs - beliefs
        self._beliefs = beliefs
        lines = []
        if gained:
            lines.append(f"believes: {' '.join(sorted(gained))}")
        if lost:
            lines.append(f"no longer: {' '.join(sorted(lost))}")
        return lines
