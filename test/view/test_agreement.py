"""Over random runs, all that the page says agrees with the cycles as they were, and with `icarus stats`."""

import logging
from collections import Counter, defaultdict
from contextlib import closing
from itertools import pairwise
from random import Random

import pytest
from random_worlds import random_world

from icarus_ros.assembly import Assembly, Pace
from icarus_ros.cognition.attempts import Verdict
from icarus_ros.learning.experience import Experience
from icarus_ros.learning.summary import summarise
from icarus_ros.sim.scripted.run import ScriptedRun, setup_of
from icarus_ros.sim.worlds import load_any_world
from icarus_ros.testing.faults import FaultMaker
from icarus_ros.view import timeline_window
from icarus_ros.view.frame import describe
from icarus_ros.view.history import History
from support.page import CELL, Filming, believed_in, steps_in

LONGEST = 90.0  # Seconds of a run.
MOMENTS = 25  # Of a run, that are looked at closely.
VERDICTS = {verdict.value for verdict in Verdict}


def run_with_faults(world, seed):
    """Its history, its cycles, and the summaries of its experience."""
    history = History(live=False)
    cycles = []
    faults = FaultMaker(world, [2.0, 5.0, 9.0, 14.0, 20.0]).draw(seed, 0)

    def observe(agent):
        return [Filming(history, agent, assembly.estimates), cycles.append]

    setup = setup_of(world, seed, Pace.REPEATABLE)
    with Experience(None) as experience:
        with closing(Assembly(setup, experience, logging.getLogger("icarus_ros"))) as assembly:
            run = ScriptedRun(world, assembly, seed, [each.as_event() for each in faults], observe)
            for _ in run.play():
                if run.now > LONGEST:
                    break
        return history, cycles, summarise(experience)


def check_story(history, cycles):
    events = history.events()
    told = [(event.index, event.text, event.reason) for event in events if event.kind == "attempt"]
    assert told == [
        (
            index,
            f"{each.step} {each.verdict.value} after {each.end - each.start:.1f} s",
            each.reason,
        )
        for index, cycle in enumerate(cycles)
        for each in cycle.attempts
    ]
    endings = [(event.index, event.task, event.good) for event in events if event.kind == "ending"]
    assert sorted(endings) == sorted(
        (index, each.task, each.result == "succeeded")
        for index, cycle in enumerate(cycles)
        for each in cycle.endings
    )
    for event in events:
        cycle = cycles[event.index]
        if event.kind == "choice":
            assert event.question == cycle.activity_of(cycle.started.attempt).skill
        if event.kind == "loss":
            assert event.question in cycles[event.index - 1].beliefs.texts()
            assert event.question not in cycle.beliefs.texts()


def check_totals(history, cycles, summaries):
    timeline = history.timeline()
    shown = {each["skill"]: each for each in timeline["skills"]}
    counted = defaultdict(Counter)
    for summary in summaries:
        counted[summary.skill].update(
            succeeded=summary.successes, failed=summary.attempts - summary.successes
        )
    for skill in counted.keys() | shown.keys():
        verdicts = shown.get(skill, {"verdicts": {}})["verdicts"]
        for verdict in "succeeded", "failed":
            assert verdicts.get(verdict, 0) == counted[skill][verdict], skill

    attempts = [each for cycle in cycles for each in cycle.attempts]
    for skill, total in shown.items():
        own = [each for each in attempts if each.skill == skill]
        if VERDICTS - {"lost"} >= total["verdicts"].keys():
            assert total["verdicts"] == Counter(each.verdict.value for each in own)
            assert total["seconds"] == pytest.approx(
                sum(each.end - each.start for each in own), abs=1e-4
            )
    assert sum(each["seconds"] for each in timeline["idle"]) <= timeline["to"] + 1e-6


def check_lanes(history, monkeypatch):
    """No two bars of a lane overlap. The shares that stand for them add up to the same seconds."""
    with monkeypatch.context() as patch:
        patch.setattr(timeline_window, "MAX_BARS", 10**6)
        timeline = history.timeline()
        patch.setattr(timeline_window, "MAX_BARS", 0)
        crowded = history.timeline()
    end = timeline["to"]
    for lane, binned in zip(timeline["lanes"], crowded["lanes"], strict=True):
        spans = [
            (bar["from"], end if bar["to"] is None else bar["to"], bar["kind"])
            for bar in lane["bars"]
        ]
        assert all(one[1] <= other[0] + 1e-6 for one, other in pairwise(spans)), lane
        for kind, shares in binned.get("shares", {}).items():
            seconds = sum(to - start for start, to, each in spans if each == kind)
            assert sum(shares) * end / len(shares) == pytest.approx(seconds, abs=0.01)


def check_moment(history, index, cycle):
    with history.moment(index) as moment:
        frame = describe(moment)
        weighed = [
            row for row in frame["candidates"] if "value" in row and row["skill"] != "(plan)"
        ]
        answers = {row["skill"]: moment.why(row["skill"]) for row in weighed}
    assert (frame["unknown"], frame["number"]) == ("", cycle.number)
    assert sorted(steps_in(frame)) == sorted(cycle.steps)
    assert believed_in(frame) == cycle.beliefs.texts()
    assert frame["queue"]["count"] == len(cycle.queue)
    assert {event.task for event in frame["task"]} <= {cycle.task, ""} or not cycle.task

    marked = [row["skill"] for row in frame["candidates"] if row["role"]]
    if cycle.present:
        assert {each.skill for each in cycle.activities if each.skill and each.step} <= set(marked)
    if cycle.started:
        winner = cycle.activity_of(cycle.started.attempt).skill
        assert marked[0] == frame["candidates"][0]["skill"] == winner
        for skill, answer in answers.items():
            assert skill == winner or not ("it is the best" in answer or "it is the tree" in answer)
    for row in weighed:
        assert f"A = {row['value']:.4g}" in answers[row["skill"]]

    window = history.timeline(frame["position"], frame["position"])
    for report in cycle.activities:
        for resource in report.uses if report.unjudged else ():
            bars = [
                bar for lane in window["lanes"] if lane["name"] == resource for bar in lane["bars"]
            ]
            assert report.step.step in [bar["label"] for bar in bars], resource


def check_run(world, seed, monkeypatch):
    """Returns whether it had a plan, and whether it had actions side by side."""
    history, cycles, summaries = run_with_faults(world, seed)
    if not cycles:
        return False, False
    check_story(history, cycles)
    check_totals(history, cycles, summaries)
    check_lanes(history, monkeypatch)
    starts = [index for index, cycle in enumerate(cycles) if cycle.started]
    others = Random(seed).sample(range(len(cycles)), min(MOMENTS, len(cycles)))
    for index in sorted({*starts[:MOMENTS], *others}):
        check_moment(history, index, cycles[index])
    has_plan = any(cycle.skill == "(plan)" for cycle in cycles)
    return has_plan, any(sum(bool(each.uses) for each in cycle.activities) > 1 for cycle in cycles)


def test_the_page_agrees_with_random_worlds_under_random_faults(monkeypatch):
    runs = [check_run(random_world(seed), seed, monkeypatch) for seed in range(25)]
    plans, overlaps = zip(*runs, strict=True)
    assert (any(plans), any(overlaps)) == (True, True)


@pytest.mark.parametrize("name", ["cell.yaml", "post.yaml", "tending.yaml"])
def test_the_page_agrees_with_the_examples_under_random_faults(name, monkeypatch):
    world = load_any_world(CELL.with_name(name))
    for seed in range(2):
        check_run(world, seed, monkeypatch)
