"""Attempts that all had one object say nothing of the others."""

import json

from support.command import icarus
from support.lab import Revision
from support.scripted import write_scripted

DOMAIN = """
(open (?valve) :percepts ((valve ?valve open yes)))
(wet (?tank) :percepts ((tank ?tank wet yes)))
(turn (?valve) :percepts ((valve ?valve)) :action ((*turn ?valve)) :adds ((open ?valve)))
"""


def is_sure_of_the_tank(folder, valves):
    events = []
    for n, valve in enumerate(valves):
        events.append({"at": 20 * n + 1, "task": {"goal": [f"(open {valve})"]}})
        events.append({"at": 20 * n + 15, "sets": {f"{valve}.open": "no", "t1.wet": "no"}})
    world = f"""scene: (valve v1 open no) (valve v2 open no) (tank t1 wet no)
actions: {{"*turn": {{sets: {{$1.open: "yes", t1.wet: "yes"}}}}}}
events: {json.dumps(events)}"""
    folder.mkdir()
    icarus("run", write_scripted(folder, world, DOMAIN), "--record", folder / "bag", "-q")
    (review,) = Revision(DOMAIN, folder / "bag").reviews
    (finding,) = [each for each in review.findings if str(each.item) == "(wet t1)"]
    return finding.sure


def test_an_effect_on_another_object_is_added_only_if_the_arguments_varied(tmp_path):
    assert not is_sure_of_the_tank(tmp_path / "one", ["v1"] * 12)
    assert is_sure_of_the_tank(tmp_path / "both", ["v1", "v2"] * 6)
