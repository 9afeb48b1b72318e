"""The two-arm cell over real DDS, with a server for each arm."""

import time

from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from icarus_ros.language.percepts import Percept
from icarus_ros.messages.conversion import PERCEPTS, percepts_message
from icarus_ros.ros.interfaces import SENSOR, find_type, make
from support import ROOT
from support.command import icarus

MOVE = find_type("icarus_ros/action/Move")
CONFIG = f"""
domain: {ROOT}/examples/cell.icarus
frame: cell
facts: ["(reaches left west) (reaches right east)"]
actions:
  "*pick": {{server: "{{$1}}/arm", type: icarus_ros/Move, goal: {{object: "pick {{$2}} {{$1}}"}}}}
  "*place": {{server: "{{$1}}/arm", type: icarus_ros/Move, goal: {{object: "place {{$2}} {{$3}}"}}}}
  "*pick-screw": {{server: "{{$1}}/arm", type: icarus_ros/Move, goal: {{object: "screw {{$2}} {{$3}}"}}}}
"""
SECONDS = 0.6


class Cell:
    """`running` has each arm's goal, and `seen` each set of goals that has run at once."""

    def __init__(self, graph):
        self.graph = graph
        self.open = 0
        self.loads = {"left": "nothing", "right": "nothing"}
        self.parts = {f"bolt{n}": "west" for n in (1, 2, 3)} | {
            f"nut{n}": "east" for n in (1, 2, 3)
        }
        self.running = {}
        self.seen = set()
        self.faults = []
        node = graph.add_node("cell")
        for arm in self.loads:

            async def execute(handle, arm=arm):
                return await self._execute(arm, handle)

            options = {"cancel_callback": lambda _: CancelResponse.ACCEPT}
            ActionServer(
                node,
                MOVE,
                f"{arm}/arm",
                execute,
                callback_group=ReentrantCallbackGroup(),
                **options,
            )
        self._percepts = node.create_publisher(find_type(PERCEPTS), "percepts", SENSOR)
        node.create_timer(0.03, self._tick)
        (graph.folder / "r.yaml").write_text(CONFIG)
        self.config = graph.folder / "r.yaml"

    @property
    def verbs(self):
        return tuple(
            sorted(handle.request.object.split()[0] for handle, _, _ in self.running.values())
        )

    async def _execute(self, arm, handle):
        if arm in self.running:
            self.faults.append(f"two goals for {arm}")
        ended = Future(executor=self.graph.executor)
        self.running[arm] = handle, ended, time.monotonic()
        self.seen.add(self.verbs)
        await ended
        return MOVE.Result()

    def _tick(self):
        for arm, (handle, ended, began) in list(self.running.items()):
            verb, part, where = handle.request.object.split()
            if handle.is_cancel_requested:
                handle.canceled()
            elif verb != "jog" and not self.open and time.monotonic() > began + SECONDS:
                self.loads[arm] = part if verb == "pick" else "nothing"
                self.parts[part] = where
                handle.succeed()
            else:
                continue
            del self.running[arm]
            ended.set_result(None)
        percepts = [Percept("door", "guard", {"open": float(self.open)})]
        percepts += [Percept("arm", arm, {"load": load}) for arm, load in self.loads.items()]
        percepts += [Percept("part", part, {"at": at}) for part, at in self.parts.items()]
        percepts += [Percept("bin", name, {}) for name in ("west", "east")]
        percepts += [Percept("kit", f"k{n}", {}) for n in (1, 2, 3)]
        self._percepts.publish(percepts_message(make, 0, "cell", percepts))

    def order(self, n, feedback=None, **fields):
        goal = [f"(in-kit bolt{n} k{n})", f"(in-kit nut{n} k{n})"]
        return self.graph.send_task(feedback, goal=goal, queue=True, **fields)


def test_the_cell_packs_its_queue_with_both_arms_stops_at_the_door_and_replays(graph, tmp_path):
    cell = Cell(graph)
    agent = graph.start("agent", config=cell.config, record=tmp_path / "bag", experience="none")
    feedback = [[], [], []]
    handles = [
        cell.order(1, feedback[0]),
        cell.order(2, feedback[1]),
        cell.order(3, feedback[2], priority=1),
    ]
    ended = []
    for number, handle in enumerate(handles, 1):
        handle.get_result_async().add_done_callback(
            lambda done, n=number: ended.append((n, done.result().result.result))
        )
    graph.until(lambda: len(cell.running) == 2)
    cell.open = 1
    graph.until(lambda: not cell.running)
    cell.open = 0
    graph.until(lambda: len(ended) == 3)
    assert sorted(ended) == [(n, "succeeded") for n in (1, 2, 3)]
    assert ended[-1][0] == 2
    assert not cell.faults
    assert ("pick", "pick") in cell.seen
    assert ("place", "place") not in cell.seen
    assert any(each.ahead and each.idle == "waiting in the queue" for each in feedback[1])
    assert any(len(each.steps) == 2 for each in feedback[1])
    assert any("waiting for zone" in line for each in feedback[1] for line in each.waiting)
    agent.terminate()
    graph.exit_code(agent)
    assert "halted" in graph.log(agent)
    assert "no decision differs" in icarus("replay", tmp_path / "bag").stdout


def test_another_clients_goal_holds_up_only_its_own_arm(graph):
    cell = Cell(graph)
    domain = (ROOT / "examples" / "cell.icarus").read_text().replace("(?arm zone)", "(?arm)")
    (graph.folder / "cell.icarus").write_text(domain)  # That goal might be in the zone too.
    cell.config.write_text(CONFIG.replace(f"{ROOT}/examples/", ""))
    client = ActionClient(graph.node, MOVE, "left/arm")
    graph.until(client.server_is_ready)
    jog = graph.wait(client.send_goal_async(MOVE.Goal(object="jog by hand")))
    graph.add_agent(config=cell.config, experience="none")
    task = cell.order(1)
    graph.until(lambda: cell.parts["nut1"] == "k1")
    assert cell.parts["bolt1"] == "west"
    jog.cancel_goal_async()
    assert graph.result(task).result == "succeeded"
    assert not cell.faults


def test_the_queue_pauses_if_someone_else_cancels_a_goal_and_a_shutdown_ends_every_task(graph):
    cell = Cell(graph)
    cycles = graph.cycles()
    agent = graph.start("agent", config=cell.config, experience="none")
    first, second, third = (cell.order(n) for n in (1, 2, 3))
    kind = find_type("action_msgs/srv/CancelGoal")
    stop = graph.node.create_client(kind, "left/arm/_action/cancel_goal")
    result = first.get_result_async()
    while not result.done():
        graph.until(lambda: result.done() or "left" in cell.running)
        graph.wait(stop.call_async(kind.Request()))
    assert "someone else cancelled" in result.result().result.reason
    graph.until(lambda: cycles and "resume to go on with the queue" in cycles[-1].idle)
    results = [second.get_result_async(), third.get_result_async()]
    graph.spin(0.5)
    assert not cell.running
    agent.terminate()
    assert [graph.wait(each).result.result for each in results] == ["cancelled"] * 2
