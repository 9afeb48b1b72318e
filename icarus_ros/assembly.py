"""The one place where a domain, its experience and a chooser become an agent.

The node, `icarus run` and the Python interface all go through it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Protocol

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.cycle import Cycle, Request, Revise
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.language.model import Domain
from icarus_ros.learning.background import BackgroundLearner
from icarus_ros.learning.choosers.catalogue import StoredChooser
from icarus_ros.learning.estimates import estimate_stored
from icarus_ros.learning.experience import NO_PHYSICS, REAL, Experience, Learned, new_run_id
from icarus_ros.learning.experience_writer import ExperienceWriter
from icarus_ros.learning.foreground import ForegroundLearner
from icarus_ros.planning.planner import Planner

_SKETCHED_BATCH = 500


class ModelLearner(Protocol):
    """Stores attempts, and fits models to them."""

    def keep(
        self, attempts: Iterable[Attempt], learner: str, learned: Iterable[Learned]
    ) -> None: ...

    def revisions(self) -> list[Revise]: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Setup:
    """What an agent is made of. `origin` and `expected` are as `Agent` has them."""

    domain: Domain
    settings: Settings
    origin: str
    expected: frozenset[str] = frozenset()


def safe_defaults(origin: str, settings: Settings, given: Iterable[str]) -> Settings:
    """A real robot explores at random only if `epsilon` is among the settings that were `given`."""
    return replace(settings, epsilon=0.0) if origin == REAL and "epsilon" not in given else settings


class Assembly:
    """Agents that share their estimates and their chooser, and add to one experience file.

    In `real_time`, storing, fitting and planning go on in the background. Otherwise they are done between
    cycles, so that a `seed` repeats exactly. `report` is told of trouble with the file. The attempts that
    were `recovered` from a crash are added to it first.
    """

    def __init__(
        self,
        setup: Setup,
        experience: Experience,
        seed: int,
        report: Callable[[str], object],
        real_time: bool,
        recovered: Iterable[Attempt] = (),
    ) -> None:
        self.setup = setup
        self._compiled = CompiledDomain(setup.domain)
        writer = ExperienceWriter(experience, report)
        writer.save(recovered)
        self.estimates, samples = estimate_stored(experience, setup.origin, setup.settings)
        self._stored = StoredChooser(setup.domain, setup.settings, experience, seed, setup.origin)
        self._planner = Planner(real_time)
        batch = _SKETCHED_BATCH if setup.origin == NO_PHYSICS else 1
        self._learner: ModelLearner = (
            BackgroundLearner(writer, samples, report)
            if real_time
            else ForegroundLearner(writer, samples, batch)
        )

    def new_agent(self) -> Agent:
        """One for a new run, which knows all that the earlier ones have learned."""
        for revision in self._learner.revisions():
            self.estimates.revise(revision.models)
        setup = self.setup
        chooser = self._stored.chooser
        return Agent(
            self._compiled,
            self.estimates,
            setup.settings,
            new_run_id(),
            setup.origin,
            chooser,
            setup.expected,
        )

    def attend(self, cycle: Cycle) -> None:
        """Keep what a cycle has taught, and start or stop the planner as it wants."""
        self._planner.attend(cycle.plan_wanted)
        if (learned := self._stored.news()) or cycle.attempts:
            self._learner.keep(cycle.attempts, self._stored.name, learned)

    def recover(self, attempts: Iterable[Attempt]) -> None:
        """Store the attempts that another run has lost, if they are found after this one began."""
        lost = [attempt for attempt in attempts if attempt.verdict is Verdict.LOST]
        self._learner.keep(lost, self._stored.name, ())

    def requests(self) -> list[Request]:
        """For the next cycle: the models that have been fitted since the last, and a plan if one is found."""
        return [*self._learner.revisions(), *self._planner.answers()]

    def close(self) -> None:
        """Wait until all is stored. The experience file stays open."""
        self._planner.close()
        self._learner.close()
