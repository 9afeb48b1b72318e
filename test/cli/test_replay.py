import re
import shutil

import pytest
from click.testing import CliRunner
from rosbags.rosbag2 import Reader

from icarus_ros.bags.types import make
from icarus_ros.cli.replay import replay
from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.selection.choice import HighestValue
from icarus_ros.learning.experience import Experience
from icarus_ros.shipped import find_domain
from support import DATA
from support.bags import write_bag
from support.command import icarus


@pytest.fixture(scope="module")
def knock(tmp_path_factory):
    icarus("run", "knock", "--record", bag := tmp_path_factory.mktemp("knock"))
    return bag


def edited(tmp_path, old, new):
    text = find_domain("blocks").read_text()
    assert old in text
    (tmp_path / "edited.icarus").write_text(text.replace(old, new))
    return tmp_path / "edited.icarus"


def test_as_recorded_or_with_a_harmless_edit_no_decision_differs(knock, tmp_path):
    assert "17 decisions: no decision differs" in icarus("replay", knock).stdout
    harmless = edited(
        tmp_path, "(has-goal () :pos", "(spare (?x) :percepts ((ball ?x)))\n(has-goal () :pos"
    )
    assert "no decision differs" in icarus("replay", knock, "--domain", harmless).stdout


def test_an_edited_tolerance_shows_the_first_cycle_that_differs_and_the_beliefs_behind_it(
    knock, tmp_path
):
    domain = edited(tmp_path, "(* 0.5 ?h2)))) 0.012)", "(* 0.5 ?h2)))) 0.00001)")
    output = icarus("replay", knock, "--domain", domain, "--show", 1, expect=1).stdout
    assert "recorded: judge (stack b c) succeeded" in output
    assert "no longer believed: (on b c)" in output


def test_a_recording_that_began_late_and_lost_messages_replays_from_its_checkpoints(
    knock, tmp_path
):
    with Reader(knock) as reader:
        cycles = [
            (c.topic, c.msgtype, bytes(data))
            for c, _, data in reader.messages()
            if c.topic == "/agent/cycle"
        ]
    output = icarus(
        "replay", write_bag(tmp_path / "late", cycles[17:75] + cycles[80:], "sqlite3")
    ).stdout
    assert "no decision differs" in output
    assert "passed over 23 cycles" in output


def test_other_experience_shows_other_choices_and_the_same_experience_none(tmp_path):
    before = tmp_path / "before.sqlite"
    bag = tmp_path / "bag"
    icarus("run", "heavy", "--episodes", 2, "--experience", before)
    shutil.copy(before, tmp_path / "live.sqlite")
    icarus("run", "heavy", "--seed", 5, "--experience", tmp_path / "live.sqlite", "--record", bag)
    assert "no decision differs" in icarus("replay", bag, "--experience", before).stdout
    (tmp_path / "empty.sqlite").touch()
    output = icarus("replay", bag, "--experience", tmp_path / "empty.sqlite", expect=1).stdout
    assert re.search(r"recorded: .*start \(load (\w) .*\n  now: .*start \(load (?!\1)", output)


def test_a_bag_without_cycles_is_bad_input(tmp_path):
    bag = write_bag(tmp_path / "bag", [("/chatter", make("std_msgs/msg/String", data="hi"))])
    assert "/chatter" in icarus("replay", bag, expect=2).stderr


def test_a_fault_of_the_agents_own_is_not_blamed_on_the_bag(monkeypatch):
    monkeypatch.setattr(Agent, "step", lambda *_: {}["slip"])
    done = CliRunner().invoke(replay, [str(DATA / "format-1" / "bag")])
    assert (type(done.exception), "unusable" in done.output) == (KeyError, False)


def test_an_old_bag_in_which_todays_agent_would_decide_otherwise_is_a_difference(monkeypatch):
    monkeypatch.setattr(HighestValue, "choose", lambda *_: None)
    done = CliRunner().invoke(replay, [str(DATA / "format-1" / "bag")])
    assert (done.exit_code, "recorded: start (unstack c a)" in done.output) == (1, True)


def test_other_experience_is_read_once_for_all_the_runs_in_a_bag(tmp_path, monkeypatch):
    file = tmp_path / "e.sqlite"
    bag = tmp_path / "bag"
    icarus("run", "sussman", "--no-physics", "--episodes", 3, "--experience", file, "--record", bag)
    reads = []
    attempts = Experience.attempts
    monkeypatch.setattr(Experience, "attempts", lambda *given: reads.append(1) or attempts(*given))
    done = CliRunner().invoke(replay, [str(bag), "--experience", str(file)])
    assert ("replayed" in done.output, len(reads)) == (True, 1)
