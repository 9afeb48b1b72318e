"""Notices that an object lacks an attribute which a guard reads."""

from functools import lru_cache

from icarus_ros.cognition.scene import Scene
from icarus_ros.language.model import Domain

AttributeOfKind = tuple[str, str]
"""A kind of object, and the name of an attribute."""


class GuardedAttributes:
    """For each attribute that a guard reads, the objects that have `had` it since they appeared.

    Objects of one kind may differ, as a smoke sensor and a heat sensor do. So not every object that
    is without an attribute lacks it.
    """

    def __init__(self) -> None:
        self.had: dict[AttributeOfKind, frozenset[str]] = {}
        self._seen: tuple[Scene, Domain] | None = None

    def see(self, scene: Scene, domain: Domain) -> None:
        if not domain.has_guards or self._seen == (scene, domain):
            return
        self._seen = (scene, domain)
        had = {}
        for kind, attribute in _read_by_guards(domain):
            earlier = self.had.get((kind, attribute), frozenset())
            still_there = earlier.intersection(scene.objects.get(kind, ()))
            had[kind, attribute] = still_there.union(_having(kind, attribute, scene))
        self.had = had

    def lacking(self, kind: str, attribute: str, named: str | None, scene: Scene) -> list[str]:
        """The objects that should have an attribute, and do not.

        That is the one which is `named`. With no name, it is those that have had it, or all if none has.
        """
        of_kind = scene.objects.get(kind, ())
        having = _having(kind, attribute, scene)
        if len(having) == len(of_kind):
            return []
        if named:
            return [named] if named in of_kind and named not in having else []
        expected = self.had.get((kind, attribute)) or frozenset(of_kind)
        return sorted(expected.difference(having))


def _having(kind: str, attribute: str, scene: Scene) -> tuple[str, ...]:
    return scene.having(kind, ((attribute, "any"),))


@lru_cache(maxsize=8)
def _read_by_guards(domain: Domain) -> list[AttributeOfKind]:
    guards = [guard for skill in domain.decompositions for guard in skill.guards]
    concepts = [literal.name for guard in guards for literal in guard.conditions.literals]
    patterns = [pattern for body in domain.definitions(concepts) for pattern in body.percepts]
    return sorted({(each.kind, attribute) for each in patterns for attribute, _ in each.attributes})
