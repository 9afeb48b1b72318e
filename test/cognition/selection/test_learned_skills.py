"""Learned skills in the search and in the cycle."""

import random
from itertools import combinations

import pytest

from icarus_ros.cognition.cycle import Planned, Tell
from icarus_ros.cognition.selection.search import Search
from icarus_ros.cognition.value.trees import PLAN
from icarus_ros.errors import InputError
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.task import read_facts
from icarus_ros.planning.library import TOO_SLOW
from support.learning_skills import POST, learned_crates, learned_post, piles, roads, roll_out
from support.rig import Rig
from support.scripted import play
from support.starts import start

ROUTES = """
(road (?a ?b) :remembered true) (at (?place) :remembered true) (length (?a ?b) :remembered true :value 1)
(drive (?from ?to) :conds ((at ?from) (road ?from ?to)) :action ((*drive ?to)) :adds ((at ?to))
 :deletes ((at ?from)) :duration (length ?from ?to))
"""
BACKWARDS = """
(go (?to) :learned true :conds ((road ?from ?to)) :skills ((go ?from) (drive ?from ?to)) :expects ((at ?to)))
"""
ONE_WAY = "(road a b) (road b c) (road c d) (at a) (lies x a) (lies y b)"


def world(facts, goal, more=""):
    return f'facts: ["{facts}"]\ngoal: ["{goal}"]\n{more}'


def test_a_recursion_over_a_map_finds_the_quickest_route_or_ends_with_none():
    domain = parse_domain(ROUTES + BACKWARDS)
    routes = 0
    for seed in range(60):
        rng = random.Random(seed)
        pairs = [pair for each in combinations("abcdefgh", 2) for pair in (each, each[::-1])]
        lengths = {pair: rng.randint(1, 20) for pair in rng.sample(pairs, 16)}
        least = {"a": 0}
        for _ in range(8):
            for (here, there), length in lengths.items():
                if here in least:
                    least[there] = min(least.get(there, 1000), least[here] + length)
        facts = [f"(road {a} {b}) (= (length {a} {b}) {each})" for (a, b), each in lengths.items()]
        memory = read_facts([*facts, "(at a)"], domain)
        predictor, task, state = start(domain, [], memory, goal=["(at h)"], skills=["(go h)"])
        search = Search(predictor, task.skills, state, keep=1)
        search.advance()
        found = [sum(lengths[step.objects] for step in each.steps) for each in search.candidates]
        assert (found, search.cut) == ([least["h"]] if "h" in least else [], ""), seed
        routes += len(found)
    assert 20 < routes < 55


def test_the_work_for_each_literal_does_not_grow_with_the_goal():
    def expansions_per_letter(count):
        letters = [f"letter-{number}" for number in range(count)]
        facts = " ".join([roads(*"abc"), "(at a)", *(f"(lies {each} b)" for each in letters)])
        rollout = roll_out(learned_post(), facts, " ".join(f"(lies {each} c)" for each in letters))
        assert rollout.reached_goal
        return rollout.expansions / count

    assert expansions_per_letter(400) < 1.3 * expansions_per_letter(50)


def test_a_literal_that_cannot_be_reached_does_not_hide_those_after_it():
    lost = " ".join(f"(lies a{number} c)" for number in range(40))
    rollout = roll_out(learned_post(), f"{roads(*'abc')} (at a) (lies z a)", f"{lost} (lies z c)")
    assert [tree.instance for tree in rollout.trees] == [("pursue-lies", ("z", "c"))]


def test_they_take_no_skill_from_the_planner_and_only_the_pursuits_are_top_level():
    domain = parse_domain(learned_post())
    assert domain.free_to_plan_with == {"drive", "collect", "leave"}
    assert set(domain.top_level) == domain.free_to_plan_with | {"pursue-lies"}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (
            "(careful (?a ?b) :conds ((at ?b)) :skills ((drive ?a ?b)))",
            "'drive' is neither learned nor",
        ),
        ("(go (?to) :skills ((drive ?from ?to)))", "each of its definitions needs `:learned true`"),
        ("(both () :learned true :skills ((:together (go a) (go b))))", "cannot have a :together"),
    ],
)
def test_a_learned_skill_may_do_only_what_a_plan_may(edit, cause):
    with pytest.raises(InputError, match=cause):
        parse_domain(ROUTES + BACKWARDS + edit)


def test_a_step_keeps_the_guard_of_another_skill_that_can_call_it(tmp_path):
    guarded = f"""{POST}
    (alarm () :remembered true)
    (patrol (?from ?to) :guard ((not (alarm))) :conds ((lies none ?to)) :skills ((drive ?from ?to)))
    (:plan-with drive)
    """
    script = """
events: [{at: 2, tells: ["(alarm)"]}, {at: 30, tells: ["(not (alarm))"]}]
parameters: {plan_time: 0}
expect: {never: ["(doing (drive ?from ?to)) (alarm)"]}
"""
    job = world(f"{roads(*'abc')} (at a) (lies x b)", "(lies x c)", script)
    assert "halted" in play(tmp_path, job, learned_post(guarded))


def test_a_dead_end_is_foreseen_and_planned_round(tmp_path):
    job = world(ONE_WAY, "(lies x c) (lies y d)")
    assert not roll_out(learned_post(), ONE_WAY, "(lies x c) (lies y d)").reached_goal
    assert "chose (pursue" not in play(tmp_path, job, learned_post())


