"""Reads `(:together ...)` among a skill's `:skills`.

Each becomes a high-level skill of its own, whose subskills are its members. Matching, search and
guards then need to know nothing of it. Its name has spaces in it, so no user's skill can call it.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from icarus_ros.errors import refuse
from icarus_ros.language import phrases
from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Body, Decomposition, Literal, terms_of
from icarus_ros.language.reader import Form, Group, Word, expected
from icarus_ros.language.text import fold

TOGETHER = ":together"
MAX_MEMBERS = 64


@dataclass(frozen=True)
class _UnnamedCall(Literal):
    """A `:together` as it was read. Its terms are the variables of its `members`."""

    members: tuple[Literal, ...] = ()


def read_subskill(form: Form) -> Literal:
    """A call of a skill, or a `:together`, which `with_named_groups` must then be given."""
    forms = _members(form)
    if forms is None:
        match form:
            case Group((Word(head), Group(), *_)) if fold(head) == TOGETHER[1:]:
                raise refuse(form.place, f"write {TOGETHER}, with its colon")
        return phrases.literal(form)
    if not 2 <= len(forms) <= MAX_MEMBERS:
        what = f"2 to {MAX_MEMBERS} skills, as in ({TOGETHER} (drive ?to) (tuck))"
        raise expected(what, form)
    for member in forms:
        if _members(member) is not None:
            raise refuse(member.place, f"put these members into the {TOGETHER} around them")
    members = tuple(map(phrases.literal, forms))
    return _UnnamedCall(TOGETHER, variables(*terms_of(*members)), form.place, members)


def with_named_groups(skill: Decomposition, counts: Counter[str]) -> Iterator[Decomposition]:
    """A decomposition, and then one for each `:together` in it. `counts` has how many each skill has had."""
    calls = []
    groups = []
    for call in skill.subskills:
        if isinstance(call, _UnnamedCall):
            counts[skill.name] += 1
            name = f"{TOGETHER} {counts[skill.name]} of {skill.name}"
            groups.append(_group(name, call))
            calls.append(Literal(name, call.terms, call.place))
        else:
            calls.append(call)
    if not groups:
        yield skill
        return
    yield replace(skill, subskills=tuple(calls), key=f"{skill.key} {counts[skill.name]}")
    yield from groups


def _members(form: Form) -> tuple[Form, ...] | None:
    match form:
        case Group((Word(head), *rest)) if fold(head) == TOGETHER:
            return tuple(rest)
    return None


def _group(name: str, call: _UnnamedCall) -> Decomposition:
    parameters = variables(*call.terms)
    return Decomposition(
        name,
        parameters,
        body=Body().sorted_for(names=parameters, numbers=()),
        requires=Body(),
        action=None,
        subskills=call.members,
        adds=(),
        deletes=(),
        success=1.0,
        duration=0.0,
        written_deadline=None,
        features=(),
        key=name,
        place=call.place,
        together=True,
    )
