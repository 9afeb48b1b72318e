"""Steps of different trees, side by side."""

import pytest

from icarus_ros.explanation.traps import find_traps
from icarus_ros.language.domain import parse_domain
from support.spans import Timed

JOBS = """
(a-done () :remembered true :reward 1) (b-done () :remembered true :reward 1) (lit () :remembered true)
(shut () :percepts ((door ?door open 0)))
"""
BOTH = 'scene: (door d open 0)\nfacts: ["(lit)"]\ngoal: ["(a-done) (b-done)"]\n'


def two_steps(a, b):
    return f"""{JOBS}
    (a () :action ((*a)) :adds ((a-done)) {a}) (b () :action ((*b)) :adds ((b-done)) {b})"""


def two_trees(a, b):
    """Each tree has a step for each of some fields."""
    lines = [JOBS]
    for tree, steps in (("a", a), ("b", b)):
        names = [f"{tree}{number}" for number in range(1, len(steps) + 1)]
        lines += [
            f"({n} () :action ((*{n})) {fields})" for n, fields in zip(names, steps, strict=True)
        ]
        calls = " ".join(f"({name})" for name in names)
        lines.append(f"({tree} () :skills ({calls}) :adds (({tree}-done)))")
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("a", "b", "overlap"),
    [
        (":uses (left)", ":uses (right)", True),
        (":uses ()", ":uses ()", True),
        (":uses (left zone)", ":uses (right zone)", False),
        (":uses ()", "", False),
        ("", ":uses (right)", False),
        (":uses () :conds ((lit))", ":uses () :conds ((lit))", True),
        (":uses () :conds ((lit))", ":uses () :deletes ((lit))", False),
        (":uses () :requires ((lit))", ":uses () :clears ((lit))", False),
        (":uses ((lit))", ":uses () :conds ((lit))", False),
    ],
)
def test_steps_overlap_if_they_share_nothing_and_undo_nothing(tmp_path, a, b, overlap):
    assert Timed(tmp_path, BOTH, two_steps(a, b)).overlap("(a)", "(b)") == overlap


def test_a_step_does_not_undo_what_another_needs_through_a_definition(tmp_path):
    domain = two_steps(":uses () :guard ((bright))", ":uses () :deletes ((lit))")
    run = Timed(tmp_path, BOTH, domain + "(bright () :positives ((lit) (shut)))")
    assert run["(b)"].start >= run["(a)"].end


@pytest.mark.parametrize(("other", "overlap"), [("one", False), ("two", True)])
def test_a_server_takes_one_goal_at_a_time(tmp_path, other, overlap):
    world = BOTH + f'actions: {{"*a": {{server: one}}, "*b": {{server: {other}}}}}'
    assert (
        Timed(tmp_path, world, two_steps(":uses ()", ":uses ()")).overlap("(a)", "(b)") == overlap
    )


def test_a_tree_keeps_a_resource_between_two_steps_that_use_it(tmp_path):
    domain = two_trees(
        [":uses (zone)", ":uses (zone) :duration 20"], [":uses (b)", ":uses (zone) :duration 1"]
    )
    run = Timed(
        tmp_path,
        BOTH + 'actions: {"*a1": {seconds: 9}}',
        domain.replace(":reward 1)", ":reward 2)", 1),
    )
    assert run["(b1)"].end < run["(a1)"].end
    assert run["(b2)"].start >= run["(a2)"].end
    assert "(b2): waiting for zone, which (a1) is using" in run.story


def test_two_trees_never_each_keep_what_the_other_needs(tmp_path):
    domain = two_trees([":uses (x)", ":uses (x y)"], [":uses (y)", ":uses (y x)"])
    assert Timed(tmp_path, BOTH, domain).steps == ["(a1)", "(a2)", "(b1)", "(b2)"]


def test_a_resource_is_freed_when_its_step_is_given_up(tmp_path):
    world = BOTH + 'actions: {"*a": {fails: 1}}\nexpect: {result: failed, beliefs: ["(b-done)"]}'
    run = Timed(tmp_path, world, two_steps(":uses (zone)", ":uses (zone)"))
    assert run.verdicts("(a)") == ["failed"] * 3


