from dataclasses import replace

from icarus_ros.cognition.scene import Scene, Unseen
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.move import ARMS_REACH, Pose
from icarus_ros.ros.agent.move_goals import MoveGoals
from support.worlds import move

SIZE = {"width": 0.04, "depth": 0.04, "height": 0.04}


def block(name, x):
    return Percept("block", name, {"x": x, "y": 0.0, "z": 0.02, **SIZE})


def obstacles(goals, name, percepts, unseen=None):
    start = replace(move(percepts, name, (0.3, 0.3, 0.02)), scene=Scene.of(percepts, unseen))
    return {each.name: each.pose for each in goals.goal(start).obstacles}


def test_every_other_object_with_a_place_and_a_size_is_an_obstacle_whether_or_not_it_is_seen():
    percepts = [
        block("A", 0.4),
        block("hidden", 0.5),
        block("missing", 0.6),
        block("far", 30.0),
        Percept("spot", "s", {"x": 0.5, "y": 0.0}),
    ]
    unseen = {"hidden": Unseen(True), "missing": Unseen(False)}
    assert list(obstacles(MoveGoals(ARMS_REACH), "A", percepts, unseen)) == ["hidden", "missing"]


def test_an_object_that_has_not_been_seen_since_it_was_let_go_is_where_it_was_sent():
    goals = MoveGoals(ARMS_REACH)
    obstacles(goals, "a", [block("a", 0.4), block("b", 0.5)])
    assert obstacles(goals, "b", [Percept("block", "a", SIZE), block("b", 0.5)]) == {
        "a": Pose(0.3, 0.3, 0.02)
    }
    assert obstacles(goals, "b", [block("a", 0.6), block("b", 0.5)]) == {"a": Pose(0.6, 0, 0.02)}
