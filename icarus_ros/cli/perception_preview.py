"""What an agent would believe from a bag of raw perception. Nothing is decided, and nothing moves."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import click

from icarus_ros.bags.reader import Bag
from icarus_ros.bags.storage import Topic
from icarus_ros.bags.types import fields_of, types_defined_by
from icarus_ros.cli.tables import print_losses
from icarus_ros.cognition.cycle import Snapshot
from icarus_ros.cognition.debounce import Debouncer
from icarus_ros.cognition.inference import Inference
from icarus_ros.cognition.scene import Scene
from icarus_ros.errors import IcarusError
from icarus_ros.language.expressions import show
from icarus_ros.language.model import Domain
from icarus_ros.language.text import fold
from icarus_ros.messages.conversion import CYCLE, Message, read_time
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.frames import TF_STATIC
from icarus_ros.perception.perceiver import Perceiver, make_perceiver
from icarus_ros.replay.rerun import Rerun, WhatIf
from icarus_ros.robot.config import load_robot

_SAME_CLOCK = 86_400.0
_LONGEST_SILENCE = 3600.0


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
    for seconds, now, heard in _events(bag, robot.perception, names, 1 / settings.rate):
        if heard and heard[0] == CYCLE:
            _notice_arm(perceiver, reruns[heard[1].run], heard[1])
        elif heard:
            perceiver.hear(*heard, now)
        else:
            snapshot = perceiver.snapshot(now)
            beliefs = debouncer.update(snapshot.scene, snapshot.stamp, ())
            changes.show(seconds, snapshot, beliefs.texts() if debouncer.ready else [])
    print_losses(bag.losses)
    wanted = [s.topic for s in robot.perception.sources] or robot.perception.topics
    if absent := [topic for topic in wanted if topic not in names.found.values()]:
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
        for name, type_name in self._wanted.items():
            fits = topic.name.endswith("/" + name.lstrip("/")) and topic.type == type_name
            if fits and topic.name not in self.found and name not in self.found.values():
                self.found[topic.name] = name
        return topic.name in self.found


def _events(
    bag: Bag, config: PerceptionConfig, names: _TopicNames, period: float
) -> Iterator[tuple[float, float, tuple[str, Message] | None]]:
    """Seconds into the bag, the agent's time, and a message with its topic, or None for a cycle.

    A recorded cycle of an agent's has its type in place of a topic.
    """
    checked: set[Topic] = set()
    first = due = offset = 0.0
    messages = bag.read(lambda topic: topic.type == CYCLE or names.select(topic), lambda m: m)
    for topic, recorded, message in messages:
        if topic.type == CYCLE:
            yield recorded - first, recorded + offset, (CYCLE, message)
            continue
        name = names.found[topic.name]
        if not checked:
            # A cycle comes just after the messages that were recorded at its very moment.
            first = recorded
            due = recorded + period / 100
        if topic not in checked:
            checked.add(topic)
            for source in (s for s in config.sources if s.topic == name):
                source.check(fields_of(types_defined_by(topic.type, topic.definition)))
        due = max(due, recorded - _LONGEST_SILENCE)
        while due < recorded:
            yield due - first, due + offset, None
            due += period
        # A simulated run is recorded on the wall clock but stamped on its own, at any speed.
        stamp = _stamp(message) if name != TF_STATIC else 0.0
        if stamp and recorded - stamp > _SAME_CLOCK and _paces(name, config):
            offset = stamp - recorded
        yield recorded - first, recorded + offset, (name, message)
    if checked:
        yield due - first, due + offset, None


def _paces(topic: str, config: PerceptionConfig) -> bool:
    """Whether a topic's stamps stand for a simulation's clock. A gripper's have the least latency."""
    streams = [source for source in config.sources if not source.state]
    chosen = next((source for source in streams if source.gripper), streams[0] if streams else None)
    return chosen is None or chosen.topic == topic


def _stamp(message: Message) -> float:
    """That of the message, or else of the first item of a list in it. 0 if there is none."""
    lists = (value for value in vars(message).values() if isinstance(value, list) and value)
    parts = (message, *(items[0] for items in lists))
    return next((read_time(part.header.stamp) for part in parts if hasattr(part, "header")), 0.0)


def _print_scene(scene: Scene) -> None:
    click.echo("\n; the last scene, as `icarus explain` reads it")
    for percept in scene.percepts():
        values = [
            f"{k} {show(round(v, 4) if isinstance(v, float) else v)}"
            for k, v in percept.attributes.items()
        ]
        state = f"  ; {unseen}" if (unseen := scene.unseen.get(fold(percept.name))) else ""
        click.echo(f"({' '.join([percept.kind, percept.name, *values])}){state}")


class _Changes:
    def __init__(self) -> None:
        self._beliefs: set[str] = set()
        self._objects: dict[str, str] = {}
        self._trouble = ""

    def show(self, seconds: float, snapshot: Snapshot, beliefs: list[str]) -> None:
        scene = snapshot.scene
        objects = {
            scene.spell(key): str(scene.unseen.get(key, "seen"))
            for keys in scene.objects.values()
            for key in keys
        }
        news: dict[str, list[str]] = {}
        for name, state in (dict.fromkeys(self._objects, "gone") | objects).items():
            if state != self._objects.get(name):
                news.setdefault(state, []).append(name)
        lines = []
        for state, names in news.items():
            word, _, cause = state.partition(" ")
            lines.append(f"{word}: {' '.join(names)} {cause}".rstrip())
        for label, changed in (
            ("believes", set(beliefs) - self._beliefs),
            ("no longer", self._beliefs - set(beliefs)),
        ):
            lines += [f"{label}: {' '.join(sorted(changed))}"] * bool(changed)
        if snapshot.trouble != self._trouble:
            lines.append(f"trouble: {snapshot.trouble or 'none now'}")
        for line in lines:
            click.echo(f"[{seconds:7.1f}] {line}")
        self._beliefs = set(beliefs)
        self._objects = objects
        self._trouble = snapshot.trouble
