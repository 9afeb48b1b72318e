"""A task that succeeds was done, one that cannot be done moves nothing, and none goes on for ever."""

import random

import pytest

from icarus_ros.cognition.attempts import Status, Unavailable
from icarus_ros.cognition.cycle import Reload, Result
from icarus_ros.language.domain import parse_domain
from support.rig import COURIER, Rig, table

CARRY = """
(holding (?b) :percepts ((hand ?h holds ?b) (block ?b)))
(at (?b ?s) :percepts ((block ?b on ?s) (spot ?s)))
(free (?s) :percepts ((spot ?s)) :negatives ((at ?b ?s)))
(resting (?b) :positives ((at ?b ?s)) :reward 1)
(lift (?b ?s) :conds ((at ?b ?s)) :action ((*lift ?b)) :adds ((holding ?b)) :deletes ((at ?b ?s)))
(set-down (?b ?s) :conds ((holding ?b) (free ?s)) :action ((*set ?b ?s))
 :adds ((at ?b ?s)) :deletes ((holding ?b)))
(carry (?b ?to) :skills ((lift ?b ?from) (set-down ?b ?to)))
"""


@pytest.mark.parametrize(
    ("text", "result"),
    [
        (CARRY, Result.SUCCEEDED),
        (CARRY.replace("?b", "?it").replace("?from", "?old"), Result.SUCCEEDED),
        (CARRY.replace("(*set ?b ?s))", "(*set ?b ?s)) :tests ((< 1 2))"), Result.SUCCEEDED),
        ("(carry (?b ?s) :skills ((set-down ?b ?s)))" + CARRY, Result.SUCCEEDED),
        (CARRY.replace("set-down", "drop"), Result.FAILED),
    ],
    ids=["unchanged", "renamed variables", "edited step", "another decomposition", "renamed step"],
)
def test_a_reload_in_mid_tree_does_not_succeed_with_the_block_in_the_hand(text, result):
    rig = Rig("(hand h holds nothing) (block a on s) (spot s) (spot t)", parse_domain(CARRY))

    def act(start):
        lifting = start.action == "*lift"
        rig.set("h", holds="a" if lifting else "nothing")
        rig.set("a", on="air" if lifting else start.arguments[1])
        return Status.SUCCEEDED

    rig.actuator.finish = act
    rig.assign(goal=["(free s)"]).until_started("(lift a s)")
    rig.ask(Reload(parse_domain(text)))
    assert rig.finish().result is result
    assert rig.steps == ["(lift a s)", "(set-down a t)"][: 1 + (result is Result.SUCCEEDED)]


@pytest.mark.parametrize(
    ("rewards", "result", "steps"),
    [
        ({"ontable": 10}, Result.SUCCEEDED, ["(unstack b a)", "(putdown b s)"]),
        ({"(holding b)": 10}, Result.SUCCEEDED, ["(unstack b a)"]),
        ({"three-tower": 10}, Result.FAILED, []),
    ],
)
def test_a_reward_is_earned_or_else_the_task_fails(rewards, result, steps):
    rig = table(a=(0.4, 0), b=(0.4, 1)).assign(rewards=rewards)
    assert (rig.finish().result, rig.steps) == (result, steps)


@pytest.mark.parametrize(
    "goal",
    [
        "(on a b) (on b a)",
        "(three-tower a b c) (on c a)",
        "(on a b) (on a c)",
        "(on a c) (on b c)",
        "(on a b) (clear b)",
        "(on a b) (ontable a)",
        "(on a a) (on b c)",
        "(holding a) (holding b)",
        "(holding a) (hand-empty)",
        "(holding b) (on a b)",
        "(on a b) (on c s)",
    ],
)
def test_a_goal_that_contradicts_itself_moves_nothing(goal):
    rig = table(a=(0.2, 0), b=(0.4, 0), c=(0.6, 0)).assign(goal=[goal], maintain=True)
    assert (rig.finish().reason.startswith("the goal can never hold: ("), rig.steps) == (True, [])


@pytest.mark.parametrize("goal", ["(lies p lab) (lies p yard)", "(at lab) (at yard)"])
def test_definitions_alone_show_that_a_thing_is_not_in_two_places(goal):
    rig = Rig().assign(goal=[goal])
    assert (rig.finish().reason, rig.steps) == (f"the goal can never hold: {goal}", [])


def test_no_goal_that_some_arrangement_meets_is_refused():
    for seed in range(30):
        rng = random.Random(seed)
        towers = []
        for name in rng.sample("abcde", 4):
            towers[-1].append(name) if towers and rng.random() < 0.7 else towers.append([name])
        (held,) = set("abcde").difference(*towers)
        goal = [f"(on {t[i + 1]} {t[i]})" for t in towers for i in range(len(t) - 1)]
        goal += [f"(three-tower {t[2]} {t[1]} {t[0]})" for t in towers if len(t) > 2]
        goal += [f"(ontable {t[0]}) (clear {t[-1]})" for t in towers] + [f"(holding {held})"]
        rig = table(**{name: (0.1 * i, 0) for i, name in enumerate("abcde")}).assign(goal=goal)
        assert rig.tick().step


