import json
import random

import pytest

from icarus_ros.bags.reader import Bag
from icarus_ros.bags.types import make
from icarus_ros.cognition.attempts import Status
from icarus_ros.cognition.cycle import Pause, Reload, Revise, Withdraw
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.percepts import Percept
from icarus_ros.learning.feature_model import Coefficient, FeatureModel
from icarus_ros.messages.conversion import CYCLE
from icarus_ros.replay import journal
from icarus_ros.replay.checkpoint import save
from icarus_ros.replay.rerun import Rerun, WhatIf, revive
from icarus_ros.replay.upgrades import upgrade_checkpoint
from support import DATA
from support.rig import COURIER as PLAIN_COURIER
from support.rig import OFFICE, Rig
from support.workshop import Workshop

COURIER = parse_domain(
    PLAIN_COURIER.text.replace(
        ":duration 2",
        ":percepts ((robot ?r battery ?level)) :features ((level ?level)) :duration 2",
    )
)


def meddle(rig, rng):
    roll = rng.random()
    if roll < 0.02:
        tasks = [
            {"goal": ["(delivered p)"], "maintain": True},
            {"intention": "(go yard)"},
            {"rewards": {"at": 1}},
        ]
        rig.assign(**rng.choice(tasks))
    elif roll < 0.025:
        rig.ask(Withdraw("task"))
    elif roll < 0.06:
        rig.set("d2", state=rng.choice(["open", "open", "shut"]))
    elif roll < 0.08:
        rig.set("p", unseen=rng.random() < 0.3, **{"in": rng.choice(["hall", "lab"])})
    elif roll < 0.09:
        rig.time += rng.choice([-3, 30])
    elif roll < 0.115:
        rig.ask(Pause(rng.choice(["paused", "", ""])))
    elif roll < 0.125:
        rig.ask(Reload(parse_domain(COURIER.text + rng.choice(["", "(spare ())"]))))
    elif roll < 0.14:
        key = rng.choice(COURIER.decompositions).key
        offset = rng.gauss(0, 2)
        model = FeatureModel(offset, [Coefficient("level", 0.5, 0.2, 1.0, 0.1, rng.random(), 0.1)])
        rig.ask(Revise({key: model.as_data()}))
    rig.blind = rng.random() < 0.1


def meddle_in_workshop(rig, rng):
    roll = rng.random()
    if roll < 0.02:
        tasks = [
            {"maintain": True},
            {"intention": "(bake rye)"},
            {"goal": ["(not (litter ?any))", "(swept hall)"], "maintain": True},
        ]
        rig.assign(**rng.choice(tasks))
    elif roll < 0.06:
        rig.set("o", state=rng.choice(["cold", "done"]))
    elif roll < 0.12:
        rig.set("s", smoke=rng.choice([0.0, 1.0]))
    elif roll < 0.22:
        rig.tell("(not (swept hall))", rng.choice(["(not (baked rye))", "(baked spelt)"]))
    elif roll < 0.24:
        rig.ask(Pause(rng.choice(["paused", "", ""])))
    elif roll < 0.25:
        rig.ask(Reload(parse_domain(rig.domain.text)))
    elif roll < 0.28:
        rig.objects["c1"] = Percept("crumb", "c1", {})


@pytest.mark.parametrize("seed", range(10))
def test_a_replay_from_any_checkpoint_of_an_eventful_run_is_exact(seed, monkeypatch):
    monkeypatch.setattr(journal, "CHECKPOINT_SECONDS", 1.3)
    rng = random.Random(seed)
    rig = Rig(OFFICE + "(parcel q in lab for yard worth 2)", COURIER).assign()
    if seed >= 6:
        rig = Workshop().assign(maintain=True)
        rig.actuator.drains = 15
    rig.actuator.finish = lambda start: rig.act(start) if rng.random() < 0.6 else Status.ABORTED
    rig.expansions_per_cycle = rng.choice([3, 1000])
    writer = journal.Journal(rig.agent, rig.estimates)
    messages = []
    for _ in range(500):
        (meddle_in_workshop if seed >= 6 else meddle)(rig, rng)
        messages.append(writer.message(make, rig.tick(), 0.0))
    starts = [index for index, message in enumerate(messages) if message.checkpoint]
    assert len(starts) > 10
    assert sum(len(message.decisions) for message in messages) > 10
    for start in starts:
        rerun = Rerun(WhatIf())
        for message in messages[start : start + 60]:
            cycle, agrees = rerun.follow(message)
            assert agrees
            assert (cycle.idle, cycle.beliefs.texts()) == (message.idle, message.beliefs)
            assert [c.value for c in cycle.candidates][:1] == [c.value for c in message.candidates][
                :1
            ] or cycle.cut + message.cut


def shape(data):
    """The keys of every record in a checkpoint, by the key that it is under."""
    if isinstance(data, list):
        for item in data:
            yield from shape(item)
    for key, value in data.items() if isinstance(data, dict) else ():
        if key not in (
            "tallies",
            "models",
            "primitives",
            "attributes",
            "features",
            "rewards",
        ):
            yield from ((key, inner) for inner in value) if isinstance(value, dict) else [("", key)]
            yield from shape(value)


@pytest.mark.parametrize(
    "bag",
    [
        "format-1/physics-bag",
        "format-2/bag",
        "format-2/waits-bag",
        "format-3/bag",
        "format-4/waits-bag",
        "format-5/recovery-bag",
        "format-6/cell-bag",
    ],
)
def test_an_old_checkpoint_upgrades_to_exactly_the_keys_that_are_written_today(bag):
    cycles = Bag(DATA / bag).read(lambda topic: topic.type == CYCLE, lambda message: message)
    texts = [message.checkpoint for _, _, message in cycles if message.checkpoint]
    assert any(upgrade_checkpoint(json.loads(text))["steps"] for text in texts)
    for text in texts:
        today = json.loads(json.dumps(save(*revive(text))))
        assert set(shape(upgrade_checkpoint(json.loads(text)))) == set(shape(today))
