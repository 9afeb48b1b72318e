import pytest

from icarus_ros.errors import InputError
from icarus_ros.explanation.traps import find_traps
from icarus_ros.language.domain import parse_domain
from support.spans import Timed

TRAVEL = """
(at (?room) :remembered true) (folded () :remembered true)
(shut () :percepts ((door ?door open 0)))
(drive (?to) :uses (base) :action ((*drive ?to)) :adds ((at ?to)) :duration 9 :guard ((shut)))
(fold () :uses (arm) :action ((*fold)) :adds ((folded)) :duration 2)
(lock () :uses (arm) :action ((*lock)) :duration 2)
(tuck () :skills ((fold) (lock)))
(say (?to) :uses () :action ((*say ?to)) :duration 1 :optional true)
(knock (?to) :uses (arm) :action ((*knock ?to)) :duration 1)
(travel (?to) :skills ((:together (drive ?to) (tuck) (say ?to)) (knock ?to)))
"""
GO = "scene: (door d open 0)\nintention: (travel lab)\n"


def test_members_run_side_by_side_and_the_next_subskill_waits_for_the_longest(tmp_path):
    run = Timed(tmp_path, GO, TRAVEL)
    assert all(run.overlap("(drive lab)", step) for step in ("(fold)", "(lock)", "(say lab)"))
    assert run["(fold)"].end <= run["(lock)"].start
    assert run["(drive lab)"].end <= run["(knock lab)"].start
    assert "in 111 cycles" in run.story  # The drive and the knock, with their retries.


def test_if_a_member_fails_the_others_are_cancelled_and_what_is_left_is_tried_again(tmp_path):
    run = Timed(tmp_path, GO + 'actions: {"*lock": {fails: [1]}}', TRAVEL)
    assert run.verdicts("(drive lab)") == ["cancelled", "succeeded"]
    assert (run.verdicts("(fold)"), run.verdicts("(say lab)")) == (["succeeded"], ["succeeded"])


def test_no_member_starts_again_after_one_has_failed_for_good(tmp_path):
    world = GO + 'actions: {"*fold": {fails: 1}}\nexpect: {result: failed}'
    assert Timed(tmp_path, world, TRAVEL).verdicts("(drive lab)") == ["cancelled"] * 3


@pytest.mark.parametrize(
    "trouble",
    [
        'actions: {"*say": {fails: 1}}',
        'actions: {"*fold": {refuses: [1]}}',
        'events: [{at: 0, stops: "*say"}]',
    ],
)
def test_an_optional_member_or_an_outage_holds_up_no_other(tmp_path, trouble):
    run = Timed(tmp_path, GO + trouble + "\nexpect: {within: 11}", TRAVEL)
    assert run.verdicts("(drive lab)") == ["succeeded"]


def test_a_member_that_is_halted_from_the_start_lets_the_others_begin(tmp_path):
    world = GO.replace("open 0", "open 1") + "events: [{at: 10, sets: {d.open: 0}}]"
    run = Timed(tmp_path, world, TRAVEL)
    assert run["(lock)"].end < 10 < run["(drive lab)"].start


def test_a_member_waits_for_one_whose_effect_it_needs(tmp_path):
    domain = TRAVEL.replace("(drive ?to) (tuck)", "(tuck) (drive ?to)")
    run = Timed(tmp_path, GO, domain.replace(":uses (base)", ":uses (base) :conds ((folded))"))
    assert run["(fold)"].end <= run["(drive lab)"].start < run["(lock)"].end


def test_a_member_keeps_its_resource_for_the_step_that_follows(tmp_path):
    domain = (
        TRAVEL
        + """
    (waved () :remembered true :reward 1) (wave () :uses (arm) :action ((*wave)) :adds ((waved)))
    (visited () :remembered true :reward 1) (visit () :skills ((travel lab)) :adds ((visited)))"""
    )
    domain = domain.replace(
        ":uses (arm) :action ((*wave))", ":uses (arm) :conds ((folded)) :action ((*wave))"
    )
    run = Timed(tmp_path, "scene: (door d open 0)\nskills: [visit, wave]", domain)
    assert run.steps[-2:] == ["(knock lab)", "(wave)"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("(drive ?to) (tuck) (say ?to))", "(tuck))", "2 to 64 skills"),
        ("(tuck) (say", "(:together (tuck) (lock)) (say", "put these members into"),
        ("(tuck) (say", "(tuk) (say", "did you mean 'tuck'"),
        (":uses (base)", ":uses base", "a list of resources"),
        (":uses (base)", ":uses (?who)", "?who is not bound"),
        (":uses (base)", ":uses ((fre ?to))", "concept 'fre'"),
        (":skills ((fold)", ":uses (arm) :skills ((fold)", ":uses does not belong"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(old, new, cause):
    with pytest.raises(InputError) as error:
        parse_domain(TRAVEL.replace(old, new))
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("uses", "cause"), [("", "'say' has no :uses"), (":uses (base)", "both use base")]
)
def test_check_warns_of_members_that_can_never_overlap(uses, cause):
    assert not list(find_traps(parse_domain(TRAVEL)))
    (trap,) = find_traps(parse_domain(TRAVEL.replace(":uses ()", uses)))
    assert cause in trap.cause
