from types import SimpleNamespace

import pytest

from icarus_ros.errors import InputError
from icarus_ros.language.model import Literal
from icarus_ros.language.yaml_reader import parse_document
from icarus_ros.robot.replies import read_reply

REPLY = '{"(weight $1)": "(/ ?grams 1000)", "(count)": found, "(passed $1)": found}'


def answered(**fields):
    reply = read_reply(parse_document(REPLY, "robot.yaml"), {"weight", "count"})
    facts = reply.facts(["P1"], SimpleNamespace(**fields))
    return [str(Literal(*fact)) for fact, holds in facts.items() if holds]


def test_a_quantity_gets_a_number_and_a_belief_a_truth():
    assert answered(grams=250, found=2) == ["(= (weight p1) 0.25)", "(= (count) 2)", "(passed p1)"]


def test_a_reading_that_is_no_number_leaves_no_value():
    assert answered(grams=float("nan"), found=0) == ["(= (weight p1) none)", "(= (count) 0)"]


def test_a_test_is_no_number():
    with pytest.raises(InputError, match="expected a number"):
        read_reply(parse_document('{"(weight $1)": "(> ?grams 1)"}', "robot.yaml"), {"weight"})
