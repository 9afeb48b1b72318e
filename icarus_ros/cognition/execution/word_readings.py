"""Finds the words that sensors give where a concept needs a number, as in `level error`.

Such a concept is false, so its negation would hold. Like NaN, the word counts as no reading instead.
"""

from functools import lru_cache

from icarus_ros.cognition.execution.guarded_attributes import AttributeOfKind
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.expressions import Expression, Operation, Variable, parts
from icarus_ros.language.model import Body, Domain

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


def is_compared_with(sort: type, value: Expression, body: Body) -> bool:
    """Whether a value in a pattern is a constant of a sort, or is tested for equality with one."""
    if not isinstance(value, Variable):
        return isinstance(value, sort)
    operations = [part for part in parts(*body.tests) if isinstance(part, Operation)]
    return any(
        isinstance(operand, sort)
        for operation in operations
        if operation.operator in ("=", "!=") and value in operation.operands
        for operand in operation.operands
    )


@lru_cache(maxsize=8)
def _read_as_numbers(domain: Domain) -> list[AttributeOfKind]:
    """The attributes that are computed with, and those that are only ever compared with numbers."""
    computed = set()
    equal_to_number = set()
    taken_for_word = set()
    for body in domain.definitions(domain.concepts):
        for pattern in body.percepts:
            for key, value in pattern.attributes:
                attribute = (pattern.kind, key)
                if value in body.numbers:
                    computed.add(attribute)
                if is_compared_with(float, value, body):
                    equal_to_number.add(attribute)
                if value in body.names or is_compared_with(str, value, body):
                    taken_for_word.add(attribute)
    return sorted(computed | (equal_to_number - taken_for_word))
