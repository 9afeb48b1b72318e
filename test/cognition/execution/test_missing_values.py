"""A negation does not let a step move while what it negates is unknown."""

import pytest

from support.spans import Timed

TANK = """
(level () :remembered true :value none)
(low () :tests ((< (level) 2)))
(fine () :percepts ((tank ?t)) :negatives ((low)))
(pumped () :remembered true) (swept () :remembered true)
(pump () :action ((*pump)) :adds ((pumped)) :duration 5 :repeatable true {pump})
(job () :skills ((pump)) {job})
(sweep () :action ((*sweep)) :adds ((swept)) :duration 50)
"""
MEASURE = "(measure () :action ((*measure)) :expects ((assign (level) 5)) :guard ((not (low))))"
PUMPING = 'scene: (tank t)\ngoal: ["(pumped)"]\n'
FIELDS = [
    {"pump": ":guard ((not (low)))", "job": ""},
    {"pump": ":requires ((not (low)))", "job": ""},
    {"pump": ":conds ((fine)) :uses (arm)", "job": ""},
    {"pump": "", "job": ":conds ((not (low)))"},
]


@pytest.mark.parametrize("fields", FIELDS)
def test_a_step_waits_for_the_value_and_names_it(tmp_path, fields):
    world = PUMPING + 'events: [{at: 30, tells: "(= (level) 3)"}]'
    run = Timed(tmp_path, world, TANK.format(**fields))
    assert 30 <= run["(pump)"].start < 31
    assert "cannot be checked, (level) has no value" in run.story


@pytest.mark.parametrize("fields", FIELDS)
def test_a_step_that_asks_for_the_value_runs_first(tmp_path, fields):
    world = PUMPING + 'actions: {"*measure": {reply: {"(level)": 3}}}'
    assert Timed(tmp_path, world, TANK.format(**fields) + MEASURE).steps == ["(measure)", "(pump)"]


def test_a_step_that_never_gets_its_answer_is_set_aside(tmp_path):
    world = PUMPING + "timeout: 100\nexpect: {result: failed, reason: (level) has no value}"
    run = Timed(tmp_path, world, TANK.format(**FIELDS[0]) + MEASURE)
    assert run.steps == ["(measure)"] * 3
    assert "set aside: (measure)" in run.endings[0].reason
    assert "tell (= (level) NUMBER)" in run.endings[0].reason


def test_a_task_that_fails_names_the_value_that_a_skills_own_tests_lack(tmp_path):
    domain = TANK.format(pump=":tests ((> (level) 2))", job="")
    domain += "(mop () :tests ((> (level) 1)) :action ((*mop)) :adds ((swept)))"
    run = Timed(tmp_path, PUMPING + "expect: {result: failed}", domain)
    assert "mop cannot" not in run.endings[0].reason
    assert "the :tests of pump cannot be checked, (level) has no value" in run.endings[0].reason


def test_a_timeout_says_what_the_task_was_waiting_for(tmp_path):
    world = PUMPING + "timeout: 3\nevents: [{at: 0, stops: percepts}]\nexpect: {result: failed}"
    run = Timed(tmp_path, world, TANK.format(**FIELDS[2]))
    assert run.endings[0].reason == "waiting for percepts; the task's 3 s ran out"


def test_other_work_goes_on_meanwhile(tmp_path):
    world = """
scene: (tank t)
rewards: {(pumped): 10, (swept): 1}
events: [{at: 20, tells: "(= (level) 3)"}]"""
    assert Timed(tmp_path, world, TANK.format(**FIELDS[0])).steps == ["(sweep)", "(pump)"]


@pytest.mark.parametrize(("fields", "verdict"), [(FIELDS[0], "halted"), (FIELDS[1], "lost")])
def test_a_step_in_flight_is_cancelled_when_the_value_goes(tmp_path, fields, verdict):
    world = (
        PUMPING
        + """facts: ["(= (level) 3)"]
events: [{at: 2, tells: "(= (level) none)"}, {at: 20, tells: "(= (level) 3)"}]"""
    )
    run = Timed(tmp_path, world, TANK.format(**fields))
    assert run.verdicts("(pump)") == [verdict, "succeeded"]
    assert run["(pump)"].start >= 20


