import shutil

import pytest

from icarus_ros.api import IcarusError
from icarus_ros.learning import memory_writer
from icarus_ros.learning.memory_file import read_memory
from support import DATA
from support.painter import Disk, paint_north, painter

FORMAT_1 = "e.api.%3Cdomain%3E.memory.json"


def test_a_second_run_goes_on_from_the_firsts_memory_unless_it_forgets(tmp_path):
    painted = [paint_north(tmp_path, forget=forget) for forget in (False, False, True)]
    assert painted == [["north"], [], ["north"]]


def test_a_damaged_memory_is_refused_by_name_and_left_alone(tmp_path):
    painter(tmp_path, print).close()
    (file,) = tmp_path.glob("*.memory.json")
    file.write_text('{"format": 1, "fac')
    with pytest.raises(IcarusError, match=r"memory\.json.*delete it to start with an empty memory"):
        painter(tmp_path, print)
    assert file.read_text() == '{"format": 1, "fac'


def test_a_simulations_file_of_format_1_opens_and_is_not_taken_by_a_real_job(tmp_path):
    file = shutil.copy(DATA / "format-1" / "memory.json", tmp_path / FORMAT_1)
    assert paint_north(tmp_path) == ["north"]
    memory = read_memory(file)
    assert (memory.world, memory.facts) == ("010f6a2c", {("machined", ("p1",))})
    assert [(a.step, a.verdict.value) for a in memory.in_flight] == [("(pick p1)", "lost")]


@pytest.mark.parametrize("folder", ["format-1", "format-2", "format-3"])
def test_a_stored_memory_is_found_with_its_facts_and_its_step_in_flight(tmp_path, folder):
    (sample,) = (DATA / folder).glob("e.api.*.memory.json")
    shutil.copy(sample, tmp_path)
    for _ in range(2):
        with painter(tmp_path, print) as executive:
            ending = executive.run(list, goal="(painted south)")
            assert executive.step([]).beliefs.texts() == ["(bare south)", "(painted north)"]
        assert (ending.attempts, "(paint south) may have worked" in ending.reason) == (0, True)
    assert [file.name for file in tmp_path.glob("*.memory.json")] == [
        file.name for file in (DATA / "format-2").glob("e.api.*.memory.json")
    ]


def test_a_file_of_format_1_that_does_not_fit_the_job_is_left_to_its_owner(tmp_path):
    shutil.copy(DATA / "format-1" / FORMAT_1, tmp_path)
    other = (
        "(painted (?wall) :remembered true) (spray (?w) :action ((*paint ?w)) :adds ((painted ?w)))"
    )
    with pytest.raises(IcarusError, match="of an earlier version"):
        painter(tmp_path, print, other, facts=())
    with painter(tmp_path, print, other, facts=(), forget=True) as executive:
        assert executive.step([]).beliefs.texts() == []
    assert paint_north(tmp_path) == []


def after_telling(tmp_path, *told):
    """The memory file, and its bytes as a crash would have left them."""
    with painter(tmp_path, print) as executive:
        executive.step([])
        for facts in told:
            executive.tell(facts)
            executive.step([])
        (file,) = tmp_path.glob("*.memory.json")
        return file, file.read_bytes()


def test_a_change_adds_one_line_that_has_no_other_facts_and_closing_leaves_one_line(tmp_path):
    file, left = after_telling(tmp_path, "(painted east)", "(not (bare north))")
    _, first, second = left.splitlines()
    assert (b"east" in first, b"north" in first, b"east" in second) == (True, False, False)
    closed = read_memory(file)
    assert len(file.read_bytes().splitlines()) == 1
    file.write_bytes(left)
    assert read_memory(file).facts == closed.facts == {("painted", ("east",)), ("bare", ("south",))}


def test_a_crash_within_a_change_loses_only_that_change(tmp_path):
    file, left = after_telling(tmp_path, "(painted east)", "(painted west)")
    last = len(left.splitlines()[-1])
    for torn in (left[:-2], left[:-last], left[: -last - 1] + bytes(last)):
        file.write_bytes(torn)
        painted = {row for name, row in read_memory(file).facts if name == "painted"}
        assert painted == {("east",)}
    file, left = after_telling(tmp_path, "(painted up)")
    file.write_bytes(left)
    assert {("painted", ("east",)), ("painted", ("up",))} <= read_memory(file).facts


def test_a_damaged_change_before_the_last_is_refused(tmp_path):
    file, left = after_telling(tmp_path, "(painted east)", "(painted west)")
    file.write_bytes(left.replace(b'"east"', b'"east'))
    with pytest.raises(IcarusError, match="cannot be read"):
        read_memory(file)


def test_a_refused_change_is_not_in_the_file(tmp_path, monkeypatch):
    disk = Disk(monkeypatch)
    with painter(tmp_path, print) as executive:
        executive.step([])
        disk.full = True
        with pytest.raises(IcarusError):
            executive.tell("(painted east)")
        (file,) = tmp_path.glob("*.memory.json")
        assert b"east" not in file.read_bytes()


def test_a_file_that_has_grown_or_was_deleted_is_written_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(memory_writer, "LEAST_GROWTH", 0)
    with painter(tmp_path, print) as executive:
        for number in range(20):
            executive.tell(f"(painted w{number})")
            executive.step([])
        (file,) = tmp_path.glob("*.memory.json")
        assert len(file.read_bytes().splitlines()) < 10
        file.unlink()
        executive.tell("(painted east)")
        assert sum(name == "painted" for name, _ in read_memory(file).facts) == 21
