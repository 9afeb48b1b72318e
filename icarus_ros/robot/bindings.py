"""The `actions` entries of a robot's config: where each `*action` goes, and as what."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

from icarus_ros.errors import Place, refuse
from icarus_ros.language import phrases
from icarus_ros.language.expressions import (
    NOWHERE,
    Expression,
    Variable,
    evaluate,
    numeric_variables,
    variables,
)
from icarus_ros.language.hands import MOVE
from icarus_ros.language.reader import read_forms
from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import Entry
from icarus_ros.messages.conversion import Message
from icarus_ros.messages.field_paths import FieldPath, Fields, read_path
from icarus_ros.perception.sources import read_ros_name, read_type_name
from icarus_ros.robot.goal_template import find_positions

MOVE_TYPE = "icarus_ros/action/Move"


class Kind(Enum):
    """What an action is sent to: the key that names it, that of its template, and its type's folder."""

    ACTION = "server", "goal", "action"
    SERVICE = "service", "request", "srv"
    TOPIC = "topic", "message", "msg"
    NOWHERE = "", "", ""


_BOUND = (Kind.ACTION, Kind.SERVICE, Kind.TOPIC)
_KEYS = ("type", "succeeded", "target", *(key for kind in _BOUND for key in kind.value[:2]))


@dataclass(frozen=True)
class ResultTest:
    """A test whose variables are fields of a result, as in `(= ?error_code.val 1)`."""

    test: Expression
    fields: Mapping[Variable, FieldPath]

    def check(self, fields: Fields, result_type: str) -> None:
        """Raise `InputError` unless the result has the fields that it reads."""
        for variable, path in self.fields.items():
            found = path.type_in(fields, result_type, result_type)
            numeric = variable in numeric_variables(self.test)
            if "/" in found or found.endswith("[]") or (found == "string" and numeric):
                what = "text" if found == "string" else found
                raise path.entry.error(f"{variable} is {what}, which the test cannot use")

    def passes(self, result: Message) -> bool:
        values = {variable: path.get(result) for variable, path in self.fields.items()}
        if any(value is None for value in values.values()):
            return False
        return bool(
            evaluate(
                self.test,
                {k: fold(v) if isinstance(v, str) else float(v) for k, v in values.items()},
            )
        )


@dataclass(frozen=True)
class Binding:
    """An action server, service or topic. A server with no `goal` template is of our `move` type.

    `target` has the templates of a position that must lie in the workspace. So must the
    `positions` in its goal, which have a template for some of their axes.
    """

    server: str = "move"
    type: str = MOVE_TYPE
    goal: Entry | None = None
    succeeded: ResultTest | None = None
    target: tuple[Entry, ...] = ()
    place: Place = NOWHERE
    positions: tuple[Mapping[int, Entry], ...] = ()
    kind: Kind = Kind.ACTION


def read_binding(action: str, entry: Entry) -> Binding:
    """One value of `actions`."""
    given = entry.fields(_KEYS)
    kind = next((kind for kind in _BOUND if kind.value[0] in given), Kind.ACTION)
    name, template, category = kind.value
    if action == MOVE and kind is Kind.ACTION and "type" not in given:
        return Binding(read_ros_name(entry.fields([name], [name])[name]))
    valid = [name, "type", template, "target", *["succeeded"] * (kind is not Kind.TOPIC)]
    keys = entry.fields(valid, [name, "type", *[template] * (kind is not Kind.SERVICE)])
    target = _target(keys["target"]) if "target" in keys else ()
    positions = []
    if template in keys and (target or "target" not in keys):
        positions = list(find_positions(keys[template]))
    if positions and not target and action != MOVE:
        raise next(iter(positions[0].values())).error(
            "this sends a position that nothing checks; give the binding a `target` that must lie in "
            "the workspace, such as [$1, $2, $3], or `target: none` if it is no place to move to"
        )
    return Binding(
        read_ros_name(keys[name]),
        read_type_name(keys["type"], category),
        keys.get(template),
        _result_test(keys["succeeded"]) if "succeeded" in keys else None,
        target,
        keys["type"].place,
        tuple(positions),
        kind,
    )


def _target(entry: Entry) -> tuple[Entry, ...]:
    if not (entry.is_list or entry.is_mapping or entry.is_blank) and fold(entry.text()) == "none":
        return ()
    if len(entry.items()) != 3:
        raise entry.expected("three values, such as [$1, $2, $3], or none")
    return tuple(entry.items())


def _result_test(entry: Entry) -> ResultTest:
    forms = read_forms(entry.text(), entry.place)
    if len(forms) != 1:
        raise refuse(entry.place, f"{entry.path}: expected one test, such as (= ?error_code 0)")
    test = phrases.expression(forms[0], "truth")
    return ResultTest(
        test, {v: read_path(entry, v.name.removeprefix("?")) for v in variables(test)}
    )
