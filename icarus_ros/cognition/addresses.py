"""Where actions are sent. The cycle needs to know only which steps share a server."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import Decomposition, Row

ServerName = tuple[str | int, ...]
"""The pieces of a server's name. A number stands for the action's argument at that position, from 0."""

Servers = Mapping[str, ServerName]
"""By the actions' starred names. An action that is not listed can be sent any number of goals at once."""


class Address(NamedTuple):
    """An action, and those of its `arguments` that name its server. The others are blank."""

    action: str
    arguments: Row = ()

    def covers(self, other: "Address") -> bool:
        """Whether the other is this one, or differs only where this one is blank."""
        given = dict(enumerate(other.arguments))
        named = [(position, name) for position, name in enumerate(self.arguments) if name]
        return self.action == other.action and all(given.get(at) == name for at, name in named)

    def __str__(self) -> str:
        names = [name for name in self.arguments if name]
        return f"{self.action} for {' '.join(names)}" if names else self.action


def call_of(step: Decomposition, objects: Sequence[str | None]) -> Address:
    """A step's action, with every argument that is a name. Those that are measured are blank."""
    if step.action is None:
        return Address("")
    bindings = dict(zip(step.identifying, objects, strict=True))
    arguments = []
    for argument in step.action.arguments:
        name = bindings.get(argument) if isinstance(argument, Variable) else argument
        arguments.append(name if isinstance(name, str) else "")
    return Address(step.action.name, tuple(arguments))


def address_of(call: Address, servers: Servers, performer: str = "") -> Address:
    """A call with only the arguments that name its server. If none is listed, each performer has its own."""
    naming = {piece for piece in servers.get(call.action, ()) if isinstance(piece, int)}
    if performer and call.action not in servers and performer in call.arguments:
        naming = {call.arguments.index(performer)}
    if not naming:
        return Address(call.action)
    arguments = call.arguments[: max(naming) + 1]
    kept = [name if position in naming else "" for position, name in enumerate(arguments)]
    return Address(call.action, tuple(kept))


def address_at(server: str, action: str, name: ServerName) -> Address | None:
    """The arguments with which an action goes to a server. None if it never does."""
    pattern = "".join("([^/]+)" if isinstance(each, int) else re.escape(each) for each in name)
    match = re.fullmatch(pattern, server)
    if match is None:
        return None
    positions = [piece for piece in name if isinstance(piece, int)]
    values = dict(zip(positions, match.groups(), strict=True))
    return Address(
        action, tuple(values.get(at, "") for at in range(max(positions, default=-1) + 1))
    )


def server_of(call: Address, servers: Servers) -> str:
    """The name of a call's server. It is empty if none is listed."""
    given = dict(enumerate(call.arguments))
    pieces = servers.get(call.action, ())
    return "".join(given.get(piece, "") if isinstance(piece, int) else piece for piece in pieces)
