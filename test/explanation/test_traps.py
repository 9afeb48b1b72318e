import pytest

from icarus_ros.explanation.traps import find_traps, unanswered
from icarus_ros.language.domain import parse_domain

CONCEPTS = """
(called () :remembered true) (ok (?a) :remembered true) (asked (?a) :remembered true)
(here () :percepts ((lift ?lift here 1))) (shut (?door) :percepts ((door ?door open 0)))
"""
LIFT = """
(call () :action ((*call)) :adds ((called)))
(await () :action ((*wait)) :adds ((here)))
(ride () :skills ((call) (await)))
"""
ASK = "(ask (?a) :action ((*ask ?a)) :expects ((ok ?a)))"
OPEN = "(open (?d) :action ((*open ?d)) :deletes ((shut ?d))) (job (?d) :guard ((shut ?d)) :skills ((open ?d)))"
LOST = "(s () :action ((*s))) (job (?d) :guard ((shut ?d)) :skills ((s))) (:plan-with s)"


def traps(text):
    return [problem.cause for problem in find_traps(parse_domain(CONCEPTS + text))]


@pytest.mark.parametrize(
    ("text", "warning", "old", "mended"),
    [
        (
            LIFT,
            "nothing repeats it",
            ":adds ((here))",
            ":adds ((here)) :on-failure ((not (called)))",
        ),
        (ASK, "asks again after a no", ":expects", ":adds ((asked ?a)) :expects"),
        (OPEN, "may halt itself", ":guard ((shut ?d))", ":guard ((here))"),
        (OPEN.replace(":deletes", ":adds"), "halts the step when needed", ":guard", ":conds"),
        (
            "(s () :guard ((here) (not (here))) :action ((*s)))",
            "both true and false",
            "(not (here))",
            "",
        ),
        (LOST, "no plan may use 's'", "(shut ?d)", "(shut front)"),
        (
            "(s () :action ((*s)) :optional true) ",
            ":optional has no effect",
            "true) ",
            "true) (t () :skills ((s)))",
        ),
    ],
)
def test_a_trap_is_warned_of_until_it_is_mended(text, warning, old, mended):
    (cause,) = traps(text)
    assert warning in cause
    assert traps(text.replace(old, mended)) == []


def test_an_expectation_needs_a_reply():
    domain = parse_domain(CONCEPTS + ASK)
    (problem,) = unanswered(domain, {}, "r.yaml")
    assert problem.cause.startswith("in r.yaml, *ask has no `reply` for 'ok'")
    assert list(unanswered(domain, {"*ask": {"ok"}}, "r.yaml")) == []
