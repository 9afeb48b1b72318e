"""What a server answers is a belief, and what a skill expects is only a prediction."""

import pytest

from icarus_ros.api import Executive, Outcome, Result, Start, Status
from support.scripted import play

LINE = """
(part (?part) :remembered true)
(inspected (?part) :remembered true)
(passed (?part) :remembered true)
(shipped (?part) :remembered true)
(scrapped (?part) :remembered true)
(gone (?part) :positives ((shipped ?part)))
(gone (?part) :positives ((scrapped ?part)))
(inspect (?part) :conds ((part ?part)) :action ((*inspect ?part)) :adds ((inspected ?part)) :expects ((passed ?part)))
(ship (?part) :conds ((passed ?part)) :action ((*ship ?part)) :adds ((shipped ?part)))
(scrap (?part) :conds ((inspected ?part) (not (passed ?part))) :action ((*scrap ?part)) :adds ((scrapped ?part)))
"""
TREES = """
(sort (?part) :conds ((part ?part)) :skills ((inspect ?part) (ship ?part)))
(sort (?part) :conds ((part ?part)) :skills ((scrap ?part)))
"""
BAD_AT_FIRST = """
scene: (thing p flaws 1)
facts: ["(part p)"]
actions: {"*inspect": {reply: {"(passed $1)": (= $1.flaws 0)}, sets: {$1.flaws: 0}}}
"""
QUICK = {"rate": 200, "patience": 0.02, "plan_time": 0, "facts": "(part p)"}


@pytest.mark.parametrize("domain", [LINE, LINE + TREES], ids=["plans", "trees"])
@pytest.mark.parametrize(
    "event", ["", "{at: 5.5, agent: crash}, {at: 9, agent: answer}, {at: 10, agent: retry}"]
)
def test_the_first_answer_decides(tmp_path, domain, event):
    world = f'goal: ["(gone p)"]\nevents: [{event}]\nexpect: {{steps: [(inspect p), (scrap p)]}}'
    play(tmp_path, BAD_AT_FIRST + world, domain)


@pytest.mark.parametrize("domain", [LINE, LINE + TREES], ids=["plans", "trees"])
@pytest.mark.parametrize("goal", ["(shipped p)", "(passed p)"])
def test_a_no_is_not_asked_again_and_is_the_reason(tmp_path, domain, goal):
    world = f'goal: ["{goal}"]\nexpect: {{result: failed, attempts: 1}}'
    assert "s: (inspect p) answered (not (passed p)); " in play(
        tmp_path, BAD_AT_FIRST + world, domain
    )


def test_what_is_only_expected_is_never_remembered(tmp_path):
    world = """
facts: ["(part p)"]
goal: ["(gone p)"]
expect: {beliefs: ["(inspected p) (not (passed p)) (scrapped p)"]}
"""
    play(tmp_path, world, LINE + TREES)


def test_an_answer_that_comes_after_a_pause_counts(tmp_path):
    world = """
facts: ["(part p)"]
goal: ["(gone p)"]
actions: {"*inspect": {reply: {"(passed $1)": true}, stoppable: false, seconds: 20}}
events: [{at: 1, agent: pause, for: 30}]
expect: {steps: [(inspect p), (ship p)]}
"""
    play(tmp_path, world, LINE + TREES)


def sort(inspect):
    done = []
    actions = {
        "inspect": inspect,
        "ship": lambda _: done.append("ship"),
        "scrap": lambda _: done.append("scrap"),
    }
    with Executive(LINE + TREES, actions, **QUICK) as executive:
        return executive.run(list, goal="(gone p)"), done


async def later(part):
    return f"(passed {part})"


@pytest.mark.parametrize(
    ("inspect", "step"),
    [
        (lambda part: f"(passed {part})", "ship"),
        (lambda part: ["(PASSED p)"], "ship"),
        (later, "ship"),
        (lambda part: "(not (passed p))", "scrap"),
        (lambda part: "ok", "scrap"),
        (lambda part: [1, 2], "scrap"),
    ],
)
def test_a_function_answers_with_facts_and_may_return_anything_else(inspect, step):
    ending, done = sort(inspect)
    assert (ending.result, done) == (Result.SUCCEEDED, [step])


def test_a_misspelt_answer_neither_ships_nor_scraps():
    ending, done = sort(lambda part: "(pased p)")
    assert (ending.result, done) == (Result.FAILED, [])
    assert "its answer cannot be read" in ending.reason
    assert "did you mean 'passed'" in ending.reason


def test_an_actuators_outcome_has_facts():
    class Passing:
        def __init__(self):
            self.reports = []
            self.actions = []

        def submit(self, command: Start):
            self.actions.append(command.action)
            self.reports.append(Outcome(command.attempt, Status.SUCCEEDED, facts=["(passed p)"]))

        def drain(self):
            return [self.reports.pop()] if self.reports else []

    actuator = Passing()
    with Executive(LINE + TREES, actuator, **QUICK) as executive:
        executive.run(list, goal="(gone p)")
    assert actuator.actions == ["*inspect", "*ship"]


def test_a_skill_that_finds_its_part_goes_on_from_an_earlier_answer(tmp_path):
    domain = LINE + "(sort (?part) :skills ((inspect ?part) (ship ?part)))"
    world = 'facts: ["(part p) (inspected p) (passed p)"]\ngoal: [(gone p)]\nexpect: {steps: [(ship p)]}'
    play(tmp_path, world, domain)
