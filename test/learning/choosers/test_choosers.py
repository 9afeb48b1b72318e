import pytest

from icarus_ros.cognition.attempts import Status, Verdict
from icarus_ros.cognition.cycle import Result
from icarus_ros.cognition.settings import LEARNERS
from icarus_ros.language.domain import parse_domain
from icarus_ros.learning.choosers.catalogue import StoredChooser
from icarus_ros.learning.experience import Experience
from support.rig import Rig

MODEL_FREE = [name for name in LEARNERS if name not in ("icarus4", "hybrid")]

# The model says that both ways only open the door. Kicking is quicker, and also breaks it.
DOOR = parse_domain("""
(open (?d) :percepts ((door ?d state open)))
(broken (?d) :percepts ((door ?d lock broken)) :reward -60)
(kick (?d) :percepts ((door ?d)) :conds ((not (open ?d))) :action ((*kick)) :adds ((open ?d)) :duration 0.1)
(unlock (?d) :percepts ((door ?d)) :conds ((not (open ?d))) :action ((*unlock)) :adds ((open ?d)) :duration 20)
(enter (?d) :skills ((kick ?d)))
(enter (?d) :skills ((unlock ?d)))
""")


def choose_by(rig, experience, seed=0, origin="simulated"):
    stored = StoredChooser(rig.domain, rig.settings, experience, seed, origin)
    rig.agent.chooser = stored.chooser
    return stored


def enter(learner, experience, seed, epsilon, domain=DOOR):
    rig = Rig("(door d state shut lock whole)", domain, learner=learner, epsilon=epsilon)
    stored = choose_by(rig, experience, seed)

    def act(start):
        rig.set("d", state="open", lock="broken" if start.action == "*kick" else "whole")
        return Status.SUCCEEDED

    rig.actuator.finish = act
    assert rig.assign(goal=["(open d)"]).finish().result is Result.SUCCEEDED
    experience.add(rig.attempts, {learner: stored.news()})
    return rig.steps


@pytest.mark.parametrize("learner", LEARNERS)
def test_all_but_icarus4_learn_what_the_model_omits_and_keep_it_across_restarts(learner, tmp_path):
    with Experience(tmp_path / "e.sqlite") as experience:
        for seed in range(50):
            enter(learner, experience, seed, epsilon=1)
    with Experience(tmp_path / "e.sqlite") as reopened:
        assert enter(learner, reopened, 0, epsilon=0) == [
            "(kick d)" if learner == "icarus4" else "(unlock d)"
        ]


@pytest.mark.parametrize("learner", LEARNERS)
def test_each_finishes_a_task_in_a_recursive_domain_despite_failures(learner):
    rig = Rig(learner=learner, epsilon=0.3)
    rig.actuator.finish = lambda start: rig.act(start) if len(rig.steps) % 4 else Status.ABORTED
    choose_by(rig, Experience(None))
    rig.assign(goal=["(delivered p)"], skills=["deliver"])
    assert (
        rig.until(lambda cycle: cycle.endings, limit=20_000).endings[0].result is Result.SUCCEEDED
    )
    assert Verdict.FAILED in {attempt.verdict for attempt in rig.attempts}


@pytest.mark.parametrize("learner", MODEL_FREE)
def test_a_learner_changes_nothing_about_safety(learner):
    rig = Rig(learner=learner, dry_run=True)
    stored = choose_by(rig, Experience(None))
    rig.tick(20)
    reasons = {
        rig.assign(goal=["(delivered p)"]).tick().idle,
        *(rig.tick().idle for _ in range(20)),
    }
    assert len(reasons) == 1
    assert not rig.steps
    assert [key for key, _, _ in stored.news() if key[0] != "scale"] == [("episodes",)]

    rig = Rig(learner=learner).assign(goal=["(delivered p)"], skills=["deliver"])
    choose_by(rig, Experience(None))
    rig.actuator.rejects = lambda start: True
    assert "set aside" in rig.finish().reason


@pytest.mark.parametrize("learner", MODEL_FREE)
def test_a_lost_attempt_teaches_a_learner_nothing(learner):
    rig = Rig(learner=learner).assign(goal=["(delivered p)"], skills=["deliver"])
    stored = choose_by(rig, Experience(None))
    rig.actuator.finish = lambda start: Status.UNKNOWN
    rig.finish()
    assert [key for key, _, _ in stored.news() if key[0] != "scale"] == [("episodes",)]


def test_of_two_robots_values_the_better_trained_stays_in_either_order():
    little = [(("s", "a"), 9.0, 1), (("s", "b"), 3.0, 1)]
    much = [(("s", "a"), 2.0, 40)]
    for first, second in ((little, much), (much, little)):
        with Experience(None) as experience:
            experience.add([], {"q": first})
            experience.add([], {"q": second})
            assert experience.values("q") == [much[0], little[1]]


def swapped(domain):
    *rest, first, second = domain.text.strip().splitlines()
    return parse_domain("\n".join([*rest, second, first]))


@pytest.mark.parametrize("learner", ["hsmq", "hamq", "maxq", "smdp-q"])
@pytest.mark.parametrize("by_position", [False, True])
def test_values_follow_their_decompositions_when_the_file_is_reordered(learner, by_position):
    trained = Experience(None)
    experience = Experience(None)
    for seed in range(50):
        enter(learner, trained, seed, epsilon=1)
    values = trained.values(learner)
    if by_position:  # As format 1 has them, until a run has opened them with their own domain.
        for position, decomposition in enumerate(DOOR.skills["enter"].decompositions):
            values = [
                (
                    tuple(part.replace(decomposition.key, f"enter/{position}") for part in key),
                    value,
                    updates,
                )
                for key, value, updates in values
            ]
    experience.add([], {learner: values})
    for domain in (DOOR, swapped(DOOR)):
        assert enter(learner, experience, 0, epsilon=0, domain=domain) == ["(unlock d)"]


@pytest.mark.parametrize("learner", MODEL_FREE)
def test_a_real_robot_with_no_epsilon_acts_only_on_what_was_learned(learner):
    experience = Experience(None)
    rig = Rig("(door d state shut lock whole)", DOOR, learner=learner, epsilon=0)
    choose_by(rig, experience, origin="real")
    assert (rig.assign(goal=["(open d)"]).finish().result, rig.steps) == (Result.FAILED, [])
    enter(learner, experience, 0, epsilon=1)
    choose_by(rig, experience, origin="real")
    assert rig.assign(goal=["(open d)"]).tick(3).step
