import shutil

import pytest

from icarus_ros.api import Executive, IcarusError
from icarus_ros.learning.memory_file import MemoryFile
from support import DATA

DOMAIN = """
(painted (?wall) :remembered true)
(bare (?wall) :remembered true)
(paint (?wall) :conds ((bare ?wall)) :action ((*paint ?wall)) :adds ((painted ?wall)) :deletes ((bare ?wall)))
"""


def painter(folder, painted, **options):
    file, facts = folder / "e.sqlite", "(bare north) (bare south)"
    return Executive(
        DOMAIN, {"paint": painted.append}, experience=file, facts=facts, rate=100, **options
    )


def test_a_second_run_goes_on_from_the_firsts_memory_unless_it_forgets(tmp_path):
    painted = []
    for forget in (False, False, True):
        with painter(tmp_path, painted, forget=forget) as executive:
            assert executive.run(list, goal="(painted north)").result.value == "succeeded"
    assert painted == ["north", "north"]


def test_a_damaged_memory_is_refused_by_name_and_left_alone(tmp_path):
    painter(tmp_path, []).close()
    (file,) = tmp_path.glob("*.memory.json")
    file.write_text('{"format": 1, "fac')
    with pytest.raises(IcarusError, match=r"memory\.json.*delete it to start afresh"):
        painter(tmp_path, [])
    assert file.read_text() == '{"format": 1, "fac'


def test_format_1_opens_and_gives_its_facts_only_to_its_own_simulation(tmp_path):
    file = MemoryFile(shutil.copy(DATA / "format-1" / "memory.json", tmp_path / "m.json"), print)
    world, time = file.recalled.world, file.recalled.time
    assert file.facts_of(world, time + 1) == {("machined", ("p1",))}
    assert [file.facts_of(*other) for other in [("", time), ("new", time), (world, 0)]] == [
        None
    ] * 3
    assert [(a.step, a.verdict.value) for a in file.recalled.in_flight] == [("(pick p1)", "lost")]
    file.close()


def test_a_dry_run_and_a_twin_leave_memory_alone(tmp_path):
    painted = []
    with painter(tmp_path, painted) as first:
        first.run(list, goal="(painted north)")
        painter(tmp_path, painted).close()
    painter(tmp_path, painted, forget=True, dry_run=True).close()
    with painter(tmp_path, painted) as executive:
        assert executive.step([]).beliefs.texts() == ["(bare south)", "(painted north)"]


def test_the_facts_of_a_concept_that_is_new_join_the_old_memory(tmp_path):
    with painter(tmp_path, []) as first:
        first.run(list, goal="(painted north)")
    options = {"experience": tmp_path / "e.sqlite", "facts": "(bare north) (damp west)"}
    with Executive(DOMAIN + "(damp (?w) :remembered true)", {"paint": print}, **options) as second:
        assert second.step([]).beliefs.texts() == ["(bare south)", "(damp west)", "(painted north)"]
