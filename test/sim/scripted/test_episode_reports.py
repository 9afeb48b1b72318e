"""An episode reports the task that decides its result."""

from icarus_ros.learning.experience import Experience
from icarus_ros.sim.scripted.episodes import ScriptedEpisodes
from support.scripted import FILLING, scripted


def test_a_task_that_never_ends_is_reported_though_a_later_one_has_succeeded(tmp_path):
    events = """until: 5
events:
  - {at: 0, stops: "*pick"}
  - {at: 1, task: {goal: [(shut)], queue: true, priority: 1}}"""
    with Experience(None) as experience:
        episodes = ScriptedEpisodes(scripted(tmp_path, FILLING + events), experience, 0)
        result = episodes.episode(0)
        episodes.save()
    assert not result.achieved
    assert result.reason == "the task was still running, and the run ended at 5 s"
