"""Runs variations of a world until one breaks a rule, and shrinks that to its fewest faults."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from icarus_ros.sim.scripted.mishaps import Mishap, Spoil
from icarus_ros.sim.scripted.script import ScriptedWorld
from icarus_ros.testing.faults import FaultMaker, InjectedFault
from icarus_ros.testing.referee import Breach
from icarus_ros.testing.trial import TrialResult, run_trial


@dataclass(frozen=True)
class Catch:
    """The variation with this `number` broke a rule. These `faults` of it are enough for that.

    It has no number if it is a single fault that the world expects to survive.
    """

    number: int | None
    faults: list[InjectedFault]
    trial: TrialResult


def hunt(
    world: ScriptedWorld, plain: TrialResult, seed: int, numbers: Iterable[int]
) -> Catch | None:
    """`plain` is the world's run with no faults."""
    maker = FaultMaker(world, plain.moments)
    for number in numbers:
        faults = maker.draw(seed, number)
        breach = run_with(world, faults).breach
        if breach:
            faults = shrink(world, faults, breach.rule)
            return Catch(number, faults, run_with(world, faults, narrate=True))
    return None


def single_faults(world: ScriptedWorld, plain: TrialResult) -> list[InjectedFault]:
    """Each mishap that the world expects to survive, for each call of its plain run."""
    return [
        InjectedFault(round(time, 6), mishap.value, action)
        for time, action in plain.calls
        for mishap in Mishap
        if Spoil(mishap, action) in world.expectations.survives
    ]


def first_not_survived(world: ScriptedWorld, faults: Iterable[InjectedFault]) -> Catch | None:
    """The first fault that, by itself, breaks a rule or changes the result or the beliefs at the end."""
    for fault in faults:
        if _why_not_survived(run_with(world, [fault])):
            trial = run_with(world, [fault], narrate=True)
            return Catch(None, [fault], replace(trial, breach=_why_not_survived(trial)))
    return None


def _why_not_survived(trial: TrialResult) -> Breach | None:
    unmet = [breach for breach in trial.unmet if breach.rule in ("result", "beliefs")]
    if trial.breach or not unmet:
        return trial.breach
    return unmet[0]._replace(rule="survives")


def run_with(
    world: ScriptedWorld, faults: Sequence[InjectedFault], narrate: bool = False
) -> TrialResult:
    return run_trial(world, [fault.as_event() for fault in faults], narrate)


def shrink(world: ScriptedWorld, faults: list[InjectedFault], rule: str) -> list[InjectedFault]:
    """Faults that still break the same rule, and of which none can be left out or made simpler."""
    for simpler in _simplifications(faults):
        breach = run_with(world, simpler).breach
        if breach and breach.rule == rule:
            return shrink(world, simpler, rule)
    return faults


def _simplifications(faults: list[InjectedFault]) -> Iterator[list[InjectedFault]]:
    for index in range(len(faults)):
        yield faults[:index] + faults[index + 1 :]
    for index, fault in enumerate(faults):
        simpler = []
        if fault.at != round(fault.at):
            simpler.append(replace(fault, at=float(round(fault.at))))
        if fault.seconds and fault.seconds > 1:
            simpler.append(replace(fault, seconds=float(max(1, fault.seconds // 2))))
        for each in simpler:
            yield [*faults[:index], each, *faults[index + 1 :]]
