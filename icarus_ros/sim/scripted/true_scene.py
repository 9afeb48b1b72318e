"""The objects of a scripted world as they really are, and as they are shown to the agent."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from icarus_ros.cognition.scene import Scene
from icarus_ros.errors import refuse
from icarus_ros.language.expressions import Value
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.sim.scripted.formulas import Look, Reference
from icarus_ros.sim.scripted.script import SceneChange, ScriptedWorld


class TrueScene:
    """The `objects` by their folded names. That mapping is replaced, and never changed, so it can be kept."""

    def __init__(self, world: ScriptedWorld) -> None:
        self.objects = {fold(percept.name): percept for percept in world.scene}
        self.hidden: dict[str, Percept | None] = {}
        """The objects that are not detected, as they were last seen. It too is only ever replaced."""
        self._names = world.names
        self._shown: Scene | None = None

    def look(self, arguments: Sequence[Value] = ()) -> Look:
        """For the formulas of an action with these arguments. What is not there has no number."""
        return partial(self._value, arguments=arguments)

    def absent(self, change: SceneChange, arguments: Sequence[Value]) -> list[str]:
        """The objects that a change reads, sets or removes, and that are not there."""
        added = {fold(percept.name) for percept in change.adds}
        references = [
            each for each in change.references if each.attribute or each in change.removes
        ]
        names = {self._object(reference, arguments) for reference in references}
        return sorted(names - self.objects.keys() - added)

    def apply(self, change: SceneChange, arguments: Sequence[Value] = ()) -> None:
        """What it would do to an object that is not there is left out."""
        look = self.look(arguments)
        values = [(target, formula.value(look)) for target, formula in change.sets]
        objects = self.objects | {fold(percept.name): percept for percept in change.adds}
        for target, value in values:
            name = self._object(target, arguments)
            if name in objects:
                attributes = {**objects[name].attributes, target.attribute: value}
                objects[name] = replace(objects[name], attributes=attributes)
        for reference in change.removes:
            objects.pop(self._object(reference, arguments), None)
        if objects != self.objects:
            self.objects = objects
            self._shown = None

    def hide(self, names: set[str]) -> None:
        """From now on, just these objects are not detected."""
        if names != self.hidden.keys():
            self.hidden = {
                name: self.hidden.get(name, self.objects.get(name)) for name in sorted(names)
            }
            self._shown = None

    def shown(self) -> Scene:
        """What perception reports. An object that is not detected is missing, with its old attributes."""
        if self._shown is None:
            missing = {key: replace(last, unseen=True) for key, last in self.hidden.items() if last}
            percepts = (self.objects | missing).items()
            self._shown = Scene.of(
                percept for key, percept in percepts if key in missing or key not in self.hidden
            )
        return self._shown

    def _object(self, reference: Reference, arguments: Sequence[Value]) -> str:
        name = reference.object_in(arguments)
        if name not in self._names:
            cause = f"${reference.owner} is '{name}', which is no object of the scene"
            raise refuse(reference.place, cause)
        return name

    def _value(self, reference: Reference, arguments: Sequence[Value]) -> Value:
        if isinstance(reference.owner, int) and not reference.attribute:
            return arguments[reference.owner - 1]
        percept = self.objects.get(self._object(reference, arguments))
        if percept is None:
            return math.nan
        if reference.attribute not in percept.attributes:
            cause = (
                f"'{percept.name}' has no {reference.attribute} yet; give it a value in the scene"
            )
            raise refuse(reference.place, cause)
        return percept.attributes[reference.attribute]
