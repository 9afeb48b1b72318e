"""The fields that say what to do when the world pushes back."""

import re

import pytest

from icarus_ros.errors import InputError
from icarus_ros.language.domain import parse_domain

CONCEPTS = "(near (?a ?b) :remembered true) (seen (?a) :percepts ((thing ?a)))\n"


def skill(text, name="s"):
    return parse_domain(CONCEPTS + text).skills[name].decompositions[0]


def texts(guards):
    return [" ".join(map(str, guard.conditions.literals)) for guard in guards]


def test_a_guard_is_split_where_its_literals_share_no_variable_of_their_own():
    step = skill(
        "(s (?a) :guard ((seen ?a) (near ?a ?x) (not (seen ?x)) (not (near ?y ?a))) :action ((*s)))"
    )
    assert texts(step.guards) == ["(seen ?a)", "(near ?a ?x) (seen ?x)", "(near ?y ?a)"]


def test_a_callers_guard_is_put_in_the_steps_terms_without_mixing_up_variables():
    step = skill(
        "(s (?x) :action ((*s ?x))) (mid (?m) :skills ((s ?m) (mid ?m)))"
        "(top (?a) :guard ((not (near ?x ?a))) :skills ((mid ?a)))"
    )
    assert (texts(step.outer_guards), step.lost_guard) == (["(near ?x2 ?x)"], "")


def test_none_of_these_fields_starts_a_skills_experience_afresh():
    plain = "(s (?a) :action ((*s ?a)) :adds ((seen ?a)) {})"
    fields = (
        ":guard ((seen b)) :expects ((near ?a b)) :on-failure ((not (near ?a b))) "
        ":tries 2 :optional true :repeatable true :deadline none"
    )
    assert skill(plain.format(fields)).key == skill(plain.format("")).key


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (":guard ((sen ?a))", "unknown concept 'sen'; did you mean 'seen'?"),
        (":guard (seen ?a)", "double parentheses"),
        (":expects ((near ?a ?b))", "?b is not bound"),
        (
            ":on-failure ((not (seen ?a)))",
            "'seen' is not remembered, so :on-failure cannot change it",
        ),
        (":tries 0", "expected a whole number from 1"),
        (":tries 1.5", "expected a whole number from 1"),
        (":deadline never", "expected seconds, or none"),
        (":optional yes", "expected true or false"),
    ],
)
def test_a_mistake_has_its_line_and_cause(fields, message):
    with pytest.raises(InputError, match=f":2:.*{re.escape(message)}"):
        skill(f"(s (?a) :action ((*s)) {fields})")


def test_a_guard_cannot_be_about_what_a_subskill_finds():
    with pytest.raises(InputError, match="a :guard cannot wait for :skills to find"):
        skill("(s (?a) :action ((*s))) (top () :guard ((seen ?x)) :skills ((s ?x)))")
