"""Finds the words that sensors give where a concept needs a number, as in `level error`.

Such a concept is false, so its negation would hold. Like NaN, the word counts as no reading instead.
"""

from functools import lru_cache

from icarus_ros.cognition.execution.guarded_attributes import AttributeOfKind
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.model import Domain

Words = dict[str, dict[str, str]]
"""By an object's folded name, and then by its attribute."""


@lru_cache(maxsize=1)
def words_for_numbers(scene: Scene, domain: Domain) -> Words:
    found: Words = {}
    for kind, attribute in _read_as_numbers(domain):
        of_kind = scene.objects.get(kind, ())
        with_number = scene.having(kind, ((attribute, "number"),))
        if len(with_number) == len(of_kind):
            continue
        for name in set(of_kind).difference(with_number):
            value = scene.percept(name).attributes.get(attribute)
            if isinstance(value, str):
                found.setdefault(name, {})[attribute] = value
    return found


@lru_cache(maxsize=8)
def _read_as_numbers(domain: Domain) -> list[AttributeOfKind]:
    found = set()
    for body in domain.definitions(domain.concepts):
        for pattern in body.percepts:
            found |= {
                (pattern.kind, key) for key, value in pattern.attributes if value in body.numbers
            }
    return sorted(found)
