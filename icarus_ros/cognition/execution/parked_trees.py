"""Trees that have made room for others while one of their steps is a `(*wait)`."""

from dataclasses import dataclass, field, replace

from icarus_ros.cognition.execution.reloading import carry_over
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.barred import Barred
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Tree, score
from icarus_ros.language.model import Domain, Fact


@dataclass(frozen=True)
class Parked:
    """What remains of a tree, the steps that are `done`, and the identity of the step that it waited in."""

    tree: Tree
    done: tuple[str, ...]
    wait: Fact


@dataclass
class ParkedTrees:
    """Those that are `waiting`, by their attempts' ids, and those that are `ready` to go on."""

    waiting: dict[str, Parked] = field(default_factory=dict)
    ready: list[Parked] = field(default_factory=list)

    @property
    def waits(self) -> frozenset[Fact]:
        """No other tree may take these steps, or it would do a parked one's work over again."""
        return frozenset(parked.wait for parked in (*self.waiting.values(), *self.ready))

    def take_best(self, predictor: Predictor, beliefs: Beliefs) -> Parked | None:
        """The ready tree with the highest value. Those that no longer apply are dropped."""
        values = _values(self.ready, predictor, beliefs)
        self.ready = sorted(values, key=values.__getitem__, reverse=True)
        return self.ready.pop(0) if self.ready else None

    def would_gain(self, predictor: Predictor, beliefs: Beliefs) -> bool:
        """Whether a tree that is still waiting has a value above zero."""
        waiting = [replace(each, tree=each.tree.under_way()) for each in self.waiting.values()]
        return any(value > 0 for value in _values(waiting, predictor, beliefs).values())

    def carried_over(self, domain: Domain) -> "ParkedTrees":
        """The ready ones that fit a reloaded domain."""
        trees = ((parked, carry_over(parked.tree, domain)) for parked in self.ready)
        return ParkedTrees({}, [replace(parked, tree=tree) for parked, tree in trees if tree])


def _values(trees: list[Parked], predictor: Predictor, beliefs: Beliefs) -> dict[Parked, float]:
    unbarred = replace(predictor, barred=Barred(aside=predictor.barred.aside))
    predicted = ((parked, unbarred.repredict(parked.tree, beliefs)) for parked in trees)
    return {parked: score(p[0], predictor.settings).value for parked, p in predicted if p}
