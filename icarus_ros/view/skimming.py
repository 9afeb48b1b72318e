"""Tells from its bytes alone that a cycle brought nothing new. Most do not, and decoding is slow."""

import struct

from icarus_ros.messages.conversion import Message

_STAMP_END = 12
_NUMBER = struct.Struct("<Q")
_NO_REQUESTS = b'"requests":[]'
_VERDICT = b"judge ("
_START = b"start ("
_END = b"end the task"


class Skimmer:
    """It follows on from a decoded cycle. In doubt, as when padding differs, it takes one for new."""

    def __init__(self, data: bytes, message: Message) -> None:
        self.number = message.number
        self._at = 4 + _aligned(_past(_STAMP_END, [message.header.frame_id, message.run]) - 4, 8)
        self._end = _past(_past(self._at + 8, [message.task]) + 4, message.beliefs)
        self._run = data[_STAMP_END : self._at]
        self._beliefs = data[self._at + 8 : self._end]

    def is_uneventful(self, data: bytes) -> bool:
        """Whether it is the run's next, with the same task and beliefs, and no request or decision."""
        end = self._end
        uneventful = (
            data.startswith(self._beliefs, self._at + 8)
            and data.startswith(self._run, _STAMP_END)
            and _NUMBER.unpack_from(data, self._at)[0] == self.number + 1
            and (inputs := data.find(b'{"', end)) > 0
            and data.rfind(_NO_REQUESTS, inputs) > 0
            and _VERDICT not in (middle := data[end:inputs])
            and _START not in middle
            and _END not in middle
        )
        self.number += uneventful
        return uneventful


def _past(at: int, texts: list[str]) -> int:
    """Where some strings end that begin at a multiple of four, with the padding after them."""
    return at + sum(4 + _aligned(len(text.encode()) + 1, 4) for text in texts)


def _aligned(size: int, unit: int) -> int:
    return size + -size % unit
