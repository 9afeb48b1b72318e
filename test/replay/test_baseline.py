"""A large memory is recorded once, and every reader of the bag still knows all of it."""

import csv
import json

import pytest

from icarus_ros.bags.reader import Bag
from icarus_ros.cli.view import read_history
from icarus_ros.cognition.fact_set import NO_FACTS, FactSet
from icarus_ros.messages.conversion import CYCLE
from icarus_ros.replay import baseline
from icarus_ros.replay.baseline import CARRIES_BASELINE, Baselines, CheckpointWriter
from icarus_ros.replay.rerun import Rerun, WhatIf
from icarus_ros.replay.unlisted import RecordedBeliefs
from icarus_ros.view.frame import describe
from support.bags import write_bag
from support.command import icarus
from support.store import Store

PARTS = 1100


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The bag's messages, and what the agent believed in each cycle from the fifth on."""
    told = {10: "(in new b1) (not (in p9 b2))", 40: "(not (in p8 b1))", 75: "(in p9 b2)"}
    believed = {}
    with Store(tmp_path_factory.mktemp("store"), PARTS) as store:
        store.executive.assign(goal="(in p0 b0) (in p9 b2) (at b1)", maintain=True, skills="go")
        for number in range(5, 100):
            if number in told:
                store.executive.tell(told[number])
            believed[number] = store.step().beliefs.texts()
    read = Bag(store.bag).read(lambda topic: topic.type == CYCLE, lambda message: message)
    return [message for *_, message in read][:99], believed


def with_a_gap(messages):
    return messages[:35] + messages[45:]


def as_bag(path, messages):
    return write_bag(path / "bag", [("/agent/cycle", message) for message in messages])


def test_after_the_baseline_no_message_grows_with_memory(recorded):
    messages, _ = recorded
    assert messages[1].checkpoint.startswith(CARRIES_BASELINE)
    assert sum(bool(each.checkpoint) for each in messages[2:]) == 3
    for each in messages[2:]:
        assert len(each.inputs) + len(each.checkpoint) + len("".join(each.beliefs)) < 5000


def test_a_reader_knows_every_belief_and_after_a_gap_from_the_next_checkpoint(recorded):
    messages, believed = recorded
    reader = RecordedBeliefs()
    complete = []
    for message in with_a_gap(messages):
        texts = reader.follow(message)
        if reader.are_complete and message.number in believed:
            complete.append(message.number)
            assert sorted(texts) == believed[message.number]
    assert complete == [*range(5, 36), *range(62, 100)]


def test_a_replay_goes_on_after_a_gap_with_the_whole_memory(recorded):
    messages, believed = recorded
    rerun = Rerun(WhatIf())
    replayed = [rerun.follow(message) for message in with_a_gap(messages)]
    assert all(each.agrees for each in replayed if each)
    assert replayed[-30].cycle.beliefs.texts() == believed[70]
    assert len(replayed[-1].cycle.beliefs.values) == PARTS + 1


def test_without_its_baseline_a_checkpoint_is_passed_over(recorded):
    messages, _ = recorded
    rerun = Rerun(WhatIf())
    assert not any(rerun.follow(message) for message in messages[2:])


def test_the_table_of_beliefs_has_the_unlisted_ones(recorded, tmp_path):
    messages, _ = recorded
    icarus("csv", as_bag(tmp_path, messages), "-o", tmp_path)
    with (tmp_path / "beliefs.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    stretches = [(row["start"], row["lost"]) for row in rows if row["belief"] == "(kept p9)"]
    assert stretches == [("0.1", "1"), ("7.5", "0")]
    assert sum(row["concept"] == "in" for row in rows) == PARTS + 2


def test_the_page_counts_the_unlisted_beliefs_and_knows_the_goal(recorded, tmp_path):
    messages, believed = recorded
    history, _ = read_history(Bag(as_bag(tmp_path, messages)), None)
    with history.moment(69) as moment:
        page = describe(moment)
        found = describe(moment, search="IN p0 b0")
    listed = [row for row in page["beliefs"] if not (row["change"] and row["change"]["lost"])]
    assert len(listed) + page["other_beliefs"]["count"] == len(believed[70])
    assert "(in p0 b0)" in [row["text"] for row in found["beliefs"]]
    goal = {part["text"]: part["holds"] for part in page["goal"]}
    assert (goal["(in p0 b0)"], goal["(in p9 b2)"]) == (True, False)


def test_a_baseline_is_repeated_when_asked_for_or_old_and_renewed_after_many_changes(monkeypatch):
    monkeypatch.setattr(baseline, "REPEAT_AFTER", 3)
    writer = CheckpointWriter()
    reader = Baselines()
    memory = FactSet.of(("p", (str(number),)) for number in range(PARTS))
    carried = []
    for cycle in range(11):
        if cycle == 6:
            writer.repeat_baseline()
        if cycle == 7:
            memory = memory.changed([("q", row) for _, row in memory], memory)
        text = writer.write({"agent": {"run": "r", "cycles": cycle}}, memory, NO_FACTS)
        reader.notice(text)
        facts = json.loads(reader.complete(text))["memory"]
        assert {(name, tuple(row)) for name, row in facts} == memory
        if text.startswith(CARRIES_BASELINE):
            carried.append(cycle)
    assert carried == [0, 4, 6, 8]


def test_a_bag_that_lacks_the_baseline_is_said_to(recorded, tmp_path):
    messages, _ = recorded
    bag = as_bag(tmp_path, messages[8:])
    assert "begins after the agent's large memory" in icarus("csv", bag, "-o", tmp_path).stdout
    assert "begins after the agent's large memory" in icarus("replay", bag, expect=2).stderr
