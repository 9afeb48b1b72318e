import kairos
import pytest

from icarus_ros.errors import InputError
from icarus_ros.planning.importing.translation import translate
from support.command import icarus, icarus_json

DOMAIN = """(define (domain Depot)
(:requirements :adl :derived-predicates :action-costs :fluents :durative-actions :timed-initial-literals)
(:types crate van - thing  thing place)
(:constants yard - place)
(:predicates (at ?t - thing ?p - place) (in ?c - crate ?v - van) (road ?a ?b - place) (goal ?c - crate)
  (tidy ?p - place) (reach ?a ?b - place) (signed))
(:functions (total-cost) (length ?a ?b - place) (fuel))
(:derived (reach ?a ?b - place) (or (road ?a ?b) (exists (?m - place) (and (road ?a ?m) (reach ?m ?b)))))
(:derived (tidy ?p - place) (forall (?c - crate) (imply (at ?c ?p) (goal ?c))))
(:action move :parameters (?v - van ?a ?b - place)
  :precondition (and (at ?v ?a) (road ?a ?b) (not (= ?a ?b)))
  :effect (and (not (at ?v ?a)) (at ?v ?b) (increase (total-cost) (length ?a ?b))))
(:action load :parameters (?c - crate ?v - van ?p - place)
  :precondition (and (at ?c ?p) (at ?v ?p) (not (goal ?c)))
  :effect (and (not (at ?c ?p)) (in ?c ?v) (increase (total-cost) 1)))
(:action wait :parameters () :precondition (and (tidy yard) (reach yard yard)) :effect (signed)))
"""
PROBLEM = """(define (problem p) (:domain depot)
(:objects c1 c2 - crate v - van a b - place)
(:init (at c1 yard) (at c2 yard) (goal c2) (at v a) (road a yard) (road a b) (road b yard) (road yard a)
  (= (length a yard) 9) (= (length a b) 2) (= (length b yard) 2.5) (= (length yard a) 9) (= (total-cost) 0))
(:goal (and (signed) (not (at v a))))
(:metric minimize (total-cost)))
"""
DURATIVE = """(define (domain d) (:requirements :durative-actions :negative-preconditions)
(:predicates (free ?x) (busy ?x) (done ?x ?y))
(:durative-action work :parameters (?x ?y) :duration (= ?duration 7)
  :condition (and (at start (free ?x)) (over all (busy ?x)) (at end (free ?y)))
  :effect (and (at start (not (free ?x))) (at start (busy ?x)) (at end (not (busy ?x)))
               (at end (free ?x)) (at end (done ?x ?y)))))
"""


def write(folder, domain, problem):
    paths = [folder / "d.pddl", folder / "p.pddl"]
    for path, text in zip(paths, (domain, problem), strict=True):
        path.write_text(text, encoding="utf-8", newline="")
    return paths


def run(folder, domain, problem, expect=0):
    icarus("import", *write(folder, domain, problem), "-o", folder / "out")
    return icarus_json("run", folder / "out" / "world.yaml", expect=expect)


def test_an_imported_problem_runs_by_its_cheapest_plan_which_is_valid_for_the_original(tmp_path):
    steps = run(tmp_path, DOMAIN, PROBLEM)["steps"]
    assert steps == ["(move v a b)", "(move v b yard)", "(load c1 v yard)", "(wait)"]
    assert kairos.validate_plan(DOMAIN, PROBLEM, kairos.parse_plan("\n".join(steps))).valid
    assert icarus_json("plan", tmp_path / "out" / "world.yaml")["steps"] == steps
    icarus("check", "--world", tmp_path / "out" / "world.yaml", "--strict")


@pytest.mark.parametrize(
    ("goal", "steps"), [("(done a b) (not (busy a))", ["(work a b)"]), ("(done a a)", [])]
)
def test_a_durative_action_is_its_net_effect_and_cannot_undo_its_own_condition(
    tmp_path, goal, steps
):
    problem = f"(define (problem p) (:domain d) (:objects a b) (:init (free a) (free b)) (:goal (and {goal})))"
    assert run(tmp_path, DURATIVE, problem, expect=int(not steps))["steps"] == steps


def test_files_as_windows_saves_them_and_in_capitals_give_the_same(tmp_path):
    clean = translate(*write(tmp_path, DOMAIN, PROBLEM))
    odd = ['\ufeff; it\'s, "odd"\r\n' + t.upper().replace("\n", "\r\n") for t in (DOMAIN, PROBLEM)]
    assert translate(*write(tmp_path, *odd)) == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (":effect (signed)", ":effect (when (signed) (signed))", "d.pddl:16:.*conditional effects"),
        (":effect (signed)", ":effect (forall (?c - crate) (goal ?c))", "d.pddl:16:.*universal"),
        (":effect (signed)", ":effect (decrease (fuel) 1)", "d.pddl:16:.*numeric fluents"),
        ("(not (goal ?c))", "(> (fuel) 1)", "d.pddl:14:.*numeric fluents"),
        ("(not (goal ?c))", "(= (fuel) 1)", "d.pddl:14:.*numeric fluents"),
        ("(not (goal ?c))", "(or (signed) (goal ?c))", "d.pddl:14:.*disjunctive"),
        ("(not (goal ?c))", "(not (and (signed) (goal ?c)))", "d.pddl:14:.*negated formulas"),
        ("(total-cost) 1)", "(total-cost) (* 2 (fuel)))", "d.pddl:15:.*numeric expressions"),
        ("(?c - crate ?v", "(?c - (either crate) ?v", "d.pddl:13:.*either"),
        ("(not (goal ?c))", "(gaol ?c)", "d.pddl:14:.*gaol"),
        ("(goal c2)", "(at 5 (goal c2))", "p.pddl:3:.*timed initial literals"),
        ("minimize", "maximize", "p.pddl:6:.*metrics"),
        ("(not (at v a))", "(exists (?c - crate) (in ?c v))", "p.pddl:5:.*existential"),
    ],
)
def test_what_has_no_counterpart_is_refused_with_its_line_and_its_name(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        translate(*write(tmp_path, DOMAIN.replace(old, new), PROBLEM.replace(old, new)))


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "world.yaml").write_text("mine")
    refusal = icarus("import", *write(tmp_path, DOMAIN, PROBLEM), "-o", tmp_path, expect=2)
    assert ("already exists" in refusal.stderr, (tmp_path / "domain.icarus").exists()) == (
        True,
        False,
    )


def test_requirements_need_not_be_declared_and_no_two_actions_get_one_name(tmp_path):
    bare = DOMAIN.replace(" :fluents", "").replace(":action load", ":action do-move")
    text = translate(*write(tmp_path, bare, PROBLEM))["domain.icarus"]
    assert ("(*do-do-move ?v" in text, "(*do-move ?c" in text) == (True, True)


def test_a_lasting_condition_that_is_derived_from_what_the_start_changes_is_refused(tmp_path):
    derived = "(done ?x ?y) (idle ?x)) (:derived (idle ?x) (free ?x))"
    domain = DURATIVE.replace("(done ?x ?y))\n", derived).replace("all (busy", "all (idle")
    with pytest.raises(InputError, match="own start may change"):
        translate(write(tmp_path, domain, "")[0], None)
