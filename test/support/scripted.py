"""Scripted worlds from text."""

from icarus_ros.sim.worlds import load_any_world
from icarus_ros.testing.trial import run_trial

CELL = """
(shut () :percepts ((door ?door open 0)))
(filled (?kit) :percepts ((kit ?kit have ?n)) :tests ((>= ?n 1)))
(stamped (?kit) :remembered true)
(pick (?kit) :percepts ((kit ?kit)) :conds ((shut)) :action ((*pick ?kit 2)) :adds ((filled ?kit)) :duration 3)
(stamp (?kit) :conds ((filled ?kit)) :action ((*stamp ?kit)) :adds ((stamped ?kit)) :duration 2)
"""
FILLING = """
scene: (door guard open 0) (kit k1 have 0)
goal: ["(filled k1)"]
"""
PICK = 'actions: {"*pick": {sets: {$1.have: 1}}}\n'


def write_scripted(folder, world, domain=CELL, name="world.yaml"):
    (folder / "domain.icarus").write_text(domain)
    (folder / name).write_text(f"domain: domain.icarus\n{world}")
    return folder / name


def scripted(folder, world, domain=CELL):
    return load_any_world(write_scripted(folder, world, domain))


def play(folder, world, domain=CELL):
    """Run a world, which must keep every rule and meet all that it expects. Returns its story."""
    trial = run_trial(scripted(folder, world, domain), narrate=True)
    story = "\n".join(f"{time:.1f} {line}" for time, line in trial.story)
    assert (trial.breach, trial.unmet) == (None, []), story
    return story
