"""Finds a skill that would make a false guard true, so that a halted tree can go on."""

from functools import lru_cache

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
    predictor = task.predictor
    domain = predictor.compiled.domain
    if task.one_activity or not domain.has_guards:
        return None
    holds = predictor.compiled.skills.guard_holds
    false = [guard for guard in halted.tree.first_guards() if not holds(*guard, state)]
    concepts = domain.underlying(each.name for guard in false for each in guard.conditions.literals)
    offered = [open_call(name, domain.skills[name].arity) for name in domain.plan_with]
    calls = [
        call
        for call in dict.fromkeys([*task.given.skills, *offered])
        if not concepts.isdisjoint(_changed_by(call.name, domain))
    ]
    if not calls:
        return None

    search = Search(predictor, calls, state)
    search.advance(at_most(_EXPANSIONS))
    for candidate in sorted(search.candidates, key=lambda each: each.tree.cycles):
        if _frees(task, candidate, halted, state):
            return candidate
    return None


def _frees(task: RunningTask, mender: Candidate, halted: Candidate, state: Beliefs) -> bool:
    predictor = task.predictor
    first = predictor.repredict(mender.tree, state)
    if first is None or mender.tree.decomposition.lost_guard:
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