@pytest.mark.parametrize(
    ("definitions", "waits"),
    [
        ("(bad () :positives ((swept) (low)))", False),
        ("(bad () :positives ((low)) :negatives ((swept)))", True),
        ("(bad () :positives ((swept))) (bad () :positives ((low)))", True),
        ("(bad () :percepts ((tank ?t full 1)) :tests ((> (level) 9)))", False),
        (
            """(deep (?t) :percepts ((tank ?t)) :tests ((> (level) 9)))
            (deep (?t) :percepts ((pipe ?t to ?next)) :positives ((deep ?next)))
            (bad () :percepts ((pipe ?p)) :positives ((deep ?p)))""",
            True,
        ),
    ],
)
def test_it_waits_only_if_the_value_could_decide(tmp_path, definitions, waits):
    world = """
scene: (tank t full 0) (pipe p to q) (pipe q to t) (pipe ring to ring)
goal: ["(pumped)"]
events: [{at: 30, tells: "(= (level) 3)"}]"""
    domain = TANK.format(pump=":conds ((not (bad)))", job="") + definitions
    assert (Timed(tmp_path, world, domain)["(pump)"].start >= 30) == waits


def test_a_goal_is_not_reached_by_a_missing_value(tmp_path):
    world = 'scene: (tank t)\ngoal: ["(not (low))"]\nexpect: {result: failed}'
    (ending,) = Timed(tmp_path, world, TANK.format(pump="", job="")).endings
    assert "(level) has no value" in ending.reason


@pytest.mark.parametrize(
    ("goal", "result"),
    [
        ("(or (not (low)) (pumped))", "failed"),
        ("(not (and (low) (swept)))", "failed"),
        ("(not (and (low) (pumped)))", "succeeded"),
        ("(or (not (low)) (swept))", "succeeded"),
    ],
)
def test_a_goal_with_alternatives_waits_only_if_the_value_could_decide(tmp_path, goal, result):
    world = f'scene: (tank t)\nfacts: ["(swept)"]\ngoal: ["{goal}"]\nexpect: {{result: {result}}}'
    (ending,) = Timed(tmp_path, world, TANK.format(pump="", job="")).endings
    assert ending.result == result


BATTERY = """
(charge () :percepts ((battery ?b level ?level)) :value ?level)
(low () :tests ((< (charge) 0.2)))
(alarm () :percepts ((sensor ?s smoke 1)))
(hot (?s) :percepts ((sensor ?s heat ?heat)) :tests ((> ?heat 50)))
(booked () :percepts ((room ?r owner ?owner)))
(there () :remembered true)
(drive () :action ((*drive)) :adds ((there)) :duration 5 :guard ({guard}))
(dock () :action ((*dock)) :deletes ((low)) :expects ((assign (charge) 1)) :duration 1)
"""
SENSORS = "scene: (battery b level 1) (sensor s1 smoke 0) (sensor s2 smoke 0) (sensor s3 heat 9) (room r)\n"


@pytest.mark.parametrize(
    ("guard", "without", "again", "cause"),
    [
        ("(not (low))", "(battery b)", "b.level: 1", "(charge) has no value"),
        ("(not (alarm))", "(sensor s2)", "s2.smoke: 0", "s2 has no smoke"),
        ("(not (hot s3))", "(sensor s3)", "s3.heat: 9", "s3 has no heat"),
    ],
)
def test_a_guard_halts_on_the_first_frame_without_its_reading(
    tmp_path, guard, without, again, cause
):
    world = f"""{SENSORS}goal: ["(there)"]
events: [{{at: 2, adds: {without}}}, {{at: 4, agent: reload}}, {{at: 30, sets: {{{again}}}}}]"""
    run = Timed(tmp_path, world, BATTERY.format(guard=guard))
    assert run.verdicts("(drive)") == ["halted", "succeeded"]
    assert f"2.0 cancelling (drive): {guard} cannot be checked, {cause}" in run.story
    assert run["(drive)"].start >= 30


