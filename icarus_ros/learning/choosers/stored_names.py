"""Upgrades tables that name a high-level decomposition by its position, as in `grasp/0`."""

from collections.abc import Hashable

from icarus_ros.hrl.core import ValueTable
from icarus_ros.language.model import Domain

_WAS = "was"  # The table's key (_WAS, old name, new name) notes what a position meant.


def rename_positions(table: ValueTable, domain: Domain) -> None:
    """Give such entries their decomposition's key.

    A position means what it did in the first domain that the table is opened with, since that is
    noted in the table. Reordering the file later changes nothing.
    """
    keys = [key for key in table if isinstance(key, tuple)]
    notes = [key for key in keys if key[0] == _WAS]
    entries = [key for key in keys if key[0] != _WAS]
    noted = {old: new for _, old, new in notes}
    new_names = {
        f"{skill.name}/{position}": decomposition.key
        for skill in domain.skills.values()
        for position, decomposition in enumerate(skill.decompositions)
        if not decomposition.action
    }
    new_names |= noted
    for key in entries:
        labels = [part.partition(" ") for part in key]  # A label is a name, and then its objects.
        old_names = {name for name, _, _ in labels if name in new_names}
        if not old_names:
            continue
        for name in old_names - noted.keys():
            noted[name] = new_names[name]
            table.move((_WAS, name, new_names[name]), 1)
        new_key = tuple(new_names.get(name, name) + space + rest for name, space, rest in labels)
        _rename_entry(table, key, new_key)


def _rename_entry(table: ValueTable, old_key: Hashable, new_key: Hashable) -> None:
    """Move a value to a new key, unless a better trained one is there already."""
    value = table.pop(old_key)
    updates = table.updates.pop(old_key)
    if updates > table.updates.get(new_key, 0):
        table[new_key] = value
        table.updates[new_key] = updates
