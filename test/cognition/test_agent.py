import random

from icarus_ros.cognition.attempts import Cancel, Status, Unavailable, Verdict
from icarus_ros.cognition.cycle import Pause, Quit, Reload, Result, Withdraw
from icarus_ros.explanation.narration import Narrator
from icarus_ros.language.domain import parse_domain
from support.rig import COURIER, OFFICE, Rig

DELIVERY = ["(load p)", "(drive hall lab)", "(drive lab store)", "(unload p store)"]


def test_a_recursive_skill_delivers_a_parcel_for_its_reward():
    rig = Rig().assign(skills=["deliver"])
    ending = rig.finish()
    assert (ending.result, ending.reason) == (Result.SUCCEEDED, "nothing is left worth doing")
    assert rig.steps == DELIVERY


def test_nothing_moves_without_a_task():
    rig = Rig()
    assert rig.tick(50).idle == "there is no task"
    assert not rig.steps


def test_the_better_reward_comes_first():
    rig = Rig(OFFICE + "(parcel q in hall for yard worth 50)").assign()
    rig.finish()
    assert rig.steps[0] == "(load q)"
    assert rig.objects["p"].attributes["in"] == "store"


def test_a_choice_starts_nothing_worthless_but_an_intention_does():
    rig = Rig().assign(skills=["(go yard)"])
    rig.finish()
    assert not rig.steps
    assert rig.assign(intention="(go yard)").finish().result is Result.SUCCEEDED
    assert rig.steps == ["(drive hall yard)"]


def test_an_intention_that_is_already_achieved_needs_no_step():
    rig = Rig().assign(intention="(go hall)")
    assert rig.finish().result is Result.SUCCEEDED
    assert not rig.steps


def test_an_intention_without_effects_is_carried_out_once():
    rig = Rig().assign(intention="beep")
    assert rig.finish().result is Result.SUCCEEDED
    assert rig.steps == ["(beep)"]


def test_after_success_nothing_moves_unless_the_task_is_maintained():
    for maintain, deliveries in ((False, 1), (True, 2)):
        rig = Rig().assign(goal=["(delivered p)"], maintain=maintain)
        rig.tick(100)
        rig.set("p", **{"in": "lab"})
        rig.tick(100)
        assert rig.steps.count("(unload p store)") == deliveries


def test_a_tree_that_no_longer_applies_is_dropped_for_another_way():
    rig = Rig(OFFICE + "(door d4 a yard b store state open)").assign(goal=["(delivered p)"])
    rig.until_started("(load p)")
    rig.set("d2", state="shut")
    assert rig.finish().result is Result.SUCCEEDED
    assert rig.steps[1:3] == ["(drive hall yard)", "(drive yard store)"]


def test_a_better_rival_waits_for_the_step_to_end_and_must_beat_the_margin():
    def third_step(worth):
        rig = Rig(OFFICE.replace("p in hall", "p in store").replace("for store", "for lab"))
        rig.assign(skills=["deliver"]).until_started("(drive hall lab)")
        rig.objects |= Rig(f"(parcel q in store for lab worth {worth})").objects
        rig.finish()
        assert {attempt.verdict for attempt in rig.attempts} == {Verdict.SUCCEEDED}
        return rig.steps[2]

    assert third_step(5.05) == "(load p)"
    assert third_step(9) == "(load q)"


def test_a_step_in_flight_is_weighed_as_if_it_had_succeeded():
    rig = Rig().assign(skills=["deliver"])
    rig.until_started("(drive hall lab)")
    cycle = rig.tick()
    assert [cycle.beliefs.scene.show(s.instance) for s in cycle.running.steps] == DELIVERY[2:]
    assert (cycle.skill, cycle.foremost.done) == ("(deliver p)", ("(load p)",))


def test_the_servers_success_is_a_failure_if_the_effects_are_not_seen():
    rig = Rig().assign(intention="(go lab)")
    rig.actuator.finish = lambda start: Status.SUCCEEDED
    attempt = rig.next_attempt()
    assert attempt.verdict is Verdict.FAILED
    assert "(at lab)" in attempt.reason


