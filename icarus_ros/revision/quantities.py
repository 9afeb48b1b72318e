"""The numbers at an attempt's start on which a skill could be given a limit."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.skill_instances import Bindings, Skills
from icarus_ros.language.expressions import Expression, Variable, lookups, variables
from icarus_ros.language.model import Decomposition, Pattern, terms_of


@dataclass(frozen=True)
class Quantity:
    """An expression for the skill's `:tests`, and the pattern that it `needs` if it has none yet."""

    expression: Expression
    name: str
    needs: Pattern | None = None
    feature: bool = False


def quantities(
    skill: Decomposition, bindings: Bindings, beliefs: Beliefs, skills: Skills
) -> dict[Quantity, float]:
    """An instance's features, and the other numeric attributes of its objects."""
    scene = beliefs.scene
    found = {}
    features = dict(skill.features)
    if bindings.keys() >= set(skill.identifying):
        objects = tuple(bindings[variable] for variable in skill.identifying)
        for name, number in skills.features(skill, objects, beliefs).items():
            if name in features and not lookups(features[name]):
                found[Quantity(features[name], name, feature=True)] = number
    for variable, name in bindings.items():
        if name not in scene:
            continue
        for attribute, value in scene.percept(name).attributes.items():
            if not (isinstance(value, float | int) and math.isfinite(value)):
                continue
            quantity = _attribute(skill, variable, scene.kind_of(name), attribute)
            if quantity and quantity.expression not in features.values():
                found[quantity] = float(value)
    return found


@lru_cache(maxsize=1024)
def _attribute(skill: Decomposition, subject: Variable, kind: str, name: str) -> Quantity | None:
    """One attribute of a skill's object as a quantity, or None if no test could read it."""
    if not (is_writable(kind) and is_writable(name)):
        return None
    description = f"the {name} of {subject}"
    patterns = {pattern.subject: pattern for pattern in skill.body.percepts}
    already_read = dict(patterns[subject].attributes) if subject in patterns else {}
    if name not in already_read:
        variable = unused_variable(f"{subject}-{name}", skill)
        return Quantity(variable, description, needs=Pattern(kind, subject, ((name, variable),)))
    term = already_read[name]
    if isinstance(term, Variable) and term not in skill.body.names:
        return Quantity(term, description)
    return None


def unused_variable(name: str, skill: Decomposition) -> Variable:
    """A variable that the skill does not have: of that name, or else of that name and a number."""
    literals = *skill.body.negatives, *skill.requires.positives, *skill.requires.negatives
    used = {*skill.body.bound, *variables(*skill.parameters, *terms_of(*literals, *skill.clears))}
    variable = Variable(name)
    number = 0
    while variable in used:
        number += 1
        variable = Variable(f"{name}{number}")
    return variable


def is_writable(name: str) -> bool:
    """Whether a name from perception would be read as just that in a domain."""
    return bool(re.fullmatch(r"[^\W\d][\w./-]*", name))
