"""Random numeric PDDL: the original, our prediction of its import, and our export must all agree.

The planner's validator judges the original and the export. It shares no code with either.
"""

from collections import Counter
from dataclasses import replace
from itertools import product
from random import Random

import kairos
import pytest

from icarus_ros.cognition.selection.plans import plan_tree, predict_plan
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.percepts import Percept
from icarus_ros.language.task import read_facts
from icarus_ros.planning.encoding import encode
from icarus_ros.planning.importing.translation import DOMAIN_FILE, WORLD_FILE, translate
from icarus_ros.planning.library import NoPlan
from icarus_ros.planning.pddl import Pddl
from icarus_ros.planning.problem import every
from icarus_ros.planning.solving import find_plan
from icarus_ros.sim.worlds import load_any_world
from support.starts import start

OBJECTS = ("a", "b", "c")


class RandomPddl:
    """A domain and a problem. Numbers are whole or halves, so binary arithmetic is exact."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.durative = seed % 3 == 0
        self.quantified = 0
        actions = "\n".join(self.action(name) for name in ("m", "n", "o"))
        self.domain = f"""(define (domain d) (:requirements :adl :fluents :durative-actions)
(:types big - thing thing) (:predicates (p ?x - thing) (q ?x ?y - thing) (r))
(:functions (f ?x - thing) (g) (h ?x ?y - thing))\n{actions})"""
        facts = [f"(p {x})" for x in OBJECTS] + [
            f"(q {x} {y})" for x, y in product(OBJECTS, repeat=2)
        ]
        functions = ["(g)", *(f"(f {x})" for x in OBJECTS)]
        functions += [f"(h {x} {y})" for x, y in product(OBJECTS, repeat=2)]
        values = [f"(= {each} {self.random.choice([1, 2, 3, 0.5])})" for each in functions]
        self.init = " ".join([*self.random.sample(facts, 6), *values])
        self.goal = self.condition(OBJECTS, 2)

    def problem(self, goal):
        objects = "a b - big c - thing"
        return f"(define (problem p) (:domain d) (:objects {objects}) (:init {self.init}) (:goal {goal}))"

    def atom(self, terms):
        x, y = self.random.choices(terms, k=2)
        return self.random.choice([f"(p {x})", f"(q {x} {y})", "(r)"])

    def number(self, terms, depth=1):
        x, y = self.random.choices(terms, k=2)
        if depth and self.random.random() < 0.4:
            one, other = self.number(terms, depth - 1), self.number(terms, depth - 1)
            return self.random.choice([f"(+ {one} {other})", f"(- {one} {other})", f"(/ {one} 2)"])
        return self.random.choice([f"(f {x})", "(g)", f"(h {x} {y})", "1", "2"])

    def variable(self):
        self.quantified += 1
        return f"?v{self.quantified}", self.random.choice(["big", "thing"])

    def comparison(self, terms):
        operator = self.random.choice(["<", "<=", "=", ">=", ">"])
        return f"({operator} (f {self.random.choice(terms)}) {self.number(terms)})"

    def condition(self, terms, depth):
        kind = self.random.choice(
            ["atom", "number"] * 2 + ["not", "join", "join", "all"] * bool(depth)
        )
        if kind in ("atom", "number"):
            return self.atom(terms) if kind == "atom" else self.comparison(terms)
        if kind == "all":
            variable, of_type = self.variable()
            inner = self.condition([*terms, variable, variable], depth - 1)
            return f"({self.random.choice(['exists', 'forall'])} ({variable} - {of_type}) {inner})"
        one, other = self.condition(terms, depth - 1), self.condition(terms, depth - 1)
        return (
            f"(not {one})"
            if kind == "not"
            else f"({self.random.choice(['or', 'and', 'imply'])} {one} {other})"
        )

    def literal(self, terms):
        return self.random.choice(["{}", "(not {})"]).format(self.atom(terms))

    def effects(self, terms):
        """No quantity is both assigned and changed in another way, which PDDL forbids."""
        operator = self.random.choice(["increase", "decrease", "assign"])
        variable, of_type = self.variable()
        inner = [*terms, variable, variable]
        shared = self.random.choice([self.literal(inner), f"(increase (g) {self.number(inner)})"])
        return self.random.sample(
            [
                self.literal(terms),
                self.literal(terms),
                f"({operator} (f {self.random.choice(terms)}) {self.number(terms)})",
                f"(decrease (g) {self.number(terms)})",
                f"(when {self.condition(terms, 1)} {self.literal(terms)})",
                f"(forall ({variable} - {of_type}) (when {self.condition(inner, 1)} {shared}))",
            ],
            3,
        )

    def action(self, name):
        terms = ["?x", "?y"]
        head = f"{name} :parameters (?x - thing ?y - big)"
        if not self.durative:
            effect = " ".join(self.effects(terms))
            return (
                f"(:action {head} :precondition {self.condition(terms, 2)} :effect (and {effect}))"
            )
        later = self.random.choice([self.comparison(terms), self.literal(terms)])
        conditions = f"(at start {self.condition(terms, 1)}) ({self.random.choice(['over all', 'at end'])} {later})"
        first = self.random.choice([f"(increase (f ?x) {self.number(terms)})", "(q ?x ?y)"])
        last = self.random.choice(
            [f"(decrease (g) {self.number(terms)})", "(increase (f ?y) ?duration)"]
        )
        return f"""(:durative-action {head} :duration (= ?duration (* 2 (h ?x ?y))) :condition (and {conditions})
 :effect (and (at start {first}) (at end {last}) (at end {self.random.choice(["(p ?x)", "(not (p ?y))"])})))"""

    def accepts(self, steps, goal, distances):
        lines = [f"({name} {' '.join(objects)})" for name, objects in steps]
        if self.durative:
            seconds = [2 * distances[objects] for _, objects in steps]
            lines = [
                f"{10 * n}: {line} [{each}]"
                for n, (line, each) in enumerate(zip(lines, seconds, strict=True))
            ]
        return kairos.validate_plan(
            self.domain, self.problem(goal), kairos.parse_plan("\n".join(lines))
        ).valid


def imported(pddl, folder):
    (folder / "d.pddl").write_text(pddl.domain)
    (folder / "p.pddl").write_text(pddl.problem(pddl.goal))
    texts = translate(folder / "d.pddl", folder / "p.pddl")
    for name in (DOMAIN_FILE, WORLD_FILE):
        (folder / name).write_text(texts[name])
    mission = load_any_world(folder / WORLD_FILE).mission
    return start(mission.domain, [], mission.facts, goal=mission.task.goal_texts)


def export_accepts(problem, steps):
    pddl = Pddl(problem)
    plan = kairos.parse_plan("\n".join(map(pddl.call, steps)))
    return kairos.validate_plan(pddl.domain, pddl.problem, plan).valid


def compare(seed, folder, seen):
    """A random walk. Each step that is tried must apply for all or for none, and so must the goal hold."""
    pddl = RandomPddl(seed)
    if pddl.durative and "(not (q ?x ?y)))" in pddl.domain:
        return  # An action may undo its own condition, which the import refuses.
    predictor, task, state = imported(pddl, folder)
    domain = predictor.compiled.domain
    problem = encode(predictor, task, state)
    distances = state.values_of("h")
    calls = []
    steps = []
    for _ in range(8):
        name = pddl.random.choice("mno")
        objects = pddl.random.choice(OBJECTS), pddl.random.choice("ab")
        if pddl.durative and objects[0] == objects[1]:
            continue  # The import rules some of those out: see the page for PlanSys2's users.
        (skill,) = domain.skills[name].decompositions
        predicted = predictor.repredict(plan_tree(domain, task, [(skill.key, objects)]), state)
        applies = predicted is not None
        assert pddl.accepts([*calls, (name, objects)], "(and)", distances) == applies, seed
        anything = replace(problem, goal=every([]))
        assert export_accepts(anything, [*steps, (skill.key, objects)]) == applies, seed
        seen["applies", applies] += 1
        if applies:
            _, state = predicted
            calls.append((name, objects))
            steps.append((skill.key, objects))
    reached = predictor.rewards.goal.holds(state)
    assert pddl.accepts(calls, pddl.goal, distances) == reached == export_accepts(problem, steps), (
        seed
    )
    seen["reached", reached] += 1

    values = [f"(= {state.scene.show(each)} {value})" for each, value in state.values.items()]
    facts = [("p", (x,)) for x in OBJECTS] + [("q", row) for row in product(OBJECTS, repeat=2)]
    literals = [
        ("{}" if each in state else "(not {})").format(state.scene.show(each)) for each in facts
    ]
    assert pddl.accepts(calls, f"(and {' '.join(values + literals)})", distances), seed


def test_the_original_our_prediction_and_the_export_agree(tmp_path, pytestconfig):
    seen = Counter()
    for seed in range(pytestconfig.getoption("--numeric-domains")):
        compare(seed, tmp_path, seen)
    assert min(seen.values()) > 10
    assert len(seen) == 4


TANK = """
(level () :remembered true :value 0)
(rate (?pump) :percepts ((pump ?pump rate ?rate)) :value ?rate)
(pour (?pump) :percepts ((pump ?pump size ?size)) :action ((*pour)) :changes ({change}) :duration {seconds})
"""
PUMPS = [
    Percept("pump", "small", {"rate": 0.1, "size": 1.0}),
    Percept("pump", "large", {"rate": 0.5, "size": 9.0}),
]


def planned(change, goal, seconds="1"):
    domain = parse_domain(TANK.format(change=change, seconds=seconds))
    predictor, task, state = start(domain, PUMPS, read_facts([], domain), goal=goal)
    steps = find_plan(predictor, task, state, repeatable=True)
    assert predict_plan(predictor, task, steps, state)
    return sorted(objects[0] for _, objects in steps)


def test_tenths_add_up_as_people_count_them():
    assert len(planned("(increase (level) (min 0.1 (rate ?pump)))", "(= (level) 0.3)")) == 3
    assert len(planned("(increase (level) 0.1)", "(>= (level) 0.8)")) == 8


def test_min_max_and_abs_are_planned_with_and_other_operators_where_no_step_changes_them():
    change = "(assign (level) (min 4 (+ (level) (sqrt ?size))))"
    assert planned(change, "(< (abs (- (level) 4)) 0.5)") in (
        ["large", "large"],
        ["large", "small"],
    )
    with pytest.raises(NoPlan, match="steps change a quantity within its 'sqrt'"):
        planned(change, "(> (sqrt (level)) 1)")


def test_the_quickest_plan_wins_though_it_has_more_steps():
    assert (
        planned("(increase (level) (* 10 (rate ?pump)))", "(>= (level) 5)", "?size")
        == ["small"] * 5
    )


@pytest.mark.parametrize(
    ("changes", "level"),
    [
        ("(increase (level) 5) (assign (level) 2)", 2),
        ("(assign (level) 2) (decrease (level) 5)", -3),
    ],
)
def test_changes_of_one_quantity_keep_their_order(changes, level):
    assert len(planned(changes, f"(= (level) {level})")) == 1