def test_a_guard_halts_only_its_own_step_which_keeps_its_resources(tmp_path):
    domain = two_trees([":uses (zone) :guard ((shut))"], [":uses (b)", ":uses (zone)"])
    world = BOTH + "events: [{at: 2, sets: {d.open: 1}}, {at: 20, sets: {d.open: 0}}]"
    run = Timed(tmp_path, world, domain)
    assert (run.verdicts("(a1)"), run.verdicts("(b1)")) == (["halted", "succeeded"], ["succeeded"])
    assert run["(b2)"].start >= run["(a1)"].end


def test_a_skill_that_mends_a_guard_gets_what_the_halted_tree_keeps(tmp_path):
    domain = two_trees([":uses (arm) :guard ((shut))"], [":uses (b)"])
    domain += "(close () :uses (arm) :action ((*close)) :adds ((shut)))"
    world = BOTH + 'actions: {"*close": {sets: {d.open: 0}}}\nevents: [{at: 2, sets: {d.open: 1}}]'
    assert Timed(tmp_path, world, domain).steps == ["(b1)", "(close)", "(a1)"]


@pytest.mark.parametrize(
    ("event", "verdicts"),
    [
        ("agent: pause, for: 3", (["cancelled", "succeeded"], ["cancelled", "succeeded"])),
        ("agent: reload", (["succeeded"], ["succeeded"])),
        ('stops: "*a", for: 3', (["lost", "succeeded"], ["succeeded"])),
    ],
)
def test_an_event_acts_on_the_right_steps(tmp_path, event, verdicts):
    domain = two_steps(":uses (left) :repeatable true", ":uses (right)")
    run = Timed(tmp_path, BOTH + f"events: [{{at: 2, {event}}}]", domain)
    assert (run.verdicts("(a)"), run.verdicts("(b)")) == verdicts


def test_after_a_crash_the_agent_asks_about_every_step_that_was_in_flight(tmp_path):
    world = BOTH + "events: [{at: 2, agent: crash}]\nexpect: {result: failed}"
    (ending,) = Timed(tmp_path, world, two_steps(":uses (left)", ":uses (right)")).endings
    assert "(a) may have worked" in ending.reason
    assert "(b) may have worked" in ending.reason


CHORES = """
(part (?p) :remembered true) (arm (?a) :remembered true)
(polished (?p) :remembered true :reward 1)
(alarm () :percepts ((sensor ?s smoke 1)) :reward -500)
(polish (?p ?a) :conds ((part ?p) (arm ?a)) :uses (?a) :action ((*polish)) :adds ((polished ?p)) {polish})
(air () :conds ((alarm)) :action ((*air)) :deletes ((alarm)) :duration 1 {air})
"""
SMOKE = """
scene: (sensor s smoke 0)
facts: ["(arm l) (arm r) (part p1) (part p2) (part p3) (part p4) (part p5) (part p6)"]
skills: [polish, air]
actions: {"*air": {sets: {s.smoke: 0}}, "*polish": {seconds: 5}}
events: [{at: 2, sets: {s.smoke: 1}}]
"""


def test_cheap_work_does_not_starve_an_urgent_step_that_needs_the_whole_robot(tmp_path):
    run = Timed(tmp_path, SMOKE, CHORES.format(polish="", air=""))
    assert run.steps.index("(air)") == 2


def test_an_urgent_tree_interrupts_only_the_step_that_has_its_resource(tmp_path):
    run = Timed(tmp_path, SMOKE, CHORES.format(polish=":interruptible true", air=":uses (r)"))
    first, second, third = run.spans[:3]
    assert [(span.step[-2], span.verdict) for span in (first, second)] == [
        ("l", "succeeded"),
        ("r", "preempted"),
    ]
    assert (third.step, third.start < 3) == ("(air)", True)


DOOR = """
(open () :percepts ((door ?door open 1)))
(delivered () :remembered true :reward 1000) (swept () :remembered true :reward 1)
(await () :action ((*wait)) :adds ((open)) :duration 3 :deadline none)
(enter () :action ((*enter)) :adds ((delivered)) :duration 2)
(deliver () :skills ((await) (enter)))
(sweep () :action ((*sweep)) :adds ((swept)) :duration {seconds})
"""


