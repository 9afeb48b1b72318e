"""A cycle does no work for the remembered facts that have not changed."""

import random
from itertools import count

import pytest

from icarus_ros.api import Executive, Percept
from icarus_ros.cognition.fact_set import NO_FACTS, FactSet
from icarus_ros.cognition.inference import Inference
from icarus_ros.cognition.matching import query_compiler
from icarus_ros.cognition.matching.relations import Relation
from icarus_ros.cognition.memory import remembered_relations
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.value_facts import value_fact
from support.counting import lines_run
from support.store import DOMAIN, Store


def work_in_each_case(folder, parts):
    with Store(folder, parts) as store:

        def restless():
            store.step(2)
            store.step(4, boxes=4, lifted=True)
            store.step(2, unseen=True)

        def another_task():
            store.executive.assign(goal="(at b1)")
            store.step(4)
            store.executive.tell("(at b0) (not (at b1))")
            store.step()

        tasks = [
            None,
            {"goal": "(near p0) (kept ?any)", "maintain": True},
            {"goal": "(at nowhere)", "skills": "clear-away", "maintain": True},
            {"goal": "(gone p0)", "skills": "clear-away"},
        ]
        work = []
        for task in tasks:
            if task:
                store.executive.assign(**task)
            restless()  # Indexes are built once.
            work.append(lines_run(restless))
        assert store.step().step == "(clear-away p0)"
        another_task()
        return [*work, lines_run(another_task)]


def test_no_line_is_run_for_a_fact_that_has_not_changed(tmp_path):
    work_with_few = work_in_each_case(tmp_path / "few", 1100)
    work_with_many = work_in_each_case(tmp_path / "many", 4400)
    for few, many in zip(work_with_few, work_with_many, strict=True):
        assert many < few + 1000


def test_beliefs_share_memorys_rows_and_a_change_leaves_other_concepts_alone(tmp_path):
    with Store(tmp_path, 1100) as store:
        before = store.step()
        store.executive.tell("(at b7)")
        after = store.step()
    for name in ("in", "distance"):
        assert after.beliefs.relations[name] is before.beliefs.relations[name]
        assert after.beliefs.relations[name] in after.remembered.relations.values()


@pytest.mark.parametrize("seed", range(5))
def test_a_fact_set_is_like_a_plain_set(seed):
    rng = random.Random(seed)
    possible = [(name, tuple(row)) for name in "pq" for row in ("", "a", "b", "ab")]
    possible += [value_fact(("p", ("a",)), value) for value in (1, 2)]
    facts = NO_FACTS
    plain = frozenset()
    for _ in range(100):
        stated = rng.sample(possible, rng.randrange(3))
        retracted = rng.sample(possible, rng.randrange(4))
        changed = facts.changed(stated, retracted)
        expected = plain.difference(retracted).union(stated)
        gained, lost = changed.changes_since(facts)
        assert (set(gained), set(lost)) == (expected - plain, plain - expected)
        assert (changed is facts) == (changed == facts) == (expected == plain)
        assert changed == expected == FactSet.of(expected)
        assert {fact for fact in possible if fact in changed} == expected
        facts = changed
        plain = expected


def test_beliefs_that_are_brought_up_to_date_equal_those_inferred_plainly(monkeypatch):
    ranging = "(visit (?from ?to) :tests ((> (distance ?from ?to) 0)) :action ((*go)))"
    wanted = "(wanted (?bin) :positives ((goal (at ?bin))))"
    domain = parse_domain(DOMAIN + ranging + wanted)
    inference = Inference(domain)
    rng = random.Random(0)
    names = ["a", "b", "c", "d", "e"]
    facts = NO_FACTS
    beliefs = inference.infer(Scene({}))
    for _ in range(150):
        pair = tuple(rng.sample(names, 2))
        fact = rng.choice([("in", pair), value_fact(("distance", pair), rng.randrange(3))])
        old = [fact, *facts.values_of(("distance", pair))]
        facts = facts.changed([fact] if rng.random() < 0.3 else [], old)
        boxes = rng.sample(names, rng.randrange(3))
        scene = Scene.of(Percept("box", name, {"x": rng.choice([0.0, 99.0])}) for name in boxes)
        goal = [("at", (rng.choice(names),))]
        plain = inference.infer(scene, None, goal, set(facts))
        with monkeypatch.context() as patch:
            patch.setattr(query_compiler, "LARGE", 0)
            primitives = {**inference.perceive(scene), **inference.goal_rows(goal)}
            remembered = remembered_relations(facts, domain)
            beliefs = inference.derive(scene, primitives, beliefs, goal, remembered)
        assert beliefs.values == plain.values
        for name, relation in plain.relations.items():
            assert beliefs[name] == relation.rows, name


def test_the_rows_about_some_objects_are_found_at_any_position():
    relation = Relation({("a", "b"), ("b", "c"), ("c", "d"), ("b", "b")})
    assert sorted(relation.rows_about({"b", "z"})) == [("a", "b"), ("b", "b"), ("b", "c")]


def test_remembered_facts_do_not_count_against_the_limit_of_beliefs(tmp_path, monkeypatch):
    monkeypatch.setattr("icarus_ros.cognition.matching.limits.MAX_BELIEFS", 3000)
    with Store(tmp_path, 2500) as store:
        assert len(store.step().beliefs["kept"]) == 2500


def test_saying_why_a_guard_is_false_compiles_nothing_the_second_time(monkeypatch):
    domain = """(shut () :percepts ((door ?door open 0)))
    (work () :guard ((shut)) :action ((*work)))"""
    with Executive(domain, {"work": print}, clock=count().__next__, confirm_frames=1) as executive:
        executive.assign(intention="work")
        door = [Percept("door", "d", {"open": 1})]
        for _ in range(4):
            executive.step(door)
        monkeypatch.delattr(query_compiler, "_Writer")
        assert "(shut) is false" in executive.step(door).idle
