"""Quantities in whole runs, with all that can happen to a step."""

import math
from random import Random

import pytest

from icarus_ros.api import Executive, Outcome, Percept, Start, Status
from support.scripted import play
from support.spans import Timed

KIT = """
(have (?kit) :percepts ((kit ?kit count ?n)) :value ?n)
(stock (?bin) :remembered true :value 0)
(pick (?kit ?bin) :tests ((> (stock ?bin) 0)) :action ((*pick ?kit))
 :changes ((increase (have ?kit) 1) (decrease (stock ?bin) 1)) :duration 2)
"""
TREE = """
(full (?kit) :percepts ((kit ?kit)) :tests ((>= (have ?kit) 3)))
(fill (?kit) :percepts ((kit ?kit)) :skills ((pick ?kit ?bin) (fill ?kit)) :adds ((full ?kit)))
"""
THREE = 'scene: (kit k count 0)\nfacts: ["(= (stock b) 5)"]\ngoal: ["(>= (have k) 3)"]\n'
COUNTS = 'actions: {"*pick": {sets: {$1.count: (+ $1.count 1)}}}\n'
either_way = pytest.mark.parametrize("domain", [KIT, KIT + TREE], ids=["plan", "tree"])


def leaves(stock, more=""):
    return f'expect: {{beliefs: ["(= (stock b) {stock}) (= (have k) 3)"], {more}}}'


@either_way
def test_each_good_pick_is_a_success(tmp_path, domain):
    story = play(tmp_path, THREE + COUNTS + leaves(2, "attempts: 3"), domain)
    assert story.count("(pick k b) succeeded") == 3


@either_way
@pytest.mark.parametrize(
    "event",
    [
        "agent: pause, for: 5",
        "agent: reload",
        "hides: k, for: 3",
        "stops: percepts, for: 3",
        "aborts: pick",
    ],
)
def test_the_counts_stay_right_through_a_trouble(tmp_path, domain, event):
    play(tmp_path, THREE + COUNTS + f"events: [{{at: 3, {event}}}]\n" + leaves(2), domain)


@either_way
def test_a_pick_that_moves_nothing_fails_and_takes_nothing_from_the_stock(tmp_path, domain):
    story = play(tmp_path, THREE + 'expect: {result: failed, beliefs: ["(= (stock b) 5)"]}', domain)
    assert "expected (have k) to go from 0 to 1, but it is 0; the server succeeded" in story
    assert "still wanted: (>= (have k) 3); (have k) is 0" in story


@either_way
def test_what_is_perceived_counts_more_than_what_was_predicted(tmp_path, domain):
    gift = "events: [{at: 2.5, sets: {k.count: 2}}]\n"
    play(tmp_path, THREE + COUNTS + gift + leaves(3, "attempts: 2"), domain)


def test_a_count_that_is_slower_than_another_effect_is_waited_for(tmp_path):
    domain = """
    (have () :percepts ((kit ?kit count ?n)) :value ?n) (still () :percepts ((arm ?arm moving 0)))
    (drop () :action ((*drop)) :adds ((still)) :changes ((increase (have) 1)))
    """
    world = """scene: (kit k count 0) (arm a moving 0 dropped 0)
goal: ["(= (have) 1)"]
actions: {"*drop": {sets: {a.dropped: 1}}}
events: [{when: (= a.dropped 1), after: 0.6, sets: {k.count: 1}}]
expect: {attempts: 1}"""
    play(tmp_path, world, domain)


def test_a_stock_that_is_told_during_a_pick_loses_that_pick_too(tmp_path):
    refill = 'events: [{at: 1, tells: "(= (stock b) 20)"}]\n'
    play(tmp_path, THREE + COUNTS + refill + leaves(17), KIT)


