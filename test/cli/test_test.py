import re
from xml.etree import ElementTree

import pytest

from icarus_ros.planning.importing.translation import translate
from icarus_ros.testing.trial import run_trial
from support import ROOT
from support.command import icarus, icarus_json
from support.scripted import FILLING, PICK, scripted, write_scripted

EXAMPLES = ROOT / "examples"


def test_the_examples_worlds_pass_also_under_faults():
    lines = icarus("test", EXAMPLES, "--faults", 5).stdout.splitlines()
    assert sum("single faults" in line for line in lines) == 6
    assert lines[-1] == "10 passed, 0 failed, 0 could not be run"


def test_the_pddl_examples_domain_is_what_import_writes():
    files = translate(EXAMPLES / "pddl" / "domain.pddl", None)
    assert (EXAMPLES / "pddl" / "domain.icarus").read_text() == files["domain.icarus"]


@pytest.mark.parametrize(
    ("expect", "how"),
    [
        ("result: failed", "expected failed, found succeeded: the goal holds"),
        ("reason: no plan", "expected it to contain 'no plan', found: the goal holds"),
        ("within: 3", "expected at most 3 s, found 3.5 s"),
        ("attempts: 2", "expected 2, found 1"),
        ("steps: [(stamp k1)]", "expected step 1 to be (stamp k1), found (pick k1)"),
        ("steps: [(pick k1), (stamp k1)]", "expected step 2 to be (stamp k1), found no more"),
        ("steps: []", "expected no step 1, found (pick k1)"),
        (
            "beliefs: [(filled k1), '(stamped ?kit)']",
            "expected (stamped ?kit) at the end, but that is false",
        ),
    ],
)
def test_each_expectation_can_fail(tmp_path, expect, how):
    (unmet,) = run_trial(scripted(tmp_path, f"{FILLING}{PICK}expect: {{{expect}}}")).unmet
    assert (unmet.rule, unmet.how) == (expect.partition(":")[0], how)


@pytest.mark.parametrize(("closes", "broken"), [(1.2, False), (1.3, True)])
def test_never_allows_two_cycles(tmp_path, closes, broken):
    events = (
        f"events: [{{at: 1, sets: {{guard.open: 1}}}}, {{at: {closes}, sets: {{guard.open: 0}}}}]\n"
    )
    never = 'expect: {never: ["(doing (pick ?kit)) (not (shut))"]}'
    assert bool(run_trial(scripted(tmp_path, FILLING + PICK + events + never)).breach) == broken


@pytest.mark.parametrize(
    ("never", "how"),
    [
        ("(= k1.have 0)", "held for over 2 cycles"),
        ("(filled ?kit) (> ?kit.have 0)", "held for over 2 cycles, with ?kit = k1"),
        ("(stamped k1)", "still held at the end"),
    ],
)
def test_never_takes_tests_and_counts_what_a_run_leaves_behind(tmp_path, never, how):
    world = FILLING.replace("filled", "stamped") + PICK + f'expect: {{never: ["{never}"]}}'
    assert run_trial(scripted(tmp_path, world)).breach.how == f"{never} {how}"


def test_a_folder_gets_a_line_for_each_world_and_a_junit_report(tmp_path):
    write_scripted(tmp_path, FILLING + PICK, name="good.yaml")
    write_scripted(tmp_path, FILLING, name="wrong <&>.yml")
    (tmp_path / "blocks.yaml").write_text("towers: [[a]]")
    (tmp_path / "robot.yaml").write_text("domain: domain.icarus\nframe: map")
    assert "1 passed, 1 failed, 0 could" in icarus("test", tmp_path, expect=1).stdout
    write_scripted(tmp_path, "scen: (kit k1)", name="typo.yaml")
    said = icarus("test", ".", "--junit", "out/report.xml", expect=2, cwd=tmp_path).stdout
    assert re.findall(r"^\w+ +\S+", said, re.M)[:3] == [
        "PASS  good.yaml:",
        "ERROR typo.yaml:",
        "FAIL  wrong",
    ]
    assert "did you mean 'scene'?" in said
    assert "[   0.2] starting (pick k1)" in said
    suite = ElementTree.parse(tmp_path / "out" / "report.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert suite.find("testcase[failure]").get("name") == "wrong <&>.yml"


def test_the_events_of_a_catch_can_be_pasted(tmp_path):
    world = f'{FILLING}{PICK}expect: {{never: ["(doing (pick ?kit)) (not (shut))"]}}\nevents:\n  - {{at: 5, sets: {{guard.open: 1}}}}\n'
    path = write_scripted(tmp_path, world)
    first, *rest = icarus("test", path, "--faults", 200, expect=1).stdout.splitlines()
    pasted = [line.removeprefix(" " * 6) for line in rest if line.lstrip().startswith("- {")]
    write_scripted(tmp_path, world + "\n".join(pasted))
    assert icarus("test", path, expect=1).stdout.splitlines()[0] == first


def test_a_scripted_world_runs_records_and_replays_through_a_crash(tmp_path):
    world = EXAMPLES / "worlds" / "post.yaml"
    recorded = icarus_json("run", world, "--record", tmp_path / "bag")
    assert recorded == icarus_json("run", world)
    assert (recorded["achieved"], len(recorded["steps"])) == (True, 5)
    assert "no decision differs" in icarus("replay", tmp_path / "bag").stdout


def test_run_counts_a_maintained_goal_that_holds_as_achieved_and_needs_no_physics_engine(tmp_path):
    done = icarus("run", write_scripted(tmp_path, FILLING + PICK + "maintain: true"))
    assert ("achieved in 1 attempts" in done.stdout, "pybullet" in done.stderr) == (True, False)


def test_check_and_plan_take_a_scripted_world(tmp_path):
    path = write_scripted(tmp_path, FILLING + PICK)
    assert "no problems" in icarus("check", "--world", path).stdout
    assert icarus_json("plan", path)["steps"] == ["(pick k1)"]
    write_scripted(tmp_path, FILLING.replace("(door ", "(gate "))
    assert "unknown kind of percept 'door'" in icarus("check", "--world", path, expect=1).stdout


def test_a_single_fault_that_the_world_should_survive_is_found(tmp_path):
    world = (
        FILLING
        + PICK
        + "parameters: {max_tries: 1}\nexpect: {survives: {refuses: all, aborts: pick}}"
    )
    path = write_scripted(tmp_path, world)
    assert "PASS" in icarus("test", path).stdout
    output = icarus("test", path, "--faults", 1, expect=1).stdout
    assert "survives, at " in output
    assert '- {at: 0.2, aborts: "*pick"}' in output
