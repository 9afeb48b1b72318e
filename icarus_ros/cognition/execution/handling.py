"""Which objects a step takes into a hand or lets go of."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import Body, Domain, Literal, Term

MOVE = "*move"
HOLDS = "holds"
"""The attribute with which a hand, of any kind, names the object in it, or else `NOTHING`."""

NOTHING = "nothing"
SOMETHING = "something"
"""What a hand holds when it is not known which object that is."""

_USUAL_HANDS = {"hand", "gripper"}


def handled(step: Tree, domain: Domain) -> tuple[str, ...]:
    """The object of a `*move`, and those of which an effect says that a hand `holds` them."""
    decomposition, bindings = step.decomposition, step.bindings
    terms = (
        list(decomposition.action.arguments[:1])
        if decomposition.action and decomposition.action.name == MOVE
        else []
    )
    terms += [
        term
        for effect in (*decomposition.adds, *decomposition.deletes)
        for term in _in_hand(effect, domain)
    ]
    names = (bindings.get(term) if isinstance(term, Variable) else term for term in terms)
    return tuple(dict.fromkeys(name for name in names if isinstance(name, str)))


@lru_cache(maxsize=8)
def hand_kinds(domain: Domain) -> frozenset[str]:
    """The kinds of percept that are a domain's hands.

    The domain must read a kind's `holds`. The kind must also be called `hand` or `gripper`, or else
    an effect of a `*move` must be defined by what it holds.
    """
    moves = [each for each in domain.decompositions if each.action and each.action.name == MOVE]
    effects = (effect.name for each in moves for effect in (*each.adds, *each.deletes))
    moved = _kinds_that_hold(_definitions(effects, domain))
    return frozenset(moved | (_kinds_that_hold(domain.bodies) & _USUAL_HANDS))


def has_arm(domain: Domain) -> bool:
    return bool(hand_kinds(domain)) or any(action.name == MOVE for action in domain.actions)


def lacks_hand(scene: Scene, domain: Domain, concepts: Iterable[str]) -> bool:
    """Whether some concepts are defined by what a hand holds, and no hand is perceived."""
    hands = hand_kinds(domain)
    if not (hands and hands.isdisjoint(scene.tables)):
        return False
    return not hands.isdisjoint(_kinds_that_hold(_definitions(concepts, domain)))


def holds_unknown_object(scene: Scene, domain: Domain) -> bool:
    """Whether some hand holds an object that is not known. A bin that `holds something` is no hand."""
    hands = hand_kinds(domain)
    return SOMETHING in held(Scene({k: table for k, table in scene.tables.items() if k in hands}))


def held(scene: Scene) -> set[str]:
    """The folded names of what hands hold."""
    tables = (table for table in scene.tables.values() if HOLDS in table.columns)
    return {name for table in tables for name in table.column((HOLDS, "name"))[0] if name}


def _definitions(concepts: Iterable[str], domain: Domain) -> list[Body]:
    names = domain.underlying(concepts)
    return [clause.body for name in names for clause in domain.concepts[name].clauses]


def _kinds_that_hold(bodies: Iterable[Body]) -> set[str]:
    patterns = (pattern for body in bodies for pattern in body.percepts)
    return {pattern.kind for pattern in patterns if HOLDS in dict(pattern.attributes)}


def _in_hand(effect: Literal, domain: Domain) -> Iterator[Term]:
    for clause in domain.concepts[effect.name].clauses:
        holds = [v for p in clause.body.percepts for key, v in p.attributes if key == HOLDS]
        pairs = zip(clause.parameters, effect.terms, strict=True)
        yield from (term for parameter, term in pairs if parameter in holds)
