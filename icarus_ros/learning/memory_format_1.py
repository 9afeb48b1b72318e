"""What can be known of a memory file of format 1, which says neither whose it is nor what is unsure."""

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.execution.unsure_steps import CUT_SHORT, telling_effects
from icarus_ros.cognition.memory import UnsureStep, fits
from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Domain, Fact, Row
from icarus_ros.language.text import fold
from icarus_ros.learning.jobs import Job, Match
from icarus_ros.learning.memory_file import StoredMemory


def match_by_contents(memory: StoredMemory, job: Job, domain: Domain) -> Match:
    """Whether a job could have stored this. Its file's name fits the job, but may fit others too."""
    if bool(memory.world) != job.robot.simulated:
        return Match.OTHER
    if memory.concepts and memory.concepts.isdisjoint(job.concepts):
        return Match.OTHER
    if not all(fits(fact, domain) for fact in memory.facts):
        return Match.UNCLEAR
    if any(attempt.skill not in job.skills for attempt in (*memory.in_flight, *memory.ended)):
        return Match.UNCLEAR
    # A given fact that no skill takes away should still be there.
    lasting = set(memory.concepts)
    for decomposition in domain.decompositions:
        lasting -= {effect.name for effect in decomposition.deletes + decomposition.clears}
    if any(concept in lasting for concept, _ in job.facts.difference(memory.facts)):
        return Match.UNCLEAR
    return Match.SAME


def unsure_steps(memory: StoredMemory, domain: Domain) -> tuple[UnsureStep, ...]:
    """The steps in flight or lately lost, unless their effects have been told since."""
    found = []
    for attempt in (*memory.ended, *memory.in_flight):
        if attempt.verdict is not Verdict.LOST:
            continue
        arguments = tuple(map(fold, attempt.arguments))
        effects = _effects(attempt, arguments, domain)
        if any((fact in memory.facts) != holds for fact, holds in effects.items()):
            reason = CUT_SHORT if attempt in memory.in_flight else attempt.reason
            telling = telling_effects(effects, memory.facts)
            found.append(UnsureStep(attempt.id, (attempt.skill, arguments), telling, reason))
    return tuple(found)


def _effects(attempt: Attempt, arguments: Row, domain: Domain) -> dict[Fact, bool]:
    """An attempt's remembered effects that are about its arguments: no other object was stored."""
    skill = domain.skills.get(attempt.skill)
    if skill is None or skill.arity != len(attempt.arguments):
        return {}
    unedited = [each for each in skill.decompositions if each.key == attempt.decomposition]
    decomposition = unedited[0] if unedited else skill.decompositions[0]
    if decomposition.waits:
        return {}
    bindings = dict(zip(decomposition.parameters, arguments, strict=True))
    effects = {}
    for literals, holds in ((decomposition.deletes, False), (decomposition.adds, True)):
        for literal in literals:
            is_bound = all(variable in bindings for variable in variables(*literal.terms))
            if literal.name in domain.remembered and is_bound:
                effects[literal.ground(bindings)] = holds
    return effects
