"""Says how a replayed cycle differs from the recorded one, and why."""

from icarus_ros.cognition.cycle import Cycle
from icarus_ros.cognition.recorded_decisions import decisions_of
from icarus_ros.explanation.narration import figures, in_words
from icarus_ros.language.text import fold
from icarus_ros.messages.conversion import Message

SHOWN_BELIEFS = 8


def describe(recorded: Message, believed: list[str], replayed: Cycle) -> list[str]:
    """What each decided, the beliefs that only one of them had, and the values behind each choice.

    `believed` has all the beliefs of the recorded cycle.
    """
    decided = "; ".join(map(in_words, decisions_of(replayed)))
    lines = [
        f"recorded: {'; '.join(recorded.decisions) or _inaction(recorded.idle)}",
        f"now:      {decided or _inaction(replayed.idle)}",
    ]
    then = {fold(text): text for text in believed}
    now = {fold(text): text for text in replayed.beliefs.texts()}
    lost = [then[key] for key in then.keys() - now.keys()]
    gained = [now[key] for key in now.keys() - then.keys()]
    for label, beliefs in (("no longer believed", lost), ("newly believed", gained)):
        if beliefs:
            more = " ..." if len(beliefs) > SHOWN_BELIEFS else ""
            lines.append(f"{label}: {' '.join(sorted(beliefs)[:SHOWN_BELIEFS])}{more}")
    old = {
        c.skill: (c.value, c.change, c.cycles)
        for c in reversed([*recorded.running, *recorded.candidates])
    }
    options = [*filter(None, [replayed.running]), *replayed.candidates]
    scores = [figures(candidate, replayed.snapshot.scene) for candidate in reversed(options)]
    new = {score["skill"]: (score["A"], score["C"], score["d"]) for score in scores}
    for skill in filter(None, dict.fromkeys([recorded.skill, replayed.skill])):
        lines.append(f"{skill} had {_value(old.get(skill))}; now it has {_value(new.get(skill))}")
    return lines


def _inaction(idle: str) -> str:
    return f"nothing, as {idle}" if idle else "carry on"


def _value(score: tuple[float, float, float] | None) -> str:
    return "A = {:.4g} (C {:.4g}, d {:.4g})".format(*score) if score else "no place among the best"
