"""Simulated worlds and `move` goals for tests."""

from icarus_ros.cognition.attempts import Start
from icarus_ros.sim.world import load_world


def write_world(folder, text):
    (path := folder / "world.yaml").write_text(text, encoding="utf-8")
    return path


def make_world(folder, text):
    return load_world(write_world(folder, text))


def move(percepts, name, target, then="hold", attempt="attempt"):
    block = next(percept for percept in percepts if percept.name == name)
    return Start(
        attempt, f"(move {name})", "*move", (name, *map(float, target), 0.0, then), (block,)
    )


HARD = """
(housed (?pigeon) :remembered true)
(taken (?hole) :remembered true)
(lodge (?pigeon ?hole) :percepts ((pigeon ?pigeon) (hole ?hole)) :conds ((not (taken ?hole)))
 :action ((*wait 1)) :adds ((housed ?pigeon) (taken ?hole)))
"""
"""With more pigeons than holes, a planner searches for as long as it may."""
