"""An episode reports the task that decides its result."""

import pytest

from icarus_ros.learning.experience import Experience
from icarus_ros.sim.scripted.episodes import ScriptedEpisodes
from support.scripted import FILLING, scripted


@pytest.mark.parametrize(
    ("limit", "reason"), [("until: 5", "the task was still running"), ("timeout: 3", "3 s ran out")]
)
def test_a_resumed_task_is_reported_though_a_newer_one_has_succeeded(tmp_path, limit, reason):
    events = """
events:
  - {at: 0, stops: "*pick"}
  - {at: 1, task: {goal: [(shut)], queue: true, priority: 1}}"""
    with Experience(None) as experience:
        episodes = ScriptedEpisodes(scripted(tmp_path, FILLING + limit + events), experience, 0)
        result = episodes.episode(0)
        episodes.save()
    assert not result.achieved
    assert reason in result.reason
