"""One agent's episodes in a scripted world, learning from each."""

import logging

from icarus_ros.assembly import Assembly, Pace
from icarus_ros.bags.types import make
from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Cycle, Result
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.compiled_domain import compiled_domain
from icarus_ros.language.task import Task
from icarus_ros.learning.experience import Experience
from icarus_ros.messages.conversion import percepts_message
from icarus_ros.runtime import Observer
from icarus_ros.sim.fixtures import FRAME
from icarus_ros.sim.scripted.operator import GivenTask, ScriptedOperator
from icarus_ros.sim.scripted.run import Say, ScriptedRun, setup_of
from icarus_ros.sim.scripted.script import ScriptedWorld
from icarus_ros.sim.watching import EpisodeResult, MakeObservers, Observers, Score, Tap


class ScriptedEpisodes:
    """A series of runs in one scripted world. A `recorded` run leaves no cycle out."""

    def __init__(
        self,
        world: ScriptedWorld,
        experience: Experience,
        seed: int,
        recorded: bool = False,
        say: Say = lambda time, line: None,
    ) -> None:
        self._world = world
        self._recorded = recorded
        self._say = say
        # With no script there is nothing to repeat, and a better plan is worth more.
        pace = Pace.SIMULATED if world.only_facts else Pace.REPEATABLE
        log = logging.getLogger("icarus_ros")
        self._assembly = Assembly(setup_of(world, seed, pace), experience, log)
        self.estimates = self._assembly.estimates

    def episode(
        self, seed: int, make_observers: MakeObservers = lambda *_: Observers()
    ) -> EpisodeResult:
        scores: list[Score] = []

        def observe(agent: Agent) -> list[Observer]:
            scores.append(Score(agent))
            observers = make_observers(agent, None)
            percepts = [_publishing(observers.tap)] if observers.tap else []
            return [*percepts, *observers.of_cycles, scores[-1]]

        skip = not self._recorded
        run = ScriptedRun(
            self._world, self._assembly, seed, observe=observe, say=self._say, skip=skip
        )
        last = None
        for cycle in run.play():
            last = cycle or last
        given = _task_to_report(run.operator, last)
        ending = given.ending if given else None
        kept_up = given is not None and ending is None and given.task.maintain
        has_succeeded = ending is not None and ending.result is Result.SUCCEEDED
        succeeded = has_succeeded or (kept_up and not run.is_over_a_limit)
        result = EpisodeResult(
            achieved=bool(
                succeeded and given and last and self._goal_is_true(run, given.task, last)
            ),
            attempts=run.attempts,
            seconds=run.done_at if ending or kept_up else run.now,
            towers=[],
            gain=sum(score.gain for score in scores),
            reason=ending.reason
            if ending
            else f"the task was still running, and {run.why_cut_off}",
            steps=run.steps,
        )
        if run.operator.runtime and run.operator.open_task is None:
            run.operator.runtime.take_in_what_was_learned(run.now + 1 / run.settings.rate)
        return result

    def save(self) -> None:
        self._assembly.close()

    def _goal_is_true(self, run: ScriptedRun, task: Task, last: Cycle) -> bool:
        inference = compiled_domain(run.operator.domain).inference
        truth = inference.infer(
            Scene.of(run.scene.objects.values()), None, task.goal, last.remembered
        )
        return not last.rewards.goal.unmet(truth)


def _task_to_report(operator: ScriptedOperator, last: Cycle | None) -> GivenTask | None:
    """The newest task. If that has succeeded, it is the one that the `last` cycle was about, if any."""
    if operator.has_succeeded and last and (last.task or last.endings):
        return operator.given(last.task or last.endings[-1].task)
    return operator.tasks[-1] if operator.tasks else None


def _publishing(tap: Tap) -> Observer:
    """An observer that gives each new frame to a recording, as the topic `percepts`."""

    def publish(cycle: Cycle) -> None:
        now = cycle.snapshot.time
        if cycle.snapshot.stamp == now:
            tap(
                "percepts", now, percepts_message(make, now, FRAME, cycle.snapshot.scene.percepts())
            )

    return publish
