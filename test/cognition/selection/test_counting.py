"""Searches among skills that change quantities."""

from random import Random

import pytest

from icarus_ros.cognition.selection.search import Search
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.percepts import Percept
from icarus_ros.language.task import read_facts
from icarus_ros.testing.truth import Truth
from support.starts import start

PUMPS = """
(x () :remembered true :value 0) (y () :remembered true :value 0)
(raise-x () :action ((*x)) :changes ((increase (x) 1)))
(raise-y () :action ((*y)) :changes ((increase (y) 1)))
(one () :skills ((raise-x))) (one () :skills ((raise-y)))
(some () :skills ((one) (some))) (some () :skills ((one)))
"""


def searched(domain, percepts=(), facts=(), keep=1, **task):
    predictor, given, state = start(domain, percepts, read_facts(facts, domain), **task)
    search = Search(predictor, given.skills, state, keep)
    search.advance()
    return search


@pytest.mark.parametrize("goal", ["(= (x) 2) (= (y) 3)", "(>= (x) 5)", "(= (- (y) (x)) 5)"])
def test_the_best_tree_is_proven_though_a_skill_can_count_for_ever(goal):
    search = searched(parse_domain(PUMPS), goal=goal, skills=["some"])
    assert (len(search.candidates[0].steps), search.complete) == (5, True)


@pytest.mark.parametrize("goal", ["(< (x) 0)", "(= (x) 2.5)"])
def test_counting_towards_no_goal_ends_with_a_proof(goal):
    search = searched(parse_domain(PUMPS), goal=goal, skills=["some"])
    assert (search.candidates[0].value, search.complete) == (0, True)


def test_a_reward_with_no_top_is_searched_to_the_limit_of_depth():
    text = (
        PUMPS.replace("(one () :skills ((raise-y)))", "")
        + "(pays () :tests ((> (x) 0)) :reward (x))"
    )
    search = searched(parse_domain(text), skills=["some"])
    assert len(search.candidates[0].steps) > 10
    assert "nested skills" in search.cut


def test_a_route_does_not_go_round_in_circles_for_as_long_as_the_charge_lasts():
    domain = parse_domain("""
    (at (?place) :remembered true) (road (?a ?b) :remembered true) (charge () :remembered true :value 1000)
    (drive (?a ?b) :conds ((at ?a) (road ?a ?b)) :tests ((>= (charge) 1)) :action ((*drive ?b))
     :adds ((at ?b)) :deletes ((at ?a)) :changes ((decrease (charge) 1)))
    (go (?to) :conds ((at ?a)) :skills ((drive ?a ?b) (go ?to)) :adds ((at ?to)))
    """)
    roads = [f"(road {a} {b})" for a in "abcd" for b in "abcd" if a != b]
    search = searched(domain, facts=["(at a)", *roads], keep=None, goal="(at d)", skills=["(go d)"])
    assert (len(search.candidates), search.complete) == (5, True)


CONCEPTS = """
(level (?tank) :percepts ((tank ?tank level ?level)) :value ?level)
(fuel () :remembered true :value {fuel}) (toll (?tank) :remembered true :value none)
(open (?tank) :remembered true :reward {open})
(full (?tank) :percepts ((tank ?tank)) :tests ((>= (level ?tank) 2)) :reward {full})
(spare (?tank) :percepts ((tank ?tank size ?size)) :negatives ((full ?tank)) :tests ((> (fuel) ?size)))
"""
TESTS = ["(> (fuel) 0)", "(< (level ?t) 3)", "(not (= (toll ?t) 1))", "(>= (fuel) (toll ?t))"]
CHANGES = [
    *("(increase (level ?t) 1)", "(increase (level ?t) ?size)", "(decrease (level ?t) 1)"),
    *("(decrease (fuel) 1)", "(decrease (fuel) (toll ?t))", "(assign (toll ?t) (level ?t))"),
]
EXTRAS = [
    *("", ":adds ((open ?t))", ":conds ((spare ?t))", ":duration (+ 1 (abs (level ?t)))"),
    ":duration (* ?size (toll ?t))",
    ":whenever ((:conds ((open ?u)) :deletes ((open ?u)) :changes ((increase (level ?u) 1))))",
]
GOALS = [
    "(full a)",
    "(>= (+ (level a) (level b)) 3)",
    "(or (open a) (< (fuel) 1))",
    "(not (spare ?t))",
]


def draw(seed):
    random = Random(seed)
    reward = random.choice(["0", "2", "-1", "(level ?tank)", "(- (fuel))"])
    text = CONCEPTS.format(fuel=random.randint(1, 4), open=random.choice([0, 1]), full=reward)
    for name in ("p", "q"):
        text += f"""({name} (?t) :percepts ((tank ?t size ?size)) :action ((*{name}))
         :tests ({" ".join(random.sample(TESTS, random.randint(0, 1)))}) {random.choice(EXTRAS)}
         :changes ({" ".join(random.sample(CHANGES, random.randint(1, 2)))}))"""
    for _ in range(2):
        calls = [
            f"({random.choice('pq')} ?{random.choice('tu')})" for _ in range(random.randint(1, 3))
        ]
        text += f"(job () :percepts ((tank ?t) (tank ?u)) :skills ({' '.join(calls)}))"
    text += "(twice () :skills ((job) (job)))"
    tanks = [
        Percept(
            "tank",
            name,
            {"level": float(random.randint(0, 1)), "size": random.choice([1.0, 1.0, 2.0])},
        )
        for name in "abcd"
    ]
    facts = [f"(= (toll {name}) {random.choice([1, 1, 2])})" for name in random.sample("abcd", 3)]
    return parse_domain(text), tanks, facts, random.sample(GOALS, random.randint(0, 1))


def test_pruning_loses_no_best_tree():
    worthwhile = 0
    for seed in range(80):
        domain, tanks, facts, goal = draw(seed)
        task = {"goal": goal, "skills": ["twice" if seed % 4 == 0 else "job", "p"]}
        pruned, plain = (
            searched(domain, tanks, facts, keep, **task).candidates for keep in (1, None)
        )
        assert [each.rank[:2] for each in pruned] == [each.rank[:2] for each in plain[:1]], seed
        worthwhile += bool(plain) and plain[0].value > 0
    assert worthwhile > 20


def test_predicted_beliefs_are_those_that_the_predicted_values_give():
    for seed in range(80):
        domain, tanks, facts, goal = draw(seed)
        predictor, task, state = start(
            domain, tanks, read_facts(facts, domain), goal=goal, skills=["p", "q"]
        )
        random = Random(seed)
        for _ in range(4):
            search = Search(predictor, task.skills, state)
            search.advance()
            if search.candidates:
                _, state = predictor.repredict(random.choice(search.candidates).tree, state)
        objects = [
            Percept(
                "tank", each.name, {**each.attributes, "level": state.values["level", (each.name,)]}
            )
            for each in tanks
        ]
        truth = Truth(
            domain, objects, [(name, row) for name in domain.remembered for row in state[name]]
        )
        assert (state["full"], state["spare"]) == (truth.rows_of("full"), truth.rows_of("spare")), (
            seed
        )
        assert predictor.rewards.goal.holds(state) == (bool(goal) and truth.has_reached(task)), seed