@pytest.mark.parametrize("event", ["loses: pick", "agent: crash"])
@pytest.mark.parametrize(("answer", "left"), [(3, 2), (4, 3), (9, 8)])
def test_the_stock_of_a_pick_that_may_have_worked_is_asked_for(tmp_path, event, answer, left):
    events = f"""events:
  - {{at: 3, {event}}}
  - {{at: 20, tells: "(= (stock b) {answer})"}}
  - {{at: 21, task: {{goal: ["(= (have k) 3)"]}}}}
"""
    sets = 'actions: {"*pick": {stoppable: false, sets: {$1.count: (+ $1.count 1)}}}\n'
    story = play(tmp_path, THREE + sets + events + leaves(left), KIT)
    assert "tell (= (stock b) 3) if it did, or (= (stock b) 4) if it did not" in story


PAINT = """
(paint () :remembered true :value 10) (painted (?wall) :remembered true) (wall (?wall) :remembered true)
(coat (?wall) :conds ((wall ?wall)) :action ((*coat ?wall)) :adds ((painted ?wall))
 :changes ((decrease (paint) 2)))
"""


@pytest.mark.parametrize(("told", "left"), [("", 8), ("(= (paint) 7)", 7)])
def test_a_told_number_does_not_say_whether_a_wall_was_painted(tmp_path, told, left):
    number = f'{{at: 10, tells: "{told}"}}, ' if told else ""
    world = f"""facts: [(wall a)]
goal: [(painted a)]
maintain: true
until: 40
events: [{{at: 0, loses: coat}}, {number}{{at: 30, tells: (painted a)}}]
expect: {{attempts: 1, beliefs: ["(= (paint) {left})"]}}"""
    play(tmp_path, world, PAINT)


def test_a_reply_sets_a_quantity_that_the_plan_only_expected(tmp_path):
    domain = """
    (weight (?part) :remembered true :value none) (gone (?part) :remembered true)
    (weighed (?part) :remembered true)
    (weigh (?part) :percepts ((part ?part)) :action ((*weigh ?part))
     :adds ((weighed ?part)) :expects ((assign (weight ?part) 1)))
    (ship (?part) :tests ((< (weight ?part) 2)) :action ((*ship ?part (weight ?part))) :adds ((gone ?part)))
    (scrap (?part) :tests ((>= (weight ?part) 2)) :action ((*scrap ?part)) :adds ((gone ?part)))
    """
    world = """scene: (part p mass 3.5)
goal: [(gone p)]
actions: {"*weigh": {reply: {"(weight $1)": $1.mass}}}
expect: {steps: [(weigh p), (scrap p)], beliefs: ["(= (weight p) 3.5)"]}"""
    assert "it answered (= (weight p) 3.5)" in play(tmp_path, world, domain)
    world = (
        world.partition("expect")[0]
        + "skills: [weigh, ship]\nexpect: {result: failed, attempts: 1}"
    )
    assert "s: (weigh p) answered (= (weight p) 3.5); no plan exists" in play(
        tmp_path, world, domain
    )


def test_a_noisy_answer_is_not_asked_for_without_end(tmp_path):
    domain = """
    (weight () :remembered true :value none)
    (weigh () :action ((*weigh)) :expects ((assign (weight) 1)))
    """
    world = """scene: (scale s reads 3)
goal: ["(< (weight) 2)"]
actions: {"*weigh": {reply: {"(weight)": s.reads}, sets: {s.reads: (+ s.reads 0.0001)}}}
expect: {result: failed, attempts: 3}"""
    play(tmp_path, world, domain)


def test_a_word_for_a_count_delays_the_verdict(tmp_path):
    events = "events: [{at: 1, sets: {k.count: error}}, {at: 5, sets: {k.count: 1}}]\n"
    world = (
        THREE.replace("3)", "1)") + events + 'expect: {attempts: 1, beliefs: ["(= (stock b) 4)"]}'
    )
    play(tmp_path, world, KIT)


