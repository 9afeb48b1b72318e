"""Has the agent's goals cancelled if its process dies or freezes, since nothing watches their guards then.

A shell waits on a pipe from the agent, which costs next to nothing. Each line is `SECONDS:GOALS`. It has
all the open goals, and the time within which the next line is due, if one is. The system closes the pipe
however the agent ends. The shell runs `canceller.py` if goals are open then, or if a line is overdue.
"""

import math
import os
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from typing import Any

from icarus_ros.actuation.channel import Acceptance, Channel, GoalEnd, GoalId, News, Statuses

FROZEN_SECONDS = 5.0
"""An agent that has a goal out, and shows no sign of life for so long, is frozen."""

_SIGN_SECONDS = 0.5
"""The least time between two signs of life that are passed on."""

# systemd stops a unit by a signal to each of its processes. A `read` that times out returns over 128.
_SCRIPT = """
trap '' HUP INT TERM
seconds= goals=
while true; do
  if read -r ${seconds:+-t $seconds} line; then
    seconds=${line%%:*} goals=${line#*:}
  elif [ $? -gt 128 ]; then
    seconds=
    "$@" $goals </dev/null
  else
    break
  fi
done
[ -z "$goals" ] || exec "$@" $goals
"""
_CANCELLER = (sys.executable, "-m", "icarus_ros.ros.agent.canceller")


class GoalWatch:
    """A process that outlasts this one, and then runs a `command` with each open goal as `ACTION=ID`."""

    def __init__(self, command: tuple[str, ...] = _CANCELLER) -> None:
        self._goals: dict[str, GoalId] = {}
        self._last_sign = -math.inf
        # In a session of its own, a signal to the agent's whole group does not reach it.
        # With -p, it reads none of the user's start-up files.
        self.process = subprocess.Popen(
            ["bash", "-p", "-c", _SCRIPT, "icarus-goal-watch", *command],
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

    def show_life(self) -> None:
        """Once this has been called, it must be called again within `FROZEN_SECONDS` while a goal is open."""
        now = time.monotonic()
        if now - self._last_sign >= _SIGN_SECONDS:
            self._last_sign = now
            if self._goals:
                self._write()

    def _write(self) -> None:
        goals = " ".join(f"{action}={goal.hex()}" for action, goal in self._goals.items())
        seconds = FROZEN_SECONDS if goals and self._last_sign > -math.inf else ""
        with suppress(BrokenPipeError):  # The agent goes on even if someone has ended the shell.
            self._pipe.write(f"{seconds}:{goals}\n".encode())


class WatchedChannel(Channel):
    """A channel whose goals are cancelled if this process dies or freezes."""

    def __init__(self, channel: Channel, watch: GoalWatch | None = None) -> None:
        self.name = channel.name
        self._channel = channel
        self._watch = watch or shared_watch()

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
def shared_watch() -> GoalWatch:
    """The one watch of this process."""
    return GoalWatch()


def _ends(news: News, goal: GoalId) -> bool:
    match news:
        case GoalEnd() | Acceptance(accepted=False):
            return news.goal == goal
        case Statuses():
            return goal in news.ended
    return False