def test_the_servers_abort_is_a_success_if_the_effects_are_seen():
    rig = Rig().assign(intention="(go lab)")
    rig.actuator.finish = lambda start: rig.act(start) and Status.ABORTED
    assert rig.next_attempt().verdict is Verdict.SUCCEEDED


def test_a_step_that_keeps_failing_is_set_aside_and_the_task_says_so():
    rig = Rig().assign(skills=["deliver"])
    rig.actuator.finish = lambda start: Status.ABORTED
    ending = rig.finish()
    assert rig.steps == ["(load p)"] * 3
    assert ending.result is Result.FAILED
    assert "set aside: (load p) after 3 tries" in ending.reason


def test_with_no_outage_time_each_rejection_uses_a_try_and_teaches_nothing():
    rig = Rig(outage_time=0).assign(goal=["(delivered p)"])
    rig.actuator.rejects = lambda start: True
    assert rig.finish().result is Result.FAILED
    assert [attempt.verdict for attempt in rig.attempts] == [Verdict.REJECTED] * 3
    assert not rig.estimates.tallies


def test_an_impossible_goal_ends_with_its_reason():
    reason = Rig().assign(goal=["(lies p attic)"], skills=["go"]).finish().reason
    assert "still wanted: (lies p attic)" in reason
    assert "not perceived: attic" in reason


def test_broken_requirements_cut_an_attempt_short_only_after_the_grace_time():
    rig = Rig().assign(intention="(go lab)")
    rig.actuator.drains = 150
    rig.until_started("(drive hall lab)")
    for level, cycles in ((0, 8), (1, 30)):
        rig.set("r", battery=level)
        rig.tick(cycles)
    assert not rig.attempts
    rig.set("r", battery=0)
    attempt = rig.next_attempt()
    assert attempt.verdict is Verdict.FAILED
    assert attempt.reason.startswith("its :requires stopped holding: (powered) is false")


def test_an_attempt_past_its_deadline_is_cancelled_and_fails():
    rig = Rig().assign(intention="(go lab)")
    rig.actuator.drains = 10**6
    attempt = rig.next_attempt()
    assert attempt.verdict is Verdict.FAILED
    assert 20 <= attempt.end - attempt.start < 20.5


def test_a_cancelled_task_stops_the_step_and_says_what_the_robot_is_left_with():
    rig = Rig().assign("job", skills=["deliver"])
    rig.until_started("(unload p store)")
    rig.ask(Withdraw("job"))
    assert isinstance(rig.tick().commands[0], Cancel)
    ending = rig.finish()
    rig.tick(50)
    assert ending.result is Result.CANCELLED
    assert "with (carrying p)" in ending.reason
    assert rig.attempts[-1].verdict is Verdict.CANCELLED
    assert rig.steps == DELIVERY


def test_a_new_task_preempts_the_old_once_its_attempt_has_ended():
    rig = Rig().assign("old", intention="(go lab)")
    rig.until_started("(drive hall lab)")
    rig.assign("new", intention="(go yard)")
    first = rig.finish()
    second = rig.finish()
    assert [(e.task, e.result) for e in (first, second)] == [
        ("old", Result.PREEMPTED),
        ("new", Result.SUCCEEDED),
    ]


def test_a_goal_cancelled_by_someone_else_is_not_sent_again():
    rig = Rig().assign(intention="(go lab)")
    rig.actuator.finish = lambda start: Status.CANCELED
    assert rig.finish().result is Result.CANCELLED
    rig.tick(50)
    assert len(rig.steps) == 1


def test_a_task_ends_when_its_time_runs_out():
    ending = Rig().assign(goal=["(delivered p)"], timeout=1).finish()
    assert (ending.result, ending.reason[:23]) == (Result.FAILED, "the task's 1 s ran out;")


