"""Finds a skill that lets a halted tree go on: it makes a false guard true, or asks for a missing value."""

from collections.abc import Set
from functools import lru_cache

from icarus_ros.cognition.execution.awaited import Awaited
from icarus_ros.cognition.execution.missing_values import Missing, asked_by
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.search import Search, at_most
from icarus_ros.cognition.value.hold_ups import is_held_up, runs_through
from icarus_ros.cognition.value.trees import Candidate
from icarus_ros.language.model import Domain, open_call

_EXPANSIONS = 1000


def find_mender(task: RunningTask, halted: Candidate, state: Beliefs) -> Candidate | None:
    """The quickest tree after which a halted one can start, and is still worth the two together.

    It may use the task's own skills, and those that any task may plan with.
    """
    if task.one_activity:
        return None
    predictor = task.predictor
    holds = predictor.compiled.skills.guard_holds
    false = [guard for guard in halted.tree.first_guards() if not holds(*guard, state)]
    if false:
        named = [literal.name for guard in false for literal in guard.conditions.literals]
        menders = _trees_that_change(predictor.compiled.domain.underlying(named), task, state)
        return next((each for each in menders if _frees(task, each, halted, state)), None)
    missing = task.retries.unchecked.get(halted.steps[0].identity, Awaited()).values
    askers = _trees_that_change({name for name, _ in missing}, task, state)
    return next((each for each in askers if _asks_for(missing, task, each, state)), None)


def _trees_that_change(concepts: Set[str], task: RunningTask, state: Beliefs) -> list[Candidate]:
    """Those of the skills that may do so, the quickest first."""
    domain = task.predictor.compiled.domain
    offered = [open_call(name, domain.skills[name].arity) for name in domain.plan_with]
    calls = [
        call
        for call in dict.fromkeys([*task.given.skills, *offered])
        if not concepts.isdisjoint(_changed_by(call.name, domain))
    ]
    if not calls:
        return []
    search = Search(task.predictor, calls, state)
    search.advance(at_most(_EXPANSIONS))
    trees = [each for each in search.candidates if not each.tree.decomposition.lost_guard]
    return sorted(trees, key=lambda each: each.tree.cycles)


def _asks_for(missing: Missing, task: RunningTask, asker: Candidate, state: Beliefs) -> bool:
    asks = any(not asked_by(step).isdisjoint(missing) for step in asker.steps)
    return asks and asker.tree.change >= 0 and runs_through(task.predictor, asker.tree, state)


def _frees(task: RunningTask, mender: Candidate, halted: Candidate, state: Beliefs) -> bool:
    predictor = task.predictor
    first = predictor.repredict(mender.tree, state)
    if first is None:
        return False
    _, between = first
    second = predictor.repredict(halted.tree, between)
    if second is None:
        return False
    rest, after = second
    if not rest.cycles or is_held_up(predictor, rest, between):
        return False
    worthwhile = mender.tree.change >= 0 or predictor.reward(after) > predictor.reward(state)
    return worthwhile and runs_through(predictor, mender.tree, state)


@lru_cache(maxsize=256)
def _changed_by(skill: str, domain: Domain) -> frozenset[str]:
    """The concepts that the effects of a skill, or of any under it, name."""
    ways = [each for way in domain.skills[skill].decompositions for each in domain.within(way)]
    return frozenset().union(*(each.affects for each in ways))
