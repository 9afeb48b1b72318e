"""A moment's beliefs and quantities as the page lists them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.language.text import fold, words_of
from icarus_ros.view.moment import Moment
from icarus_ros.view.replay import Replay

MAX_ROWS = 300  # Beliefs that are listed. The rest are only counted.
MAX_QUANTITIES = 100


def describe_beliefs(moment: Moment, rewards: Rewards | None, search: str) -> dict[str, Any]:
    """Those with every word of the `search` in their text.

    First come those that have just been gained or lost, then those that pay, then the remembered ones.
    """
    words = fold(search).replace("(", " ").replace(")", " ").split()
    changed = _changed(moment)
    replay = moment.replay
    believed = dict.fromkeys(moment.recorded.beliefs)
    unlisted = replay.unlisted if replay else ()
    if words:
        believed |= dict.fromkeys(map(moment.inputs.snapshot.scene.show, unlisted))
    texts = _matching(changed | believed, words)
    rows = [_row(text, changed.get(text), replay, rewards) for text in texts]
    rows.sort(
        key=lambda row: (row["change"] is None, _newest_or_dearest(row), not row["remembered"])
    )
    rest = [row for row in rows[MAX_ROWS:] if not (row["change"] and row["change"]["lost"])]
    count = len(rest)
    pays = math.fsum(row["pays"] for row in rest)
    if replay and rewards and not words:
        shown = [row for row in rows if row["text"] not in believed and not row["change"]["lost"]]
        count += len(unlisted) - len(shown)
        pays += math.fsum(rewards.paid(fact, replay.replayed.beliefs) for fact in unlisted)
        pays -= math.fsum(row["pays"] for row in shown)
    return {
        "beliefs": rows[:MAX_ROWS],
        "other_beliefs": {"count": count, "pays": pays},
        **_quantities(moment.faithful_replay, words),
    }


def _matching(texts: Iterable[str], words: Sequence[str]) -> list[str]:
    return [text for text in texts if all(word in fold(text) for word in words)]


def _newest_or_dearest(row: dict[str, Any]) -> float:
    return float(row["change"]["ago"] if row["change"] else -abs(row["pays"]))


def _changed(moment: Moment) -> dict[str, dict[str, Any]]:
    """The last change of each belief, and the steps in flight then that were about one of its objects."""
    changed: dict[str, dict[str, Any]] = {}
    for change in moment.changes:
        ago = moment.position - change.position
        for is_lost, texts in (False, change.gained), (True, change.lost):
            for text in texts:
                if text not in changed:
                    changed[text] = {
                        "lost": is_lost,
                        "ago": ago,
                        "during": _about(text, change.steps),
                    }
    return changed


def _about(belief: str, steps: Sequence[str]) -> Sequence[str]:
    if len(steps) < 2:
        return steps
    objects = set(words_of(belief)[1:])
    return [step for step in steps if not objects.isdisjoint(words_of(step)[1:])]


def _row(
    text: str, change: dict[str, Any] | None, replay: Replay | None, rewards: Rewards | None
) -> dict[str, Any]:
    row = {"text": text, "change": change, "pays": 0.0, "remembered": False}
    if replay and rewards:
        domain = replay.agent.compiled.domain
        name, *objects = words_of(text)
        row["remembered"] = name in domain.remembered
        fits = name in domain.concepts and domain.concepts[name].arity == len(objects)
        if fits and not (change and change["lost"]):
            row["pays"] = rewards.paid((name, tuple(objects)), replay.replayed.beliefs)
    return row


def _quantities(replay: Replay | None, words: Sequence[str]) -> dict[str, Any]:
    """No message has their values. One that is not set for any object is listed with its variables."""
    if replay is None:
        return {"quantities": [], "other_quantities": 0}
    beliefs = replay.replayed.beliefs
    domain = replay.agent.compiled.domain
    values = {beliefs.scene.show(fact): _in_words(value) for fact, value in beliefs.values.items()}
    for name, quantity in domain.quantities.items():
        if not beliefs.values_of(name):
            values[str(quantity)] = _in_words(quantity.default)
    texts = sorted(_matching(values, words), key=lambda text: ("?" in text, text))
    rows = [{"text": text, "value": values[text]} for text in texts[:MAX_QUANTITIES]]
    return {"quantities": rows, "other_quantities": len(texts) - len(rows)}


def _in_words(value: float) -> str:
    return "no value" if math.isnan(value) else f"{value:.6g}"
