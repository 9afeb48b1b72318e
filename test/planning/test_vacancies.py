"""The problem with vacancies itself. `find_plan` would hide a broken one, by falling back on the whole."""

import kairos
import pytest

from icarus_ros.language.domain import parse_domain
from icarus_ros.language.percepts import parse_percepts
from icarus_ros.planning.encoding import encode
from icarus_ros.planning.pddl import Pddl
from icarus_ros.planning.pooling import pool
from icarus_ros.planning.vacancies import keep_vacancies
from support.starts import start

PARKING = """
(in (?car ?bay) :remembered true) (moved () :remembered true) (outside (?car) :remembered true)
(shift (?car ?from ?to) :percepts ((bay ?to)) :conds ((in ?car ?from) (not (in ?other ?to)))
 :action ((*shift)) :adds ((in ?car ?to) (moved)) :deletes ((in ?car ?from)))
(swap (?old ?new ?bay) :conds ((in ?old ?bay) (outside ?new))
 :action ((*swap)) :adds ((in ?new ?bay) (moved)) :deletes ((in ?old ?bay) (outside ?new)))
"""
TOW = "(tow (?car ?bay) :action ((*tow)) :deletes ((in ?car ?bay)))"
ARRIVALS = """
(in (?car ?bay) :remembered true) (moved () :remembered true) (outside (?car) :remembered true)
(park (?car ?bay) :percepts ((bay ?bay)) :conds ((outside ?car) (not (in ?other ?bay)))
 :action ((*park)) :adds ((in ?car ?bay) (moved)))
"""
FACTS = [("in", ("a", "b1")), ("in", ("b", "b2")), ("outside", ("c",)), ("outside", ("d",))]


def parking(text=PARKING, facts=FACTS):
    percepts = parse_percepts("(bay b1) (bay b2) (bay b3)")
    return encode(*start(parse_domain(text), percepts, facts, goal=["(moved)"]))


def solves(problem, *plan):
    pddl = Pddl(problem)
    return kairos.validate_plan(pddl.domain, pddl.problem, kairos.parse_plan("\n".join(plan))).valid


def test_the_absence_of_any_object_becomes_a_fact():
    whole = parking()
    kept = keep_vacancies(whole)
    assert "exists" in Pddl(whole).domain
    assert "exists" not in Pddl(kept).domain
    assert kept.facts["no in 1"] == {(name,) for name in whole.objects - {"b1", "b2"}}


@pytest.mark.parametrize(
    ("plan", "valid"),
    [
        (["(shift a b1 b3)"], True),
        (["(shift a b1 b2)"], False),
        (["(shift a b1 b3)", "(shift b b2 b1)"], True),
        (["(shift a b1 b3)", "(shift b b2 b3)"], False),
        (["(swap a c b1)"], True),
        (["(swap a c b1)", "(shift b b2 b1)"], False),
    ],
    ids=["free", "taken", "opened", "filled", "swapped", "opened and filled at once"],
)
def test_steps_keep_the_fact_up_so_that_the_same_plans_are_valid(plan, valid):
    whole = parking()
    assert solves(whole, *plan) == valid
    assert solves(keep_vacancies(whole), *plan) == valid


def test_nothing_changes_if_a_step_deletes_what_may_not_be_there():
    whole = parking(PARKING + TOW)
    assert keep_vacancies(whole) == whole


def test_a_pool_stays_vacant_since_the_effect_that_would_fill_it_is_conditional():
    pooled, _ = pool(parking(ARRIVALS, [("outside", ("c",)), ("outside", ("d",))]))
    assert solves(keep_vacancies(pooled), "(park c b1)", "(park d b1)")
