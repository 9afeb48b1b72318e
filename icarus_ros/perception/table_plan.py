"""Where the values of one of a scene's tables are among those of the tracks."""

from collections.abc import Sequence

import numpy as np

from icarus_ros.cognition.table import Table
from icarus_ros.language.expressions import Value
from icarus_ros.perception.boxes import POSE, pose_columns
from icarus_ros.perception.detection_columns import Indices, Numbers, all_true
from icarus_ros.perception.profiles import NO_NUMBER, Profile
from icarus_ros.perception.tracks import Tracks


class TablePlan:
    """Makes the table of the n tracks in some `rows`. It holds until a profile or the arrangement changes.

    The k attributes for which some object has a number are *gathered* into an array (k, n).
    """

    def __init__(self, tracks: Tracks, rows: Indices) -> None:
        self.rows = rows
        profiles = tracks.profiles[rows].tolist()
        columns, variant_of_object = _find_columns(tracks, rows, profiles)

        # An attribute that is a number for all objects needs no list, but keeps its place among the lists.
        nothing = [None] * len(rows)
        self._lists: dict[str, Sequence[Value | None]] = {
            name: [each.constants.get(name) for each in profiles] if NO_NUMBER in found else nothing
            for name, found in columns.items()
        }
        self._table = Table(tracks.names[rows].tolist(), self._lists)
        self._gathered = tuple(name for name, found in columns.items() if max(found) != NO_NUMBER)
        self._last_numbers = b""
        if self._gathered:
            by_variant = np.array([columns[name] for name in self._gathered])
            by_object = by_variant.take(variant_of_object, axis=1)
            self._has_number = by_object != NO_NUMBER
            self._all_numbers = not any(NO_NUMBER in columns[name] for name in self._gathered)
            self._places = rows * tracks.values.shape[1] + by_object

    def table(self, values: Numbers) -> Table:
        """The table, given the tracks' values. It is the same object for as long as they are the same."""
        if not self._gathered:
            return self._table
        numbers = values.take(self._places)
        if not self._all_numbers:
            numbers[~self._has_number] = 0.0
        as_bytes = numbers.tobytes()
        if as_bytes != self._last_numbers:
            self._last_numbers = as_bytes
            self._table = self._fill(numbers)
        return self._table

    def _fill(self, numbers: Numbers) -> Table:
        """A table's array has only the attributes for which all objects have a finite number."""
        finite = np.isfinite(numbers)
        if self._all_numbers and all_true(finite):
            return self._table.with_values(self._lists, self._gathered, numbers)
        whole = np.all(finite & self._has_number, axis=1)
        lists = dict(self._lists)
        for index in np.flatnonzero(~whole).tolist():
            name = self._gathered[index]
            others = np.array(lists[name], dtype=object)
            lists[name] = np.where(self._has_number[index], numbers[index], others).tolist()
        numeric = tuple(self._gathered[index] for index in np.flatnonzero(whole).tolist())
        return self._table.with_values(lists, numeric, numbers[whole])


def _find_columns(
    tracks: Tracks, rows: Indices, profiles: Sequence[Profile]
) -> tuple[dict[str, list[int]], list[int]]:
    """Each attribute's column among the values or `NO_NUMBER`, in each variant; and each object's variant.

    Objects of one *variant* have the same attributes in the same columns. Most tables have only one.
    """
    forms = [profile.form for profile in profiles]
    of_objects = list(zip(forms, *tracks.shown_poses(rows), strict=True))
    variants = {variant: index for index, variant in enumerate(dict.fromkeys(of_objects))}
    columns: dict[str, list[int]] = {}
    for (form, has_centre, has_size), index in variants.items():
        of_pose = {POSE[column]: column for column in pose_columns(has_centre, has_size)}
        for name, column in {**form.columns, **of_pose}.items():
            if name not in columns:
                columns[name] = [NO_NUMBER] * len(variants)
            columns[name][index] = column
    if len(variants) == 1:
        return columns, [0] * len(rows)
    return columns, [variants[variant] for variant in of_objects]
