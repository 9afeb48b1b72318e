"""The `actions` entries of a robot's config: where each `*action` goes, and as what."""

from collections.abc import Mapping
from dataclasses import dataclass

from icarus_ros.cognition.handling import MOVE
from icarus_ros.errors import Place, refuse
from icarus_ros.language import phrases
from icarus_ros.language.document import Entry
from icarus_ros.language.expressions import NOWHERE, Expression, Variable, evaluate, variables
from icarus_ros.language.forms import read_forms
from icarus_ros.language.text import fold
from icarus_ros.messages import Message
from icarus_ros.perception.paths import FieldPath, read_path
from icarus_ros.perception.sources import read_ros_name, read_type_name

MOVE_TYPE = "icarus_ros/action/Move"
_KEYS = ("server", "type", "goal", "succeeded", "target")


@dataclass(frozen=True)
class ResultTest:
    """A test whose variables are fields of a result, as in `(= ?error_code.val 1)`."""

    test: Expression
    fields: Mapping[Variable, FieldPath]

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
    """An action server. With no `goal` template it is one of our `move` type.

    `target` has the templates of a position that must lie in the workspace.
    """

    server: str = "move"
    type: str = MOVE_TYPE
    goal: Entry | None = None
    succeeded: ResultTest | None = None
    target: tuple[Entry, ...] = ()
    place: Place = NOWHERE


def read_binding(action: str, entry: Entry) -> Binding:
    """One value of `actions`."""
    ours = action == MOVE and "type" not in entry.fields(_KEYS)
    keys = entry.fields(
        ["server"] if ours else _KEYS, ["server"] if ours else ["server", "type", "goal"]
    )
    if ours:
        return Binding(read_ros_name(keys["server"]))
    if "target" in keys and len(keys["target"].items()) != 3:
        raise keys["target"].expected("three values, such as [$1, $2, $3]")
    return Binding(
        read_ros_name(keys["server"]),
        read_type_name(keys["type"], "action"),
        keys["goal"],
        _result_test(keys["succeeded"]) if "succeeded" in keys else None,
        tuple(keys["target"].items()) if "target" in keys else (),
        keys["type"].place,
    )


def _result_test(entry: Entry) -> ResultTest:
    forms = read_forms(entry.text(), entry.place)
    if len(forms) != 1:
        raise refuse(entry.place, f"{entry.path}: expected one test, such as (= ?error_code 0)")
    test = phrases.expression(forms[0], "truth")
    return ResultTest(
        test, {v: read_path(entry, v.name.removeprefix("?")) for v in variables(test)}
    )
