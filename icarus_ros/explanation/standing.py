"""How things stood in one cycle: what an answer about a skill must agree with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Cycle, QueuedTask, WaitingStep
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.choice import HighestValue
from icarus_ros.cognition.selection.search import Restriction
from icarus_ros.cognition.value.trees import Candidate
from icarus_ros.explanation.narration import figures
from icarus_ros.language.model import Fact


class Row(NamedTuple):
    """A candidate as it is shown, with its C, B, d and A."""

    skill: str
    steps: Sequence[str]
    change: float
    during: float
    cycles: float
    value: float

    @classmethod
    def of(cls, candidate: Candidate, scene: Scene) -> "Row":
        return cls(*figures(candidate, scene).values())

    def is_same_tree(self, other: "Row") -> bool:
        return self.skill == other.skill and list(self.steps) == list(other.steps)

    @property
    def worth(self) -> str:
        parts = f"C = {self.change:.4g}, B = {self.during:.4g} and d = {self.cycles:.4g}"
        return f"A = {self.value:.4g}, from {parts}"


@dataclass(frozen=True)
class Standing:
    """The `rows` are the cycle's candidates, which were weighed in `state`.

    That is the state `after` the step in flight, if there is one and it may not be interrupted.
    `skill` and `step` are what is being carried out, and a `learner` is named if it chooses.
    """

    rows: Sequence[Row] = ()
    state: Beliefs | None = None
    after: str = ""
    skill: str = ""
    step: str = ""
    learner: str = ""
    aside: Mapping[Fact, str] = field(default_factory=dict)
    carried: frozenset[str] = frozenset()
    in_flight: Sequence[tuple[str, str]] = ()
    """Each step, with its top-level skill."""
    waiting: Sequence[WaitingStep] = ()
    idle: str = ""
    queue: Sequence[QueuedTask] = ()
    doubts: Sequence[str] = ()
    """The steps that may have worked and the resources that stay taken, until the user answers."""
    restriction: Restriction | None = None
    """What a new tree would have to fit beside."""
    running: Row | None = None
    """The tree or the plan that the cycle has chosen, or what remains of the one that it goes on with."""

    @property
    def all_rows(self) -> list[Row]:
        """The running tree, if it was weighed, and then its rivals."""
        running = self.running
        if running is None:
            return list(self.rows)
        return [running, *(row for row in self.rows if not row.is_same_tree(running))]

    @classmethod
    def of(cls, agent: Agent, cycle: Cycle) -> "Standing":
        task = agent.executor.task or agent.executor.ended_task
        scene = cycle.snapshot.scene
        learns = task and not isinstance(task.chooser, HighestValue)
        return cls(
            rows=[Row.of(candidate, scene) for candidate in cycle.candidates],
            state=cycle.foreseen,
            after=cycle.step if cycle.foreseen else "",
            skill=cycle.skill,
            step=cycle.step,
            learner=agent.settings.learner if learns else "",
            aside=task.retries.aside if task else {},
            carried=cycle.snapshot.carried,
            in_flight=[(each.step.step, each.skill) for each in cycle.activities if each.step],
            waiting=cycle.waiting,
            idle=cycle.idle,
            queue=cycle.queue,
            doubts=list(dict.fromkeys(map(str, cycle.unsure + cycle.stranded))),
            restriction=cycle.restriction,
            running=Row.of(cycle.running, scene) if cycle.running else None,
        )
