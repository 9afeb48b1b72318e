"""What would hold up a cycle is refused, with the cause."""

import pytest

from icarus_ros.cognition.attempts import Cancel, Verdict
from icarus_ros.cognition.cycle import Result
from icarus_ros.errors import InputError
from icarus_ros.explanation.why_skill import Explainer
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.percepts import Percept
from support.rig import BLOCKS, Rig, table


def crowd(rig, count, spacing):
    size = {"y": 1, "z": 0.02, "yaw": 0, "height": 0.04}
    rig.objects |= {
        f"n{i}": Percept("block", f"n{i}", {"x": spacing * i, **size}) for i in range(count)
    }


@pytest.mark.parametrize(
    ("concept", "cause"),
    [
        (
            "(four (?a ?b ?c ?d) :percepts ((block ?a) (block ?b) (block ?c) (block ?d)))",
            "<domain>:1:32",
        ),
        ("(three (?a ?b ?c) :percepts ((block ?a) (block ?b) (block ?c)))", "'three'"),
        ("(three (?a ?b ?c) :positives ((clear ?a) (clear ?b) (clear ?c)))", "'three'"),
    ],
)
def test_an_explosive_definition_fails_the_task_with_its_name_or_place(concept, cause):
    rig = Rig("(hand h holds nothing)", parse_domain(concept + BLOCKS.text), patience=0.1)
    crowd(rig, 100 if "four" in concept else 50, 0.1)
    ending = rig.assign(goal=["(on n0 n1)"]).finish()
    assert (ending.result, rig.steps) == (Result.FAILED, [])
    assert f"{cause} is over the limit" in ending.reason


def test_a_scene_that_cannot_be_matched_stops_the_step_and_work_resumes_when_it_is_over():
    rig = table(a=(0.2, 0), b=(0.4, 0)).assign(goal=["(on a b)"])
    rig.until_started("(pickup a)")
    before = dict(rig.objects)
    crowd(rig, 2000, 0)
    cycle = rig.tick()
    assert [type(command) for command in cycle.commands] == [Cancel]
    assert "over the limit of 2,000,000 partial matches" in cycle.idle
    rig.objects = before
    assert (rig.finish().result, rig.attempts[0].verdict) == (Result.SUCCEEDED, Verdict.LOST)


def test_a_question_about_too_many_combinations_is_refused_and_a_narrower_one_answered():
    rig = table()
    crowd(rig, 1000, 0.1)
    explainer = Explainer.of(rig.agent, rig.tick(4))
    with pytest.raises(
        InputError, match="over the limit of 100,000 matches; name some of its objects"
    ):
        explainer.answer("(three-tower ?x ?y ?z)")
    assert "(on n1 ?y)" in explainer.answer("(three-tower n1 ?y ?z)")
