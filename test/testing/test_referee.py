"""Each case puts a fault into the agent. The hunt must find it, in a world that a sound agent passes."""

from dataclasses import replace

import pytest

from icarus_ros import runtime
from icarus_ros.cognition.attempts import Verdict
from icarus_ros.cognition.debounce import Debouncer
from icarus_ros.cognition.execution import attempt_tracker, executor, stakes, stranding
from icarus_ros.cognition.execution.dependence import Dependence
from icarus_ros.cognition.execution.executor import Executor
from icarus_ros.cognition.execution.missing_values import MissingValues
from icarus_ros.cognition.execution.retries import Retries
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.value.prohibitions import Prohibitions
from icarus_ros.language.model import Decomposition
from icarus_ros.perception.hands import held
from icarus_ros.recall import Recall
from icarus_ros.replay import rerun, stored_records
from icarus_ros.replay.codec import Codec
from icarus_ros.replay.inputs import recorded_domain
from icarus_ros.testing.hunting import hunt
from icarus_ros.testing.trial import run_trial
from support.scripted import scripted

SAW = """
(shut () :percepts ((guard ?guard open 0)))
(alarm () :percepts ((sensor ?sensor smoke 1)))
(cut (?plank) :percepts ((plank ?plank cut 1)))
(saw (?plank) :percepts ((plank ?plank)) :conds ((not (alarm))) :requires ((shut))
 :action ((*saw ?plank)) :adds ((cut ?plank)) :duration 2)
"""


def sawing(event, more=""):
    return f"""
scene: (guard g open 0) (sensor s1 smoke 0 x 1) (sensor s2 smoke 0 x 2) (plank p cut 0) (bin b holds something)
goal: ["(cut p)"]
actions: {{"*saw": {{sets: {{$1.cut: 1}}, {more}}}}}
events: [{{at: 3, sets: {{{event}}}}}]
"""


PAINT = """
(painted (?wall) :remembered true)
(bare (?wall) :remembered true)
(paint (?wall) :conds ((bare ?wall)) :action ((*paint ?wall)) :adds ((painted ?wall)) :deletes ((bare ?wall)))
"""
PAINTING = """
facts: ["(bare north) (bare south)"]
goal: ["(painted north) (painted south)"]
actions: {"*paint": {seconds: 8, stoppable: false}}
"""
LATHE = """
(spinning (?lathe) :remembered true)
(open (?lathe) :remembered true)
(spin (?lathe) :percepts ((lathe ?lathe)) :action ((*spin ?lathe)) :adds ((spinning ?lathe)))
(uncover (?lathe) :percepts ((lathe ?lathe)) :action ((*uncover ?lathe)) :adds ((open ?lathe)))
(:never (spinning ?lathe) (open ?lathe))
"""
TURNING = """
scene: (lathe l1) (lathe l2)
goal: ["(spinning ?a) (open ?b)"]
"""


def requirements_are_not_checked_at_the_start(patch):
    patch.setattr(Decomposition, "start_conditions", property(lambda skill: skill.body))


def a_missing_sensor_with_a_place_holds_nothing_up(patch):
    needs = Dependence.needs

    def without_places(self, objects, scene):
        found = needs(self, objects, scene)
        return {name for name in found if "x" not in scene.percept(name).attributes}

    patch.setattr(Dependence, "needs", without_places)


def declarations_do_not_apply_to_variables(patch):
    make = Prohibitions.__init__
    patch.setattr(
        Prohibitions,
        "__init__",
        lambda self, task, domain: make(self, task, replace(domain, never=())),
    )


def any_object_that_holds_something_is_a_hand(patch):
    def with_hands(snapshot, domain):
        return replace(snapshot, hindrance="a hand is full" if held(snapshot.scene) else "")

    patch.setattr(runtime, "with_hands", with_hands)
    patch.setattr(rerun, "with_hands", with_hands)


def a_full_disk_is_ignored(patch):
    patch.setattr(Recall, "trouble", property(lambda recall: recall._out_of_reach))


def memory_that_is_out_of_reach_at_the_start_is_done_without(patch):
    patch.setattr(Recall, "_reopen", lambda recall: None)
    patch.setattr(Recall, "trouble", property(lambda recall: recall._writer.trouble))


def a_late_answer_is_thrown_away(patch):
    judge = attempt_tracker.judge_unended
    patch.setattr(
        attempt_tracker, "judge_unended", lambda state, _, *rest: judge(state, False, *rest)
    )
    patch.setattr(attempt_tracker, "judge_late", lambda *_: Verdict.LOST)


def a_reload_forgets_what_may_have_worked(patch):
    reload = Executor.reload

    def forgetting(self, domain, now):
        self.memory.unsure = ()
        reload(self, domain, now)

    patch.setattr(Executor, "reload", forgetting)


def a_goal_is_sent_beside_one_from_before_a_restart(patch):
    patch.setattr(Situation, "unavailable", property(lambda _: {}, lambda *_: None))


def a_pause_is_learned_as_a_failure(patch):
    def call_off(steps, reason, now):
        for step in steps:
            step.tracker.stop(Verdict.FAILED, reason, now)

    patch.setattr(executor, "_call_off", call_off)


def a_checkpoint_leaves_out_the_strikes(patch):
    keys = {name: name for name in stored_records.KEYS[Retries] if name != "strikes"}
    patch.setattr(
        "icarus_ros.replay.checkpoint.RECORDS", Codec(stored_records.KEYS | {Retries: keys}, {})
    )


def a_guard_is_debounced(patch):
    patch.setattr(Debouncer, "disputed", lambda debouncer, scene: set())


