import pytest

from icarus_ros.cognition.inference import Inference
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.errors import IcarusError
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.percepts import Percept, parse_percepts
from icarus_ros.language.task import make_task
from support.counting import lines_run


def infer(domain, scene):
    percepts = parse_percepts(scene) if isinstance(scene, str) else scene
    return Inference(parse_domain(domain)).infer(Scene.of(percepts))


def test_each_pattern_matches_a_different_object():
    beliefs = infer("(pair (?a ?b) :percepts ((cup ?a) (cup ?b)))", "(cup x) (cup y)")
    assert beliefs.texts() == ["(pair x y)", "(pair y x)"]


@pytest.mark.parametrize("links", [8, 9, 10, 11, 30])
def test_a_definition_may_have_more_loops_than_python_can_nest(links):
    chain = " ".join(f"(next ?c{number} ?c{number + 1})" for number in range(links))
    domain = f"""(next (?a ?b) :percepts ((cup ?a after ?b)))
                 (far (?c0 ?c{links}) :positives ({chain}))"""
    scene = " ".join(f"(cup c{number} after c{number + 1})" for number in range(links))
    assert infer(domain, scene)["far"] == {("c0", f"c{links}")}


def test_names_match_in_any_case_and_are_reported_as_perceived():
    domain = "(Holding (?B) :PERCEPTS ((HAND ?h Holds ?b) (cup ?b colour Red)))"
    assert infer(domain, "(hand h holds CAFÉ) (Cup Cafe\u0301 COLOUR RED)").texts() == [
        "(holding Cafe\u0301)"
    ]


def test_an_object_may_be_named_by_a_number():
    domain = """(holding (?b) :percepts ((hand ?h holds ?b) (cup ?b)))
                (loose (?b) :percepts ((hand ?h holds ?held) (cup ?b)) :tests ((!= ?held ?b)))"""
    assert infer(domain, "(hand h holds 1) (cup 1) (cup 2)").texts() == ["(holding 1)", "(loose 2)"]


@pytest.mark.parametrize("attributes", [{}, {"x": "far"}, {"x": float("nan")}, {"x": float("inf")}])
def test_arithmetic_on_what_is_no_number_does_not_match(attributes):
    domain = "(away (?c) :percepts ((cup ?c x ?x)) :tests ((not (< ?x 1))))"
    percepts = [Percept("cup", "odd", attributes), Percept("cup", "plain", {"x": 2})]
    assert infer(domain, percepts).texts() == ["(away plain)"]


def test_division_by_zero_fails_the_test_and_nothing_else():
    domain = "(dense (?c) :percepts ((cup ?c m ?m v ?v)) :tests ((> (/ ?m ?v) 1)))"
    assert infer(domain, "(cup a m 1 v 0) (cup b m 2 v 1)").texts() == ["(dense b)"]


def test_python_in_a_domain_stays_text():
    domain = "(exit (?__import__) :percepts ((os.system ?__import__ 1/0 ?x=1 \\n raise)) :tests ((> ?x=1 0)))"
    assert infer(domain, "(os.system k1 1/0 2 \\n raise)").texts() == ["(exit k1)"]


def test_two_percepts_cannot_share_a_name():
    with pytest.raises(IcarusError, match="two percepts are named 'A'"):
        Scene.of([Percept("cup", "a"), Percept("plate", "A")])


def test_a_belief_pays_once_and_the_most_that_any_match_does():
    text = "(fed (?c) :percepts ((cat ?c) (bowl ?b food ?grams)) :reward ?grams)"
    beliefs = infer(text, "(cat tom) (bowl small food 2) (bowl large food 7)")
    assert Rewards(parse_domain(text), None, 0).total(beliefs) == 7


def test_a_tasks_rewards_replace_the_domains():
    text = "(fed (?c) :percepts ((cat ?c)) :reward 1) (awake (?c) :percepts ((cat ?c)) :reward 100)"
    domain = parse_domain(text)
    task = make_task(domain, rewards={"awake": 10, "(fed tom)": 3})
    assert Rewards(domain, task, 0).total(infer(text, "(cat tom) (cat kit)")) == 10 + 10 + 3 + 1


def test_an_effect_overrides_a_derived_concept_only_if_it_has_tests():
    text = """(lit (?l) :percepts ((lamp ?l state on)))
              (dark (?l) :percepts ((lamp ?l)) :negatives ((lit ?l)))
              (hot (?l) :percepts ((lamp ?l heat ?t)) :positives ((lit ?l)) :tests ((> ?t 50)))"""
    inference = Inference(parse_domain(text))
    now = inference.infer(Scene.of(parse_percepts("(lamp a state off heat 20)")))
    after = inference.predict(now, {("hot", ("a",)): True, ("dark", ("a",)): False})
    assert after.texts() == ["(dark a)", "(hot a)"]
    assert inference.predict(after, {("lit", ("a",)): True}).texts() == ["(hot a)", "(lit a)"]


def test_a_belief_that_holds_without_recursion_shields_those_that_rest_on_it():
    text = """(on (?a ?b) :remembered true)
              (unset (?a ?b) :positives ((goal (on ?a ?b))) :negatives ((on ?a ?b)))
              (unset (?a ?b) :positives ((goal (on ?a ?b)) (unset ?b ?c)))"""
    inference = Inference(parse_domain(text))

    def work_to_set_the_second(height):
        tower = [("on", (f"b{level + 1}", f"b{level}")) for level in range(height)]
        now = inference.infer(Scene({}), goal=tower)
        after = inference.predict(now, {tower[0]: True})
        assert after["unset"] == {row for _, row in tower[1:]}
        return lines_run(lambda: inference.predict(after, {tower[1]: True}))

    assert work_to_set_the_second(200) == work_to_set_the_second(20)
