"""The keys under which bags hold each record.

The keys are the format: a field may be renamed, but its key stays. A new key needs an upgrader.
"""

from functools import lru_cache, partial

from icarus_ros.cognition.addresses import Address
from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.debounce import Doubt
from icarus_ros.cognition.execution.activity import Activity
from icarus_ros.cognition.execution.awaited import Awaited
from icarus_ros.cognition.execution.circles import Runs
from icarus_ros.cognition.execution.evidence import AttemptState
from icarus_ros.cognition.execution.moved_quantities import Move
from icarus_ros.cognition.execution.outages import Outage
from icarus_ros.cognition.execution.planning import Planning
from icarus_ros.cognition.execution.progress import HeldBack, Progress
from icarus_ros.cognition.execution.retries import Retries
from icarus_ros.cognition.execution.workings import Workings
from icarus_ros.cognition.memory import UnsureStep
from icarus_ros.cognition.recorded_decisions import Cancelled, Ended, Judged, Started
from icarus_ros.cognition.stranded import Stranded
from icarus_ros.cognition.value.computed_effects import ComputedEffects, Shift
from icarus_ros.cognition.value.trees import PLAN, Skipped, Tree
from icarus_ros.errors import IcarusError
from icarus_ros.language.model import Domain
from icarus_ros.language.percepts import Percept
from icarus_ros.learning.paces import PerformedSkill
from icarus_ros.learning.tally import Tally
from icarus_ros.replay.codec import Codec, Conversion, Json


def _keys(alike: str, **renamed: str) -> dict[str, str]:
    """The fields that are called just as their keys are, and then any `field="key"`."""
    return {key: key for key in alike.split()} | renamed


KEYS: dict[type, dict[str, str]] = {
    Activity: _keys("tree leads kept done attempts wait faltered"),
    Address: _keys("action arguments"),
    Attempt: _keys(
        "id skill decomposition arguments objects features prior_success prior_duration "
        "prior_weight origin verdict reason start end"
    ),
    Awaited: _keys("objects attributes values resources"),
    Cancelled: _keys("attempt step"),
    ComputedEffects: _keys("effects shifts"),
    Doubt: _keys("needed against calm probation"),
    Ended: _keys("task result reason attempts seconds"),
    AttemptState: _keys(
        "whole_at required_at accepted stop stop_reason stopped_at cancel_sent end end_message "
        "ended_at clock_jumped abandoned judged met_at unstoppable met_at_start feedback_at answer bad_goal "
        "unanswered"
    ),
    HeldBack: _keys("step skill reason kind since wants cause robot"),
    Judged: _keys("attempt step verdict"),
    Move: _keys("quantity start target"),
    Outage: _keys("step reason lasted interval next_try"),
    Percept: _keys("kind name attributes unseen"),
    PerformedSkill: _keys("declared tallies computed"),
    Planning: _keys("asked grounds steps failure unheeded begun hopeful"),
    Progress: _keys(
        "began asked_at attempts carried_out faltered cut_short last_mishap held_up_by "
        "idle_kind idle_since held_back foreseen"
    ),
    Retries: _keys("strikes aside aside_since awaiting unserved unchecked outages runs"),
    Runs: _keys("enough went_well_at in_vain states ranges"),
    Shift: _keys("quantity amount assigns expected judged"),
    Started: _keys("attempt step skill action"),
    Stranded: _keys("step reason resources mover own_steps attempt effects"),
    Tally: _keys("attempts successes microseconds squares"),
    UnsureStep: _keys("attempt step effects reason part_of"),
    Workings: _keys("computed before moves"),
}

RECORDS = Codec(KEYS, {})
"""For those that hold no tree."""


class Misfit(IcarusError):
    """A saved step has no counterpart in the domain."""


@lru_cache(maxsize=4)
def records_in(domain: Domain) -> Codec:
    """A tree means something only within its domain."""
    trees = Conversion(partial(_write_tree, domain=domain), partial(_read_tree, domain=domain))
    return Codec(KEYS, {Tree: trees})


def _write_tree(tree: Tree, domain: Domain) -> Json:
    """Its reward and duration are not kept: every cycle predicts them afresh."""
    name = tree.decomposition.name
    position = None
    if tree.decomposition is not PLAN:
        position = domain.skills[name].decompositions.index(tree.decomposition)
    data = {
        "skill": name,
        "decomposition": position,
        "objects": tree.objects,
        "children": [_write_tree(child, domain) for child in tree.children],
        "started": tree.started,
        "attempt": tree.attempt,
    }
    return data | {"skipped": tree.skipped} if tree.skipped else data


def _read_tree(data: Json, domain: Domain) -> Tree:
    objects = tuple(data["objects"])
    children = tuple(_read_tree(child, domain) for child in data["children"])
    position = data["decomposition"]
    if position is None:
        return Tree(PLAN, (), children, 0.0, 0.0, data["started"])
    skill = domain.skills.get(data["skill"])
    if skill and position < len(skill.decompositions):
        decomposition = skill.decompositions[position]
        if len(decomposition.identifying) == len(objects) and not (
            decomposition.action and children
        ):
            skipped = tuple(_read_skipped(each, domain) for each in data.get("skipped", ()))
            return Tree(
                decomposition,
                objects,
                children,
                0.0,
                0.0,
                data["started"],
                data["attempt"],
                skipped,
            )
    raise Misfit(f"the domain has no such {data['skill']}")


def _read_skipped(data: Json, domain: Domain) -> Skipped:
    call, place, grounds = data
    calls = [(name, tuple(arguments)) for name, arguments in (call, *grounds)]
    skipped = Skipped(calls[0], place, tuple(calls[1:]))
    if not skipped.fits(domain):
        raise Misfit(f"the domain has no such {call[0]}")
    return skipped