def test_quitting_ends_the_attempt_and_the_task_in_that_cycle():
    rig = Rig().assign(intention="(go lab)")
    rig.until_started("(drive hall lab)")
    rig.ask(Quit())
    cycle = rig.tick()
    assert (cycle.attempts[0].verdict, cycle.endings[0].result) == (
        Verdict.LOST,
        Result.CANCELLED,
    )


def test_nothing_is_sent_to_an_action_that_is_unavailable():
    rig = Rig().assign(intention="(go lab)")
    rig.actuator.drain = lambda: [Unavailable("*drive", "no server")]
    assert rig.tick(100).idle == "cannot start (drive hall lab): no server"
    assert not rig.steps


def test_a_search_too_large_for_one_cycle_goes_on_in_the_next():
    rig = Rig().assign(goal=["(delivered p)"])
    rig.expansions_per_cycle = 2
    assert rig.finish().result is Result.SUCCEEDED
    assert rig.steps == DELIVERY
    assert any(cycle.cut == "the search is still under way" for cycle in rig.cycles)


def test_a_search_that_hits_a_limit_says_so():
    ending = Rig(max_depth=2).assign(skills=["deliver"]).finish()
    assert ending.result is Result.FAILED
    assert "the limit of 2 nested skills" in ending.reason


def test_an_action_with_an_undefined_argument_is_never_sent():
    domain = parse_domain("(aim (?t) :percepts ((target ?t x ?x)) :action ((*aim (/ 1 ?x))))")
    rig = Rig("(target t x 0)", domain).assign(intention="aim")
    assert "undefined" in rig.finish().reason
    assert not rig.steps


def test_an_attribute_that_a_skill_tests_is_never_read_from_an_old_search():
    domain = parse_domain(
        "(fire (?t) :percepts ((target ?t x ?x)) :tests ((< ?x 1)) :action ((*fire)))"
    )
    rig = Rig("(target t x 2)", domain).assign(intention="fire")
    rig.tick(10)
    rig.set("t", x=0.5)
    assert rig.tick().step == "(fire t)"


def test_the_log_tells_the_choice_the_outcome_and_the_reason_to_idle():
    rig = Rig().assign(skills=["deliver"])
    narrator = Narrator()
    rig.tick(100)
    lines = [line for cycle in rig.cycles for _, line in narrator.tell(cycle)]
    assert lines[1].startswith("chose (deliver p): A = ")
    assert "(load p) succeeded after 0.5 s" in lines
    assert lines.count("idle: there is no task") == 1


def test_the_margin_does_not_shelter_a_step_that_has_just_failed():
    domain = parse_domain("""(lit () :percepts ((lamp ?l state on)) :reward 1)
                             (flick () :action ((*flick)) :adds ((lit)) :duration 1)
                             (pull () :action ((*pull)) :adds ((lit)) :duration 1.05)""")
    rig = Rig("(lamp l state off)", domain, exploration=0).assign()
    rig.actuator.drains = 10
    rig.finish()
    assert rig.steps[:2] == ["(flick)", "(pull)"]


def test_a_pause_stops_the_step_and_the_tasks_clock_and_resuming_finishes_it():
    rig = Rig().assign(goal=["(delivered p)"], timeout=10)
    rig.until_started("(drive hall lab)")
    rig.ask(Pause("paused"))
    assert rig.tick(300).idle == "paused"
    assert (rig.attempts[-1].verdict, len(rig.steps)) == (Verdict.CANCELLED, 2)
    rig.ask(Pause(""))
    assert rig.finish().result is Result.SUCCEEDED


def test_a_dry_run_ends_its_task_with_what_it_would_start():
    rig = Rig(dry_run=True).assign(goal=["(delivered p)"])
    ending = rig.finish()
    assert ending.result is Result.CANCELLED
    assert ending.reason == "dry run: would start (load p) of (deliver p)"
    assert not rig.steps


