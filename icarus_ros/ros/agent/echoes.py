"""Picks out the second copy of a message that two subscriptions have both heard."""

from collections import deque

_MOST_AWAITED = 200


class Echoes:
    """The latest messages of a topic that has a best-effort and a reliable subscription.

    A latched publisher reaches both. Humble tells a callback nothing but the message, so two copies
    are known only by their bytes. The reliable copies come complete and in order. So one of them is
    dropped only if it changes nothing, and the last message that is kept is the last that was sent.
    """

    def __init__(self) -> None:
        self._last_best_effort: bytes | None = None
        """The last message that was kept, if its reliable copy has not come."""
        self._awaited: deque[bytes] = deque(maxlen=_MOST_AWAITED)
        """The reliable copies that were kept, and whose best-effort copies have not come."""

    def is_echo(self, data: bytes, reliable: bool) -> bool:
        """Note a message, and say whether it is to be dropped."""
        if reliable:
            is_echo = data == self._last_best_effort
            self._last_best_effort = None
            if not is_echo:
                self._awaited.append(data)
            return is_echo
        if data in self._awaited:
            self._awaited.remove(data)
            return True
        self._last_best_effort = data
        return False

    def stop_awaiting(self) -> None:
        """Call this now and then. What a publisher had latched has no best-effort copy at all."""
        self._awaited.clear()
