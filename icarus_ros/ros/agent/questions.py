"""Answers each question in a process of its own, so that none delays a cycle, and any can be cut off."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.task import Future

from icarus_ros.errors import IcarusError

ANSWER_SECONDS = 10
_POLL_SECONDS = 0.01


async def answer_aside(node: Node, answer: Callable[[], str]) -> str:
    """What `answer` returns or raises, in a fork: a copy of the agent as it is between two cycles."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(answer, theirs), daemon=True)
    process.start()
    theirs.close()
    ready = Future(executor=node.executor)

    def poll() -> None:
        if ours.poll():
            timer.cancel()
            ready.set_result(None)

    timer = node.create_timer(_POLL_SECONDS, poll, clock=Clock(clock_type=ClockType.STEADY_TIME))
    try:
        await ready
        text: str
        understood, text = ours.recv()
    except EOFError:
        understood = False
        text = f"no answer within {ANSWER_SECONDS} s; name some of its objects"
    finally:
        node.destroy_timer(timer)
        ours.close()
    if not understood:
        raise IcarusError(text)
    return text


def _work(answer: Callable[[], str], pipe: Connection) -> None:
    """Send whether there is an answer, and its text or the error's. This runs in the fork.

    It must not touch ROS, whose threads a fork leaves behind.
    """
    for number in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    signal.alarm(ANSWER_SECONDS)
    os.nice(10)
    try:
        pipe.send((True, answer()))
    except Exception as error:
        pipe.send((False, str(error) if isinstance(error, IcarusError) else repr(error)))
