import distances
import kairos
import pytest

from icarus_ros.errors import InputError
from icarus_ros.language import yaml_reader
from icarus_ros.planning.importing.translation import translate
from icarus_ros.sim.worlds import load_any_world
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
        ("(total-cost) 1)", "(fuel) (* #t 2))", "d.pddl:15:"),
        (
            "(not (goal ?c))",
            "(not (goal ? c))",
            r"d.pddl:14:55: take out the space after the \?, as in \?c",
        ),
        ("(?c - crate ?v", "(?c - (either crate) ?v", "d.pddl:13:.*either"),
        ("(not (goal ?c))", "(gaol ?c)", "d.pddl:14:.*gaol"),
        ("(goal c2)", "(at 5 (goal c2))", "p.pddl:3:.*timed initial literals"),
        ("(signed) (not", "(preference tidy (signed)) (not", "p.pddl:5:.*preferences"),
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


def test_a_start_may_meet_a_lasting_condition_through_two_equal_parameters(tmp_path):
    domain = DURATIVE.replace("all (busy ?x)", "all (busy ?y)").replace(" (at end (free ?y))", "")
    problem = "(define (problem p) (:domain d) (:objects a b) (:init (free a)) (:goal (done a a)))"
    assert run(tmp_path, domain, problem)["steps"] == ["(work a a)"]


@pytest.mark.parametrize(
    "condition", ["(forall (?c) (> (v ?c) 0))", "(not (exists (?c) (<= (v ?c) 0)))"]
)
@pytest.mark.parametrize(("value", "steps"), [("", []), ("(= (v b) 1)", ["(go)"])])
def test_a_function_with_no_value_is_an_exception_to_forall(tmp_path, condition, value, steps):
    domain = f"""(define (domain d) (:requirements :adl :fluents) (:predicates (done)) (:functions (v ?c))
    (:action go :parameters () :precondition {condition} :effect (done)))"""
    problem = f"(define (problem p) (:domain d) (:objects a b) (:init (= (v a) 1) {value}) (:goal (done)))"
    assert run(tmp_path, domain, problem, expect=int(not steps))["steps"] == steps


def test_a_metric_that_is_not_kept_is_noted(tmp_path):
    files = translate(*write(tmp_path, DOMAIN, PROBLEM.replace("minimize", "maximize")))
    assert files["world.yaml"].startswith("# The metric `maximize (total-cost)` is not kept.")


def test_a_table_of_distances_stays_a_table(tmp_path):
    files = translate(*write(tmp_path, distances.DOMAIN, distances.problem(64, seed=0)))
    assert files["domain.icarus"].count(":action") == 1
    assert len(files["world.yaml"].partition("(:table distance")[2].splitlines()) == 66
    assert len(run(tmp_path, distances.DOMAIN, distances.problem(12, seed=0))["steps"]) >= 3


COMMANDS = """ros2 run plansys2_terminal plansys2_terminal <<EOF
# The crates.
set instance c1 crate
set instance c2 crate
set instance c3 crate
set instance V van
set instance a place
set instance b place
set instance yard place

set predicate (at c1 yard)
set predicate (at c2 yard)
set predicate (at c3 a)
set predicate goal c2
set predicate (at v a)
set predicate (road a yard)
set predicate (road a b)
set predicate (road b yard)
set predicate (road yard a)
set predicate (road b a)
remove predicate (road b a)
remove instance c3
set function (= (length a yard) 1)
set function (= (length a yard) 9)
set function (length a b) 2
set function (= (length b yard) 2.5)
set function (= (length yard a) 9)
set goal (and(signed))
get plan
set goal (and(signed)
             (not (at v a)))
run
EOF"""


def test_plansys2s_commands_give_what_the_problem_does(tmp_path):
    assert translate(*write(tmp_path, DOMAIN, COMMANDS)) == translate(
        *write(tmp_path, DOMAIN, PROBLEM)
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(road a b)", "(road a bb)", "p.pddl:17:.*'bb'"),
        ("(road a b)", "(raod a b)", "p.pddl:17:.*'raod'"),
        ("set instance b place", "set instance b", "p.pddl:8:.*set instance NAME TYPE"),
        ("set instance b", "sett instance b", "p.pddl:8:.*did you mean 'set'"),
        ("(length a b) 2", "(length a b)", "p.pddl:25:.*a function and its value"),
        ("(not (at v a))", "(not (at v))", "p.pddl:30:"),
    ],
)
def test_a_mistake_in_a_command_has_its_own_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        translate(*write(tmp_path, DOMAIN, COMMANDS.replace(old, new)))


def test_many_facts_of_one_predicate_are_one_value_of_the_world(tmp_path, monkeypatch):
    monkeypatch.setattr(yaml_reader, "MAX_VALUES", 100)
    names = [f"o{number}" for number in range(150)]
    init = " ".join(f"(free {name})" for name in names)
    problem = f"(define (problem p) (:domain d) (:objects {' '.join(names)}) (:init (busy o1) {init}) (:goal (done o0 o1)))"
    icarus("import", *write(tmp_path, DURATIVE, problem), "-o", tmp_path / "out")
    facts = load_any_world(tmp_path / "out" / "world.yaml").mission.facts
    assert facts.keys() == {("busy", ("o1",)), *(("free", (name,)) for name in names)}
