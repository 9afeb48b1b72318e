import re
import shutil

import pytest
from click.testing import CliRunner

from icarus_ros.cli.check import check
from icarus_ros.shipped import CAMERA_CONFIG
from support import DATA, ROOT
from support.command import icarus


def test_the_shipped_domain_has_no_problems():
    assert "no problems" in icarus("check", "blocks").stdout


def test_a_bad_domain_fails_the_check(tmp_path):
    (tmp_path / "d.icarus").write_text("(a ())\n(b () :positives ((aa)))")
    assert (
        "d.icarus:2:19: error: unknown concept 'aa'"
        in icarus("check", tmp_path / "d.icarus", expect=1).stdout
    )


def test_a_missing_domain_is_bad_input(tmp_path):
    assert "no domain file at" in icarus("check", tmp_path / "d.icarus", expect=2).stderr


MUDDLE = """(on (?a ?b) :percepts ((block ?a x ?x1) (block ?b x ?x2)) :tests ((equal ?x1 ?x2)))
(clear (?a) :percepts ((block ?a)) :negatives ((onn ?b ?a)))
(top (?a) :percepts ((block ?a)) :negatives ((on ?b ?a)))
(odd (?a) :percepts ((block ?a)) :negatives ((odd ?a)))
(shiny (?a) :percepts ((block ?a glos ?g)) :tests ((> ?g ?limit)) :reward 1)
(lift (?a) :percepts ((block ?a)) :cond ((on ?a)) :action ((*lift ?a)) :deletes ((top ?a)) :success 2)
"""


def test_one_pass_finds_every_kind_of_problem_with_its_source_line(tmp_path):
    (tmp_path / "d.icarus").write_text(MUDDLE)
    output = icarus("check", "d.icarus", "--world", "reward", expect=1, cwd=tmp_path).stdout
    found = re.findall(r"^d.icarus:(\d+):\d+: (\w+): (.*)\n +\1 \| (.*)\n +\| +\^", output, re.M)
    expected = [
        (1, "warning", "exactly equal"),
        (2, "error", "did you mean 'on'?"),
        (4, "error", "recursion through negation"),
        (5, "warning", "no skill's effects can change 'shiny'"),
        (5, "error", "unknown attribute 'glos'"),
        (5, "error", "?limit is not bound"),
        (6, "error", "did you mean ':conds'?"),
        (6, "error", "'on' takes 2 arguments, not 1"),
        (6, "error", "the simulator serves *move, not *lift"),
        (6, "warning", "inference overrules this effect"),
        (6, "error", "expected a probability"),
    ]
    assert [(int(line), level) for line, level, _, _ in found] == [entry[:2] for entry in expected]
    for (line, _, cause, source), (_, _, words) in zip(found, expected, strict=True):
        assert words in cause
        assert source.strip() in MUDDLE.splitlines()[int(line) - 1]


def test_warnings_alone_fail_only_a_strict_check():
    assert "0 errors, 4 warnings" in icarus("check", DATA / "paper.icarus").stdout
    icarus("check", DATA / "paper.icarus", "--strict", expect=1)


def test_a_config_shows_unbound_actions_and_attributes_that_nothing_perceives():
    assert "no problems" in icarus("check", "--config", CAMERA_CONFIG).stdout
    assert (
        "unknown attribute 'mass'"
        in icarus("check", "haul", "--config", CAMERA_CONFIG, expect=1).stdout
    )
    assert (
        "*drive has no binding"
        in icarus("check", DATA / "courier.icarus", "--config", CAMERA_CONFIG, expect=1).stdout
    )


@pytest.mark.parametrize("ros", [True, False])
@pytest.mark.parametrize(
    ("binding", "message"),
    [
        ("goal: {object: $3}", "expected an argument from $1 to $1"),
        ("goal: {objekt: $1}", "did you mean 'object'?"),
        ("goal: {size: {x: wide}}", "expected a number"),
        ("goal: {}, succeeded: '(= ?mesage ok)'", "did you mean 'message'?"),
    ],
)
def test_a_binding_that_the_node_would_die_of_is_an_error(
    tmp_path, monkeypatch, ros, binding, message
):
    monkeypatch.setattr("icarus_ros.cli.check._ros_is_sourced", lambda: ros)
    action = f"{{server: s, type: icarus_ros/Move, {binding}}}"
    domain = ROOT / "examples" / "gripper.icarus"
    (path := tmp_path / "r.yaml").write_text(
        f"domain: {domain}\nframe: f\nactions: {{grip: {action}}}"
    )
    done = CliRunner().invoke(check, ["--config", path])
    assert (done.exit_code, message in done.output) == (1, True), done.output


def test_without_ros_a_binding_that_is_not_checked_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("icarus_ros.cli.check._ros_is_sourced", lambda: False)
    action = "{topic: s, type: std_msgs/msg/String, message: {wrong: a}}"
    domain = ROOT / "examples" / "gripper.icarus"
    (path := tmp_path / "r.yaml").write_text(
        f"domain: {domain}\nframe: f\nactions: {{grip: {action}}}"
    )
    output = CliRunner().invoke(check, ["--config", path]).output
    assert "source ROS to check the fields of std_msgs/msg/String" in output


def test_with_ros_the_fields_of_other_packages_actions_are_checked_too(tmp_path):
    pytest.importorskip("control_msgs")
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    path = tmp_path / "gripper.yaml"
    path.write_text(path.read_text().replace("effort:", "efort:"))
    assert "did you mean 'effort'?" in icarus("check", "--config", path, expect=1).stdout


def test_a_concept_that_would_explode_fails_a_strict_check(tmp_path):
    (path := tmp_path / "d.icarus").write_text(
        "(four (?a ?b ?c ?d) :percepts ((block ?a) (block ?b) (block ?c) (block ?d)))"
    )
    assert "nothing links 4 of the objects" in icarus("check", "--strict", path, expect=1).stdout


@pytest.mark.parametrize(
    "text",
    [
        "((on ?a ?b) :percepts ((block ?a) (block ?b)))",
        "(create-concepts ((clear ?b) :relations ()))",
    ],
)
def test_a_domain_of_the_later_lisp_icarus_is_said_to_be_one(tmp_path, text):
    (path := tmp_path / "d.icarus").write_text(text)
    assert "the dialect of the later Lisp ICARUS" in icarus("check", path, expect=1).stdout


def test_a_pddl_domain_is_said_to_need_importing():
    output = icarus("check", ROOT / "examples" / "pddl" / "domain.pddl", expect=1).stdout
    assert "this is PDDL; turn it into a domain with `icarus import`" in output
