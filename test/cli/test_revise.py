import json
import shutil

import pytest

from icarus_ros.bags.reader import Bag
from icarus_ros.cli.view import read_history
from icarus_ros.language.domain import load_domain
from icarus_ros.messages.conversion import CYCLE
from icarus_ros.shipped import find_domain
from support import ROOT
from support.bags import among_chatter, write_bag
from support.command import icarus, icarus_json
from support.lab import Revision


@pytest.fixture(scope="module")
def aisle(tmp_path_factory):
    bag = tmp_path_factory.mktemp("aisle") / "bag"
    icarus("run", "aisle", "--no-physics", "--episodes", 4, "--quiet", "--record", bag)
    return bag


def test_the_revised_aisle_keeps_out_of_the_aisle_and_the_original_stays(aisle, tmp_path):
    given = tmp_path / "given.icarus"
    revised = tmp_path / "revised.icarus"
    given.write_bytes(data := find_domain("aisle").read_bytes().replace(b"\n", b"\r\n"))
    said = icarus("revise", given, aisle, "-o", revised).stdout
    assert "add (in-aisle ?block) to :adds\n    it became true in 12 of 12 attempts" in said
    assert "\n+ :adds     ((near ?block ?spot) (in-aisle ?block))\n" in said
    assert given.read_bytes() == data
    assert revised.read_bytes().startswith(data[: data.index(b":adds")])
    keys = ([each.key for each in load_domain(path).decompositions] for path in (given, revised))
    assert next(keys) == next(keys)
    icarus("check", "--strict", revised)
    world = (ROOT / "worlds/aisle.yaml").read_text().replace(": aisle", ": revised.icarus")
    (tmp_path / "world.yaml").write_text(world)
    steps = icarus_json("run", tmp_path / "world.yaml", "--no-physics")["steps"]
    assert [step.split()[0] for step in steps] == ["(park-far"] * 3
    for taken in given, revised:
        assert "already exists" in icarus("revise", given, aisle, "-o", taken, expect=2).stderr


def test_the_moment_of_a_finding_shows_it_on_the_page(aisle):
    near = icarus_json("revise", "aisle", aisle)["skills"][0]
    (finding,) = (each for each in near["findings"] if each["field"] == ":adds")
    history, _ = read_history(Bag(aisle), finding["agent"])
    with history.moment(finding["at"] - 1) as moment:
        assert [b for b in moment.recorded.beliefs if "in-aisle" in b] == ["(in-aisle d)"]


def test_bad_bags_are_read_as_far_as_they_go_and_reported(aisle, tmp_path):
    (file,) = shutil.copytree(aisle, tmp_path / "cut").glob("*.mcap")
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    report = icarus_json("revise", "aisle", tmp_path / "cut")
    assert 3 < report["attempts"] < 12
    assert str(file) in report["losses"][0]
    empty = write_bag(tmp_path / "empty", among_chatter([]))
    done = icarus("revise", "aisle", aisle, empty, "--json", expect=1)
    assert json.loads(done.stdout)["attempts"] == 12
    assert f"{empty}: no attempts" in done.stderr
    assert "no such bag" in icarus("revise", "aisle", tmp_path / "none", expect=2).stderr
    said = icarus("revise", "blocks", aisle, "-o", tmp_path / "new", expect=1).stdout
    assert "left out 12: this domain has no park-near" in said
    assert not (tmp_path / "new").exists()


def test_a_gap_among_the_cycles_is_reported_and_what_follows_is_read(aisle, tmp_path):
    cycles = [(t.name, m) for t, _, m in Bag(aisle).read(lambda t: t.type == CYCLE, lambda m: m)]
    lost = next(at for at, (_, m) in enumerate(cycles) if "judge" in "".join(m.decisions))
    report = icarus_json(
        "revise", "aisle", write_bag(tmp_path / "bag", cycles[:lost] + cycles[lost + 1 :])
    )
    assert 9 <= report["attempts"] < 12
    assert "cycles are missing" in report["losses"][0]


@pytest.mark.parametrize("version", [1, 2])
def test_bags_of_every_format_give_their_attempts(version):
    bag = ROOT / f"test/data/format-{version}/bag"
    history, _ = read_history(Bag(bag), None)
    with history.moment(0) as moment:
        assert Revision(moment.replay.agent.compiled.domain.text, bag).trials.used > 0


def test_waits_and_the_work_beside_them_are_not_mistaken_for_one_another(tmp_path):
    icarus("run", "tending", "--no-physics", "--episodes", 4, "-q", "--record", tmp_path / "bag")
    text = find_domain("tending").read_text()
    assert Revision(text, tmp_path / "bag").findings() == set()
    lacking = text.replace("(started ?station) (finished ?station))", "(started ?station))")
    assert Revision(lacking, tmp_path / "bag").findings() == {"+:deletes (finished ?station)"}


def test_camera_recordings_mend_the_blocks_domain_and_leave_the_right_one_alone(tmp_path):
    icarus("run", "clutter", "--camera", "--episodes", 3, "-q", "--record", tmp_path / "bag")
    text = find_domain("blocks").read_text()
    assert Revision(text, tmp_path / "bag").text == text
    wrong = text.replace("((on ?block ?to) (hand-empty))", "((hand-empty) (ontable ?block))")
    assert Revision(wrong, tmp_path / "bag").findings() == {
        "-:adds (ontable ?block)",
        "+:adds (on ?block ?to)",
    }
    derived = text.replace(
        "((on ?block ?to) (hand-empty))", "((on ?block ?to) (hand-empty) (clear ?to))"
    )
    assert Revision(derived, tmp_path / "bag").text == text