def test_a_third_value_leaves_the_other_quantity_in_question(tmp_path):
    domain = """
    (stock () :remembered true :value 5) (used () :remembered true :value 0)
    (use () :action ((*use)) :changes ((decrease (stock) 1) (increase (used) 1)))
    """
    world = """goal: ["(>= (used) 1)"]
maintain: true
until: 60
events: [{at: 0, loses: use}, {at: 10, tells: "(= (stock) 50)"}, {at: 50, tells: "(= (used) 1)"}]
expect: {attempts: 1, beliefs: ["(= (stock) 50)"]}"""
    assert "tell (= (used) 1) if it did, or (= (used) 0) if it did not" in play(
        tmp_path, world, domain
    )


def test_a_wait_lasts_until_its_quantity_has_moved_the_whole_way(tmp_path):
    domain = """
    (heat () :percepts ((oven ?oven heat ?heat)) :value ?heat)
    (warm () :action ((*wait)) :changes ((assign (heat) 200)) :duration (/ (- 200 (heat)) 10))
    """
    world = """scene: (oven o heat 20)
goal: ["(>= (heat) 200)"]
events: [{at: 5, sets: {o.heat: 150}}, {at: 100, sets: {o.heat: 205}}]
expect: {attempts: 1}"""
    assert Timed(tmp_path, world, domain).spans[0].end > 100


def test_whenever_is_matched_at_the_start_and_remembered(tmp_path):
    domain = """
    (in (?box ?cart) :percepts ((box ?box cart ?cart))) (at (?thing ?place) :remembered true)
    (moved () :remembered true :value 0)
    (push (?cart ?to) :conds ((at ?cart ?from) (in ?any ?cart)) :action ((*push)) :adds ((at ?cart ?to))
     :deletes ((at ?cart ?from))
     :whenever ((:conds ((in ?box ?cart)) :adds ((at ?box ?to)) :deletes ((at ?box ?from))
                 :changes ((increase (moved) 1)))))
    """
    world = """scene: (box a cart c) (box b cart c) (box d cart other) (room lab)
facts: ["(at c hall) (at a hall) (at b hall) (at d hall)"]
goal: [(at a lab)]
actions: {"*push": {sets: {b.cart: other}}}
expect: {beliefs: ["(at b lab) (not (at a hall)) (at d hall) (= (moved) 2)"], attempts: 1}"""
    play(tmp_path, world, domain)


ARMS = """
(have (?kit) :percepts ((kit ?kit count ?n)) :value ?n)
(put (?arm ?kit) :percepts ((arm ?arm)) :uses (?arm) :action ((*put ?arm ?kit))
 :changes ((increase (have ?kit) 1)) :duration 4)
"""


def test_steps_overlap_unless_they_change_one_quantity(tmp_path):
    world = """scene: (arm l) (arm r) (kit a count 0) (kit b count 0)
goal: ["(= (have a) 3) (= (have b) 1)"]
actions: {"*put": {sets: {$2.count: (+ $2.count 1)}}}
expect: {attempts: 4, within: 14}"""
    spans = Timed(tmp_path, world, ARMS).spans
    pairs = [
        (one, other) for one in spans for other in spans if one is not other and one.overlaps(other)
    ]
    assert pairs
    assert all(one.step[-2] != other.step[-2] for one, other in pairs)


def test_a_count_that_moves_before_its_step_ends_is_not_predicted_twice(tmp_path):
    world = """scene: (arm l) (arm r) (kit a count 0) (kit b count 0)
goal: ["(= (have a) 1) (= (have b) 2)"]
actions: {"*put": [{if: (= $2 a), seconds: 20}, {sets: {$2.count: (+ $2.count 1)}}]}
events: [{at: 1, sets: {a.count: 1}}]
expect: {attempts: 3}"""
    run = Timed(tmp_path, world, ARMS)
    assert max(span.end for span in run.spans if span.step.endswith("b)")) < 10
    assert run.story.count("chose (plan)") == 1


