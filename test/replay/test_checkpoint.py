import random

import pytest

from icarus_ros.bags.types import make
from icarus_ros.cognition.attempts import Status
from icarus_ros.cognition.cycle import Withdraw
from icarus_ros.explanation.narration import decisions
from icarus_ros.replay import journal
from icarus_ros.replay.rerun import Rerun, WhatIf
from support.rig import OFFICE, Rig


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
        rig.requests.append(Withdraw("task"))
    elif roll < 0.06:
        rig.set("d2", state=rng.choice(["open", "open", "shut"]))
    elif roll < 0.08:
        rig.set("p", unseen=rng.random() < 0.3, **{"in": rng.choice(["hall", "lab"])})
    elif roll < 0.09:
        rig.time += rng.choice([-3, 30])
    rig.blind = rng.random() < 0.1


@pytest.mark.parametrize("seed", range(6))
def test_a_replay_from_any_checkpoint_of_an_eventful_run_is_exact(seed, monkeypatch):
    monkeypatch.setattr(journal, "CHECKPOINT_SECONDS", 1.3)
    rng, rig = random.Random(seed), Rig(OFFICE + "(parcel q in lab for yard worth 2)").assign()
    rig.actuator.finish = lambda start: rig.act(start) if rng.random() < 0.6 else Status.ABORTED
    rig.expansions_per_cycle = rng.choice([3, 1000])
    writer, messages = journal.Journal(rig.agent, rig.estimates, make), []
    for _ in range(500):
        meddle(rig, rng)
        messages.append(writer.message(rig.tick(), 0.0))
    starts = [index for index, message in enumerate(messages) if message.checkpoint]
    assert len(starts) > 10
    assert sum(len(message.decisions) for message in messages) > 10
    for start in starts:
        rerun = Rerun(WhatIf())
        for message in messages[start : start + 60]:
            cycle = rerun.follow(message)
            assert (decisions(cycle), cycle.idle, cycle.beliefs.texts()) == (
                message.decisions,
                message.idle,
                message.beliefs,
            )
