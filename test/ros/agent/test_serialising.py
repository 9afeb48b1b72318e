"""What the node records can all be read back, and holds nothing else."""

import json
import random
import string
import time
from dataclasses import replace

from rclpy.serialization import deserialize_message, serialize_message
from rosbags.highlevel import AnyReader
from rosbags.interfaces import QosDurability
from sensor_msgs.msg import JointState

from icarus_ros.bags.reader import Bag
from icarus_ros.bags.types import known_types, make
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.conversion import (
    ATTEMPT,
    PERCEPTS,
    attempt_message,
    percepts_message,
    read_attempt,
    read_percept,
)
from icarus_ros.replay.journal import Journal
from icarus_ros.ros import interfaces, serialising
from icarus_ros.ros.agent.recorder import Recorder
from support.attempts import attempt
from support.bags import drop_definitions, write_bag


def word(rng):
    return "".join(rng.choices(string.ascii_lowercase + "é", k=rng.randrange(18)))


def some(rng, draw):
    return [draw() for _ in range(rng.choice([0, 0, 1, 2, 5]))]


def random_percept(rng):
    attributes = some(rng, lambda: (word(rng), rng.choice([rng.random(), word(rng)])))
    return Percept(word(rng), word(rng), dict(attributes))


def random_attempt(rng, number):
    return replace(
        attempt(number),
        reason=word(rng),
        arguments=tuple(some(rng, lambda: word(rng))),
        objects=tuple(some(rng, lambda: random_percept(rng))),
        features=dict(some(rng, lambda: (word(rng), rng.random()))),
    )


def test_random_attempts_and_percepts_are_read_back_from_the_topic_and_the_bag(graph, tmp_path):
    rng = random.Random(0)
    recorder = Recorder(graph.node, tmp_path / "bag")
    attempts = [random_attempt(rng, number) for number in range(400)]
    scenes = [some(rng, lambda: random_percept(rng)) for _ in range(400)]
    heard = graph.attempts()
    publish = recorder.publisher("agent/attempts", ATTEMPT, interfaces.HISTORY).publish
    theirs = recorder.tap("theirs", ATTEMPT)
    record = recorder.tap("percepts", PERCEPTS)
    for one, scene in zip(attempts, scenes, strict=True):
        publish(attempt_message(serialising.make, one))
        theirs(serialize_message(attempt_message(interfaces.make, one)), time.time())
        record(
            serialize_message(percepts_message(interfaces.make, 1, word(rng), scene)), time.time()
        )
    recorder.close()
    graph.until(lambda: len(heard) == len(attempts))
    assert list(map(read_attempt, heard)) == attempts

    bag = Bag(tmp_path / "bag")

    def read(name, convert):
        return [item for _, _, item in bag.read(lambda topic: topic.name.endswith(name), convert)]

    assert read("/attempts", read_attempt) == read("/theirs", read_attempt) == attempts
    assert read("/percepts", lambda message: list(map(read_percept, message.percepts))) == scenes
    assert not bag.losses

    with AnyReader([tmp_path / "bag"]) as reader:
        (ours,) = (c for c in reader.connections if c.topic.endswith("/attempts"))
        stored = [bytes(data) for _, _, data in reader.messages([ours])]
    for data, one in zip(stored, attempts, strict=True):
        assert read_attempt(deserialize_message(data, interfaces.find_type(ATTEMPT))) == one
        # That serialiser starts from zeros, so equal bytes leave no room for stray memory.
        assert data == known_types().serialize_cdr(attempt_message(make, one), ATTEMPT)
    assert [qos.durability for qos in ours.ext.offered_qos_profiles] == [
        QosDurability.TRANSIENT_LOCAL
    ]


def test_cycles_are_written_only_for_a_reader_who_soon_gets_a_checkpoint(graph, monkeypatch):
    written = []
    entry = Journal.entry
    monkeypatch.setattr(Journal, "entry", lambda *given: written.append(1) or entry(*given))
    agent = graph.add_agent(experience="none", rate=100).executive.agent
    graph.until(lambda: agent.cycles >= 5)
    assert not written
    cycles = graph.cycles()
    graph.until(lambda: len(cycles) >= 3)
    assert [bool(cycle.checkpoint) for cycle in cycles[:3]] == [False, True, False]
    assert json.loads(cycles[1].checkpoint)["agent"]["cycles"] == cycles[0].number


def test_joint_states_that_a_script_serialised_are_read_from_a_bag_without_definitions(tmp_path):
    rng = random.Random(0)
    states = []
    for _ in range(200):
        numbers = {name: some(rng, rng.random) for name in ("position", "velocity", "effort")}
        states.append(JointState(name=some(rng, lambda: word(rng)), **numbers))
    kind = "sensor_msgs/msg/JointState"
    messages = [("/joint_states", kind, serialize_message(state)) for state in states]
    bag = Bag(drop_definitions(write_bag(tmp_path / "bag", messages, "sqlite3")))
    read = bag.read(lambda _: True, lambda message: list(message.position))
    assert [positions for _, _, positions in read] == [list(state.position) for state in states]
