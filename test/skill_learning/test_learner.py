"""What is learned must solve problems far larger than its examples, and read well."""

import re

import pytest

from icarus_ros.explanation.traps import find_traps
from icarus_ros.language.domain import parse_domain
from support.learning_skills import (
    CRATES,
    POST,
    learn,
    learned_crates,
    learned_post,
    piles,
    roads,
    roll_out,
    steps_of,
)


def ways(text):
    """Each learned decomposition, as its name and those of its subskills."""
    skills = [each for each in parse_domain(text).decompositions if each.learned]
    return [" ".join([each.name, *(call.name for call in each.subskills)]) for each in skills]


def test_small_piles_teach_a_recursive_hierarchy_with_no_needless_way():
    assert sorted(ways(learned_crates())) == [
        "achieve-bare achieve-bare achieve-idle lift-off",
        "achieve-bare lower",
        "achieve-down achieve-held lower",
        "achieve-held achieve-bare achieve-idle lift",
        "achieve-held achieve-bare achieve-idle lift-off",
        "achieve-idle lower",
        "achieve-on achieve-bare achieve-held lower-on",
        "pursue-down achieve-down",
        "pursue-on achieve-on",
    ]


@pytest.mark.parametrize("seed", range(100, 103))
def test_the_order_of_goals_is_learned_so_that_no_crate_moves_more_than_twice(seed):
    rollout = roll_out(learned_crates(), *piles(seed, 60))
    lifted = [objects[0] for name, objects in steps_of(rollout) if name.startswith("lift")]
    assert rollout.reached_goal
    assert max(map(lifted.count, lifted)) <= 2


def test_the_text_keeps_the_users_own_and_comments_on_each_definition():
    text = learned_crates()
    added = text.removeprefix(CRATES)
    definitions = re.findall(r"(.*)\n(\(.*(?:\n .*)*)", added)
    assert len(definitions) == len({body for _, body in definitions}) == added.count("\n(")
    assert all(comment.startswith("; ") for comment, _ in definitions)
    assert not list(find_traps(parse_domain(text)))


def test_one_short_trip_teaches_routes_of_any_length():
    places = [f"p{number}" for number in range(25)]
    rollout = roll_out(learned_post(), f"{roads(*places)} (at p0) (lies y p24)", "(lies y p20)")
    assert (rollout.reached_goal, len(steps_of(rollout))) == (True, 24 + 1 + 4 + 1)


def test_a_condition_that_no_plan_had_to_achieve_is_learned_from_an_exercise():
    domain = """
    (tool (?t) :remembered true) (fitted (?t) :remembered true) (empty () :remembered true)
    (needs (?part ?t) :remembered true) (cut (?part) :remembered true)
    (fit (?t) :conds ((tool ?t) (empty)) :action ((*fit ?t)) :adds ((fitted ?t)) :deletes ((empty)))
    (remove (?t) :conds ((fitted ?t)) :action ((*remove ?t)) :adds ((empty)) :deletes ((fitted ?t)))
    (mill (?part ?t) :conds ((needs ?part ?t) (fitted ?t)) :action ((*mill ?part)) :adds ((cut ?part)))
    """
    facts = "(tool saw) (tool drill) (empty) (needs a saw) (needs b drill)"
    text = learn(domain, (facts, "(cut a)"))
    assert "achieve-fitted achieve-empty fit" in ways(text)
    assert roll_out(text, facts, "(cut a) (cut b)").reached_goal


def test_a_subgoal_that_another_can_undo_goes_last_whatever_most_plans_did():
    domain = f"""{POST}
    (sent (?letter) :remembered true) (box (?place) :remembered true)
    (send (?letter ?place) :conds ((at ?place) (box ?place) (carried ?letter)) :action ((*send ?letter))
     :adds ((sent ?letter)))
    """
    by_luck = [
        (f"{roads(*'ab')} (at a) (box b) (lies {each} b)", f"(sent {each})") for each in "xy"
    ]
    apart = (f"{roads(*'abc')} (at a) (box c) (lies x b)", "(sent x)")
    assert "achieve-sent achieve-carried achieve-at send" in ways(learn(domain, *by_luck, apart))