def test_a_goal_may_name_an_unperceived_object_only_if_that_is_expected():
    for expected, steps in (([], 0), (["c"], 2)):
        rig = table(a=(0.2, 0), b=(0.4, 0))
        rig.agent.expected = expected
        assert "not perceived: c" in rig.assign(goal=["(on a b)", "(on c a)"]).finish().reason
        assert len(rig.steps) == steps


@pytest.mark.parametrize(
    "task", [{"skills": ["(puton a zz)"]}, {"rewards": {"(on a b)": 5, "(on b zz)": 5}}]
)
def test_skills_or_rewards_that_name_an_unknown_object_move_nothing_and_fail(task):
    rig = table(a=(0.2, 0), b=(0.4, 0)).assign(**task)
    assert ("not perceived: zz" in rig.finish().reason, rig.steps) == (True, [])


def test_a_misspelt_object_comes_first_in_the_reason():
    rig = table(top=(0.2, 0)).assign(intention="(pickup tpo)")
    assert rig.finish().reason.startswith("not perceived: tpo (did you mean 'top'?)")


def test_a_goal_may_name_a_word_that_is_no_object():
    domain = parse_domain(
        "(mode (?m) :percepts ((robot ?r mode ?m))) (beep () :action ((*beep)) :adds ((mode loud)))"
    )
    assert Rig("(robot r mode quiet)", domain).assign(goal=["(mode loud)"]).tick(5).step == "(beep)"


def test_an_intention_that_costs_reward_does_not_repeat_its_first_step():
    domain = parse_domain("""
        (holding (?b) :percepts ((hand ?h holds ?b) (block ?b)) :reward -5)
        (approach (?b) :percepts ((block ?b)) :action ((*approach)))
        (close (?b) :percepts ((block ?b)) :action ((*close)) :adds ((holding ?b)))
        (grab (?b) :skills ((approach ?b) (close ?b)))""")
    rig = Rig("(hand h holds nothing) (block a)", domain).assign(intention="(grab a)")
    rig.actuator.finish = lambda s: (
        (s.action == "*close" and rig.set("h", holds="a")) or Status.SUCCEEDED
    )
    assert (rig.finish().result, rig.steps) == (Result.SUCCEEDED, ["(approach a)", "(close a)"])


@pytest.mark.parametrize(
    ("goal", "result"), [("store", Result.SUCCEEDED), ("cellar", Result.FAILED)]
)
def test_noise_in_a_feature_does_not_keep_a_long_search_from_ending(goal, result):
    noisy = ":percepts ((robot ?r battery ?level)) :features ((level ?level)) :duration 2"
    rig = Rig(domain=parse_domain(COURIER.text.replace(":duration 2", noisy)))
    rng = random.Random(0)
    rig.objects["cellar"] = type(rig.objects["lab"])("room", "cellar", {})
    rig.expansions_per_cycle = 3
    rig.assign(goal=[f"(at {goal})"], skills=[f"(go {goal})"])
    ended = rig.until(lambda c: rig.set("r", battery=rng.gauss(1, 1e-4)) or c.endings, limit=300)
    assert ended.endings[0].result is result


def test_a_tree_whose_server_is_away_for_long_goes_on_where_it_was():
    domain = parse_domain("(a () :action ((*a))) (b () :action ((*b))) (both () :skills ((a) (b)))")
    rig = Rig(domain=domain).assign(intention="both")
    drain = rig.actuator.drain
    rig.actuator.drain = lambda: [*drain(), Unavailable("*b", "no server")]
    assert rig.tick(300).idle == "cannot start (b): no server"
    rig.actuator.drain = drain
    assert (rig.finish().result, rig.steps) == (Result.SUCCEEDED, ["(a)", "(b)"])


def test_an_agent_that_starts_with_something_in_its_hand_waits_for_it_to_be_taken_out():
    rig = table(a=(0.2, 0), b=(0.4, 0))
    rig.set("h", holds="something")
    rig.tick(5)
    assert "waiting for the hand to be emptied" in rig.assign(goal=["(on a b)"]).tick(300).idle
    rig.set("h", holds="nothing")
    assert rig.finish().result is Result.SUCCEEDED


@pytest.mark.parametrize("argument", ["(min 0.3 (/ 1 ?x))", "(max 0.3 (/ 1 ?x))"])
def test_an_undefined_argument_is_not_hidden_by_min_or_max(argument):
    domain = parse_domain(f"(go () :percepts ((robot ?r x ?x)) :action ((*go {argument})))")
    rig = Rig("(robot r x 0)", domain).assign(intention="go")
    assert ("undefined" in rig.finish().reason, rig.steps) == (True, [])
