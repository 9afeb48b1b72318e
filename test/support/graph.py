"""A corner of the ROS graph for one test: its own namespace, nodes and processes."""

import inspect
import json
import subprocess
import sys
import time
import uuid
from pathlib import Path

import rclpy
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from icarus_ros.ros.agent.node import AgentNode
from icarus_ros.ros.interfaces import HISTORY, STREAM, find_type

PATIENCE = 90
REMAPS = ["-r", "/clock:=clock", "-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]


class Graph:
    """The test's own `node` spins only while the test waits."""

    def __init__(self, folder):
        self.folder = folder
        self.namespace = f"/test_{uuid.uuid4().hex[:8]}"
        self.context = rclpy.Context()
        self.context.init(args=[], initialize_logging=False)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.node = self.add_node("test")
        self.processes = {}

    def add_node(self, name):
        node = rclpy.create_node(name, namespace=self.namespace, context=self.context)
        self.executor.add_node(node)
        return node

    def add_agent(self, **parameters):
        """The agent node, in the test's own process."""
        overrides = [
            Parameter(k, value=str(v) if isinstance(v, Path) else v) for k, v in parameters.items()
        ]
        node = AgentNode(
            namespace=self.namespace,
            context=self.context,
            cli_args=["--ros-args", *REMAPS],
            parameter_overrides=overrides,
        )
        self.executor.add_node(node)
        return node

    def remove_node(self, node):
        for subscription in node.subscriptions:  # Humble gives a callback the message alone.
            inspect.signature(subscription.callback).bind("message")
        if isinstance(node, AgentNode):
            node.wind_down(lambda: None)
        self.executor.remove_node(node)
        node.destroy_node()

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
            print(self.log(process))
        for node in self.executor.get_nodes():
            self.remove_node(node)
        self.context.try_shutdown()

    def start(self, node, **parameters):
        """Start one of our nodes as a process."""
        return self.spawn(["-m", f"icarus_ros.ros.{node}.node"], **parameters)

    def spawn(self, arguments, **parameters):
        command = [sys.executable, *map(str, arguments), "--ros-args"]
        command += ["-r", f"__ns:={self.namespace}", *REMAPS]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={json.dumps(value, default=str)}"]
        path = self.folder / f"{self.namespace[1:]}-{len(self.processes)}.log"
        with path.open("w") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log)
        self.processes[process] = path
        return process

    def log(self, process):
        return self.processes[process].read_text()

    def until(self, condition, patience=PATIENCE):
        deadline = time.monotonic() + patience
        while not (found := condition()):
            assert time.monotonic() < deadline, "it never happened"
            self.executor.spin_once(timeout_sec=0.01)
        return found

    def spin(self, seconds):
        deadline = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > deadline)

    def wait(self, future):
        self.until(future.done)
        return future.result()

    def exit_code(self, process):
        self.until(lambda: process.poll() is not None)
        return process.returncode

    def listen(self, type_name, topic, qos=STREAM):
        heard = []
        self.node.create_subscription(find_type(type_name), topic, heard.append, qos)
        return heard

    def cycles(self):
        return self.listen("icarus_ros/msg/Cycle", "agent/cycle")

    def attempts(self):
        return self.listen("icarus_ros/msg/Attempt", "agent/attempts", HISTORY)

    def call(self, type_name, service, **fields):
        kind = find_type(type_name)
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        return self.wait(client.call_async(kind.Request(**fields)))

    def trigger(self, service):
        return self.call("std_srvs/srv/Trigger", service)

    def towers(self):
        return json.loads(self.trigger("simulator/towers").message)

    def send_task(self, feedback=None, **fields):
        kind = find_type("icarus_ros/action/Task")
        client = ActionClient(self.node, kind, "agent/task")
        self.until(client.server_is_ready)
        heard = None if feedback is None else lambda message: feedback.append(message.feedback)
        return self.wait(client.send_goal_async(kind.Goal(**fields), heard))

    def result(self, handle):
        return self.wait(handle.get_result_async()).result