@pytest.mark.parametrize(
    ("guard", "starts"),
    [("(not (alarm)) (not (hot ?any)) (not (booked))", True), ("(not (hot s1))", False)],
)
def test_only_an_object_that_should_have_an_attribute_lacks_it(tmp_path, guard, starts):
    world = SENSORS + 'goal: ["(there)"]\nevents: [{at: 30, sets: {s1.heat: 9}}]'
    assert (Timed(tmp_path, world, BATTERY.format(guard=guard))["(drive)"].start < 30) == starts


def test_a_step_has_not_worked_just_because_its_reading_has_gone(tmp_path):
    world = """
scene: (battery b level 0.1)
goal: ["(not (low))"]
actions: {"*dock": {adds: (battery b)}}
expect: {result: failed}"""
    assert Timed(tmp_path, world, BATTERY.format(guard="")).verdicts("(dock)")[0] == "lost"


@pytest.mark.parametrize("before", ["", "(wave)"])
@pytest.mark.parametrize(("level", "steps"), [(0.9, ["(drive)"]), (0.1, ["(dock)", "(drive)"])])
def test_a_subskill_is_not_skipped_on_a_missing_value(tmp_path, before, level, steps):
    domain = f"""{BATTERY.format(guard="(not (alarm))")}
(wave () :action ((*wave)))
(errand () :skills ({before} (dock) (drive)))"""
    world = f"""
scene: (battery b) (sensor s smoke 0)
intention: (errand)
actions: {{"*dock": {{sets: {{b.level: 1}}}}}}
events: [{{at: 10, sets: {{b.level: {level}}}}}]"""
    run = Timed(tmp_path, world, domain)
    assert run.steps == [*before.split(), *steps]
    assert "whether (dock) is needed cannot be checked, (charge) has no value" in run.story


SENSED_TANK = TANK.replace("(level () :remembered true :value none)", "").replace(
    ":tests ((< (level) 2))", ":percepts ((tank ?t level ?level)) :tests ((< ?level 2))"
)
FAULTY = "scene: (tank t level error)\nevents: [{at: 3, sets: {t.level: 5}}]\n"


@pytest.mark.parametrize("fields", FIELDS)
def test_a_step_waits_for_a_number_in_place_of_a_word(tmp_path, fields):
    run = Timed(tmp_path, FAULTY + "intention: (job)", SENSED_TANK.format(**fields))
    assert 3 <= run["(pump)"].start < 4
    assert "t's level is the word 'error', and no number" in run.story


@pytest.mark.parametrize(
    ("concepts", "waits"),
    [
        ("(low () :percepts ((tank ?t level 0)))", True),
        ("(low () :percepts ((tank ?t level ?l)) :tests ((= ?l 0)))", True),
        ("(low () :percepts ((tank ?t level 0))) (odd () :percepts ((tank ?t level odd)))", False),
    ],
)
def test_a_word_is_no_reading_of_what_is_only_compared_with_numbers(tmp_path, concepts, waits):
    domain = concepts + "(pump () :conds ((not (low))) :action ((*pump)))"
    run = Timed(tmp_path, FAULTY + "intention: (pump)", domain)
    assert (run["(pump)"].start >= 3) == waits


def test_a_goal_does_not_hold_by_a_word_in_place_of_a_number(tmp_path):
    run = Timed(tmp_path, FAULTY + 'goal: ["(not (low))"]', SENSED_TANK.format(**FIELDS[0]))
    assert [(each.result.value, each.seconds >= 3) for each in run.endings] == [("succeeded", True)]


def test_a_word_holds_up_only_the_steps_that_it_could_deny(tmp_path):
    world = FAULTY + "intention: (sweep)"
    assert Timed(tmp_path, world, SENSED_TANK.format(**FIELDS[1]))["(sweep)"].start < 1
