import random

import pytest

from icarus_ros.cognition.attempts import Status
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.errors import InputError
from icarus_ros.explanation.why_skill import Explainer
from icarus_ros.language.domain import load_domain, parse_domain
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import Estimates
from icarus_ros.shipped import find_domain
from support.random_domains import random_domain, random_fact, random_percepts
from support.rig import OFFICE, Rig

CUBE = "yaw 0 width 0.04 depth 0.04 height 0.04"
TABLE = f"""(table t z 0) (hand h holds nothing) (spot s x 0.3 y 0.3) (block flat x 1 y 1)
(block A x 0.531 y 0 z 0.06 {CUBE}) (block b x 0.5 y 0 z 0.02 {CUBE})
(block c x 0.5 y 0.2 z 0.02 {CUBE}) (block d x 0.5 y 0.2 z 0.06 {CUBE})"""


def ask(rig, question):
    return Explainer.of(rig.agent, rig.tick()).answer(question)


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("(on a b)", "(on A b) is false, because\n  the x offset is 0.031 and the limit 0.028"),
        ("(stack ?x ?x)", "because\n  it would need one object in two roles"),
        ("(holding ?x)", "h's holds is nothing, which is no perceived block"),
        ("ON D C", "(on d c) holds"),
        ("(clear c)", "(on d c) holds, and must not"),
        ("(ontable flat)", "flat has no usable z"),
        ("(on a t)", "t is not a block"),
        ("(holding zed)", "zed is not perceived"),
        ("(three-tower a b c)", "  (on A b) is false, because\n    the x offset is 0.031"),
        ("(advance b c)", "(advance b c) does not apply, because\n  (clear c) is false"),
        ("(stack a b)", "h's holds is nothing, not a"),
        ("(put-away a s)", "it loses to (put-away d s) by 1.8: A = 2.68"),
        ("(put-away d ?spot)", "it is the best candidate"),
        ("(pickup a)", "only as part of another skill"),
    ],
)
def test_an_answer_goes_down_to_the_cause(question, reason):
    rig = Rig(TABLE, load_domain(find_domain("blocks")), dry_run=True).assign(
        goal=["(on a b) (on b c)"]
    )
    assert reason in ask(rig, question)


def test_a_skill_that_fails_part_way_says_after_which_steps():
    rig = Rig(
        OFFICE.replace("b store state open", "b store state shut").replace("(door d3", "(window d3")
    )
    answer = ask(rig, "(deliver p)")
    assert "after (collect p), (go store) does not apply" in answer
    assert "is not needed" in ask(rig, "(go hall)")


def test_a_belief_that_lags_its_percepts_and_a_step_set_aside_say_so():
    rig = Rig().assign(goal=["(delivered p)"], maintain=True)
    rig.actuator.finish = lambda start: Status.ABORTED
    rig.tick(100)
    assert "set aside" in ask(rig, "(load p)")
    rig.set("r", **{"in": "lab"})
    assert "not for enough frames" in ask(rig, "(at lab)")


@pytest.mark.parametrize("question", ["", "(at", "(at a b)", "(at hall) (at lab)", "x" * 2000])
def test_a_question_that_is_not_understood_is_bad_input(question):
    with pytest.raises(InputError):
        ask(Rig(), question)


def test_on_random_domains_every_answer_agrees_with_inference_and_finds_a_cause():
    settings = Settings(max_depth=3)
    for seed in range(60):
        rng = random.Random(seed)
        domain = parse_domain(random_domain(rng))
        percepts = random_percepts(rng)
        compiled = CompiledDomain(domain)
        beliefs = compiled.inference.infer(Scene.of(percepts))
        predictor = Predictor(compiled, Rewards(domain, None, 0), Estimates(settings), settings)
        explainer = Explainer(predictor, beliefs, make_task(domain).skills, effort=100)
        for fact in (random_fact(rng, domain, percepts) for _ in range(4)):
            answer = explainer.answer(beliefs.scene.show(fact))
            assert (answer == f"{beliefs.scene.show(fact)} holds") == (fact in beliefs), seed
            assert "enough frames" not in answer, seed
        assert all(explainer.answer(skill) for skill in domain.skills)