def test_a_dry_run_of_a_maintained_task_goes_on_deciding_and_sends_nothing():
    rig = Rig(dry_run=True).assign(goal=["(delivered p)"], maintain=True)
    assert rig.tick(100).idle == "dry run: would start (load p) of (deliver p)"
    assert not rig.steps


def test_a_reload_waits_for_the_step_and_keeps_the_task_and_the_experience():
    rig = Rig().assign(goal=["(delivered p)"])
    rig.until_started("(load p)")
    rig.ask(Reload(parse_domain(rig.domain.text.replace("(go ", "(travel "))))
    assert rig.finish().result is Result.SUCCEEDED
    assert rig.steps == DELIVERY
    assert "travel" in rig.agent.compiled.domain.skills
    assert sum(tally.successes for tally in rig.estimates.tallies.values()) == 4


def test_nothing_starts_on_stale_percepts_or_on_an_unseen_object():
    rig = Rig()
    rig.tick(5)
    rig.blind = True
    rig.tick(15)
    assert rig.assign(intention="(load p)").tick(200).idle == "the percepts are more than 1 s old"
    rig.blind = False
    rig.set("p", unseen=True)
    assert rig.tick(20).idle == "waiting to see p before (load p)"
    assert "p stayed unseen" in rig.finish().reason
    assert not rig.steps


def test_an_attempt_whose_objects_stay_unseen_is_lost_not_failed():
    rig = Rig().assign(intention="(load p)")
    rig.actuator.finish = lambda start: rig.set("p", unseen=True) or Status.SUCCEEDED
    attempt = rig.next_attempt()
    assert (attempt.verdict, attempt.reason) == (Verdict.LOST, "p stayed unseen")


def test_noise_on_the_threshold_of_a_requirement_causes_no_cancel():
    rig = Rig().assign(intention="(go lab)")
    rng = random.Random(0)
    rig.actuator.drains = 150
    rig.until_started("(drive hall lab)")
    while not rig.attempts:
        rig.set("r", battery=rng.gauss(0.1, 0.01))
        rig.tick()
    assert rig.attempts[0].verdict is Verdict.SUCCEEDED


def test_one_level_at_a_time_prefers_by_declared_rewards_and_cannot_tell_instances_apart():
    domain = parse_domain("""(won (?p) :percepts ((prize ?p state won worth ?w)) :reward ?w)
                             (fed () :percepts ((cat ?c state fed)) :reward 1)
                             (lit () :percepts ((lamp ?l state on)) :reward 2)
                             (feed () :action ((*a)) :adds ((fed))) (light () :action ((*b)) :adds ((lit)))
                             (win (?p) :percepts ((prize ?p)) :action ((*c)) :adds ((won ?p)))""")
    scene = "(prize a worth 1 state open) (prize b worth 9 state open)"

    def first(one_level, **task):
        cycle = (
            Rig(scene, domain, one_level=one_level).assign(**task).until(lambda cycle: cycle.step)
        )
        return cycle.step, bool(cycle.cut)

    assert first(False) == ("(win b)", False)
    assert first(True) == ("(light)", True)
    assert first(True, skills=["win"]) == ("(win a)", True)


def test_an_object_that_no_belief_mentions_is_noticed_when_it_appears():
    rig = Rig(
        "(lamp l)",
        parse_domain(
            "(greet (?x) :conds ((not (dull ?x))) :action ((*hi))) (dull (?x) :percepts ((lamp ?x)))"
        ),
    )
    rig.assign(intention="greet").tick(10)
    rig.objects |= Rig("(guest g)").objects
    assert rig.tick().step == "(greet g)"


def test_skills_that_call_one_another_for_gain_do_not_hang_the_search():
    more = "(roam () :skills ((drive ?a ?b) (rove))) (rove () :skills ((roam)))"
    rig = Rig(domain=parse_domain(COURIER.text + more), max_depth=4)
    assert (
        rig.assign(goal=["(at lab)"], skills=["drive", "roam"]).finish().result is Result.SUCCEEDED
    )
