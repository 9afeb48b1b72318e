"""Tells from its bytes alone that a cycle brought nothing new. Most do not, and decoding is slow."""

import struct

from icarus_ros.messages.conversion import Message
from icarus_ros.replay.upgrades import OLD_DECISION_WORDS

_HEADER = 4
"""The bytes that come before a serialised message, and from which its alignment counts."""
_STAMP_END = 12
_NUMBER = struct.Struct("<Q")
_NO_REQUESTS = b'"requests":[]'
_SOME_DECISION = b'"decisions":[['


class Skimmer:
    """Compares serialised cycles with a decoded one. In doubt, it takes a cycle for new."""

    def __init__(self, data: bytes, message: Message) -> None:
        self.number = message.number
        after_run = _past(_STAMP_END, [message.header.frame_id, message.run])
        self._number_at = _HEADER + _aligned(after_run - _HEADER, _NUMBER.size)
        self._task_at = self._number_at + _NUMBER.size
        self._beliefs_end = _past(_past(self._task_at, [message.task]) + 4, message.beliefs)
        self._run = data[_STAMP_END : self._number_at]
        self._task_and_beliefs = data[self._task_at : self._beliefs_end]

    def is_uneventful(self, data: bytes) -> bool:
        """Whether it is the run's next, with the same task and beliefs, and no request or decision."""
        follows = (
            data.startswith(self._task_and_beliefs, self._task_at)
            and data.startswith(self._run, _STAMP_END)
            and _NUMBER.unpack_from(data, self._number_at)[0] == self.number + 1
        )
        if not follows:
            return False
        inputs_at = data.find(b'{"', self._beliefs_end)
        requests_at = data.rfind(_NO_REQUESTS, inputs_at) if inputs_at > 0 else -1
        if requests_at < 0 or data.find(_SOME_DECISION, requests_at) > 0:
            return False
        before_inputs = data[self._beliefs_end : inputs_at]
        for words in OLD_DECISION_WORDS:
            if words in before_inputs:
                return False
        self.number += 1
        return True


def _past(at: int, texts: list[str]) -> int:
    """Where some strings end that begin at a multiple of four, with the padding after them."""
    return at + sum(4 + _aligned(len(text.encode()) + 1, 4) for text in texts)


def _aligned(size: int, unit: int) -> int:
    return size + -size % unit
