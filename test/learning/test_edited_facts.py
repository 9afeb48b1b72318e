"""An edit of a config's facts takes effect at the next start, and the rest of the memory stays."""

import logging

import pytest

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Snapshot
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import compiled_domain
from icarus_ros.errors import InputError
from icarus_ros.language.domain import load_domain
from icarus_ros.language.model import Literal
from icarus_ros.language.task import read_facts
from icarus_ros.learning.estimates import Estimates
from icarus_ros.learning.jobs import RobotName, describe_job
from icarus_ros.recall import MemoryOptions, open_recall

DOMAIN = """
(stock (?bin) :remembered true :value 0) (at (?robot ?place) :remembered true)
(road (?from ?to) :remembered true)
(go (?robot ?to) :action ((*go ?robot ?to)) :adds ((at ?robot ?to)))
"""


def start(folder, facts, told=""):
    """Start the job of a config that has these facts, and return what it then remembers."""
    (folder / "domain.icarus").write_text(DOMAIN)
    (folder / "config.yaml").write_text(f"facts: [{facts}]")
    domain = load_domain(folder / "domain.icarus")
    job = describe_job(
        RobotName("agent"), domain, read_facts([facts], domain), folder / "config.yaml"
    )
    recall = open_recall(MemoryOptions(job, folder / "e.sqlite", False), domain, False, logging)
    recall.tell(read_facts([told], domain))
    agent = Agent(compiled_domain(domain), Estimates(Settings()), Settings(), "run", "real")
    cycle = agent.step(Snapshot(0.0, Scene({}), None), (), recall.requests(agent, wait=True))
    recall.store(cycle, wait=True)
    recall.close()
    return " ".join(sorted(str(Literal(*fact)) for fact in cycle.remembered))


@pytest.mark.parametrize(
    ("first", "told", "edited", "remembered", "warning"),
    [
        (
            "(:table stock (a b c) (1 2 3))",
            "(= (stock a) 0) (at r hall)",
            "(:table stock (a b c d) (1 20 - 4))",
            "(= (stock a) 0) (= (stock b) 20) (= (stock d) 4) (at r hall)",
            "",
        ),
        ("(= (stock a) 1)", "", "(= (stock a) 2)", "(= (stock a) 2)", ""),
        (
            "(= (stock a) 1)",
            "(= (stock a) 0)",
            "(= (stock a) 2)",
            "(= (stock a) 2)",
            "replaces (= (stock a) 0)",
        ),
        (
            "(= (stock a) 1) (= (stock b) 1)",
            "(= (stock a) 7)",
            "(= (stock b) 1)",
            "(= (stock a) 7) (= (stock b) 1)",
            "",
        ),
        (
            "(road a b) (road b c) (road c d)",
            "(not (road a b)) (road x y)",
            "(road a b) (road b c) (road c e)",
            "(road b c) (road c e) (road x y)",
            "",
        ),
        (
            "(at r dock)",
            "(not (at r dock)) (at r hall)",
            "(at r lab)",
            "(at r hall)",
            "(at r lab) is left out, since memory has (at r hall)",
        ),
        ("(at r a) (road b c)", "", "(at r a) (road x y)", "(at r a) (road x y)", ""),
        (
            "(at r a)",
            "(road a b)",
            "(at r a) (not (road a b))",
            "(at r a) (road a b)",
            "still remembering (road a b)",
        ),
    ],
)
def test_only_what_was_edited_changes(tmp_path, caplog, first, told, edited, remembered, warning):
    start(tmp_path, first, told)
    assert start(tmp_path, edited) == remembered
    assert [warning in line for line in caplog.messages] == ([True] if warning else [])


def test_an_edit_counts_once(tmp_path):
    start(tmp_path, "(= (stock a) 1)")
    start(tmp_path, "(= (stock a) 2)", told="(= (stock a) 0)")
    assert start(tmp_path, "(= (stock a) 2)") == "(= (stock a) 0)"


def test_the_log_gives_the_memory_as_it_is_after_the_edit(tmp_path, caplog):
    start(tmp_path, "(= (stock a) 1)")
    with caplog.at_level(logging.INFO):
        start(tmp_path, "(= (stock a) 2)")
    assert "remembering (= (stock a) 2) from" in caplog.text


def test_a_config_with_none_of_its_objects_left_is_refused(tmp_path):
    start(tmp_path, "(road a b)", told="(at r a)")
    with pytest.raises(InputError, match=r"unclear.*lost \(road a b\).*gained \(road x y\)"):
        start(tmp_path, "(road x y)")
