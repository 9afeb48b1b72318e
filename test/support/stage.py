"""A real agent node facing a real, but scripted, `move` server and percept publisher."""

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from icarus_ros.language.percepts import Percept
from icarus_ros.messages.conversion import PERCEPTS, percepts_message
from icarus_ros.ros.interfaces import SENSOR, find_type, make
from support import ROOT

MOVE = find_type("icarus_ros/action/Move")
QUICK = {
    "rate": 20,
    "settle_time": 0.3,
    "accept_timeout": 2,
    "cancel_timeout": 1,
    "grace_time": 0.3,
    "patience": 0.5,
}
DOMAIN = """
(lifted (?block) :percepts ((hand ?hand holds ?block) (block ?block)))
(lift (?block) :percepts ((block ?block x ?x)) :action ((*move ?block ?x 0 0.1 0 hold))
 :adds ((lifted ?block)) :deadline 30)
"""


# The example server, as it is once a user has connected an arm.
EXAMPLE_SERVER = [
    "-c",
    f"import runpy; example = runpy.run_path('{ROOT}/examples/move_server.py');"
    "example['Arm'].connected = True; example['main']()",
]


class Stage:
    """Goals wait until the test ends them. `accepting` and `cancelling` may be futures to wait on."""

    def __init__(self, graph, domain=DOMAIN, config="", serve=True, start=True, **parameters):
        self.graph = graph
        self.folder = graph.folder
        (self.folder / "d.icarus").write_text(domain)
        box = "workspace: {x: [0, 1], y: [-1, 1], z: [0, 1]}"
        (self.folder / "r.yaml").write_text(f"domain: d.icarus\nframe: base\n{box}\n{config}")
        self.blocks = {"a": 0.5}
        self.holds = "nothing"
        self.publishing = True
        self.frame = "base"
        self.message = ""
        self.requests = []
        self.goals = []
        self.cancels = 0
        self.accepting = GoalResponse.ACCEPT
        self.cancelling = CancelResponse.ACCEPT
        self._percepts = graph.node.create_publisher(find_type(PERCEPTS), "percepts", SENSOR)
        graph.node.create_timer(0.03, self._publish)
        self.attempts = graph.attempts()
        self.cycles = graph.cycles()
        if serve:
            self.serve()
        if start:
            self.agent = graph.add_agent(config=self.folder / "r.yaml", **QUICK | parameters)

    def serve(self):
        self.node = self.graph.add_node("server")
        self.server = ActionServer(
            self.node,
            MOVE,
            "move",
            self._execute,
            goal_callback=self._consider,
            cancel_callback=self._cancel,
            callback_group=ReentrantCallbackGroup(),
        )

    def later(self):
        return Future(executor=self.graph.executor)

    def begin(self):
        """Give the task, and wait for its first goal to reach the server."""
        self.task = self.graph.send_task(goal=["(lifted a)"])
        self.graph.until(lambda: self.requests)
        return self

    def goal(self, number):
        self.graph.until(lambda: len(self.goals) > number)
        return self.goals[number][0]

    def end(self, number, how="succeed", lifted=True, answer=True):
        handle = self.goal(number)
        if lifted:
            self.holds = handle.request.object
        getattr(handle, how)()
        if answer:
            self.goals[number][1].set_result(None)

    def cancelled(self, number):
        self.graph.until(lambda: self.goal(number).is_cancel_requested)
        self.end(number, "canceled", lifted=False)

    def verdicts(self, count):
        self.graph.until(lambda: len(self.attempts) >= count)
        return [attempt.verdict for attempt in self.attempts]

    def idles(self, reason):
        self.graph.until(lambda: self.cycles and reason in self.cycles[-1].idle)

    @property
    def learned(self):
        return [
            (t.attempts, t.successes) for t in self.agent.executive.agent.estimator.tallies.values()
        ]

    def _publish(self):
        size = dict.fromkeys(("width", "depth", "height"), 0.04)
        blocks = [
            Percept("block", name, {"x": x, "y": 0, "z": 0.02, "yaw": 0, **size})
            for name, x in self.blocks.items()
        ]
        if self.publishing:
            hand = Percept("hand", "hand", {"holds": self.holds})
            self._percepts.publish(percepts_message(make, 0, self.frame, [hand, *blocks]))

    async def _consider(self, goal):
        self.requests.append(goal)
        assert not any(handle.is_active for handle, _ in self.goals), "two goals in flight"
        return await self.accepting if isinstance(self.accepting, Future) else self.accepting

    async def _cancel(self, handle):
        self.cancels += 1
        return await self.cancelling if isinstance(self.cancelling, Future) else self.cancelling

    async def _execute(self, handle):
        self.goals.append((handle, ended := self.later()))
        await ended
        return MOVE.Result(message=self.message)