def test_a_goal_that_other_work_undoes_waits_for_all_of_that_work():
    facts = f"{roads(*'abc')} (at a) (lies x b) (lies y c)"
    text = learn(POST, (facts, "(lies x c) (at b)"), (facts, "(lies y b) (at a)"))
    assert roll_out(text, facts, "(at a) (lies x c) (lies y b)").reached_goal
    assert "(not (any-lies-pending))" in text


def test_negations_constants_and_perceived_objects_become_subgoals():
    domain = """
    (locked (?door) :remembered true) (state (?door ?word) :remembered true)
    (keyed (?key) :remembered true)
    (take (?key) :percepts ((key ?key)) :action ((*take ?key)) :adds ((keyed ?key)))
    (unlock (?door ?key) :percepts ((door ?door lock ?key size ?size)) :conds ((keyed ?key))
     :action ((*unlock ?size)) :deletes ((locked ?door)))
    (push (?door) :percepts ((door ?door)) :conds ((not (locked ?door))) :action ((*push ?door))
     :adds ((state ?door open)))
    """
    scene = "(key k1) (key k2) (door d1 lock k1 size 1) (door d2 lock k2 size 2)"
    text = learn(domain, ("(locked d1)", "(state d1 open)", scene))
    assert steps_of(roll_out(text, "(locked d2)", "(state d2 open)", scene)) == [
        ("take", ("k2",)),
        ("unlock", ("d2", "k2")),
        ("push", ("d2",)),
    ]
    assert not roll_out(text, "", "(state d2 ajar)", scene).trees


def test_a_subgoal_finds_the_object_that_nothing_else_names():
    domain = """
    (arm (?a) :remembered true) (holding (?a ?p) :remembered true) (packed (?p) :remembered true)
    (part (?p) :remembered true)
    (pick (?a ?p) :conds ((arm ?a) (part ?p)) :action ((*pick ?a ?p)) :adds ((holding ?a ?p)))
    (place (?a ?p) :conds ((holding ?a ?p)) :action ((*place ?a ?p)) :adds ((packed ?p)))
    """
    text = learn(domain, ("(arm left) (part p)", "(packed p)"))
    facts = "(arm left) (arm right) (part p) (part q) (holding right q)"
    assert steps_of(roll_out(text, facts, "(packed p) (packed q)")) == [
        ("place", ("right", "q")),
        ("pick", ("left", "p")),
        ("place", ("left", "p")),
    ]


def test_a_place_that_a_step_only_clears_is_freed_and_not_filled_again():
    domain = """
    (slot (?s) :remembered true) (in (?part ?s) :remembered true) (held (?part) :remembered true)
    (part (?part) :remembered true)
    (free (?s) :positives ((slot ?s)) :negatives ((in ?part ?s)))
    (idle () :negatives ((held ?part)))
    (pick (?part) :conds ((part ?part) (idle)) :action ((*pick ?part)) :adds ((held ?part))
     :clears ((in ?part ?s)))
    (put (?part ?s) :conds ((held ?part) (free ?s)) :action ((*put ?s)) :adds ((in ?part ?s))
     :deletes ((held ?part)))
    """
    facts = "(slot s1) (slot s2) (slot s3) (part a) (part b) (in a s1) (in b s2)"
    swap = "(in a s2) (in b s1)"
    rollout = roll_out(learn(domain, (facts, swap)), facts, swap)
    assert (rollout.reached_goal, len(steps_of(rollout))) == (True, 6)


def test_taken_names_and_the_line_ends_are_respected():
    own = (POST + "(achieve-at () :remembered true) ; The end.").replace("\n", "\r\n")
    text = learned_post(own)
    assert text.startswith(own + "\r\n")
    assert text.count("\n") == text.count("\r\n")
    assert "achieve-at-2 achieve-at-2 drive" in ways(text)


def test_a_step_that_no_plan_may_use_is_in_no_learned_skill():
    domain = f"""{POST}
    (fly (?to) :conds ((at ?from) (road ?to ?any)) :action ((*fly ?to)) :adds ((at ?to)) :deletes ((at ?from)))
    (calm () :remembered true)
    (fly-safely (?to) :conds ((calm)) :skills ((fly ?to)))
    """
    assert not any("fly" in way for way in ways(learned_post(domain)))