def test_after_a_surprise_a_new_dead_end_is_foreseen_too(tmp_path):
    closing = "(not (road b a)) (not (road c b)) (not (road d c))"
    script = f'events: [{{at: 1, tells: ["{closing}"]}}]'
    facts = f"{roads(*'abcd')} (at a) (lies w a) (lies x b) (lies y b)"
    story = play(tmp_path, world(facts, "(lies w b) (lies x c) (lies y d)", script), learned_post())
    assert story.index("chose (pursue-lies w b)") < story.index("chose (plan)")


@pytest.mark.parametrize(
    "trouble",
    [
        'events: [{at: 0, stops: "*collect", for: 9}]',
        'events: [{at: 0, stops: "*collect", for: 9}]\nskills: [drive, collect, leave]',
        'events: [{at: 0, tells: ["(not (road b c))"]}, {at: 1.5, tells: ["(road b c)"]}]',
    ],
)
def test_a_passing_trouble_does_not_let_a_greedy_tree_spoil_the_goal(tmp_path, trouble):
    facts = "(road a b) (road b c) (at a) (lies x a) (lies z a) (carried y)"
    play(tmp_path, world(facts, "(lies x b) (lies y b) (lies z c)", trouble), learned_post())


def test_nothing_moves_for_a_goal_that_has_no_plan(tmp_path):
    expect = "expect: {result: failed, attempts: 0, reason: would get stuck before (lies y a)}"
    play(tmp_path, world(ONE_WAY, "(lies x b) (lies y a)", expect), learned_post())


def test_the_planner_is_asked_if_the_skills_would_outlast_the_timeout(tmp_path):
    facts = f"{roads(*'abcd')} (at a) (lies x a) (lies y a) (lies z a)"
    job = world(facts, "(lies x d) (lies y d) (lies z d)", "timeout: 60")
    assert "chose (pursue" not in play(tmp_path, job, learned_post())


def test_a_plan_that_is_no_quicker_does_not_take_the_place_of_late_skills(tmp_path):
    quick = 'timeout: 20\nactions: {"*collect": {seconds: 1}, "*leave": {seconds: 1}}'
    job = world(f"{roads(*'abc')} (at a) (lies x a) (lies y b)", "(lies x b) (lies y c)", quick)
    assert "chose (plan)" not in play(tmp_path, job, learned_post())


def test_what_the_skills_cannot_express_goes_to_the_planner(tmp_path):
    job = world(
        f"{roads(*'abc')} (at a) (lies x a) (lies y a)", "(lies x b) (lies ?letter c) (not (at c))"
    )
    assert "chose (plan)" in play(tmp_path, job, learned_post())


def test_they_rebuild_what_is_knocked_down_with_no_planner(tmp_path):
    facts = "(crate a) (crate b) (crate c) (down a) (down b) (down c)"
    script = """
events: [{at: 12, tells: ["(not (on b c))", "(down b)"]}]
parameters: {plan_time: 0}
expect:
  steps: ["(lift b)", "(lower-on b c)", "(lift a)", "(lower a)",
          "(lift b)", "(lower-on b c)", "(lift a)", "(lower-on a b)"]
"""
    play(tmp_path, world(facts, "(on a b) (on b c)", script), learned_crates())


def test_a_tree_of_the_users_own_still_displaces_a_learned_one(tmp_path):
    urgent = """
    (ringing () :remembered true :reward -500)
    (answer () :conds ((ringing)) :action ((*answer)) :deletes ((ringing)))
    """
    script = """
events: [{at: 2, tells: ["(ringing)"]}]
expect: {steps: ["(collect x a)", "(answer)", "(drive a b)", "(leave x b)"]}
"""
    play(
        tmp_path,
        world(f"{roads(*'ab')} (at a) (lies x a)", "(lies x b)", script),
        learned_post() + urgent,
    )


def rig_for(text, facts, goal, **settings):
    rig = Rig("(robot r)", parse_domain(text), **settings)
    return rig.ask(Tell(read_facts([facts], rig.domain))).assign(goal=[goal])


def test_the_skills_go_as_far_as_they_can_only_if_the_planner_gives_up():
    rig = rig_for(learned_post(), ONE_WAY, "(lies x c) (lies y d)")
    rig.planning.on = False
    wanted = rig.until(lambda cycle: cycle.plan_wanted).plan_wanted
    assert not rig.steps
    rig.ask(Planned(wanted.id, (), TOO_SLOW))
    assert rig.until(lambda cycle: cycle.started, limit=3).chosen.tree.decomposition.learned


def test_a_rollout_pauses_with_the_search_and_is_not_repeated_while_all_goes_well():
    rig = rig_for(learned_crates(), *piles(1, 12))
    rig.expansions_per_cycle = 100
    assert rig.finish().reason == "the goal holds"
    checking = [cycle.number for cycle in rig.cycles if cycle.idle.startswith("checking")]
    first_start = next(cycle.number for cycle in rig.cycles if cycle.started)
    assert checking
    assert max(checking) < first_start
    assert not any(cycle.plan_wanted for cycle in rig.cycles)


def test_a_rollout_holds_the_robot_up_for_plan_time_at_most():
    rig = rig_for(learned_crates(), *piles(1, 40), plan_time=0.5)
    rig.expansions_per_cycle = 100
    rig.until(lambda cycle: cycle.idle.startswith("checking"))
    assert rig.until(lambda cycle: cycle.started, limit=10).chosen.tree.decomposition is not PLAN
