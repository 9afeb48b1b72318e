"""What a domain says about hands, by the names `*move` and `holds`. It is worked out on loading."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from icarus_ros.language.model import Body, Concept, Decomposition, Domain, Literal, Term

MOVE = "*move"
HOLDS = "holds"
"""The attribute with which a hand, of any kind, names the object in it, or else `NOTHING`."""

NOTHING = "nothing"
SOMETHING = "something"
"""What a hand holds when it is not known which object that is."""

_USUAL_HANDS = {"hand", "gripper"}


def with_handles(decomposition: Decomposition, concepts: Mapping[str, Concept]) -> Decomposition:
    """A skill handles the object of its `*move`, and those that its effects say a hand `holds`."""
    terms: list[Term] = []
    if _moves(decomposition) and decomposition.action:
        moved = decomposition.action.arguments[:1]
        terms += [term for term in moved if isinstance(term, Term)]
    for effect in decomposition.adds + decomposition.deletes:
        if effect.name in concepts:
            terms += _in_hand(effect, concepts[effect.name])
    return replace(decomposition, handles=tuple(dict.fromkeys(terms)))


def hand_kinds(domain: Domain) -> frozenset[str]:
    """The kinds of percept that are a domain's hands.

    The domain must read a kind's `holds`. The kind must also be called `hand` or `gripper`, or else
    an effect of a `*move` must be defined by what it holds.
    """
    moves = filter(_moves, domain.decompositions)
    effects = [effect.name for move in moves for effect in move.adds + move.deletes]
    moved = _kinds_that_hold(domain.definitions(effects))
    return frozenset(moved | (_kinds_that_hold(domain.bodies) & _USUAL_HANDS))


def has_arm(domain: Domain) -> bool:
    return bool(domain.own_kinds) or any(map(_moves, domain.decompositions))


def needs_empty_hand(concept: Concept) -> bool:
    patterns = (pattern for clause in concept.clauses for pattern in clause.body.percepts)
    return any((HOLDS, NOTHING) in pattern.attributes for pattern in patterns)


def _moves(decomposition: Decomposition) -> bool:
    return decomposition.action is not None and decomposition.action.name == MOVE


def _kinds_that_hold(bodies: Iterable[Body]) -> set[str]:
    patterns = (pattern for body in bodies for pattern in body.percepts)
    return {pattern.kind for pattern in patterns if HOLDS in dict(pattern.attributes)}


def _in_hand(effect: Literal, concept: Concept) -> Iterator[Term]:
    """The arguments of an effect that the concept's definition reads from a `holds`."""
    for clause in concept.clauses:
        attributes = [pair for pattern in clause.body.percepts for pair in pattern.attributes]
        held = [value for name, value in attributes if name == HOLDS]
        # A wrong number of arguments is reported by the checks.
        for parameter, term in zip(clause.parameters, effect.terms, strict=False):
            if parameter in held:
                yield term
