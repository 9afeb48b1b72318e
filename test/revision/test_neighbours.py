"""Steps that overlap are not blamed for each other's effects."""

import json

from support.command import icarus
from support.lab import Revision
from support.scripted import write_scripted

DOMAIN = """
(full (?jar) :percepts ((jar ?jar full yes)))
(tagged (?jar) :percepts ((jar ?jar tagged yes)))
(wet (?jar) :percepts ((jar ?jar wet yes)))
(fill (?jar) :percepts ((jar ?jar)) :conds ((goal (full ?jar))) :uses (tap) :action ((*fill ?jar)) :adds ((full ?jar)))
(tag (?jar) :percepts ((jar ?jar)) :uses (pen) :action ((*tag ?jar)) :adds ((tagged ?jar)) :duration 7)
(finish (?jar ?other) :skills ((:together (fill ?jar) (tag ?other))))
"""
JARS = 14


def revised(folder, offset):
    """Filling wets its jar, which the domain does not say. The jar so many further on is tagged meanwhile."""
    tasks = [
        {
            "goal": [f"(full j{n}) (tagged j{n + offset})"],
            "intention": f"(finish j{n} j{n + offset})",
            "queue": True,
        }
        for n in range(JARS)
    ]
    world = f"""scene: {" ".join(f"(jar j{n} full no tagged no wet no)" for n in range(JARS + offset))}
actions: {{"*fill": {{sets: {{$1.full: "yes", $1.wet: "yes"}}}}, "*tag": {{sets: {{$1.tagged: "yes"}}}}}}
events: {json.dumps([{"at": 0, "task": task} for task in tasks])}"""
    icarus("run", write_scripted(folder, world, DOMAIN), "--record", folder / "bag", "-q")
    assert "no decision differs" in icarus("replay", folder / "bag").stdout
    return Revision(DOMAIN, folder / "bag")


def added_effects(revision):
    return {
        (review.skill.name, str(finding.item))
        for review in revision.reviews
        for finding in review.findings
        if finding.field in (":adds", ":deletes")
    }


def test_a_change_to_an_object_that_both_steps_have_is_put_down_to_neither(tmp_path):
    assert added_effects(revised(tmp_path, offset=0)) == set()


def test_a_change_to_one_steps_own_object_is_put_down_to_that_step(tmp_path):
    assert added_effects(revised(tmp_path, offset=JARS)) == {("fill", "(wet ?jar)")}
