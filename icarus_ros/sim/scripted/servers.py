"""The action servers of a scripted world, as the agent's actuator."""

import math
from collections import Counter
from dataclasses import dataclass, field
from random import Random

from icarus_ros.cognition.addresses import Address, address_at
from icarus_ros.cognition.attempts import (
    Actuator,
    Answer,
    Cancel,
    Command,
    Outcome,
    Report,
    Start,
    Status,
    Unavailable,
)
from icarus_ros.language.model import Fact
from icarus_ros.language.text import as_name
from icarus_ros.sim.scripted.formulas import Formula, Look
from icarus_ros.sim.scripted.mishaps import Mishap, Spoil
from icarus_ros.sim.scripted.script import SERVER, ActionScript, Calls, ScriptedWorld
from icarus_ros.sim.scripted.true_scene import TrueScene

SAME_TIME = 1e-9
"""Times that differ by less are the same, whatever rounding has made of them."""

FEEDBACK_SECONDS = 1.0

_NO_SCRIPT = ActionScript()


@dataclass(eq=False)
class ServerCall:
    """One goal, and what has really become of it."""

    start: Start
    script: ActionScript
    began: float
    due: float
    fails: bool = False
    answer_is_lost: bool = False
    cancelled: bool = False
    orphaned: bool = False
    """Whether the agent that sent it has crashed."""
    end: Status | None = None
    ended_at: float = math.inf
    answer: Status | None = None
    """What the agent was told of its end."""
    facts: dict[Fact, bool] = field(default_factory=dict)
    """Its reply."""
    next_feedback: float = math.inf