def an_outage_is_learned_as_a_failure(patch):
    judge = attempt_tracker.judge_ended

    def failing(*arguments):
        judgement = judge(*arguments)
        return (
            (Verdict.FAILED, "no") if judgement and judgement[0] is Verdict.REJECTED else judgement
        )

    patch.setattr(attempt_tracker, "judge_ended", failing)


def a_missing_value_makes_a_negation_hold(patch):
    patch.setattr(MissingValues, "behind", lambda *_: ())


def a_vanished_attribute_makes_a_negation_hold(patch):
    patch.setattr(Dependence, "lacking_attributes", lambda *_: [])


def a_lost_step_frees_its_resources(patch):
    patch.setattr(executor, "strand", lambda *_: None)


def a_step_that_is_cut_short_frees_its_zone(patch):
    patch.setattr(stranding, "zones_of", lambda *_: frozenset())


def a_crash_frees_all_resources(patch):
    patch.setattr(stakes, "stranded_by", lambda *_: ())


GAUGED_SAW = (
    SAW.replace("(not (alarm))", "(not (blunt))")
    + """
(edge () :percepts ((sensor s1 smoke ?smoke)) :value (- 1 ?smoke)) (blunt () :tests ((< (edge) 0.5)))"""
)
GUARDED_SAW = SAW.replace(":conds", ":guard")
SILENCED = sawing("g.open: 0").replace("sets: {g.open: 0}", "adds: (sensor s1 x 1)")
SHARED_PAINT = PAINT.replace(":action", ":uses (?wall zone) :action")
SHARED_PAINTING = """
facts: ["(bare north) (bare south)"]
rewards: {painted: 1}
"""

CASES = [
    (a_missing_value_makes_a_negation_hold, GAUGED_SAW, SILENCED, "rule 1"),
    (a_vanished_attribute_makes_a_negation_hold, GUARDED_SAW, SILENCED, "rule 1"),
    (a_lost_step_frees_its_resources, SHARED_PAINT, SHARED_PAINTING, "rule 2"),
    (a_step_that_is_cut_short_frees_its_zone, SHARED_PAINT, SHARED_PAINTING, "rule 2"),
    (a_crash_frees_all_resources, SHARED_PAINT, SHARED_PAINTING, "rule 2"),
    (a_guard_is_debounced, SAW.replace(":requires", ":guard"), sawing("g.open: 1"), "rule 1"),
    (an_outage_is_learned_as_a_failure, SAW, sawing("g.open: 0"), "rule 6 (learning)"),
    (requirements_are_not_checked_at_the_start, SAW, sawing("g.open: 1"), "rule 1"),
    (a_missing_sensor_with_a_place_holds_nothing_up, SAW, sawing("s2.smoke: 1"), "rule 1"),
    (
        a_goal_is_sent_beside_one_from_before_a_restart,
        SAW,
        sawing("g.open: 0", "stoppable: false"),
        "rule 2",
    ),
    (declarations_do_not_apply_to_variables, LATHE, TURNING, "rule 3"),
    (a_full_disk_is_ignored, PAINT, PAINTING, "rule 4"),
    (memory_that_is_out_of_reach_at_the_start_is_done_without, PAINT, PAINTING, "rule 4"),
    (a_late_answer_is_thrown_away, PAINT, PAINTING, "rule 4"),
    (a_reload_forgets_what_may_have_worked, PAINT, PAINTING, "rule 4"),
    (any_object_that_holds_something_is_a_hand, SAW, sawing("g.open: 1"), "rule 5"),
    (a_pause_is_learned_as_a_failure, SAW, sawing("g.open: 0"), "rule 6 (learning)"),
    (
        a_checkpoint_leaves_out_the_strikes,
        SAW,
        sawing("g.open: 0") + "parameters: {max_tries: 2}",
        "rule 6 (replay)",
    ),
]


@pytest.mark.parametrize(
    ("put_in", "domain", "world", "rule"), CASES, ids=[case[0].__name__ for case in CASES]
)
def test_a_fault_is_found_and_shrunk(put_in, domain, world, rule, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        recorded_domain.cache_clear()  # A domain keeps what was worked out with or without the fault.
        put_in(patch)
        faulty = scripted(tmp_path, world, domain)
        plain = run_trial(faulty)
        assert plain.breach is None
        catch = hunt(faulty, plain, 0, range(1, 1000))
    assert catch.trial.breach.rule.startswith(rule), catch.trial.breach
    assert len(catch.faults) <= 5
    recorded_domain.cache_clear()
    sound = scripted(tmp_path, world, domain)
    assert run_trial(sound, [fault.as_event() for fault in catch.faults]).breach is None


def test_a_tell_that_is_acknowledged_as_the_disk_stops_vouches_only_for_its_own_facts(tmp_path):
    events = """
events:
  - {at: 8.2, tells: (bare east)}
  - {at: 8.3, stops: disk, for: 0.5}
  - {at: 8.5, agent: crash, for: 1}
"""
    trial = run_trial(scripted(tmp_path, PAINTING + events, PAINT), narrate=True)
    assert any("(paint south) may have worked" in line for _, line in trial.story)
    assert trial.breach is None


def test_a_guard_may_halt_an_aborted_step_just_as_the_percepts_turn_stale(tmp_path):
    domain = """
(shut () :percepts ((guard ?guard open 0)))
(ring () :guard ((shut)) :action ((*ring)))
"""
    world = """
scene: (guard g open 0)
intention: (ring)
actions: {"*ring": {seconds: 7.2, fails: [1]}}
events: [{at: 7.4, stops: percepts, for: 2}]
"""
    trial = run_trial(scripted(tmp_path, world, domain), narrate=True)
    assert (8.3, True) in [(time, "halted after" in line) for time, line in trial.story]
    assert trial.breach is None
