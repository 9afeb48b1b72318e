"""From percepts to beliefs, and from beliefs and effects to predicted beliefs."""

import math
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field

from icarus_ros.cognition.fact_set import NO_FACTS, FactSet
from icarus_ros.cognition.matching.derived_concepts import Stratum
from icarus_ros.cognition.matching.limits import check_beliefs
from icarus_ros.cognition.matching.perceived_quantities import PerceivedQuantity
from icarus_ros.cognition.matching.primitive_concepts import PrimitiveConcept
from icarus_ros.cognition.matching.relations import LARGE, Change, Relation, Values, difference
from icarus_ros.cognition.memory import remembered_relations
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.model import ANY_NAME, GOAL, Domain, Fact, Row
from icarus_ros.language.value_facts import value_fact

Primitives = Mapping[str, Set[Row]]
"""The rows of each primitive concept."""

Remembered = Mapping[str, Relation]
"""The relation of each remembered concept. Beliefs share these with memory."""

NOTHING_REMEMBERED: Remembered = {}

_MANY = 2000
"""Only once a derived concept has more beliefs than this are all counted against their limit."""

_NONE: Set[Row] = frozenset()


@dataclass(slots=True, eq=False)
class Beliefs:
    """What holds in a perceived or predicted state.

    `flipped` has the primitive beliefs that differ from the perceived state, and `pins` the
    values that effects gave to derived concepts with tests. With the objects that were `removed`, they
    identify a prediction. For each step in flight, by its identity, `before` has the values that its
    perceived quantities had at its start.
    Nothing changes once it is made, except that a predictor may note the `reward` that it pays,
    and which rewards that is `paid_by`.
    """

    scene: Scene
    relations: dict[str, Relation]
    flipped: frozenset[Fact] = frozenset()
    pins: Mapping[Fact, bool] = field(default_factory=dict)
    removed: frozenset[str] = frozenset()
    before: Mapping[Fact, Mapping[Fact, float]] = field(default_factory=dict)
    reward: float = 0.0
    paid_by: object = None

    def __getitem__(self, concept: str) -> Set[Row]:
        return self.relations[concept].rows

    def __contains__(self, fact: Fact) -> bool:
        name, row = fact
        return row in self.relations[name].rows

    def __iter__(self) -> Iterator[Fact]:
        """The beliefs, without the values of quantities."""
        for name, relation in self.of_concepts.items():
            yield from ((name, row) for row in relation.rows)

    @property
    def of_concepts(self) -> dict[str, Relation]:
        """The relations that hold beliefs, and not the goal or values."""
        return {
            name: relation
            for name, relation in self.relations.items()
            if not (name.startswith(GOAL) or name == ANY_NAME or isinstance(relation, Values))
        }

    @property
    def values(self) -> dict[Fact, float]:
        """The value of each quantity that is perceived, or has been set."""
        return {
            (name, objects): value
            for name, relation in self.relations.items()
            if isinstance(relation, Values)
            for objects, value in relation.by_objects().items()
        }

    def mentions(self, name: str) -> bool:
        """Whether it has a belief or a value about an object or a word."""
        return any(
            name in relation.names
            for concept, relation in self.relations.items()
            if not (concept.startswith(GOAL) or concept == ANY_NAME)
        )

    def value(self, quantity: Fact, default: float) -> float:
        name, objects = quantity
        return self.values_of(name).get(objects, default)

    def value_in_words(self, quantity: Fact, default: float) -> str:
        value = self.value(quantity, default)
        text = self.scene.show(quantity)
        return f"{text} has no value" if math.isnan(value) else f"{text} is {value:.12g}"

    def values_of(self, quantity: str) -> Mapping[Row, float]:
        relation = self.relations[quantity]
        assert isinstance(relation, Values)
        return relation.by_objects()

    @property
    def key(self) -> object:
        """Equal for two predictions from one state when they are the same."""
        if self.pins or self.removed:
            return self.flipped, frozenset(self.pins.items()), self.removed
        return self.flipped

    def texts(self) -> list[str]:
        """Every belief as text, in order."""
        return sorted(map(self.scene.show, self))