class ScriptedServers(Actuator):
    """Carries out each goal as the world's script says, and keeps all its `calls`.

    It takes any goal, even beside another, so that only the agent keeps them apart.
    """

    def __init__(self, world: ScriptedWorld, scene: TrueScene, seed: int) -> None:
        self.calls: list[ServerCall] = []
        self.running: list[ServerCall] = []
        self._world = world
        self._scene = scene
        self._seed = seed
        self._now = 0.0
        self._away: dict[Address, str] = {}
        """Where there is no server, with that in words."""
        self._counts: Counter[str] = Counter()
        self._coming: set[Spoil] = set()
        self._reports: list[Report] = []

    @property
    def next_change(self) -> float:
        """When a server will next have news, if nothing else happens."""
        if self._reports or any(call.cancelled and call.script.stoppable for call in self.running):
            return self._now
        return min((min(call.due, call.next_feedback) for call in self.running), default=math.inf)

    def submit(self, command: Command) -> None:
        match command:
            case Start():
                self._begin(command)
            case Cancel(attempt):
                for call in self.running:
                    if call.start.attempt == attempt:
                        call.cancelled = True

    def drain(self) -> list[Report]:
        reports = self._reports
        self._reports = []
        # Like the node's actuator, this one sends nothing beside a goal that a crashed agent has left.
        orphans = [call for call in self.running if call.orphaned]
        for call in orphans:
            call.cancelled = True
        if orphans:
            reason = f"{orphans[0].start.step} is still running from before the restart"
            return [*reports, *(Unavailable(action, reason) for action in self._world.action_names)]
        return [
            *reports,
            *(Unavailable(to.action, reason, to.arguments) for to, reason in self._away.items()),
        ]

    def advance(self, now: float) -> None:
        """End the calls that are due, or were cancelled in an earlier cycle."""
        self._now = now
        for call in list(self.running):
            if call.due <= now + SAME_TIME:
                self._finish(call)
            elif call.cancelled and call.script.stoppable:
                self._end(call, Status.CANCELED)
            elif call.next_feedback <= now + SAME_TIME:
                call.next_feedback = now + FEEDBACK_SECONDS
                if not call.orphaned:
                    self._reports.append(
                        Outcome(call.start.attempt, Status.ACCEPTED, feedback=True)
                    )

    def take_away(self, names: set[str]) -> None:
        """From now on, just these servers or actions are away. A call that loses its server gets nowhere."""
        self._away = {}
        for name in sorted(names):
            if not name.startswith(SERVER):
                self._away[Address(name)] = f"{name} has no server"
                continue
            for action, template in self._world.servers.items():
                address = address_at(name.removeprefix(SERVER), action, template)
                if address:
                    self._away[address] = f"the {name} is away"
        for call in list(self.running):
            if self._is_away(call.start):
                call.answer_is_lost = True
                self._end(call, Status.ABORTED)

    def spoil(self, spoil: Spoil) -> None:
        call = next((each for each in self.running if each.start.action == spoil.action), None)
        if call is None or spoil.mishap is Mishap.REFUSES:
            self._coming.add(spoil)
        elif spoil.mishap is Mishap.ABORTS:
            self._end(call, Status.ABORTED, "an event aborted it")
        else:
            call.answer_is_lost = True

    def lose_client(self) -> None:
        """The agent has crashed. Its goal runs on, and no one hears of it."""
        unheard = {report.attempt for report in self._reports if isinstance(report, Outcome)}
        self._reports = []
        for call in self.calls:
            if call.end is None or call.start.attempt in unheard:
                call.orphaned = True
                call.answer = None

    def _begin(self, start: Start) -> None:
        look = self._scene.look(start.arguments)
        script = self._script_for(start.action, look)
        self._counts[start.action] += 1
        seconds = script.seconds.number(look) if script.seconds else start.duration
        call = ServerCall(start, script, self._now, self._now + seconds)
        self.calls.append(call)
        self.running.append(call)
        refused = self._is_among(script.refuses, Spoil(Mishap.REFUSES, start.action), look)
        if (refused and not script.topic) or self._is_away(start):
            self._end(call, Status.REJECTED, "the server refused the goal")
            return
        call.fails = self._is_among(script.fails, Spoil(Mishap.ABORTS, start.action), look)
        call.answer_is_lost = self._is_among(frozenset(), Spoil(Mishap.LOSES, start.action), look)
        self._reports.append(
            Outcome(start.attempt, Status.ACCEPTED, unstoppable=not script.stoppable)
        )
        if script.feedback:
            call.next_feedback = self._now + FEEDBACK_SECONDS
        if script.topic:
            call.due = self._now
            call.fails = call.fails or refused or call.answer_is_lost
            call.answer_is_lost = False

    def _is_away(self, start: Start) -> bool:
        call = Address(start.action, tuple(map(as_name, start.arguments)))
        return any(address.covers(call) for address in self._away)

    def _script_for(self, action: str, look: Look) -> ActionScript:
        for script in self._world.actions.get(action, ()):
            if script.condition is None or script.condition.value(look):
                return script
        return _NO_SCRIPT

    def _is_among(self, calls: Calls, spoil: Spoil, look: Look) -> bool:
        """Whether a mishap befalls an action's newest call, by an event or by its script."""
        if spoil in self._coming:
            self._coming.remove(spoil)
            return True
        number = self._counts[spoil.action]
        if not isinstance(calls, Formula):
            return number in calls
        # Each call has a draw of its own, so that an event elsewhere does not change its luck.
        draw = Random(f"{self._seed} {spoil.mishap.value} {spoil.action} {number}").random()
        return draw < calls.number(look, most=1)

    def _finish(self, call: ServerCall) -> None:
        absent = self._scene.absent(call.script.change, call.start.arguments)
        if call.script.topic and (
            call.fails or absent
        ):  # For the agent, to send it was to succeed.
            self._end(call, Status.SUCCEEDED)
        elif call.fails:
            self._end(call, Status.ABORTED, "its script made it fail")
        elif absent:
            self._end(call, Status.ABORTED, f"{absent[0]} is not there")
        else:
            arguments = call.start.arguments
            look = self._scene.look(arguments)
            call.facts = dict(
                fact.answer(arguments, said if isinstance(said, bool) else said.value(look))
                for fact, said in call.script.reply
            )
            self._scene.apply(call.script.change, arguments)
            self._end(call, Status.SUCCEEDED)

    def _end(self, call: ServerCall, status: Status, message: str = "") -> None:
        call.end = status
        call.ended_at = self._now
        self.running.remove(call)
        if call.orphaned:
            return
        if call.answer_is_lost:
            status = Status.UNKNOWN
            message = f"the server of {call.start.action} went away"
        call.answer = status
        self._reports.append(Outcome(call.start.attempt, status, message, facts=Answer(call.facts)))
