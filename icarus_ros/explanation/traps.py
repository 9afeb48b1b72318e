"""Warnings about what a domain will do when the world pushes back."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, pairwise

from icarus_ros.errors import Problem
from icarus_ros.language.expressions import Quantity
from icarus_ros.language.model import Change, Decomposition, Domain, Guard, Literal, Term


def find_traps(domain: Domain) -> Iterator[Problem]:
    """The domain may have errors too, so its names need not be defined."""
    yield from _waits_that_nothing_restarts(domain)
    for skill in domain.decompositions:
        yield from _contradictions(skill)
        if skill.together:
            yield from _members_apart(skill, domain)
        else:
            yield from _zones_given_up(skill, domain)
        if skill.action:
            yield from _variables_as_words(skill)
            yield from _guarded_effects(skill, domain)
            yield from _asked_again(skill, domain)
            yield from _optional_alone(skill, domain)
            yield from _unplannable(skill, domain)
            yield from _judged_by_a_cost(skill, domain)


def unanswered(domain: Domain, replies: dict[str, set[str]], whose: str) -> Iterator[Problem]:
    """What steps expect to be told, though the `replies` of their actions have no such concept."""
    for skill in domain.decompositions:
        if skill.action is None or skill.waits:
            continue
        expected: list[Literal | Quantity] = [literal for literal, _ in skill.expects]
        expected += skill.asked_quantities
        for literal in expected:
            if literal.name in domain.remembered - replies.get(skill.action.name, set()):
                cause = f"in {whose}, {skill.action.name} has no `reply` for '{literal.name}'"
                yield Problem(literal.place, f"{cause}, so what '{skill.name}' expects never comes")


def _waits_that_nothing_restarts(domain: Domain) -> Iterator[Problem]:
    """A wait that follows a step which is only remembered to have worked, such as a message to a machine."""
    for skill in domain.decompositions:
        for first, second in pairwise(skill.subskills):
            for request in _steps_of(first, domain):
                stored = _only_remembered(request, domain)
                for wait in _steps_of(second, domain):
                    waits_for_effects = wait.waits and wait.action and not wait.action.arguments
                    undone = {(literal.name, not holds) for literal, holds in wait.on_failure}
                    if stored and waits_for_effects and undone.isdisjoint(stored):
                        yield Problem(
                            second.place,
                            f"if '{request.name}' gets lost on its way, nothing repeats it, and "
                            f"'{wait.name}' never succeeds; give '{wait.name}' an :on-failure that "
                            f"undoes an effect of '{request.name}'",
                        )


def _steps_of(call: Literal, domain: Domain) -> list[Decomposition]:
    skill = domain.skills.get(call.name)
    return [each for each in skill.decompositions if each.action] if skill else []


def _only_remembered(step: Decomposition, domain: Domain) -> set[tuple[str, bool]]:
    """The effects of an action, if nothing but its server says that they came about."""
    effects = {(literal.name, holds) for literal, holds in step.effects}
    unperceived = all(name in domain.remembered for name, _ in effects)
    return effects if unperceived and not (step.waits or step.removes) else set()


def _variables_as_words(step: Decomposition) -> Iterator[Problem]:
    for resource in step.uses or ():
        if isinstance(resource, str) and any(
            each.name == f"?{resource}" for each in step.identifying
        ):
            cause = (
                f"every '{step.name}' uses the one resource '{resource}'; did you mean ?{resource}?"
            )
            yield Problem(step.place, cause)


def _members_apart(group: Decomposition, domain: Domain) -> Iterator[Problem]:
    """Members of a `:together` that can never run side by side."""
    for first, second in combinations(group.subskills, 2):
        reasons = [
            _why_apart(first, one, second, other)
            for one in _steps_of(first, domain)
            for other in _steps_of(second, domain)
        ]
        if reasons and all(reasons):
            cause = f"{first} and {second} will run one after the other, since {reasons[0]}"
            yield Problem(second.place, cause)
            return


def _why_apart(first: Literal, one: Decomposition, second: Literal, other: Decomposition) -> str:
    if any(step.waits and not step.uses for step in (one, other)):
        return ""
    for step in (one, other):
        if step.uses is None:
            return f"'{step.name}' has no :uses, and so uses the whole robot"
    shared = _resources_in(first, one) & _resources_in(second, other)
    return f"both use {min(map(str, shared))}" if shared else ""


def _zones_given_up(skill: Decomposition, domain: Domain) -> Iterator[Problem]:
    """Waits that do not say what they use, between two steps that use a zone."""
    zones = [_zones_in(call, domain) for call in skill.subskills]
    for index, call in enumerate(skill.subskills):
        freed = set().union(*zones[:index]) & set().union(*zones[index + 1 :])
        if freed and any(step.waits and step.uses is None for step in _steps_of(call, domain)):
            yield Problem(
                call.place,
                f"{min(map(str, freed))} is free during {call}, so another robot may take it; "
                "add it to that wait's :uses if this robot stays in it, or else write :uses ()",
            )


def _zones_in(call: Literal, domain: Domain) -> set[Term]:
    """What a primitive subskill uses besides its robot, which comes first."""
    steps = [replace(step, uses=step.uses[1:]) for step in _steps_of(call, domain) if step.uses]
    return set().union(*(_resources_in(call, step) for step in steps))


def _resources_in(call: Literal, step: Decomposition) -> set[Term]:
    """The words and the arguments that a step uses, in its caller's terms."""
    given: dict[object, Term] = dict(zip(step.parameters, call.terms, strict=False))
    words = {each for each in step.uses or () if isinstance(each, str)}
    return {*words, *(given[each] for each in step.uses or () if each in given)}