@pytest.mark.parametrize(
    ("seconds", "opens", "sweeps_first"), [(120, 3, False), (2, 3, True), (120, 900, True)]
)
def test_a_long_cheap_chore_fills_only_a_long_wait(tmp_path, seconds, opens, sweeps_first):
    world = f"scene: (door d open 0)\nskills: [deliver, sweep]\nevents: [{{at: {opens}, sets: {{d.open: 1}}}}]"
    run = Timed(tmp_path, world, DOOR.format(seconds=seconds))
    assert (run["(sweep)"].start < run["(enter)"].start) == sweeps_first
    assert run["(enter)"].start < opens + 1


def test_why_names_what_is_in_flight_and_what_each_step_waits_for(tmp_path):
    domain = two_trees(
        [":uses (zone) :duration 9"], [":uses (b) :duration 1", ":uses (zone) :duration 9"]
    )
    run = Timed(tmp_path, BOTH, domain, ask=[(4, "now"), (4, "(b2)"), (0.5, "(b)")])
    waiting = "(b2) is next in (b); waiting for zone, which (a1) is using"
    assert run.answers[0].startswith("(b) is being carried out, and (b1) is in flight")
    assert run.answers[1:] == [f"(a1) is in flight, as a step of (a)\n{waiting}", waiting]


FLEET = """
(fit (?r) :percepts ((robot ?r stopped 0))) (place (?p) :remembered true)
(seen (?p) :remembered true :reward 1)
(go (?r ?p) :percepts ((robot ?r)) :conds ((place ?p)) :guard ((fit ?r)) :uses (?r)
 :action ((*go ?r ?p)) :adds ((seen ?p)) :repeatable true :duration 10)
"""
ROBOTS = "scene: (robot r1 stopped 0 t 10) (robot r2 stopped 0 t 10)\nskills: [go]\n"


def test_a_halted_tree_is_given_up_when_another_robot_takes_its_work_over(tmp_path):
    world = (
        ROBOTS
        + "facts: [(place a)]\nevents: [{at: 2, sets: {r1.stopped: 1}}, {at: 6, sets: {r1.stopped: 0}}]"
    )
    run = Timed(tmp_path, world, FLEET)
    assert [(span.step, span.verdict) for span in run.spans] == [
        ("(go r1 a)", "halted"),
        ("(go r2 a)", "succeeded"),
    ]


@pytest.mark.parametrize(
    "trouble",
    [
        'actions: {"*go": [{if: (= $1 r1), refuses: 1}, {}]}',
        'actions: {"*go": {server: "{$1}/nav"}}\nevents: [{at: 0, stops: r1/nav}]',
    ],
)
def test_one_robots_outage_does_not_idle_another(tmp_path, trouble):
    run = Timed(tmp_path, ROBOTS + "facts: [(place a) (place b)]\n" + trouble, FLEET)
    assert next(span for span in run.spans if "r2" in span.step).start < 1
    assert run.seconds < 25


def test_a_slow_robot_leaves_work_to_a_busy_one_that_would_finish_it_sooner(tmp_path):
    world = ROBOTS.replace("t 10", "t 90", 1) + "facts: [(place a) (place b)]\n"
    world += """actions: {"*go": {seconds: $1.t}}
events: [{at: 1, task: {skills: [go], queue: true}}, {at: 91, tells: ["(place c) (place d)"]}]"""
    assert [step[4:6] for step in Timed(tmp_path, world, FLEET).steps] == ["r1", "r2", "r2", "r2"]


@pytest.mark.parametrize(
    ("middle", "warns"),
    [
        (":uses (?arm) :action ((*grip))", False),
        (":uses () :action ((*wait 3))", False),
        (":action ((*wait 3))", True),
        (":uses (?arm zone) :action ((*wait 3))", False),
        (":action ((*grip))", False),
        (":skills ((move ?arm))", False),
    ],
)
def test_check_warns_of_a_zone_that_is_free_between_two_of_its_uses(middle, warns):
    domain = parse_domain(f"""
    (move (?arm) :uses (?arm zone) :action ((*move ?arm))) (grip (?arm) {middle})
    (job (?arm) :skills ((move ?arm) (grip ?arm) (move ?arm)))""")
    causes = [trap.cause.split(",")[0] for trap in find_traps(domain)]
    assert causes == (["zone is free during (grip ?arm)"] if warns else [])
