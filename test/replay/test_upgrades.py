"""The two `waits-bag`s are one run, recorded in two formats: two ovens are waited for at once."""

import json
from dataclasses import astuple

import pytest

from icarus_ros.bags.reader import Bag
from icarus_ros.cognition.recorded_decisions import Cancelled, Ended, Started
from icarus_ros.messages.conversion import CYCLE
from icarus_ros.replay.checkpoint import save
from icarus_ros.replay.inputs import read_inputs
from icarus_ros.replay.rerun import Rerun, WhatIf, revive
from icarus_ros.replay.unlisted import RecordedBeliefs
from icarus_ros.replay.upgrades import upgrade_checkpoint
from support import DATA

BAGS = [
    "format-1/bag",
    "format-1/physics-bag",
    "format-2/bag",
    "format-2/waits-bag",
    "format-3/bag",
    "format-4/waits-bag",
    "format-5/recovery-bag",
    "format-6/cell-bag",
    "format-7/numbers-bag",
    "format-8/stranded-bag",
    "format-10/learned-bag",
]


def messages_of(bag):
    read = Bag(DATA / bag).read(lambda topic: topic.type == CYCLE, lambda message: message)
    return [message for _, _, message in read]


def decisions_in(bag):
    return [decided for message in messages_of(bag) for decided in read_inputs(message).decisions]


@pytest.mark.parametrize("bag", BAGS)
def test_a_bag_replays_as_recorded_from_each_of_its_checkpoints(bag):
    messages = messages_of(bag)
    for start, first in enumerate(messages):
        if first.checkpoint:
            rerun = Rerun(WhatIf())
            assert all(rerun.follow(message).agrees for message in messages[start:])


def test_a_bag_of_format_9_replays_with_its_large_memory():
    rerun = Rerun(WhatIf())
    recorded = RecordedBeliefs()
    for message in messages_of("format-9/stock-bag"):
        assert rerun.follow(message).agrees
        beliefs = recorded.follow(message)
    assert sorted(message.beliefs) == ["(shipped i1)", "(shipped i2)", "(shipped i3)"]
    assert len(beliefs) == 1100


def test_old_waits_become_the_activities_that_are_recorded_today():
    def activities(bag):
        agents = [revive(each.checkpoint)[0] for each in messages_of(bag) if each.checkpoint]
        tasks = [agent.executor.task for agent in agents if agent.executor.task]
        return [
            sorted((a.tree.instance, a.done, a.waiting, a.ready, a.wait) for a in task.activities)
            for task in tasks
        ]

    old = activities("format-2/waits-bag")
    assert old == activities("format-4/waits-bag")
    assert [len(each) for each in old] == [2, 2, 2, 2, 1, 1]


def test_old_words_become_the_decisions_that_are_recorded_today():
    old = decisions_in("format-2/waits-bag")
    new = decisions_in("format-4/waits-bag")
    differing = [(before, now) for before, now in zip(old, new, strict=True) if before != now]
    # The old words put the second wait down to the first one's skill, so its skill is unknown.
    assert differing == [
        (
            Started("", "(await o2)", "", "(*wait)"),
            Started("", "(await o2)", "(bake spelt)", "(*wait)"),
        )
    ]
    assert isinstance(old[-1], Ended)
    assert astuple(old[-1]) == astuple(new[-1])


def test_a_cancel_names_its_attempt():
    decisions = decisions_in("format-4/waits-bag")
    (at,) = [index for index, each in enumerate(decisions) if isinstance(each, Cancelled)]
    assert decisions[at - 1].attempt == decisions[at].attempt == decisions[at + 1].attempt != ""


def test_the_words_of_a_new_bag_are_never_read():
    rerun = Rerun(WhatIf())
    for message in messages_of("format-4/waits-bag"):
        message.decisions = ["anything at all"]
        assert rerun.follow(message).agrees


def test_a_checkpoint_of_todays_format_is_written_again_as_it_was_read():
    for message in messages_of("format-8/stranded-bag"):
        if message.checkpoint:
            again = json.loads(json.dumps(save(*revive(message.checkpoint))))
            assert again == upgrade_checkpoint(json.loads(message.checkpoint))
