from support.command import icarus


def test_the_shipped_domain_has_no_problems():
    assert "no problems" in icarus("check", "blocks").stdout


def test_a_bad_domain_fails_the_check(tmp_path):
    (tmp_path / "d.icarus").write_text("(a ())\n(b () :positives ((aa)))")
    assert (
        "d.icarus:2:19: unknown concept 'aa'"
        in icarus("check", tmp_path / "d.icarus", expect=1).stdout
    )


def test_a_missing_domain_is_bad_input(tmp_path):
    assert "no domain file at" in icarus("check", tmp_path / "d.icarus", expect=2).stderr
