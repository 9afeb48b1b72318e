"""The client side of one action, which never loses track of a goal. Times are wall seconds."""

import math
import os
from collections import deque
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from icarus_ros.actuation.channel import (
    Acceptance,
    CancelAnswer,
    Channel,
    Feedback,
    GoalEnd,
    GoalId,
    News,
    Servers,
    Statuses,
)
from icarus_ros.actuation.outlet import Judge, Outlet, ServersWord
from icarus_ros.cognition.attempts import Outcome, Start, Status

ASK_AGAIN_SECONDS = 1.0
"""The time between two cancels of the same goal."""

RESULT_SECONDS = 2.0
"""How long a result may lag behind the status which says that its goal has ended."""

DENIALS = 5
"""How often a server must deny knowing a goal that it has not accepted, before the goal is given up."""

STATUS_SECONDS = 0.3
"""How long after a server's first answer its statuses may still come. It has none until its first goal."""

GREETING_SECONDS = 2.0
"""For so long, a new server that has not answered holds up the other servers' goals too."""

FEEDBACK_SECONDS = 1.0
"""The agent is told of a goal's feedback at most so often, since each report is recorded."""

TWIN_SECONDS = 1.0
"""How long another agent of our name has to show up, before its goal is taken for an earlier run's."""


@dataclass
class _Goal:
    """A goal that we sent, and that may still be running.

    `reported` is set once the agent has been told its end, which may precede our knowing it.
    A goal that is `spoiled_by` something says nothing of its skill, however it ends.
    """

    attempt: str
    judge: Judge
    accepted: bool = False
    unwanted: bool = False
    spoiled_by: str = ""
    denials: int = 0
    ended_at: float = math.inf
    feedback_at: float = -math.inf
    reported: bool = False

    def spoil(self, cause: str) -> None:
        self.unwanted = True
        self.spoiled_by = cause


