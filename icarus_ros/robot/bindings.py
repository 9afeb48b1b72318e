"""The `actions` entries of a robot's config: where each `*action` goes, and as what."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import Enum

from icarus_ros.errors import Place
from icarus_ros.language.expressions import NOWHERE
from icarus_ros.language.hands import MOVE
from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import Entry
from icarus_ros.messages.ros_names import read_type_name
from icarus_ros.robot.goal_template import find_positions, read_name
from icarus_ros.robot.replies import (
    Reply,
    ResultTest,
    read_outage_test,
    read_reply,
    read_result_test,
)

MOVE_TYPE = "icarus_ros/action/Move"


class Kind(Enum):
    """The sort of thing that an action is sent to.

    Each sort has the key under which a config names it, the key of its template, and the category
    in its type's full name.
    """

    ACTION = "server", "goal", "action"
    SERVICE = "service", "request", "srv"
    TOPIC = "topic", "message", "msg"
    NOWHERE = "", "", ""

    def __init__(self, name_key: str, template_key: str, category: str) -> None:
        self.name_key = name_key
        self.template_key = template_key
        self.category = category


_KEYS = (
    "type",
    "succeeded",
    "outage",
    "reply",
    "target",
    "server",
    "goal",
    "service",
    "request",
    "topic",
    "message",
)


@dataclass(frozen=True)
class Binding:
    """The action server, service or topic that an action is sent to, and what is sent.

    A server with no `goal` template is of our `move` type. `target` has the templates of a position
    that must lie in the workspace. So must the `positions` in its goal, which have a template for some
    of their axes.
    """

    server: str = "move"
    type: str = MOVE_TYPE
    goal: Entry | None = None
    succeeded: ResultTest | None = None
    target: tuple[Entry, ...] = ()
    place: Place = NOWHERE
    positions: tuple[Mapping[int, Entry], ...] = ()
    kind: Kind = Kind.ACTION
    reply: Reply | None = None
    name_template: Entry | None = None
    """The server's name, if arguments fill it in."""
    outage: ResultTest | None = None
    """Picks out the aborts that are the server's own trouble, and no failure of the skill."""

    @property
    def tests(self) -> list[ResultTest]:
        """All that read its result."""
        answers = [test for _, test in self.reply.tests] if self.reply else []
        return [test for test in (self.succeeded, self.outage, *answers) if test]


def read_binding(action: str, entry: Entry, quantities: Collection[str] = ()) -> Binding:
    """One value of `actions`."""
    given = entry.fields(_KEYS)
    kind = _kind(given)
    if "outage" in given and kind is not Kind.ACTION:
        raise given["outage"].error(f"this is only for an action server, not for a {kind.name_key}")
    if action == MOVE and kind is Kind.ACTION and "type" not in given:
        keys = entry.fields([kind.name_key], required=[kind.name_key])
        server, name_template = read_name(keys[kind.name_key])
        return Binding(server, name_template=name_template)

    keys = _keys_of_kind(entry, kind)
    template = keys.get(kind.template_key)
    target = _target(keys["target"]) if "target" in keys else ()
    no_place = "target" in keys and not target  # The user has written `target: none`.
    positions = tuple(find_positions(template)) if template and not no_place else ()
    if positions and not target and action != MOVE:
        first_axis, *_ = positions[0].values()
        raise first_axis.error(
            "this sends a position that nothing checks; give the binding a `target` that must lie in "
            "the workspace, such as [$1, $2, $3], or `target: none` if it is no place to move to"
        )
    server, name_template = read_name(keys[kind.name_key])
    return Binding(
        server=server,
        type=read_type_name(keys["type"], kind.category),
        goal=template,
        succeeded=read_result_test(keys["succeeded"]) if "succeeded" in keys else None,
        target=target,
        place=keys["type"].place,
        positions=positions,
        kind=kind,
        reply=read_reply(keys["reply"], quantities) if "reply" in keys else None,
        name_template=name_template,
        outage=read_outage_test(keys["outage"]) if "outage" in keys else None,
    )


def _kind(keys: Mapping[str, Entry]) -> Kind:
    for kind in (Kind.ACTION, Kind.SERVICE, Kind.TOPIC):
        if kind.name_key in keys:
            return kind
    return Kind.ACTION


def _keys_of_kind(entry: Entry, kind: Kind) -> dict[str, Entry]:
    """A binding's keys. A topic has no result to test, and a service may do without a request."""
    valid = [kind.name_key, "type", kind.template_key, "target"]
    if kind is not Kind.TOPIC:
        valid += ["succeeded", "reply"]
    if kind is Kind.ACTION:
        valid.append("outage")
    required = [kind.name_key, "type"]
    if kind is not Kind.SERVICE:
        required.append(kind.template_key)
    return entry.fields(valid, required)


def _target(entry: Entry) -> tuple[Entry, ...]:
    is_text = not (entry.is_list or entry.is_mapping or entry.is_blank)
    if is_text and fold(entry.text()) == "none":
        return ()
    if len(entry.items()) != 3:
        raise entry.expected("three values, such as [$1, $2, $3], or none")
    return tuple(entry.items())
