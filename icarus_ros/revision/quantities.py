"""The numbers at an attempt's start on which a skill could be given a limit."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.skill_instances import Bindings, Skills
from icarus_ros.language.expressions import Expression, Variable, variables
from icarus_ros.language.model import Decomposition, Pattern, terms_of


@dataclass(frozen=True)
class Quantity:
    """An expression for the skill's `:tests`, and the pattern that it `needs` if it has none yet."""

    expression: Expression
    name: str
    needs: Pattern | None = None
    feature: bool = False


def quantities(
    skill: Decomposition, bindings: Bindings, scene: Scene, skills: Skills
) -> dict[Quantity, float]:
    """Its features, and the other numeric attributes of its objects."""
    found = {}
    features = dict(skill.features)
    if bindings.keys() >= set(skill.identifying):
        values = skills.features(skill, tuple(bindings[v] for v in skill.identifying), scene)
        found = {Quantity(features[name], name, feature=True): values[name] for name in values}
    for variable, name in bindings.items():
        for attribute, value in scene.percept(name).attributes.items() if name in scene else ():
            quantity = _attribute(skill, variable, scene.kind_of(name), attribute)
            number = isinstance(value, float | int) and math.isfinite(value)
            if quantity and number and quantity.expression not in features.values():
                found[quantity] = float(value)
    return found


@lru_cache(maxsize=1024)
def _attribute(skill: Decomposition, subject: Variable, kind: str, name: str) -> Quantity | None:
    if not (is_writable(kind) and is_writable(name)):
        return None
    own = [
        dict(pattern.attributes) for pattern in skill.body.percepts if pattern.subject == subject
    ]
    if own and name in own[0]:
        usable = isinstance(value := own[0][name], Variable) and value not in skill.body.names
        return Quantity(value, f"the {name} of {subject}") if usable else None
    variable = unused_variable(f"{subject}-{name}", skill)
    return Quantity(
        variable, f"the {name} of {subject}", Pattern(kind, subject, ((name, variable),))
    )


def unused_variable(name: str, skill: Decomposition) -> Variable:
    """One of that name, or else of that name and a number."""
    literals = *skill.body.negatives, *skill.requires.positives, *skill.requires.negatives
    used = {*skill.body.bound, *variables(*skill.parameters, *terms_of(*literals, *skill.clears))}
    options = (Variable(f"{name}{number or ''}") for number in range(len(used) + 1))
    return next(variable for variable in options if variable not in used)


def is_writable(name: str) -> bool:
    """Whether a name from perception would be read as just that in a domain."""
    return bool(re.fullmatch(r"[^\W\d][\w./-]*", name))
