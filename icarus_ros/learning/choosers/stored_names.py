"""Upgrades tables that name a high-level decomposition by its position, as in `grasp/0`."""

from icarus_ros.hrl.core import ValueTable
from icarus_ros.language.model import Domain

_WAS = "was"


def rename_positions(table: ValueTable, domain: Domain) -> None:
    """Give such entries their decomposition's key.

    A position means what it did in the first domain that the table is opened with, since that is
    noted in the table. Reordering the file later changes nothing.
    """
    keys = [key for key in table if isinstance(key, tuple)]
    noted = {key[1]: key[2] for key in keys if key[0] == _WAS}
    names = {
        f"{skill.name}/{position}": decomposition.key
        for skill in domain.skills.values()
        for position, decomposition in enumerate(skill.decompositions)
        if not decomposition.action
    } | noted
    for key in (key for key in keys if key[0] != _WAS):
        labels = [part.partition(" ") for part in key]
        if old := {name for name, _, _ in labels if name in names}:
            for name in old - noted.keys():
                noted[name] = names[name]
                table.move((_WAS, name, names[name]), 1)
            new = tuple(names.get(name, name) + space + rest for name, space, rest in labels)
            value = table.pop(key)
            updates = table.updates.pop(key)
            if updates > table.updates.get(new, 0):
                table[new] = value
                table.updates[new] = updates
