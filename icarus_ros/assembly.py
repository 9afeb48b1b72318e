"""The one place where a domain, its experience, its memory and a chooser become an agent."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Protocol

from icarus_ros.cognition.addresses import Servers
from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.cycle import Cycle, Request, Revise
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import compiled_domain
from icarus_ros.language.model import Domain
from icarus_ros.learning.background import BackgroundLearner
from icarus_ros.learning.choosers.catalogue import StoredChooser
from icarus_ros.learning.estimates import estimate_stored
from icarus_ros.learning.experience import NO_PHYSICS, REAL, Experience, Learned, new_run_id
from icarus_ros.learning.experience_writer import ExperienceWriter
from icarus_ros.learning.fitting import load_solver
from icarus_ros.learning.foreground import ForegroundLearner
from icarus_ros.planning.planner import Planner, RepeatablePlanner
from icarus_ros.recall import UNKNOWN, Log, MemoryOptions, Recall, open_recall

_BATCH_WITHOUT_PHYSICS = 500
"""Attempts that are stored at once, where they come too fast to be stored one by one."""


class ModelLearner(Protocol):
    """Stores attempts, and fits models to them."""

    def keep(
        self, attempts: Iterable[Attempt], learner: str, learned: Iterable[Learned]
    ) -> None: ...

    def revisions(self) -> list[Revise]: ...

    def close(self) -> None: ...


class Pace(Enum):
    """How storing, fitting and planning relate to the agent's clock."""

    REAL_TIME = auto()
    """They go on in the background."""
    SIMULATED = auto()
    """The clock stands still for them. A plan may still be better on a quicker machine."""
    REPEATABLE = auto()
    """The clock stands still, and a plan does not depend on the machine's speed."""


@dataclass(frozen=True)
class Setup:
    """What an agent is made of. `origin`, `expected` and `servers` are as `Agent` has them."""

    domain: Domain
    settings: Settings
    origin: str
    seed: int
    pace: Pace
    expected: frozenset[str] = frozenset()
    memory: MemoryOptions | None = None
    servers: Servers = field(default_factory=dict)


def safe_defaults(origin: str, settings: Settings, given: Iterable[str]) -> Settings:
    """A real robot explores at random only if `epsilon` is among the settings that were `given`."""
    return replace(settings, epsilon=0.0) if origin == REAL and "epsilon" not in given else settings


def _has_features(domain: Domain) -> bool:
    return any(each.features for skill in domain.skills.values() for each in skill.decompositions)


class Assembly:
    """All that an agent needs beside its cycle: its estimates, chooser, planner, learner and memory.

    It is the `Worker` of a `Runtime`. Successive agents from one assembly share what they learn.
    """

    def __init__(self, setup: Setup, experience: Experience, log: Log) -> None:
        self.setup = setup
        self.recall: Recall | None = None
        self.lost: list[Attempt] = []
        """The attempts that an earlier run never saw the end of. It is for the caller to empty."""
        with ExitStack() as stack:
            writer = ExperienceWriter(experience, log.error)
            if setup.memory:
                self.recall = open_recall(setup.memory, setup.domain, setup.settings.dry_run, log)
                stack.callback(self.recall.close)
                writer.save(self._take_recovered())
            self.estimates, samples = estimate_stored(experience, setup.origin, setup.settings)
            self._chooser = StoredChooser(
                setup.domain, setup.settings, experience, setup.seed, setup.origin
            )
            self._learner: ModelLearner
            if setup.pace is Pace.REAL_TIME:
                if _has_features(setup.domain):
                    load_solver()
                self._learner = BackgroundLearner(writer, samples, log.error)
            else:
                batch = _BATCH_WITHOUT_PHYSICS if setup.origin == NO_PHYSICS else 1
                self._learner = ForegroundLearner(writer, samples, batch)
            stack.callback(self._learner.close)
            self._planner: Planner | RepeatablePlanner = RepeatablePlanner()
            if setup.pace is not Pace.REPEATABLE:
                self._planner = Planner(real_time=setup.pace is Pace.REAL_TIME)
            stack.callback(self._planner.close)
            self._opened = stack.pop_all()

    def new_agent(self, domain: Domain | None = None) -> Agent:
        """One for a new run, which knows all that the earlier ones have learned. `domain` may be an edit."""
        self._planner.attend(None)
        for revision in self._learner.revisions():
            self.estimates.revise(revision.models)
        setup = self.setup
        return Agent(
            compiled_domain(domain or setup.domain),
            self.estimates,
            setup.settings,
            new_run_id(),
            setup.origin,
            self._chooser.chooser,
            setup.expected,
            setup.servers,
        )

    def attend(self, cycle: Cycle) -> None:
        """Keep what a cycle has taught, and start or stop the planner as it wants."""
        self._planner.attend(cycle.plan_wanted)
        # Memory that another agent had at first may bring that agent's lost attempts with it.
        lost = [each for each in self._take_recovered() if each.verdict is Verdict.LOST]
        learned = self._chooser.news()
        if learned or lost or cycle.attempts:
            self._learner.keep([*lost, *cycle.attempts], self._chooser.name, learned)

    def requests(self) -> list[Request]:
        """The models that have been fitted since the last cycle, and a plan if one is found."""
        return [*self._learner.revisions(), *self._planner.answers()]

    def close(self) -> None:
        """Wait until all is stored, and let another agent have the memory. The experience stays open."""
        self._opened.close()

    def _take_recovered(self) -> list[Attempt]:
        recovered = self.recall.take_recovered() if self.recall else []
        self.lost += [attempt for attempt in recovered if attempt.reason == UNKNOWN]
        return recovered
