"""Notices when a source keeps giving one name to several objects."""

import math
from dataclasses import dataclass

from icarus_ros.perception.detection_rows import Detections
from icarus_ros.perception.timing import OVERDUE_PERIODS

_APART = 0.1
"""Metres. Two detections with one name that are any nearer may be of one object."""

_MESSAGES = 5
"""In so many messages a name must have been shared before that is named as trouble."""

_MOST_LEAD = 2 * _MESSAGES
"""So a name is soon believed again, however long it was shared."""

_LAPSE = 1.0
"""The least seconds for which a name must not have been shared before that is forgotten."""

_SHOWN = 3


@dataclass
class _Sharing:
    name: str
    messages: int = 0
    lead: int = 0
    """By how many the recent messages in which it was shared outnumber the others."""
    latest_at: float = -math.inf

    def count(self, now: float, period: float) -> None:
        """Add a message in which the name is shared."""
        if self.messages and period:
            others = max(round((now - self.latest_at) / period) - 1, 0)
            self.lead = max(self.lead - others, 0)
        self.lead = min(self.lead + 1, _MOST_LEAD)
        self.messages += 1
        self.latest_at = now


class SharedNames:
    """The names that one source has lately given to detections that lie far apart in one message."""

    def __init__(self) -> None:
        self._by_identity: dict[str, _Sharing] = {}

    def note(self, found: Detections, now: float, period: float) -> None:
        """Take in one message."""
        firsts: dict[str, int] = {}
        for item, profile in enumerate(found.profiles.tolist()):
            first = firsts.setdefault(profile.identity, item) if profile.name else item
            if first != item and math.dist(found.centres[first], found.centres[item]) > _APART:
                sharing = self._by_identity.setdefault(profile.identity, _Sharing(profile.name))
                if sharing.latest_at != now:
                    sharing.count(now, period)

    def expire(self, now: float, period: float) -> None:
        """Forget the names that are no longer shared."""
        if self._by_identity:
            oldest = now - max(_LAPSE, OVERDUE_PERIODS * period)
            sharings = self._by_identity.items()
            self._by_identity = {
                key: each for key, each in sharings if oldest < each.latest_at <= now
            }

    @property
    def ambiguous(self) -> list[str]:
        """The identities that are shared in most messages. That is no false detection now and then."""
        return [key for key, each in self._by_identity.items() if each.lead >= _MESSAGES]

    @property
    def trouble(self) -> str:
        """What is wrong and how to mend it, or ""."""
        names = [each.name for each in self._by_identity.values() if each.messages >= _MESSAGES]
        if not names:
            return ""
        shown = ", ".join(f"'{name}'" for name in sorted(names)[:_SHOWN])
        more = " and more" if len(names) > _SHOWN else ""
        return (
            f"objects far apart share a name ({shown}{more}); "
            'tell them apart, as with `name: "{class}-{id}"`, or leave `id` blank'
        )
