"""The words "no plan exists" are said only when they are true."""

from dataclasses import replace

import pytest

from icarus_ros.cognition.addresses import Address
from icarus_ros.cognition.attempts import Status
from icarus_ros.cognition.cycle import Result
from icarus_ros.cognition.selection.plans import predict_plan
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.barred import Barred
from icarus_ros.language.domain import parse_domain
from icarus_ros.planning.encoding import encode
from icarus_ros.planning.library import NoPlan
from icarus_ros.planning.pddl import Pddl
from icarus_ros.planning.solving import find_plan
from support.rig import Rig
from support.starts import start

YARD = """
(crate (?c) :remembered true) (bay (?b) :remembered true) (wide (?b) :remembered true)
(in (?c ?b) :remembered true) (truck-at (?b) :remembered true)
(unloaded () :remembered true) (loaded (?c) :remembered true)
(drive (?from ?to) :conds ((truck-at ?from) (bay ?to))
 :action ((*drive)) :adds ((truck-at ?to)) :deletes ((truck-at ?from)))
(load (?c ?b) :conds ((in ?c ?b) (truck-at ?b) (unloaded) (crate ?c) (bay ?b))
 :action ((*load)) :adds ((loaded ?c)) :deletes ((in ?c ?b) (unloaded)))
(unload (?c ?b) :conds ((loaded ?c) (truck-at ?b))
 :action ((*unload)) :adds ((in ?c ?b) (unloaded)) :deletes ((loaded ?c)))
"""
# With this, `crate` and `bay` are no longer fixed, and so cannot be written as types.
SCRAP = """(scrap (?c ?b) :conds ((in ?c ?b) (wide ?b))
 :action ((*scrap)) :deletes ((crate ?c) (bay ?b)))"""


def yard(crates, bays, more="", facts=(), goal="(loaded c1)"):
    memory = [("unloaded", ()), ("truck-at", ("b0",)), *facts]
    memory += [("bay", (f"b{bay}",)) for bay in range(bays)]
    for crate in range(crates):
        memory += [("crate", (f"c{crate}",)), ("in", (f"c{crate}", f"b{crate % bays}"))]
    return start(parse_domain(YARD + more), [], memory, goal=goal)


@pytest.mark.parametrize("more", ["", SCRAP], ids=["with types", "without"])
def test_a_problem_too_large_to_ground_at_once_is_not_called_unsolvable(more):
    predictor, task, state = yard(300, 200, more, goal="(in c1 b0) (in c2 b0)")
    predictor = replace(predictor, settings=Settings(improve_time=0.0, plan_time=120))
    assert predict_plan(predictor, task, find_plan(predictor, task, state), state)


def test_fixed_facts_about_parameters_are_exported_as_types_where_they_nest():
    park = "(park (?b) :conds ((bay ?b) (wide ?b)) :action ((*park)) :adds ((truck-at ?b)))"
    nested = Pddl(encode(*yard(2, 3, park, [("wide", ("b1",))])))
    assert "(:types bay crate - object wide - bay)" in nested.domain
    assert "(:objects b0 - bay b1 - wide b2 - bay c0 c1 - crate)" in nested.problem
    overlapping = Pddl(encode(*yard(2, 3, park, [("wide", ("b1",)), ("wide", ("c0",))])))
    assert ":parameters (?b - bay)\n    :precondition (wide ?b)" in overlapping.domain


def test_an_action_without_a_server_is_named_and_nothing_is_said_to_be_proven():
    predictor, task, state = yard(2, 2)
    with pytest.raises(NoPlan, match=r"^no plan was found without \*drive, which cannot be sent$"):
        find_plan(
            replace(predictor, barred=Barred(unserved=frozenset([Address("*drive")]))), task, state
        )


ROOMS = """
(at (?room) :percepts ((robot ?r in ?room)))
(drive (?from ?to) :percepts ((door ?d a ?from b ?to gap ?gap)) :tests ((> ?gap 0.5))
 :conds ((at ?from)) :action ((*drive ?to)) :adds ((at ?to)) :deletes ((at ?from)))
"""
DOORS = "(robot r in hall) (door d1 a hall b lab gap 1) (door d2 a lab b store gap 1)"


def driving(more="", **task):
    return Rig(DOORS, parse_domain(ROOMS + more)).assign(goal=["(at store)"], **task)


def test_steps_that_were_set_aside_are_named_and_nothing_is_said_to_be_proven():
    rig = driving()
    rig.actuator.finish = lambda start: Status.ABORTED
    reason = rig.finish().reason
    assert reason.startswith("set aside: (drive hall lab) after 3 tries")
    assert "; no plan was found without the steps that were set aside" in reason


def test_the_proof_names_the_arguments_that_the_task_fixed_and_the_skills_that_were_left_out():
    fly = "(fly () :action ((*drive store)) :adds ((at store)))"
    reason = driving(fly, skills=["(drive hall ?to)"]).finish().reason
    assert reason.startswith(
        "no plan exists, by the effects of (drive hall ?to); a plan may not use fly"
    )


def test_the_proof_lapses_when_a_steps_own_test_comes_to_pass_but_not_for_noise():
    rig = driving()
    for cycle in range(12):
        rig.set("d2", gap=0.01 * cycle)
        rig.tick()
    assert "no plan exists" in rig.cycles[-1].idle
    assert len({cycle.plan_wanted.id for cycle in rig.cycles if cycle.plan_wanted}) == 1
    rig.set("d2", gap=1.0)
    assert rig.finish().result is Result.SUCCEEDED
