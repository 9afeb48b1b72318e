"""The agent's time per cycle and both nodes' peak memory, in the demo world at real time."""

import os
import signal
import sys
from pathlib import Path

import numpy as np
import rclpy

from icarus_ros.ros.interfaces import STREAM, find_type

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from demo import NAMESPACE, isolate, start


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def main():
    isolate()
    rclpy.init()
    node = rclpy.create_node("benchmark", namespace=NAMESPACE)
    cycles = []
    node.create_subscription(
        find_type("icarus_ros/msg/Cycle"), "agent/cycle", cycles.append, STREAM
    )
    simulator = start("simulator", world="tower")
    agent = start("agent", world="tower", experience="none")
    try:
        while not cycles:
            rclpy.spin_once(node)
        before = cpu_seconds(agent)
        while cycles[-1].task:
            rclpy.spin_once(node)
        busy = (cpu_seconds(agent) - before) / len(cycles)
        times = 1e3 * np.array([cycle.compute_seconds for cycle in cycles])
        print(f"{len(cycles)} cycles: median {np.median(times):.1f} ms, worst {times.max():.1f} ms")
        print(
            f"the whole agent process, clock callbacks included: {1e3 * busy:.1f} ms of CPU per cycle"
        )
        print(
            f"peak memory: agent {peak_megabytes(agent):.0f} MB, simulator {peak_megabytes(simulator):.0f} MB"
        )
    finally:
        for process in (agent, simulator):
            process.send_signal(signal.SIGINT)
            process.wait()


if __name__ == "__main__":
    main()
