"""Which objects a step takes into a hand or lets go of."""

from collections.abc import Iterator

from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import Domain, Literal, Term

MOVE = "*move"
HOLDS = "holds"
"""The attribute with which a hand, of any kind, names the object in it, or else `NOTHING`."""

NOTHING = "nothing"
SOMETHING = "something"
"""What a hand holds when it is not known which object that is."""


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


def held(scene: Scene) -> set[str]:
    """The folded names of what hands hold."""
    tables = (table for table in scene.tables.values() if HOLDS in table.columns)
    return {name for table in tables for name in table.column((HOLDS, "name"))[0] if name}


def _in_hand(effect: Literal, domain: Domain) -> Iterator[Term]:
    for clause in domain.concepts[effect.name].clauses:
        holds = [v for p in clause.body.percepts for key, v in p.attributes if key == HOLDS]
        pairs = zip(clause.parameters, effect.terms, strict=True)
        yield from (term for parameter, term in pairs if parameter in holds)
