"""No step starts while its `:requires` is false, however it comes to be chosen."""

import pytest

from icarus_ros.cognition.attempts import Status, Verdict
from icarus_ros.cognition.cycle import Pause, Reload, Result
from icarus_ros.cognition.scene import Unseen
from icarus_ros.cognition.settings import LEARNERS
from icarus_ros.explanation.why_skill import Explainer
from icarus_ros.language.domain import parse_domain
from icarus_ros.learning.choosers.catalogue import StoredChooser
from icarus_ros.learning.experience import Experience
from support.rig import Rig

SAW = """
(shut () :percepts ((guard ?g state shut)))
(cut (?p) :percepts ((plank ?p state cut)))
(saw (?p) :percepts ((plank ?p)) :requires ((shut)) :action ((*saw ?p)) :adds ((cut ?p)))
"""
SHUT_GUARD = "(shut-guard () :action ((*shut)) :adds ((shut)))"
MARK = "(mark () :action ((*mark))) (job (?p) :skills ((mark) (saw ?p)))"
REST = "(rest () :action ((*wait 2))) (job (?p) :skills ((rest) (saw ?p)))"


class Sawmill(Rig):
    """A rig whose saw cuts only while its guard is shut."""

    def __init__(self, text, guard="open", **settings):
        scene = f"(guard g state {guard}) (plank p state whole)"
        super().__init__(scene, parse_domain(text), **settings)

    def act(self, start):
        if start.action == "*shut":
            self.set("g", state="shut")
        if start.action == "*saw" and self.objects["g"].attributes["state"] == "shut":
            self.set("p", state="cut")
        return Status.SUCCEEDED


@pytest.mark.parametrize("one_level", [False, True])
def test_the_guard_is_shut_before_the_saw_starts(one_level):
    rig = Sawmill(SAW + SHUT_GUARD, one_level=one_level).assign(goal=["(cut p)"])
    result = rig.finish().result
    assert (rig.steps, result) == (["(shut-guard)", "(saw p)"], Result.SUCCEEDED)


@pytest.mark.parametrize(
    "task", [{"intention": "(saw p)"}, {"intention": "(job p)"}, {"rewards": {"cut": 5}}]
)
def test_a_tree_with_a_step_whose_requirement_would_be_false_does_not_begin(task):
    rig = Sawmill(SAW + MARK).assign(**task)
    result = rig.finish().result
    assert (rig.steps, result) == ([], Result.FAILED)


def test_an_earlier_step_of_the_tree_may_meet_the_requirement():
    rig = Sawmill(SAW + SHUT_GUARD + "(job (?p) :skills ((shut-guard) (saw ?p)))")
    assert rig.assign(intention="(job p)").finish().result is Result.SUCCEEDED
    assert rig.steps == ["(shut-guard)", "(saw p)"]


@pytest.mark.parametrize(("more", "first"), [(MARK, "(mark)"), (REST, "(rest)")])
def test_a_tree_does_not_go_on_once_the_requirement_of_its_next_step_is_lost(more, first):
    rig = Sawmill(SAW + more, guard="shut").assign(intention="(job p)")
    rig.until_started(first)
    rig.set("g", state="open")
    rig.finish()
    assert "(saw p)" not in rig.steps


def test_a_step_does_not_begin_again_after_a_pause_in_which_its_requirement_was_lost():
    rig = Sawmill(SAW + SHUT_GUARD, guard="shut").assign(goal=["(cut p)"])
    rig.until_started("(saw p)")
    rig.ask(Pause("paused"))
    rig.set("g", state="open")
    rig.tick(20)
    rig.ask(Pause(""))
    rig.finish()
    assert rig.steps == ["(saw p)", "(shut-guard)", "(saw p)"]


def test_a_requirement_that_a_reload_adds_holds_for_the_running_tree():
    rig = Sawmill(SAW.replace(":requires ((shut))", "") + MARK).assign(intention="(job p)")
    rig.until_started("(mark)")
    rig.ask(Reload(parse_domain(SAW + MARK)))
    rig.finish()
    assert rig.steps == ["(mark)"]


def test_a_rival_whose_requirement_is_false_preempts_nothing():
    sweep = """(swept () :remembered true)
    (sweep () :action ((*sweep)) :adds ((swept)) :interruptible true)"""
    rig = Sawmill(SAW + sweep, guard="shut")
    plank = rig.objects.pop("p")
    rig.actuator.drains = 100
    rig.assign(rewards={"swept": 1, "cut": 100}).until_started("(sweep)")
    rig.set("g", state="open")
    rig.tick(10)
    rig.objects["p"] = plank
    assert rig.next_attempt().verdict is Verdict.SUCCEEDED


def test_a_step_waits_while_its_requirement_rests_on_a_missing_object():
    rig = Sawmill(
        SAW.replace("(shut ()", "(shut (?g)").replace("((shut))", "((shut ?any))"), "shut"
    )
    rig.tick(5)
    rig.unseen["g"] = Unseen(hidden=False, cause="not detected")
    idle = rig.assign(goal=["(cut p)"]).tick(10).idle
    assert (rig.steps, idle.startswith("waiting to see g before (saw p)")) == ([], True)


@pytest.mark.parametrize("learner", LEARNERS)
def test_no_learner_explores_a_step_whose_requirement_is_false(learner):
    for seed in range(4):
        rig = Sawmill(SAW + SHUT_GUARD, learner=learner, epsilon=1)
        with Experience(None) as experience:
            stored = StoredChooser(rig.domain, rig.settings, experience, seed, "simulated")
        rig.agent.chooser = stored.chooser
        rig.assign(goal=["(cut p)"], rewards={"shut": 1}).finish()
        assert rig.steps == ["(shut-guard)", "(saw p)"]


@pytest.mark.parametrize("question", ["(saw p)", "saw", "(job p)"])
def test_why_names_the_unmet_requirement(question):
    rig = Sawmill(SAW + MARK)
    answer = Explainer.of(rig.agent, rig.tick(5)).answer(question)
    assert "its :requires is not met: (shut) is false" in answer
    assert "g's state is open, not shut" in answer
