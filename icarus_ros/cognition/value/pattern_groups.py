"""Splits what a body asks of attributes into parts that can be matched one by one."""

from collections.abc import Iterator, Sequence

from icarus_ros.language.expressions import Expression, variables
from icarus_ros.language.graphs import sharing_groups
from icarus_ros.language.model import Pattern


def linked_groups(
    patterns: Sequence[Pattern], tests: Sequence[Expression]
) -> Iterator[tuple[tuple[Pattern, ...], tuple[Expression, ...]]]:
    """Groups that share no variable. Apart, they have few matches; together, every combination."""
    uses = [pattern.variables for pattern in patterns] + [variables(test) for test in tests]
    for group in sharing_groups(uses):
        yield (
            tuple(pattern for index, pattern in enumerate(patterns) if index in group),
            tuple(test for index, test in enumerate(tests, len(patterns)) if index in group),
        )
