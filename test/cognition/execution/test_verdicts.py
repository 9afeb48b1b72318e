import random
from collections import Counter
from dataclasses import replace

from icarus_ros.cognition.attempts import Outcome, Start, Status, Verdict
from icarus_ros.cognition.cycle import Pause, Withdraw
from icarus_ros.cognition.execution.attempt_tracker import AttemptTracker
from icarus_ros.cognition.execution.evidence import Evidence
from icarus_ros.cognition.settings import Settings
from support.attempts import attempt
from support.rig import Rig

SETTINGS = Settings(
    accept_timeout=1, cancel_timeout=1, settle_time=0.5, unseen_timeout=1, grace_time=0.5
)
EVENTS = [*Status, "cancel", "door", "jump", "another's result", *["silence"] * 8]


def play(rng):
    """One ordering of events and then silence: the verdicts, the cancels, and the server's last word."""
    execution = AttemptTracker(mine := attempt(1), 3.0, SETTINGS)
    has_effects = rng.random() < 0.8
    verdicts = []
    cancels = 0
    last_word = None
    for number, event in enumerate(
        [*rng.choices(EVENTS, k=rng.randrange(8)), *["silence"] * 14], 1
    ):
        now = 0.5 * number
        outcomes = []
        if isinstance(event, Status):
            outcomes = [Outcome(mine.id, event)]
            last_word = last_word or (None if event is Status.ACCEPTED else event)
        elif event == "another's result":
            outcomes = [Outcome("earlier", Status.SUCCEEDED)]
        elif event == "cancel":
            execution.stop(Verdict.CANCELLED, "on request", now)
        elif event == "jump":
            execution.clock_jumped(now)
        unmet = rng.choice([(), ("(done)",)]) if has_effects else None
        evidence = Evidence(
            now - rng.choice([0, 0, 2]), unmet, rng.random() < 0.8, ("a",) * (rng.random() < 0.2)
        )
        if event == "door":
            evidence = replace(evidence, guarded=True, halt="the door is open")
        cancel, ended = execution.advance(now, outcomes, evidence)
        cancels += cancel is not None
        assert execution.busy == (last_word is None)
        if ended:
            assert ended.end >= ended.start
            assert ended.verdict is not Verdict.SUCCEEDED or not unmet
            verdicts.append((ended.verdict, last_word))
    return verdicts, cancels, last_word


def test_every_attempt_ends_exactly_once_in_ten_thousand_orderings():
    rng = random.Random(0)
    seen = Counter()
    for _ in range(10_000):
        ((verdict, known),), cancels, last_word = play(rng)
        assert cancels == 1 if last_word is None else cancels <= 1
        if known in (None, Status.UNKNOWN):
            assert verdict is Verdict.LOST
        assert (verdict is Verdict.REJECTED) == (known is Status.REJECTED)
        seen[verdict] += 1
    assert min(seen[verdict] for verdict in set(Verdict) - {Verdict.PREEMPTED}) > 100


def test_whatever_happens_one_goal_is_in_flight_all_things_end_once_and_idling_has_a_reason():
    for seed in range(25):
        rng = random.Random(seed)
        rig = Rig(cancel_timeout=1)
        tasks = []
        rig.actuator.finish = lambda start, rig=rig, rng=rng: rng.choice(
            [rig.act, rig.act, lambda _: Status.UNKNOWN]
        )(start)
        for _ in range(300):
            rig.actuator.drains, rig.actuator.heeds_cancels = (
                rng.choice([1, 5, 25]),
                rng.random() < 0.5,
            )
            if (roll := rng.random()) < 0.03:
                tasks.append(f"task{len(tasks)}")
                rig.assign(tasks[-1], intention=f"(go {rng.choice(['hall', 'yard', 'store'])})")
            elif roll < 0.04 and tasks:
                rig.ask(Withdraw(rng.choice(tasks)))
            elif roll < 0.07:
                rig.ask(Pause(rng.choice(["", "", "paused"])))
            rig.tick()
        rig.ask(Pause(""))
        rig.tick(400)
        started = [
            c.attempt for cycle in rig.cycles for c in cycle.commands if isinstance(c, Start)
        ]
        assert [attempt.id for attempt in rig.attempts] == started
        assert sorted(ending.task for cycle in rig.cycles for ending in cycle.endings) == sorted(
            tasks
        )
        assert all(cycle.step or cycle.idle for cycle in rig.cycles)