def _contradictions(skill: Decomposition) -> Iterator[Problem]:
    guarded = [condition for guard in skill.guards for condition in _conditions_of(guard)]
    for field, own, others in (
        (":guard", guarded, guarded),
        (":on-failure", skill.on_failure, skill.on_failure),
        (":expects", skill.expects, skill.predicted),
    ):
        clashes = [literal for literal, holds in own if (literal, not holds) in others]
        if clashes:
            yield Problem(
                clashes[0].place, f"with this {field}, {clashes[0]} is both true and false"
            )


def _guarded_effects(step: Decomposition, domain: Domain) -> Iterator[Problem]:
    """A step whose one effect on a literal of its own guard is to make that false, or true."""
    guarded = [each for guard in step.guards + step.outer_guards for each in _conditions_of(guard)]
    for literal, holds in step.effects:
        perceived = literal.name in domain.concepts and domain.perceivable(literal.name)
        if (literal, not holds) in step.effects:
            continue
        if perceived and (literal, not holds) in guarded:
            cause = (
                f"this effect makes a :guard over '{step.name}' false, so the step may halt itself"
            )
            yield Problem(literal.place, cause)
        elif (literal, holds) in guarded and len(step.effects) == 1:
            cause = f"a :guard over '{step.name}' asks for this effect, so it halts the step when needed"
            yield Problem(literal.place, cause)


def _conditions_of(guard: Guard) -> list[Change]:
    positives = [(literal, True) for literal in guard.conditions.positives]
    return positives + [(literal, False) for literal in guard.conditions.negatives]


def _asked_again(step: Decomposition, domain: Domain) -> Iterator[Problem]:
    beliefs = [literal for literal, _ in step.expects if literal.name in domain.remembered]
    asked: list[Literal | Quantity] = [*beliefs, *step.asked_quantities]
    if asked and not step.effects:
        yield Problem(
            asked[0].place,
            f"nothing records that '{step.name}' has asked, so it asks again after a no; "
            "add a remembered concept to its :adds",
        )


def _judged_by_a_cost(step: Decomposition, domain: Domain) -> Iterator[Problem]:
    """A step whose work is only remembered, and of which nothing is perceived but what it uses up."""
    perceived = [
        change
        for change in step.changes
        if not change.expected and domain.perceivable(change.quantity.name)
    ]
    # To take one away is to count.
    is_cost = perceived and all(
        each.operator == "decrease" and each.amount != 1 for each in perceived
    )
    if is_cost and step.adds and _only_remembered(step, domain):
        yield Problem(
            perceived[0].quantity.place,
            f"'{step.name}' fails unless {perceived[0].quantity} is seen to fall by half of this amount; "
            "if that is only what the step may use up, put it under :expects",
        )


def _optional_alone(step: Decomposition, domain: Domain) -> Iterator[Problem]:
    if step.optional and step.name not in domain.called:
        yield Problem(step.place, f"no skill calls '{step.name}', so :optional has no effect")


def _unplannable(step: Decomposition, domain: Domain) -> Iterator[Problem]:
    if step.lost_guard and step.name in domain.plan_with:
        yield Problem(
            step.place,
            f"no plan may use '{step.name}': the :guard of '{step.lost_guard}' is about an object "
            f"that '{step.name}' is not given",
        )
