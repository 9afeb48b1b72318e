"""Counts work, since seconds depend on the machine."""

import gc
import sys
from itertools import count


def lines_run(action):
    """How many lines of Python it takes, each turn of a loop included."""
    lines = count()

    def trace(*_):
        next(lines)
        return trace

    gc.disable()  # Else the finalisers of earlier tests' objects might be counted.
    before = sys.gettrace()
    sys.settrace(trace)
    try:
        action()
    finally:
        sys.settrace(before)
        gc.enable()
    return next(lines)
