"""Tells from its bytes alone that a cycle brought nothing new. Most do not, and decoding is slow."""

import re
import struct

import orjson

from icarus_ros.messages.conversion import seconds_of
from icarus_ros.replay.upgrades import OLD_DECISION_WORDS
from icarus_ros.view.heard_cycle import HeardCycle

_HEADER = 4
"""The bytes that come before a serialised message, and from which its alignment counts."""
_STAMP = struct.Struct("<iI")
_STAMP_END = _HEADER + _STAMP.size
_NUMBER = struct.Struct("<Q")
_NO_REQUESTS = b'"requests":[]'
_SOME_DECISION = b'"decisions":[['
_UNSEEN = b'"unseen":{'
_AFTER_UNSEEN = b'},"'
_MISSING = re.compile(rb'"([^"]*)":\[false')


def time_of(data: bytes) -> float:
    """Of a serialised cycle."""
    return float(seconds_of(*_STAMP.unpack_from(data, _HEADER)))


class Skimmer:
    """Compares serialised cycles with a decoded one. In doubt, it takes a cycle for new."""

    def __init__(self, data: bytes, cycle: HeardCycle) -> None:
        message = cycle.message
        self.number = message.number
        after_run = _past(_STAMP_END, [message.header.frame_id, message.run])
        self._number_at = _HEADER + _aligned(after_run - _HEADER, _NUMBER.size)
        self._task_at = self._number_at + _NUMBER.size
        self._beliefs_end = _past(_past(self._task_at, [message.task]) + 4, message.beliefs)
        self._run = data[_STAMP_END : self._number_at]
        self._task_and_beliefs = data[self._task_at : self._beliefs_end]
        self._missing = _missing_in(data, self._beliefs_end)
        self._same_work = b""
        if cycle.work:
            work = orjson.dumps(cycle.inputs["work"])
            self._same_work = _NO_REQUESTS + b',"decisions":[],"work":' + work

    def is_uneventful(self, data: bytes) -> bool:
        """Whether it is the run's next, and has no request or decision.

        It must have the same task, beliefs, missing objects and work too.
        """
        follows = (
            data.startswith(self._task_and_beliefs, self._task_at)
            and data.startswith(self._run, _STAMP_END)
            and _NUMBER.unpack_from(data, self._number_at)[0] == self.number + 1
        )
        if not follows or _missing_in(data, self._beliefs_end) != self._missing:
            return False
        if self._same_work:
            is_quiet = data.rfind(self._same_work, self._beliefs_end) > 0
        else:
            is_quiet = self._old_format_decides_nothing(data)
        self.number += 1 if is_quiet else 0
        return is_quiet

    def _old_format_decides_nothing(self, data: bytes) -> bool:
        inputs_at = data.find(b'{"', self._beliefs_end)
        requests_at = data.rfind(_NO_REQUESTS, inputs_at) if inputs_at > 0 else -1
        if requests_at < 0 or data.find(_SOME_DECISION, requests_at) > 0:
            return False
        before_inputs = data[self._beliefs_end : inputs_at]
        return not any(words in before_inputs for words in OLD_DECISION_WORDS)


def _missing_in(data: bytes, start: int) -> list[bytes]:
    begins = data.find(_UNSEEN, start)
    return _MISSING.findall(data, begins, data.find(_AFTER_UNSEEN, begins)) if begins > 0 else []


def _past(at: int, texts: list[str]) -> int:
    """Where some strings end that begin at a multiple of four, with the padding after them."""
    return at + sum(4 + _aligned(len(text.encode()) + 1, 4) for text in texts)


def _aligned(size: int, unit: int) -> int:
    return size + -size % unit
