import re

from icarus_ros.shipped import CAMERA_CONFIG
from support import DATA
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
