"""No goal is pursued or reached by a binding that asks for what `:never` or `:acyclic` forbids."""

import random
from itertools import product

import kairos
import pytest

from icarus_ros.cognition.attempts import Status
from icarus_ros.cognition.cycle import Result
from icarus_ros.cognition.execution.goal_checks import GoalChecks
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.settings import Settings
from icarus_ros.language.domain import parse_domain
from icarus_ros.planning.encoding import encode
from icarus_ros.planning.pddl import Pddl
from icarus_ros.planning.solving import find_plan
from support.random_domains import with_prohibitions
from support.reference import Reference
from support.rig import Rig, table
from support.starts import start

MACHINES = """
(spinning (?m) :percepts ((machine ?m motor on)))
(open (?m) :percepts ((machine ?m lid up)))
(working (?m) :positives ((spinning ?m)))
(spin (?m) :percepts ((machine ?m)) :action ((*spin ?m)) :adds ((spinning ?m)))
(lift (?m) :percepts ((machine ?m)) :action ((*lift ?m)) :adds ((open ?m)))
(:never (spinning ?m) (open ?m))
"""
BOTH = "(both (?a ?b) :skills ((spin ?a) (lift ?b)))"
TWO = "(machine m1 motor off lid down) (machine m2 motor off lid down)"


class Machines(Rig):
    def __init__(self, goal, more="", scene=TWO):
        super().__init__(scene, parse_domain(MACHINES + more))
        self.assign(goal=[goal])

    def act(self, start):
        self.set(*start.arguments, **{"motor": "on"} if start.action == "*spin" else {"lid": "up"})
        return Status.SUCCEEDED


@pytest.mark.parametrize("goal", ["(spinning ?m) (open ?m)", "(working ?m) (open ?m)"])
def test_a_goal_that_every_binding_makes_forbidden_is_refused_before_anything_moves(goal):
    rig = Machines(goal)
    assert (rig.finish().reason, rig.steps) == (f"the goal can never hold: {goal}", [])


@pytest.mark.parametrize(
    "goal", ["(on ?a ?b) (on ?b ?a)", "(three-tower ?a b ?c) (on ?c ?a)", "(on a ?x) (on c ?x)"]
)
def test_rings_and_shared_bases_with_variables_are_refused_too(goal):
    rig = table(a=(0.2, 0), b=(0.4, 0), c=(0.6, 0)).assign(goal=[goal])
    assert (rig.finish().reason.startswith("the goal can never hold: ("), rig.steps) == (True, [])


@pytest.mark.parametrize("more", ["", BOTH], ids=["by plan", "by tree"])
@pytest.mark.parametrize(
    "goal", ["(spinning ?a) (open ?b)", "(spinning m1) (open ?m)", "(working ?a) (open m1)"]
)
def test_a_goal_is_not_reached_with_one_machine_in_both_roles(goal, more):
    rig = Machines(goal, more)
    assert rig.finish().result is Result.SUCCEEDED
    assert sorted(start.arguments for start in rig.actuator.started) == [("m1",), ("m2",)]
    rig = Machines(goal, more, scene="(machine m1 motor off lid down)")
    assert (rig.finish().result, rig.steps) == (Result.FAILED, [])


@pytest.mark.parametrize("goal", ["(spinning ?a) (open ?b)", "(spinning m1) (open m1)"])
def test_a_forbidden_state_that_is_there_already_is_no_success(goal):
    rig = Machines(goal, scene="(machine m1 motor on lid up)")
    assert rig.finish().result is Result.FAILED


def test_an_object_that_a_declaration_names_is_not_taken_for_its_twin():
    rig = Machines("(open ?m)", "(:never (open m1))")
    assert (rig.finish().result, rig.steps) == (Result.SUCCEEDED, ["(lift m2)"])
    assert not any(cycle.plan_wanted for cycle in rig.cycles)


def test_a_goal_that_is_allowed_only_with_two_variables_for_one_object_is_pursued():
    rig = table(a=(0.2, 0), b=(0.4, 0)).assign(goal=["(on a ?x) (on a ?y)"])
    assert rig.finish().result is Result.SUCCEEDED


def test_the_declarations_do_not_keep_a_tower_of_variables_from_being_planned():
    rig = table(**{name: (0.1 * index, 0) for index, name in enumerate("abcdefg")})
    goal = "(on ?a ?b) (on ?b ?c) (on ?c ?d) (on ?d ?e)"
    assert len(find_plan(*start(rig.domain, rig.objects.values(), goal=goal))) == 8


RELATIONS = """(p (?a) :remembered true) (q (?a ?b) :remembered true)
(r (?a ?b) :positives ((q ?b ?a) (p ?a)))"""


def test_the_refusal_the_goal_and_the_export_agree_with_trying_every_binding():
    refused = forbidden = 0
    for seed in range(150):
        rng = random.Random(seed)
        terms = ["?a", "?a", "?b", "?b", "?c", "o0", "o3"]
        goal = [
            f"({name} {' '.join(rng.choices(terms, k=1 if name == 'p' else 2))})"
            for name in rng.choices("pqqqr", k=rng.choice([2, 3, 4]))
        ]
        domain = parse_domain(with_prohibitions(rng, RELATIONS, goal))
        _, task, _ = start(domain, [], goal=goal)
        reference = Reference(domain, [], Settings(), task.goal, task.open_goal)
        free = sorted(task.open_goal.bound)
        rows = product(["o0", "o3", "x", "y", "z"], repeat=len(free))
        bindings = [dict(zip(free, row, strict=True)) for row in rows]
        refusal = GoalChecks(task, domain, ()).contradiction(Scene({}))
        assert bool(refusal) != any(map(reference.allowed, bindings)), seed
        refused += bool(refusal)
        for binding in rng.choices(bindings, k=3):
            wanted = [*task.goal, *(x.ground(binding) for x in task.open_goal.positives)]
            memory = [fact for fact in wanted if fact[0] != "r"]
            for a, b in (row for name, row in wanted if name == "r"):
                memory += [("q", (b, a)), ("p", (a,))]
            predictor, _, state = start(domain, [], memory, goal=goal)
            reference = Reference(domain, [], Settings(), task.goal, task.open_goal, memory)
            pddl = Pddl(encode(predictor, task, state))
            exported = kairos.validate_plan(pddl.domain, pddl.problem, kairos.parse_plan("")).valid
            reached = reference.reached(reference.start)
            assert (predictor.rewards.goal.holds(state), exported) == (reached, reached), seed
            forbidden += not (reached or refusal)
    assert min(refused, forbidden) > 15