class Robot:
    """Each action ends in the next cycle, as `act` says."""

    def __init__(self, act):
        self.act = act
        self.now = 0.0
        self.starts = []
        self._reports = []

    def submit(self, command):
        if isinstance(command, Start):
            self.starts.append(command)
            self._reports.append(Outcome(command.attempt, self.act(command)))

    def drain(self):
        reports = self._reports
        self._reports = []
        return reports

    def run(self, domain, percepts, cycles=100, facts=(), **task):
        """The task's ending, if any, and all the verdicts."""
        verdicts = []
        with Executive(domain, self, clock=lambda: self.now, facts=facts) as executive:
            executive.assign(**task)
            for _ in range(cycles):
                self.now += 0.1
                cycle = executive.step(percepts())
                verdicts += [attempt.verdict.value for attempt in cycle.attempts]
                if cycle.endings:
                    return cycle.endings[0], verdicts
        return None, verdicts


@pytest.mark.parametrize(
    ("moved", "verdict"), [(1.0, "succeeded"), (0.9, "failed"), (1.1, "failed")]
)
def test_after_an_abort_only_the_exact_amount_shows_success(moved, verdict):
    robot = Robot(lambda _: Status.ABORTED)
    _, verdicts = robot.run(
        KIT,
        lambda: [Percept("kit", "k", {"count": moved if robot.starts else 0.0})],
        facts=["(= (stock b) 1)"],
        intention="(pick k b)",
    )
    assert verdicts[0] == verdict


def test_wrong_frames_bring_no_success_and_noise_keeps_no_task_from_ending():
    random = Random(0)
    robot = Robot(lambda _: Status.SUCCEEDED)

    def percepts():
        is_wrong = round(robot.now * 10) % 7 == 0
        count = random.choice([9.0, math.nan]) if is_wrong else random.gauss(0, 0.05)
        return [Percept("kit", "k", {"count": count})]

    fields = {"facts": ["(= (stock b) 5)"], "goal": "(>= (have k) 3)"}
    ending, verdicts = robot.run(KIT + TREE, percepts, cycles=400, **fields)
    assert (ending.result.value, set(verdicts)) == ("failed", {"failed"})


def test_a_guard_on_a_quantity_halts_its_step_at_the_first_reading(tmp_path):
    domain = """
    (charge () :percepts ((battery ?b level ?level)) :value ?level) (low () :tests ((< (charge) 0.2)))
    (done () :remembered true) (work () :guard ((not (low))) :action ((*work)) :adds ((done)))
    """
    world = """scene: (battery b level 1)
goal: [(done)]
events: [{at: 2, sets: {b.level: 0.1}}, {at: 9, sets: {b.level: broken}}, {at: 20, sets: {b.level: 1}}]
expect: {attempts: 2}"""
    run = Timed(tmp_path, world, domain)
    assert "2.0 cancelling (work): (low) holds" in run.story
    assert run.spans[1].start >= 20


def test_a_misspelt_name_in_a_goal_is_named(tmp_path):
    world = "facts: [(wall north)]\ngoal: [(painted nroth)]\nexpect: {result: failed, attempts: 0}"
    story = play(tmp_path, world, PAINT)
    assert "s: nothing is known of nroth, which the task names (did you mean 'north'?)" in story


def test_questions_about_quantities_are_answered_with_their_values(tmp_path):
    world = THREE.replace("b) 5", "b) 0") + "maintain: true\nuntil: 2\nexpect: {result: running}"
    questions = ["(stock b)", "have", "(>= (have k) 3)", "(pick k b)"]
    assert Timed(tmp_path, world, KIT, [(1.0, each) for each in questions]).answers == [
        "(stock b) is 0",
        "(have k) is 0",
        "(>= (have k) 3) is false: (have k) is 0",
        "(pick k b) does not apply, because\n  (> (stock b) 0) fails: (stock b) is 0",
    ]