class Inference:
    """Works out what holds, now or after some effects, by a domain's compiled concepts."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self._concepts = domain.concepts
        self.primitive = {
            name: PrimitiveConcept(concept)
            for name, concept in domain.concepts.items()
            if not (concept.derived or concept.quantity or name in domain.remembered)
        }
        self.measured = {
            name: PerceivedQuantity(domain.concepts[name])
            for name in domain.quantities
            if name not in domain.remembered
        }
        self._derived = {name for name, concept in domain.concepts.items() if concept.derived}
        self._last_scene: Scene | None = None
        self._last_found: Primitives = {}
        self._last_measured: tuple[Scene | None, Mapping[Fact, float]] = (None, {})
        self.strata = [
            Stratum([domain.concepts[name] for name in names]) for names in domain.strata
        ]

    def infer(
        self,
        scene: Scene,
        previous: Beliefs | None = None,
        goal: Iterable[Fact] = (),
        facts: Iterable[Fact] = NO_FACTS,
    ) -> Beliefs:
        """All that holds in `scene`, given remembered `facts`. Earlier beliefs for the goal save work."""
        primitives = self.perceive(scene)
        remembered = NOTHING_REMEMBERED
        if self.domain.remembered:
            remembered = remembered_relations(FactSet.of(facts), self.domain)
        if self.measured:
            primitives = {**primitives, **value_rows(self.measure(scene), self.measured)}
        return self.derive(scene, primitives, previous, goal, remembered)

    def measure(self, scene: Scene) -> Mapping[Fact, float]:
        """The values of the perceived quantities. Those of the last scene are kept."""
        last_scene, values = self._last_measured
        if scene is not last_scene:
            values = {
                (name, objects): value
                for name, quantity in self.measured.items()
                for objects, value in quantity.read(scene).items()
            }
            self._last_measured = (scene, values)
        return values

    def perceive(self, scene: Scene) -> Primitives:
        """The primitive beliefs that match the scene. If it is much like the last, that saves work."""
        if scene is self._last_scene:
            return self._last_found
        changed = None if self._last_scene is None else scene.succeed(self._last_scene)
        found = {}
        for name, concept in self.primitive.items():
            if changed is None:
                found[name] = concept.match(scene)
            else:
                found[name] = concept.rematch(scene, self._last_found[name], changed)
        check_beliefs(found)
        self._last_scene = scene
        self._last_found = found
        return found

    def derive(
        self,
        scene: Scene,
        primitives: Primitives,
        previous: Beliefs | None,
        goal: Iterable[Fact],
        remembered: Remembered = NOTHING_REMEMBERED,
    ) -> Beliefs:
        """Complete the primitive beliefs. Those that are not given stay as they are in `previous`.

        If none changed, the result shares its `relations`.
        """
        old = previous.relations if previous else self.nothing_believed(goal)
        same_objects = previous is not None and previous.scene.objects == scene.objects
        same_scene = previous is not None and previous.scene is scene
        relations = old.copy()
        changes: dict[str, Change] = {}
        for name, rows in primitives.items():
            change = difference(old[name].rows, rows)
            if change:
                relations[name] = old[name].changed(*change)
                changes[name] = change
        for name, relation in remembered.items():
            if relation.rows or old[name].rows:
                relations[name] = relation
                change = difference(old[name].rows, relation.rows)
                if change:
                    changes[name] = change
        for stratum in self.strata:
            sees_a_change = stratum.measures or (stratum.perceives and not same_objects)
            if previous is None or (sees_a_change and not same_scene):
                stratum.infer_again(scene, old, relations, changes, {})
            elif not stratum.reads.isdisjoint(changes):
                stratum.update(scene, old, relations, changes, {})
            for name in stratum.names:
                if len(relations[name].rows) > _MANY:
                    self._check_count(relations)
        ranged = self.domain.ranged_quantities
        if ranged and not (same_objects and ranged.isdisjoint(changes)):
            relations[ANY_NAME] = self._any_name(scene, previous, relations, changes)
        return Beliefs(scene, old if relations == old else relations)

    def _check_count(self, relations: Mapping[str, Relation]) -> None:
        """Raise `TooLarge` if there are too many beliefs, apart from the remembered ones."""
        inferred = relations.keys() - self.domain.remembered - {ANY_NAME}
        check_beliefs({name: relations[name].rows for name in sorted(inferred)})

    def _any_name(
        self,
        scene: Scene,
        previous: Beliefs | None,
        relations: Mapping[str, Relation],
        changes: Mapping[str, Change],
    ) -> Relation:
        """The objects that are perceived, or that a ranged quantity has a value for."""
        perceived = set().union(*scene.objects.values())
        ranged = self.domain.ranged_quantities
        in_question = set(perceived)
        if previous:
            in_question.update(*previous.scene.objects.values())
        for quantity in ranged.intersection(changes):
            for rows in changes[quantity]:
                in_question.update(name for row in rows for name in row[:-1])
        known = perceived.union(*(relations[each].names & in_question for each in ranged))
        old = relations[ANY_NAME]
        added = set(zip(known)) - old.rows
        removed = set(zip(in_question - known)) & old.rows
        return old.changed(added, removed) if added or removed else old

    def predict(
        self, beliefs: Beliefs, effects: Mapping[Fact, bool], only: Set[str] | None = None
    ) -> Beliefs:
        """Give primitive beliefs the values in `effects`, and infer the derived ones again.

        An effect on a derived concept is overruled by its definition, unless that has tests:
        attributes are not predicted, so there the effect has the last word. Given `only`
        some concepts, with all that they rest on, it leaves the others as they were.
        """
        old = beliefs.relations
        pins = beliefs.pins
        relations = old.copy()
        changes: dict[str, Change] = {}
        flipped = []
        pinned = set()
        large = set()  # These are copied once for all their changes.
        for fact, value in effects.items():
            name, row = fact
            if only is not None and name not in only:
                continue
            if name in self._derived:
                if self._concepts[name].tested:
                    pins = {**pins, fact: value}
                    pinned.add(name)
            elif (row in old[name].rows) != value:
                alone = {row}
                if len(old[name].rows) > LARGE:
                    large.add(name)
                else:
                    relations[name] = relations[name].flipped(row, alone)
                if name in changes:
                    added, removed = changes[name]
                    changes[name] = (added | alone, removed) if value else (added, removed | alone)
                else:
                    changes[name] = (alone, _NONE) if value else (_NONE, alone)
                flipped.append(fact)
        if not flipped and not pinned:
            return beliefs
        for name in large:
            relations[name] = old[name].changed(*changes[name])
        for stratum in self.strata:
            if only is not None and stratum.names[0] not in only:
                continue
            if not (stratum.reads.isdisjoint(changes) and pinned.isdisjoint(stratum.names)):
                stratum.update(beliefs.scene, old, relations, changes, pins)
        return Beliefs(
            beliefs.scene,
            relations,
            beliefs.flipped.symmetric_difference(flipped),
            pins,
            beliefs.removed,
            beliefs.before,
        )

    def predict_removal(self, beliefs: Beliefs, objects: Set[str]) -> Beliefs:
        """Take objects out of the scene, with what was perceived of them. What is remembered stays."""
        old = beliefs.scene
        kept = (
            old.percept(key) for keys in old.objects.values() for key in keys if key not in objects
        )
        scene = Scene.of(kept, {k: state for k, state in old.unseen.items() if k not in objects})
        perceived = [*self.primitive, *self.measured]
        primitives = {name: set(filter(objects.isdisjoint, beliefs[name])) for name in perceived}
        remembered = {name: beliefs.relations[name] for name in self.domain.remembered}
        goal = [(name, row) for name in self._concepts for row in beliefs[GOAL + name]]
        after = self.predict(self.derive(scene, primitives, None, goal, remembered), beliefs.pins)
        removed = beliefs.removed | objects
        return Beliefs(scene, after.relations, beliefs.flipped, after.pins, removed, beliefs.before)

    def nothing_believed(self, goal: Iterable[Fact]) -> dict[str, Relation]:
        """An empty relation for each concept, beside those that say what the goal is."""
        goals = {name: Relation(rows) for name, rows in self.goal_rows(goal).items()}
        relations = {name: Relation() for name in self._concepts} | goals
        if self.domain.ranged_quantities:
            relations[ANY_NAME] = Relation()
        return relations | {name: Values() for name in self.domain.quantities}

    def goal_rows(self, goal: Iterable[Fact]) -> dict[str, set[Row]]:
        """Given to `derive` among the primitive beliefs, these change the goal of earlier beliefs."""
        rows: dict[str, set[Row]] = {GOAL + name: set() for name in self._concepts}
        for name, row in goal:
            rows[GOAL + name].add(row)
        return rows


def value_rows(values: Mapping[Fact, float], names: Iterable[str]) -> dict[str, set[Row]]:
    """The rows of each named quantity."""
    rows: dict[str, set[Row]] = {name: set() for name in names}
    for quantity, value in values.items():
        name, row = value_fact(quantity, value)
        rows[name].add(row)
    return rows
