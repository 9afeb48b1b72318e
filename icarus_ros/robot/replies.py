"""Tests on a server's result, and a binding's `reply`: the facts that a result states or retracts."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from icarus_ros.errors import Problem, refuse
from icarus_ros.language import phrases
from icarus_ros.language.answers import AnsweredFact, read_answered_fact
from icarus_ros.language.expressions import (
    OPERATORS,
    Expression,
    Operation,
    Sort,
    Value,
    Variable,
    evaluate,
    numeric_variables,
    parts,
    show,
    variables,
)
from icarus_ros.language.model import Domain, Fact
from icarus_ros.language.reader import read_forms
from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import Entry
from icarus_ros.messages.conversion import Message
from icarus_ros.messages.field_paths import FieldPath, Fields, list_type, read_path


@dataclass(frozen=True)
class ResultTest:
    """A test whose variables are fields of a result, as in `(= ?error_code.val 1)`.

    For a quantity, it gives a number.
    """

    test: Expression
    fields: Mapping[Variable, FieldPath]
    sort: Sort = "truth"

    def check(self, fields: Fields, result_type: str) -> None:
        """Raise `InputError` unless the result has the fields that it reads."""
        for variable, path in self.fields.items():
            found = path.type_in(fields, result_type, result_type)
            numeric = self.sort == "number" or variable in numeric_variables(self.test)
            if "/" in found or list_type(found) or (found == "string" and numeric):
                what = "text" if found == "string" else found
                raise path.entry.error(f"{variable} is {what}, which the test cannot use")
            for constant in self._compared_with(variable):
                if isinstance(constant, str) != (found == "string"):
                    what = "text" if found == "string" else "a number (true is 1)"
                    raise path.entry.error(f"{variable} is {what}, so it is never {show(constant)}")

    def _compared_with(self, variable: Variable) -> Iterator[Value]:
        """The words and numbers that it tests a field for being equal to, or not."""
        for equality in _equalities(self.test):
            if variable in equality.operands:
                yield from (each for each in equality.operands if isinstance(each, str | float))

    def passes(self, result: Message) -> bool:
        return bool(self.answer(result))

    def answer(self, result: Message) -> bool | float:
        """A result with a list that is too short does not pass, and has no number."""
        found = {variable: path.get(result) for variable, path in self.fields.items()}
        if any(value is None for value in found.values()):
            return math.nan if self.sort == "number" else False
        values = {
            variable: fold(value) if isinstance(value, str) else float(value)
            for variable, value in found.items()
        }
        answer = evaluate(self.test, values)
        return float(answer) if self.sort == "number" else bool(answer)


@dataclass(frozen=True)
class Reply:
    """Some facts, each with a test. A result that passes states the fact, and any other retracts it."""

    tests: tuple[tuple[AnsweredFact, ResultTest], ...]

    @property
    def concepts(self) -> set[str]:
        return {fact.literal.name for fact, _ in self.tests}

    def facts(self, arguments: Sequence[Value], result: Message) -> dict[Fact, bool]:
        return dict(fact.answer(arguments, test.answer(result)) for fact, test in self.tests)

    def problems(self, domain: Domain, action: str) -> Iterator[Problem]:
        for fact, _ in self.tests:
            yield from fact.problems(domain, action)


def read_result_test(entry: Entry, sort: Sort = "truth") -> ResultTest:
    forms = read_forms(entry.text(), entry.place)
    if len(forms) != 1:
        what = "test, such as (= ?error_code 0)" if sort == "truth" else "field, or one sum"
        raise refuse(entry.place, f"{entry.path}: expected one {what}")
    test = phrases.expression(forms[0], sort)
    for equality in _equalities(test):
        words = [each for each in equality.operands if isinstance(each, str)]
        if words and not variables(equality) and len(set(equality.operands)) > 1:
            raise entry.error(
                f"{equality} reads no field; write a field with a ?, as in ?{words[0]}"
            )
    fields = {
        variable: read_path(entry, variable.name.removeprefix("?")) for variable in variables(test)
    }
    return ResultTest(test, fields, sort)


def read_outage_test(entry: Entry) -> ResultTest:
    """A binding's `outage`. It must depend on the result, and on nothing else."""
    outage = read_result_test(entry)
    for word in parts(outage.test):
        if isinstance(word, str) and word.startswith("$"):
            raise entry.error(f"{word} is not filled in here; the test can read only the result")
    if not outage.fields:
        raise entry.expected("a test of a field, such as (= ?error_code 0)")
    return outage


def read_reply(entry: Entry, quantities: Collection[str]) -> Reply:
    if not entry.is_mapping or not entry.pairs():
        raise entry.expected('facts with their fields, as in {"(passed $1)": success}')
    tests = []
    for key, value in entry.pairs():
        fact = read_answered_fact(key)
        tests.append(
            (fact, _number(value) if fact.literal.name in quantities else _condition(value))
        )
    return Reply(tuple(tests))


def _equalities(test: Expression) -> list[Operation]:
    """The parts of a test that ask whether values are equal, or differ."""
    operations = [part for part in parts(test) if isinstance(part, Operation)]
    return [each for each in operations if OPERATORS[each.operator].takes == "value"]


def _number(entry: Entry) -> ResultTest:
    """A field, or arithmetic on fields."""
    if entry.text().lstrip().startswith("("):
        return read_result_test(entry, "number")
    path = entry.text().removeprefix("?")
    return ResultTest(Variable(path), {Variable(path): read_path(entry, path)}, "number")


def _condition(entry: Entry) -> ResultTest:
    """A test, or a field that is true unless it is false or 0."""
    if entry.text().lstrip().startswith("("):
        return read_result_test(entry)
    path = entry.text().removeprefix("?")
    field = Variable(path)
    is_true = Operation(">", (Operation("abs", (field,)), 0.0))
    return ResultTest(is_true, {field: read_path(entry, path)})
