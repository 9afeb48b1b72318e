from types import SimpleNamespace

import pytest

from icarus_ros.errors import InputError
from icarus_ros.language.model import Literal
from icarus_ros.language.yaml_reader import parse_document
from icarus_ros.robot.bindings import read_binding
from icarus_ros.robot.replies import read_reply
from support.serialising import all_fields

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


def check_binding(keys):
    """Read a binding, and check its tests as if its result were a BatteryState."""
    binding = read_binding("*go", parse_document(f"{{type: a/B, {keys}}}", "robot.yaml"))
    for test in binding.tests:
        test.check(all_fields(), "sensor_msgs/msg/BatteryState")
    return binding


@pytest.mark.parametrize(
    ("key", "test", "complaint"),
    [
        ("outage", "(= charge 0)", r"as in \?charge"),
        ("succeeded", "(or (= ?present 1) (= location dock))", r"as in \?location"),
        ("outage", "(= ?charge NONE)", "is a number .*, so it is never none"),
        ("succeeded", "(!= ?present true)", "true is 1"),
        ("succeeded", "(= ?charge $1)", r"never \$1"),
        ("succeeded", "(= ?location 0)", "is text, so it is never 0"),
        ("outage", "(= ?location $1)", r"\$1 is not filled in"),
        ("outage", "(= 1 0)", "expected a test of a field"),
    ],
)
def test_a_comparison_that_can_never_be_equal_is_refused(key, test, complaint):
    with pytest.raises(InputError, match=complaint):
        check_binding(f"server: go, goal: {{}}, {key}: '{test}'")


@pytest.mark.parametrize("test", ["(= 1 1)", "(= ?location dock)", "(= ?present 1)"])
def test_a_test_of_success_that_can_be_meant_is_kept(test):
    binding = check_binding(f"service: go, succeeded: '{test}'")
    assert binding.succeeded.passes(SimpleNamespace(location="Dock", present=True))


def test_a_service_has_no_outage_test():
    with pytest.raises(InputError, match="only for an action server, not for a service"):
        check_binding("service: go, outage: '(= ?present 0)'")
