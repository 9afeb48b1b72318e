"""When each step of a scripted world's run was in flight."""

import logging
from contextlib import closing
from typing import NamedTuple

from icarus_ros.assembly import Assembly, Pace
from icarus_ros.explanation.why_skill import Explainer
from icarus_ros.learning.experience import Experience
from icarus_ros.sim.scripted.run import ScriptedRun, setup_of
from support.scripted import play, scripted


class Span(NamedTuple):
    step: str
    start: float
    end: float
    verdict: str

    def overlaps(self, other):
        return self.start < other.end and other.start < self.end


class Timed:
    """A run that keeps the referee's rules and meets its expectations. `ask` has questions by their times."""

    def __init__(self, folder, world, domain, ask=()):
        self.story = play(folder, world, domain)
        self.spans = []
        self.endings = []
        self.answers = []
        loaded = scripted(folder, world, domain)
        setup = setup_of(loaded, 0, Pace.REPEATABLE)
        with Experience(None) as file, closing(Assembly(setup, file, logging)) as assembly:
            run = ScriptedRun(loaded, assembly, 0, skip=not ask)
            for cycle in filter(None, run.play()):
                self.spans += [
                    Span(a.step, a.start, a.end, a.verdict.value) for a in cycle.attempts
                ]
                self.endings += cycle.endings
                for question in [question for time, question in ask if time == run.now]:
                    self.answers.append(
                        Explainer.of(run.operator.runtime.agent, cycle).answer(question)
                    )
        self.spans.sort(key=lambda span: span.start)
        self.seconds = run.done_at

    def __getitem__(self, step):
        """A step's last attempt."""
        return [span for span in self.spans if span.step == step][-1]

    def verdicts(self, step):
        return [span.verdict for span in self.spans if span.step == step]

    def overlap(self, one, other):
        return self[one].overlaps(self[other])

    @property
    def steps(self):
        return [span.step for span in self.spans if span.verdict == "succeeded"]

    @property
    def results(self):
        return [(ending.task, ending.result.value) for ending in self.endings]
