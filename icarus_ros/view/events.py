"""A line of the story, and the kinds that there are."""

from dataclasses import dataclass

EPISODE = "episode"
GAP = "gap"
TASK = "task"
QUEUED = "queued"
ENDING = "ending"
INVALID = "invalid"
CHOICE = "choice"
ATTEMPT = "attempt"
LOSS = "loss"
MISSING = "missing"
HELD_UP = "held up"
OPERATOR = "operator"


@dataclass(slots=True)
class Event:
    """What happened in the cycle at `index`, perhaps to the `task` with some id.

    `question` is worth asking there.
    """

    kind: str
    text: str
    reason: str = ""
    question: str = ""
    task: str = ""
    wrong: bool = False
    good: bool = False
    index: int = 0
    time: float = 0.0
