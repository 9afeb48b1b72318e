import json
import random

import pytest

from icarus_ros.cognition.attempts import Status
from icarus_ros.cognition.execution import executor
from icarus_ros.cognition.execution.decisions import End, Go, Idle
from icarus_ros.language.domain import parse_domain
from icarus_ros.replay.checkpoint import save
from support.rig import Rig, table
from support.workshop import Workshop


@pytest.fixture
def decided(monkeypatch):
    """Call it with a rig. Each decision is then checked to leave that agent's whole state as it was."""
    kinds = set()

    def watch(rig):
        def checked(decide):
            def decide_and_compare(*arguments):
                before = json.dumps(save(rig.agent, rig.estimates))
                decision, selection = decide(*arguments)
                assert json.dumps(save(rig.agent, rig.estimates)) == before
                kinds.add(type(decision))
                return decision, selection

            return decide_and_compare

        monkeypatch.setattr(executor, "next_step", checked(executor.next_step))
        monkeypatch.setattr(executor, "weigh_rivals", checked(executor.weigh_rivals))
        return kinds

    return watch


def test_deciding_changes_nothing_among_waits_failures_and_interruptions(decided):
    rng = random.Random(1)
    rig = Workshop().assign()
    kinds = decided(rig)
    rig.actuator.finish = lambda start: rig.act(start) if rng.random() < 0.6 else Status.ABORTED
    rig.until_started("(sweep hall)")
    rig.set("s", smoke=1.0)
    rig.tick(60)
    rig.set("o", state="done")
    rig.finish()
    assert kinds >= {Go, Idle, End}


def test_deciding_changes_nothing_while_a_plan_is_asked_for_and_followed(decided):
    rig = table(a=(0.2, 0), b=(0.4, 0), c=(0.2, 1))
    decided(rig)
    rig.assign(goal=["(on a b)"], skills=["pickup", "putdown", "stack", "unstack"])
    assert rig.finish().result.value == "succeeded"
    assert any(cycle.idle == "planning" for cycle in rig.cycles)


def test_an_activity_gives_up_the_robot_at_a_wait_and_takes_it_back_only_when_it_is_free():
    def holders(cycle):
        return [(each.skill, bool(each.resources)) for each in cycle.activities]

    rig = Workshop().assign()
    rig.actuator.drains = 20
    assert holders(rig.until_started("(light o)")) == [("(bake rye)", True)]
    assert holders(rig.until_waiting()) == [("(bake rye)", False)]
    sweeping = [("(sweep hall)", True), ("(bake rye)", False)]
    assert holders(rig.until_started("(sweep hall)")) == sweeping
    rig.set("o", state="done")
    assert holders(rig.until(lambda cycle: cycle.attempts)) == sweeping
    assert rig.until(lambda cycle: cycle.started).started.step == "(rest)"


def test_a_tree_with_a_worthless_rest_makes_room_at_the_goal_for_one_that_gains_after_its_wait():
    domain = parse_domain("""
        (tidy () :remembered true)
        (served () :remembered true :reward 150)
        (brew () :action ((*wait 3)))
        (serve () :action ((*serve)) :adds ((served)))
        (tea () :conds ((not (served))) :skills ((brew) (serve)))
        (sweep () :action ((*sweep)) :adds ((tidy)))
        (bow () :action ((*bow)))
        (chore () :conds ((not (tidy))) :skills ((sweep) (bow)))""")
    for drains in (5, 50):  # The sweep ends before the wait does, and after.
        rig = Rig("(robot r)", domain).assign(goal=["(tidy)"])
        rig.actuator.drains = drains
        assert rig.finish().result.value == "succeeded"
        assert rig.steps == ["(sweep)", "(serve)"]


def test_a_step_that_succeeds_after_its_last_try_was_lost_may_be_taken_again():
    domain = parse_domain("""
        (knock () :action ((*knock)) :deadline 1)
        (call () :skills ((knock) (knock)))""")
    rig = Rig("(robot r)", domain, max_tries=1, cancel_timeout=1).assign(intention="call")
    rig.actuator.heeds_cancels = False
    rig.actuator.drains = 40
    assert rig.next_attempt().verdict.value == "lost"
    rig.actuator.drains = 2
    assert rig.finish().result.value == "succeeded"
    assert rig.steps == ["(knock)", "(knock)"]
