"""What may befall one call of a scripted action."""

from dataclasses import dataclass
from enum import Enum

from icarus_ros.errors import unknown
from icarus_ros.language.model import WAIT, Domain
from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import Entry


class Mishap(str, Enum):
    """The ways in which a call can go wrong. To a message on a topic, each means that it never arrives."""

    ABORTS = "aborts"
    REFUSES = "refuses"
    LOSES = "loses"
    """The call runs to its end, but the agent never learns how that was."""


@dataclass(frozen=True)
class Spoil:
    """A mishap befalls an action's call in flight, or else its next one."""

    mishap: Mishap
    action: str


def read_action_name(entry: Entry, domain: Domain, others: tuple[str, ...] = ()) -> str:
    """An action's starred name, which may be written without its star."""
    name = "*" + fold(entry.text()).removeprefix("*")
    if name == WAIT:
        raise entry.error(f"{WAIT} has no server; end a wait with an event that sets its effects")
    actions = {action.name for action in domain.actions}
    if name not in actions:
        raise entry.error(unknown("action", entry.text(), [*actions, *others]))
    return name


def read_spoils(entry: Entry, domain: Domain) -> frozenset[Spoil]:
    """Mishaps, each with its actions or with `all`."""
    spoils: set[Spoil] = set()
    for key, actions in entry.fields([mishap.value for mishap in Mishap]).items():
        for item in actions.items():
            if fold(item.text()) == "all":
                spoils.update(Spoil(Mishap(key), action.name) for action in domain.actions)
            else:
                spoils.add(Spoil(Mishap(key), read_action_name(item, domain, others=("all",))))
    return frozenset(spoils)
