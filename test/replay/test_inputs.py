from dataclasses import replace
from types import SimpleNamespace

from icarus_ros.cognition.attempts import Outcome, Status
from icarus_ros.cognition.cycle import Hold, Recalled
from icarus_ros.cognition.memory import UnsureStep
from icarus_ros.cognition.scene import Scene, Unseen
from icarus_ros.cognition.stranded import Stranded
from icarus_ros.replay.inputs import read_inputs, write_inputs
from support.workshop import Workshop


def test_all_that_a_cycle_is_told_is_read_back():
    rig = Workshop()
    cycle = rig.tick()
    unseen = {"c1": Unseen(True, "under o", known_at=99.5, due=True)}
    scene = Scene(rig.scene.tables, unseen, exact=frozenset({"o", "s"}), brief=frozenset({"s"}))
    unsure = UnsureStep(
        "a", ("ring", ()), ((("baked", ("rye",)), True),), "why", ("bake", ("rye",))
    )
    steps = frozenset({"(weld left)"})
    stranded = Stranded(
        "(weld left)", "it was lost", frozenset({"zone"}), "left", steps, "a-1", unsure.effects
    )
    requests = [Recalled((unsure,), (stranded,)), Hold("the disk is full")]
    reports = [Outcome("a", Status.ACCEPTED, unstoppable=True), Outcome("b", Status.UNSENT, "why")]
    snapshot = replace(cycle.snapshot, scene=scene)
    written = write_inputs(replace(cycle, snapshot=snapshot, requests=requests, reports=reports))
    inputs = read_inputs(SimpleNamespace(inputs=written))
    read = inputs.snapshot.scene
    assert (read.unseen, read.exact, read.brief) == (unseen, {"o", "s"}, {"s"})
    assert (inputs.requests(rig.domain), inputs.reports) == (requests, reports)
