"""The pooled problem itself. `find_plan` would hide a broken one, by falling back on the whole."""

from dataclasses import replace

import kairos

from icarus_ros.language.domain import parse_domain
from icarus_ros.language.percepts import parse_percepts
from icarus_ros.planning.encoding import encode
from icarus_ros.planning.pddl import Pddl
from icarus_ros.planning.pooling import pool
from support.starts import start

SHELVES = """
(waiting (?box) :remembered true) (stored (?box) :remembered true)
(filled (?slot) :remembered true) (reachable (?slot) :remembered true)
(free (?slot) :percepts ((slot ?slot)) :negatives ((filled ?slot)))
(store (?box ?slot) :percepts ((slot ?slot height ?height)) :features ((height ?height))
 :conds ((waiting ?box) (free ?slot) (reachable ?slot))
 :action ((*store)) :adds ((stored ?box) (filled ?slot)))
"""
EMPTY = "(empty (?slot) :percepts ((slot ?slot)) :action ((*empty)) :deletes ((filled ?slot)))"
SLOTS = ["s1", "s2", "s3", "s4"]


def shelves(more="", filled=(), reachable=SLOTS, goal=("(stored a)", "(stored b)")):
    percepts = parse_percepts(" ".join(f"(slot {slot} height 1)" for slot in SLOTS))
    facts = [("waiting", ("a",)), ("waiting", ("b",))]
    facts += [("filled", (slot,)) for slot in filled]
    facts += [("reachable", (slot,)) for slot in reachable]
    return encode(*start(parse_domain(SHELVES + more), percepts, facts, goal=list(goal)))


def solves(problem, *plan):
    pddl = Pddl(problem)
    return kairos.validate_plan(pddl.domain, pddl.problem, kairos.parse_plan("\n".join(plan))).valid


def test_one_object_stands_for_its_equals_and_is_never_used_up():
    whole = shelves()
    pooled, pools = pool(whole)
    assert pools == {"s1": SLOTS}
    assert pooled.objects == {"a", "b", "s1"}
    assert pooled.facts["reachable"] == {("s1",)}
    assert solves(pooled, "(store a s1)", "(store b s1)")
    assert not solves(whole, "(store a s1)", "(store b s1)")


def test_objects_of_which_different_facts_hold_are_in_different_pools():
    _, pools = pool(shelves(reachable=["s2", "s4"]))
    assert pools == {"s1": ["s1", "s3"], "s2": ["s2", "s4"]}


def test_an_object_with_no_equal_is_left_out_only_if_it_is_used_already():
    pooled, pools = pool(shelves(filled=["s1"], reachable=["s1", "s2", "s3"]))
    assert pools == {"s2": ["s2", "s3"]}
    assert pooled.objects == {"a", "b", "s2", "s4"}


def test_an_object_that_the_goal_names_is_kept_apart_and_can_be_used_up():
    pooled, pools = pool(shelves(goal=["(filled s3)"]))
    assert pools == {"s1": ["s1", "s2", "s4"]}
    assert solves(pooled, "(store a s3)")
    assert not solves(pooled, "(store a s3)", "(store b s3)")


def test_nothing_is_pooled_if_a_step_can_make_an_object_usable_again():
    whole = shelves(EMPTY)
    assert pool(whole) == (whole, {})


def test_a_pool_costs_what_its_cheapest_object_does():
    whole = shelves(filled=["s4"])
    (store,) = whole.operators
    costs = {("s1",): 5.0, ("s2",): 3.0, ("s3",): 4.0, ("s4",): 1.0}
    pooled, _ = pool(replace(whole, operators=[replace(store, costs=costs)]))
    assert [operator.costs for operator in pooled.operators] == [{("s1",): 3.0}]
