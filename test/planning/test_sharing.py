"""Plans whose steps overlap, and durative actions that are imported."""

import logging
from contextlib import closing

import kairos
import pytest

from icarus_ros.assembly import Assembly, Pace
from icarus_ros.learning.experience import Experience
from icarus_ros.planning import solving
from icarus_ros.planning.importing.translation import DOMAIN_FILE, WORLD_FILE, translate
from icarus_ros.sim.scripted.run import ScriptedRun, setup_of
from support.scripted import scripted
from support.spans import Timed

DOMAIN = """
(define (domain yard)
  (:requirements :strips :typing :durative-actions :negative-preconditions :duration-inequalities)
  (:types robot crate)
  (:predicates (free ?r - robot) (fetched ?c - crate) (weighed ?c - crate) (noted ?c - crate) (scales-busy) (quiet))
  (:durative-action fetch :parameters (?r - robot ?c - crate) :duration (= ?duration 6)
    :condition (at start (free ?r))
    :effect (and (at start (not (free ?r))) (at end (free ?r)) (at end (fetched ?c))))
  (:durative-action weigh :parameters (?r - robot ?c - crate) :duration (= ?duration 2)
    :condition (and (at start (free ?r)) (over all (fetched ?c)) (at start (not (scales-busy))))
    :effect (and (at start (not (free ?r))) (at end (free ?r)) (at end (weighed ?c))
                 (at start (scales-busy)) (at end (not (scales-busy)))
                 (at start (not (quiet))) (at end (quiet))))
  (:durative-action note :parameters (?c - crate) :duration (= ?duration 3)
    :condition (over all (quiet)) :effect (at end (noted ?c))))
"""
PROBLEM = """
(define (problem three) (:domain yard) (:objects r1 r2 r3 - robot c1 c2 c3 - crate)
  (:init (free r1) (free r2) (free r3) (quiet))
  (:goal (and (weighed c1) (weighed c2) (weighed c3) (noted c1) (noted c2))))
"""


@pytest.fixture
def job(tmp_path):
    (tmp_path / "d.pddl").write_text(DOMAIN)
    (tmp_path / "p.pddl").write_text(PROBLEM)
    texts = translate(tmp_path / "d.pddl", tmp_path / "p.pddl")
    return texts[WORLD_FILE].partition("\n")[2], texts[DOMAIN_FILE]


def is_valid(spans):
    """Steps that meet are set a little apart, as PDDL asks."""
    lines = [f"{s.start + 0.002:.3f}: {s.step} [{s.end - s.start - 0.004:.3f}]" for s in spans]
    domain = kairos.parse_domain(DOMAIN.replace("(= ?duration", "(<= ?duration"))
    report = kairos.validate(
        kairos.parse_problem(PROBLEM, domain), kairos.parse_plan("\n".join(lines))
    )
    return report.status.name == "VALID"


def test_locks_become_resources_and_the_robots_share_the_work(tmp_path, job):
    world, domain = job
    assert ":uses      ((free ?r) (scales-busy) (quiet))" in domain
    run = Timed(tmp_path, world, domain)
    assert run.seconds < 13  # Three fetches at once, and then one weighing after another.
    assert run.overlap("(note c1)", "(note c2)")
    assert is_valid(run.spans)
    *earlier, last = run.spans
    assert not is_valid([*earlier, last._replace(start=last.start - 1, end=last.end - 1)])


def test_a_plan_is_mended_while_its_other_steps_go_on(tmp_path, job):
    world, domain = job
    world += 'actions: {"*fetch": [{if: (= $1 r1), seconds: 0.5, fails: 1}, {seconds: 6}]}'
    run = Timed(tmp_path, world, domain.replace(":deadline  none", ":tries 1"))
    assert {span.verdict for span in run.spans if "r1" not in span.step} == {"succeeded"}
    assert "0.9 to follow the steps in flight, chose (plan)" in run.story
    assert is_valid([span for span in run.spans if span.verdict == "succeeded"])


def test_the_share_of_a_robot_that_is_away_is_planned_anew_while_the_others_work(tmp_path, job):
    world, domain = job
    world += """actions: {"*fetch": {server: "{$1}/do", seconds: 20}, "*weigh": {server: "{$1}/do"}}
events: [{at: 0, stops: r1/do}]"""
    run = Timed(tmp_path, world, domain)
    assert "to follow the steps in flight, chose (plan)" in run.story
    assert not any("r1" in span.step for span in run.spans)


def test_a_slow_robot_is_given_less_work_once_its_pace_is_known(tmp_path, job):
    world, domain = job
    world += """actions:
      "*fetch": [{if: (= $1 r1), seconds: 24}, {seconds: 6}]
      "*weigh": [{if: (= $1 r1), seconds: 8}, {seconds: 2}]"""
    loaded = scripted(tmp_path, world, domain)
    seconds = []
    setup = setup_of(loaded, 0, Pace.REPEATABLE)
    with Experience(None) as file, closing(Assembly(setup, file, logging)) as assembly:
        for _ in range(3):
            run = ScriptedRun(loaded, assembly, 0)
            assert list(run.play())[-1].endings[0].result.value == "succeeded"
            seconds.append(run.done_at)
    assert seconds[0] > 24
    assert seconds[2] < 18


FLEET = """
(at (?r ?p) :remembered true) (in (?b ?p) :remembered true) (has (?r ?b) :remembered true)
(empty (?r) :remembered true) (place (?p) :remembered true)
(drive (?r ?to) :conds ((at ?r ?from) (place ?to)) :uses (?r) :action ((*drive ?r ?to))
 :adds ((at ?r ?to)) :deletes ((at ?r ?from)) :duration 10)
(load (?r ?b ?p) :conds ((at ?r ?p) (in ?b ?p) (empty ?r)) :uses (?r) :action ((*load ?r ?b))
 :adds ((has ?r ?b)) :deletes ((in ?b ?p) (empty ?r)) :duration 2)
(drop (?r ?b ?p) :conds ((at ?r ?p) (has ?r ?b)) :uses (?r) :action ((*drop ?r ?b))
 :adds ((in ?b ?p) (empty ?r)) :deletes ((has ?r ?b)) :duration 2)
"""


def test_whole_errands_are_handed_over_even_if_no_search_with_time_finds_a_plan(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(solving, "solve_timed_repeatably", lambda *_: [])
    facts = [f"(at r{n} home) (empty r{n}) (place p{n}) (in b{n} p{n})" for n in (1, 2, 3)]
    world = f"facts: [(place out) {' '.join(facts)}]\ngoal: [(in b1 out) (in b2 out) (in b3 out)]"
    run = Timed(tmp_path, world, FLEET)
    assert (len(run.steps), run.seconds < 25) == (12, True)
