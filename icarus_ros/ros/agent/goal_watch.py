"""Has the agent's goals cancelled if its process dies, since nothing watches their guards then.

A shell waits on a pipe from the agent, which costs next to nothing. Each line has all the open goals.
The system closes the pipe however the agent ends. If goals are open then, the shell becomes `canceller.py`.
"""

import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from typing import Any

from icarus_ros.actuation.channel import Acceptance, Channel, GoalEnd, GoalId, News, Statuses

_SCRIPT = 'goals=; while read -r line; do goals=$line; done; [ -z "$goals" ] || exec "$@" $goals'
_CANCELLER = (sys.executable, "-m", "icarus_ros.ros.agent.canceller")


class GoalWatch:
    """A process that outlasts this one, and then runs a `command` with each open goal as `ACTION=ID`."""

    def __init__(self, command: tuple[str, ...] = _CANCELLER) -> None:
        self._goals: dict[str, GoalId] = {}
        # In a session of its own, a signal to the agent's whole group does not reach it.
        self.process = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "icarus-goal-watch", *command],
            stdin=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        assert self.process.stdin
        self._pipe = self.process.stdin
        os.set_blocking(self._pipe.fileno(), False)
        os.register_at_fork(after_in_child=self._pipe.close)  # A planner may outlive us.

    def add(self, action: str, goal: GoalId) -> None:
        """The agent has one goal at a time on an action, so this takes the place of any other."""
        self._goals[action] = goal
        self._write()

    def hear(self, action: str, news: list[News]) -> None:
        """Forget an action's goal if some news says that it is over."""
        goal = self._goals.get(action)
        if goal and any(_ends(each, goal) for each in news):
            del self._goals[action]
            self._write()

    def _write(self) -> None:
        line = " ".join(f"{action}={goal.hex()}" for action, goal in self._goals.items())
        with suppress(BrokenPipeError):  # The agent goes on even if someone has ended the shell.
            self._pipe.write(f"{line}\n".encode())


class WatchedChannel(Channel):
    """A channel whose goals are cancelled if this process dies."""

    def __init__(self, channel: Channel, watch: GoalWatch | None = None) -> None:
        self.name = channel.name
        self._channel = channel
        self._watch = watch or _shared_watch()

    def send(self, goal: GoalId, message: Any) -> None:
        self._watch.add(self.name, goal)
        self._channel.send(goal, message)

    def cancel(self, goal: GoalId) -> None:
        self._channel.cancel(goal)

    def news(self) -> list[News]:
        news = self._channel.news()
        self._watch.hear(self.name, news)
        return news


@cache
def _shared_watch() -> GoalWatch:
    return GoalWatch()


def _ends(news: News, goal: GoalId) -> bool:
    match news:
        case GoalEnd() | Acceptance(accepted=False):
            return news.goal == goal
        case Statuses():
            return goal in news.ended
    return False
