import math

import pytest

from icarus_ros.errors import InputError
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.model import Literal
from icarus_ros.language.task import make_task, read_facts, restate

BASE = """
(have (?kit) :percepts ((kit ?kit count ?n)) :value ?n)
(stock (?bin) :remembered true :value 0)
(distance (?from ?to) :remembered true :value none)
(at (?place) :remembered true)
(low () :tests ((< (stock b) 1)))
"""
DOMAIN = parse_domain(BASE)


def step(fields):
    return f"(s (?x) :action ((*s)) {fields})"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            step(":tests ((> (stok ?x) 0))"),
            "unknown operator or quantity 'stok'; did you mean 'stock'",
        ),
        (step(":tests ((> (stock) 0))"), "'stock' takes 1 argument, not 0"),
        (step(":tests ((stock ?x))"), "'stock' is a quantity; compare it"),
        (step(":tests ((= (stock ?x) full))"), "expected a number to compare"),
        (step(":tests ((> (stock ?y) 0))"), r"\?y is not bound"),
        (step(":conds ((stock ?x))"), "'stock' is a quantity, and no belief"),
        (step(":conds ((> (stock ?x) 0))"), "put a comparison under :tests"),
        (step(":adds ((increase (stock ?x) 1))"), "under a step's :changes"),
        (step(":changes ((raise (stock ?x) 1))"), "expected increase, decrease or assign"),
        (step(":changes ((increase (at ?x) 1))"), "unknown quantity 'at'"),
        (step(":changes ((increase (stock ?x) ?x))"), "both as an object and as a number"),
        (step(":duration (stock ?y)"), r"\?y is not bound"),
        (step(":whenever ((:conds ((at ?y))))"), "expected :adds, :deletes or :changes"),
        (step(":whenever ((:adds ((at ?y))))"), r"\?y is not bound"),
        (step(":whenever ((:conds ((at ?y)) :adds ((low))))"), "'low' is derived"),
        (step(":whenever ((:guard ((at ?x)) :adds ((at ?x))))"), "does not belong in an item of"),
        (
            "(s () :skills ((s)) :changes ((increase (stock b) 1)))",
            "does not belong in a skill with",
        ),
        ("(s () :action ((*wait)) :changes ((increase (stock b) 1)))", "nothing would end this"),
        ("(q () :remembered true :value (+ 1 2))", "expected the number that it is until"),
        ("(q () :value 3)", "a quantity needs :percepts"),
        ("(q (?k) :percepts ((kit ?k)) :value (have ?k))", "cannot be worked out from another"),
        ("(have (?k) :percepts ((box ?k count ?n)) :value ?n)", "so it has one definition"),
        ("(max () :remembered true :value 0)", "'max' is an operator"),
    ],
)
def test_a_mistake_with_a_quantity_has_its_line_and_its_cause(text, message):
    with pytest.raises(InputError, match=f"<domain>:7:.*{message}"):
        parse_domain(BASE + text)


def test_experience_is_kept_apart_by_changes_and_not_by_guesses():
    def key(fields):
        return parse_domain(BASE + step(fields)).skills["s"].decompositions[0].key

    assert key("") == key(":duration (distance ?x b) :expects ((decrease (have ?x) 1))")
    assert key(":changes ((increase (stock ?x) 1))") != key(":changes ((increase (stock ?x) 2))")


def told(*texts):
    return sorted(str(Literal(*fact)) for fact in read_facts(texts, DOMAIN))


def test_a_table_says_what_its_facts_would():
    table = told("(:TABLE Distance\r\n (a B)\r\n (A - 2.50)\r\n (b 1e3 none))")
    assert table == ["(= (distance a b) 2.5)", "(= (distance b a) 1000)", "(= (distance b b) none)"]
    assert told(*table) == table
    assert told("(:table stock (a b) (1 -2))") == ["(= (stock a) 1)", "(= (stock b) -2)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(stock a 3)", r"expected a quantity's value, as in \(= \(stock b1\) 12\)"),
        ("(not (= (stock a) 3))", "expected a quantity's value"),
        ("(= (stock a) many)", "expected a number, or none"),
        ("(= (stock ?a) 3)", "a fact names objects"),
        ("(= (have k) 3)", "'have' is not remembered"),
        ("(= (stock a) 3) (= (stock a) 4)", r"\(stock a\) is given two values"),
        ("(:table distance (a b)\n (a 1))", "facts:2:2: expected 1 name and 2 values in this row"),
        ("(:table distanse (a b) (a 1 2))", "did you mean 'distance'"),
        ("(:table distance)", "expected a quantity, its columns and its rows"),
    ],
)
def test_a_mistake_in_a_fact_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        told(text)


def test_a_goal_keeps_its_meaning_when_it_is_written_out():
    goal = "(AND (at a) (and (>= (have k) 3) (not (at b))) (or (at ?x) (not (= (stock b) 0.5))))"
    task = make_task(DOMAIN, goal=goal)
    assert task.goal_texts == [
        *("(at a)", "(not (at b))", "(>= (have k) 3)"),
        "(or (at ?x) (not (= (stock b) 0.5)))",
    ]
    assert restate(task, DOMAIN) == task


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("(> (have ?k) 1)", r"\?k must also appear in a plain literal"),
        ("(or (at ?x) (and (low) (not (at ?x))) (> (stock ?x) 1))", r"\?x must also appear"),
        ("(at ?x) (> ?x 1)", "compares quantities and numbers"),
        ("(have k)", "is a quantity, and no belief"),
        ("(or)", "expected conditions after 'or'"),
        ("(not (at a) (at b))", "expected one condition after 'not'"),
    ],
)
def test_a_mistake_in_a_goal_is_refused(goal, message):
    with pytest.raises(InputError, match=message):
        make_task(DOMAIN, goal=goal)


def test_only_a_remembered_number_is_a_default():
    defaults = {name: each.default for name, each in DOMAIN.quantities.items()}
    assert {name: value for name, value in defaults.items() if not math.isnan(value)} == {
        "stock": 0
    }