class Link(Outlet):
    """The outlet to an action server. It follows each goal until the server is known to be done with it.

    Each goal's id begins with a digest of the `agent`'s name, so a later run knows it for its own.

    A server is trusted once it has answered a greeting: a cancel of a goal that never was. By then it
    has discovered this client, so that neither its statuses nor its answer to a goal are lost.
    """

    def __init__(self, channel: Channel, agent: str) -> None:
        self.name = channel.name
        self._channel = channel
        self._rivalry = f"another client sent {self.name} a goal"
        self._mark = blake2b(agent.encode(), digest_size=6).digest()
        self._goals: dict[GoalId, _Goal] = {}
        self._finished: deque[GoalId] = deque(maxlen=100)
        self._active: dict[GoalId, float] = {}
        """The goals that the server is working on, and since when that is known."""
        self._interrupted: set[GoalId] = set()
        self._asked_at: dict[GoalId, float] = {}
        self._servers = 0
        self._greeting = self._new_id()
        self._now = 0.0
        self._appeared_at = 0.0
        self._greeted_at = math.inf
        """When the server answered the greeting. It is infinite until then."""
        self._outcomes: list[Outcome] = []

    @property
    def absence(self) -> str:
        if not self._servers:
            return f"there is no action server on {self.name}"
        if self._now - self._greeted_at < STATUS_SECONDS:
            return f"waiting to hear whether {self.name} is free"
        return ""

    @property
    def occupation(self) -> str:
        if self._servers > 1:
            return f"{self._servers} action servers share the name {self.name}"
        if self.foreign:
            return f"{self.name} is running a goal that another client sent"
        if self._strays():
            return f"stopping a goal on {self.name} that was left from earlier"
        if not self._servers:
            return ""
        if any(goal.reported for goal in self._goals.values()):
            return f"making sure that {self.name} has stopped an earlier goal"
        if self._greeted or self._now - self._appeared_at < GREETING_SECONDS:
            return self.absence
        return ""

    @property
    def foreign(self) -> list[GoalId]:
        """The goals of other clients that the server is working on."""
        return [goal for goal in self._active if not goal.startswith(self._mark)]

    def send(self, start: Start, message: Any, judge: Judge) -> None:
        self.send_goal(start.attempt, message, judge)

    def send_goal(self, attempt: str, message: Any, judge: Judge) -> None:
        key = self._new_id()
        self._goals[key] = _Goal(attempt, judge)
        self._channel.send(key, message)

    def cancel(self, attempt: str | None = None) -> None:
        for key, goal in self._goals.items():
            if attempt in (None, goal.attempt):
                goal.unwanted = True
                self._ask_to_cancel(key)

    def interrupt(self) -> int:
        self._interrupted = set(self.foreign)
        for goal in self._interrupted:
            self._ask_to_cancel(goal)
        return len(self._interrupted)

    def poll(self, now: float, alone: bool) -> list[Outcome]:
        self._now = now
        for news in self._channel.news():
            self._hear(news)
        for key, goal in list(self._goals.items()):
            self._watch(key, goal)
        self._interrupted &= self._active.keys()
        unwanted = self._to_cancel(alone)
        self._asked_at = {key: at for key, at in self._asked_at.items() if key in unwanted}
        for key in unwanted:
            self._ask_to_cancel(key)
        outcomes = self._outcomes
        self._outcomes = []
        return outcomes

    @property
    def _greeted(self) -> bool:
        return self._greeted_at < math.inf

    def _to_cancel(self, alone: bool) -> list[GoalId]:
        keys = [key for key, goal in self._goals.items() if goal.unwanted]
        if alone:
            keys += [key for key in self._strays() if self._now - self._active[key] >= TWIN_SECONDS]
        keys.extend(self._interrupted)
        if not self._greeted:
            keys.append(self._greeting)
        return keys

    def _hear(self, news: News) -> None:
        match news:
            case Servers(number):
                self._servers = number
                self._active = {}
                self._greeting = self._new_id()
                self._appeared_at = self._now
                self._greeted_at = math.inf
                for goal in self._goals.values():  # Its server may have died, and been replaced.
                    goal.spoil(f"the servers on {self.name} changed")
            case Statuses(active, ended):
                self._active = {key: self._active.get(key, self._now) for key in active}
                for key in ended & self._goals.keys():
                    self._goals[key].ended_at = min(self._goals[key].ended_at, self._now)
                if self.foreign:
                    for key in active & self._goals.keys():
                        self._goals[key].spoil(self._rivalry)
            case CancelAnswer(self._greeting):
                self._greeted_at = min(self._greeted_at, self._now)
            case Acceptance(key) | Feedback(key) | GoalEnd(key) | CancelAnswer(key) if (
                key in self._goals
            ):
                self._hear_of(key, self._goals[key], news)
            case CancelAnswer(key, known=False) if self._servers == 1:
                self._active.pop(key, None)

    def _hear_of(self, key: GoalId, goal: _Goal, news: News) -> None:
        match news:
            case Acceptance(accepted=False, reason=reason, bad_goal=bad_goal):
                why = f": {reason}" if reason else "; its log may say why"
                refusal = f"{self.name} refused the goal{why}"
                self._end(key, ServersWord(Status.REJECTED, refusal, bad_goal=bad_goal))
            case Acceptance() if not goal.accepted:
                goal.accepted = True
                goal.denials = 0
                self._asked_at.pop(key, None)
                if not goal.reported:
                    self._outcomes.append(Outcome(goal.attempt, Status.ACCEPTED))
            case Feedback() if goal.accepted and not goal.reported:
                if self._now - goal.feedback_at >= FEEDBACK_SECONDS:
                    goal.feedback_at = self._now
                    self._outcomes.append(Outcome(goal.attempt, Status.ACCEPTED, feedback=True))
            case GoalEnd(status=Status.UNKNOWN):
                self._lose(key, "")
            case GoalEnd(_, status, result):
                self._finished.append(key)
                if goal.spoiled_by or (self.foreign and status is not Status.SUCCEEDED):
                    self._lose(key, goal.spoiled_by or self._rivalry)
                else:
                    self._end(key, goal.judge(status, result, goal.unwanted))
            case CancelAnswer(known=False) if self._servers == 1:
                goal.denials += 1

    def _watch(self, key: GoalId, goal: _Goal) -> None:
        if self._now - goal.ended_at > RESULT_SECONDS:
            self._lose(key, f"{self.name} ended the goal but sent no result")
        # Until a goal is accepted, a denial may only mean that the cancel overtook it.
        elif goal.denials >= (1 if goal.accepted else DENIALS):
            self._lose(key, f"{self.name} does not know the goal; was it restarted?")
        elif not self._servers:
            # It may only be out of touch, so the goal is cancelled when it comes back.
            goal.unwanted = True
            self._report(goal, ServersWord(Status.UNKNOWN, f"the server on {self.name} went away"))

    def _lose(self, key: GoalId, cause: str) -> None:
        self._end(key, ServersWord(Status.UNKNOWN, cause))

    def _end(self, key: GoalId, word: ServersWord) -> None:
        self._report(self._goals.pop(key), word)

    def _report(self, goal: _Goal, word: ServersWord) -> None:
        if not goal.reported:
            goal.reported = True
            self._outcomes.append(word.about(goal.attempt))

    def _strays(self) -> list[GoalId]:
        """Goals in our name that nothing tracks: an earlier run's, or one accepted too late."""
        return [
            goal
            for goal in self._active
            if goal.startswith(self._mark)
            and goal not in self._goals
            and goal not in self._finished
        ]

    def _ask_to_cancel(self, goal: GoalId) -> None:
        if self._servers and self._now - self._asked_at.get(goal, -math.inf) >= ASK_AGAIN_SECONDS:
            self._asked_at[goal] = self._now
            self._channel.cancel(goal)

    def _new_id(self) -> GoalId:
        return self._mark + os.urandom(16 - len(self._mark))
