"""Small domains of primitive skills, and skills learned for them."""

import random
from functools import cache
from itertools import pairwise

from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.foresight import Rollout
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.percepts import parse_percepts
from icarus_ros.language.task import read_facts
from icarus_ros.skill_learning.examples import Problem, planned
from icarus_ros.skill_learning.learner import learn_hierarchy

CRATES = """
(crate (?c) :remembered true)
(on (?c ?d) :remembered true)
(down (?c) :remembered true)
(held (?c) :remembered true)
(bare (?c) :positives ((crate ?c)) :negatives ((on ?top ?c) (held ?c)))
(idle () :negatives ((held ?c)))
(lift (?c) :conds ((down ?c) (bare ?c) (idle)) :action ((*lift ?c)) :adds ((held ?c)) :deletes ((down ?c)))
(lift-off (?c ?d) :conds ((on ?c ?d) (bare ?c) (idle)) :action ((*lift ?c)) :adds ((held ?c))
 :deletes ((on ?c ?d)))
(lower (?c) :conds ((held ?c)) :action ((*lower ?c)) :adds ((down ?c)) :deletes ((held ?c)))
(lower-on (?c ?d) :conds ((held ?c) (bare ?d)) :action ((*lower ?c)) :adds ((on ?c ?d)) :deletes ((held ?c)))
"""

POST = """
(road (?a ?b) :remembered true)
(at (?place) :remembered true)
(lies (?letter ?place) :remembered true)
(carried (?letter) :remembered true)
(drive (?from ?to) :conds ((at ?from) (road ?from ?to)) :action ((*drive ?to)) :adds ((at ?to))
 :deletes ((at ?from)))
(collect (?letter ?place) :conds ((at ?place) (lies ?letter ?place)) :action ((*collect ?letter))
 :adds ((carried ?letter)) :deletes ((lies ?letter ?place)))
(leave (?letter ?place) :conds ((at ?place) (carried ?letter)) :action ((*leave ?letter))
 :adds ((lies ?letter ?place)) :deletes ((carried ?letter)))
"""


def piles(seed, count):
    """The facts and the goal of a problem in `CRATES`."""
    rng = random.Random(seed)
    names = [f"c{number}" for number in range(count)]

    def arranged():
        order = rng.sample(names, count)
        literals = [f"(down {order[0]})"]
        for under, crate in pairwise(order):
            literals.append(f"(on {crate} {under})" if rng.random() < 0.75 else f"(down {crate})")
        return literals

    return " ".join([*(f"(crate {name})" for name in names), *arranged()]), " ".join(arranged())


def roads(*places):
    """Facts that join each place to the next, both ways."""
    return " ".join(f"(road {a} {b}) (road {b} {a})" for a, b in pairwise(places))


def problem(compiled, facts, goal, scene=""):
    stated = read_facts([facts], compiled.domain)
    start = compiled.inference.infer(Scene.of(parse_percepts(scene) if scene else []), facts=stated)
    return Problem("test", (goal,), start, Settings())


@cache
def learn(text, *problems):
    """The text of a domain with what it learns from some problems. Each is facts, a goal, and maybe a scene."""
    compiled = CompiledDomain(parse_domain(text))
    posed = [problem(compiled, *each) for each in problems]
    examples = [planned(each, compiled) for each in posed]
    return learn_hierarchy(compiled, examples, posed).text


def learned_crates():
    return learn(CRATES, *(piles(seed, 4) for seed in range(6)))


def learned_post(domain=POST):
    return learn(domain, (f"{roads(*'abcd')} (at b) (lies x d)", "(lies x a)"))


def roll_out(text, facts, goal, scene=""):
    compiled = CompiledDomain(parse_domain(text))
    predictor, task, beliefs = problem(compiled, facts, goal, scene).posed_in(compiled)
    rollout = Rollout(predictor, task.skills, beliefs)
    rollout.advance()
    return rollout


def steps_of(rollout):
    return [step.instance for tree in rollout.trees for step in tree.steps()]
