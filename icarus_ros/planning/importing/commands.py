"""A file of PlanSys2's terminal commands, such as `set instance r1 robot`, as a PDDL problem."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from icarus_ros.errors import InputError, Place, Problem, refuse, unknown
from icarus_ros.language.reader import Form, Group, Word, expected, read_forms
from icarus_ros.language.text import LINE_END, fold
from icarus_ros.planning.importing.forms import head, items, word, words

_SUBJECTS = ("instance", "predicate", "function", "goal")
_IGNORED = ("get", "run", "check", "help", "quit", "exit")
"""They change no problem."""
_COMMENT = re.compile(r"(#|;|//).*|^\s*(ros2 run .*<<.*|EOF\s*)$")
"""Or a line of the shell script around the commands."""


class _Line(NamedTuple):
    """A piece of the problem, and the number of the line that gave it."""

    text: str
    number: int
    names: Collection[str] = ()


def are_commands(text: str) -> bool:
    """A PDDL problem begins with a parenthesis, or with nothing but a `;` comment before that."""
    lines = (line.partition(";")[0].strip() for line in text.splitlines())
    return not next(filter(None, lines), "").startswith("(")


@dataclass
class Commands:
    """What some commands have set, by what identifies each."""

    source: str
    instances: dict[str, _Line] = field(default_factory=dict)
    init: dict[str, _Line] = field(default_factory=dict)
    goal: _Line = field(default_factory=lambda: _Line("(and)", 1))
    _numbers: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, text: str, source: str) -> "Commands":
        commands = cls(source)
        bare = "\n".join(_COMMENT.sub("", line) for line in LINE_END.split(text))
        written = _by_command(read_forms(bare, Place(source)))
        for forms in written:
            if word(forms[0]) not in _IGNORED:
                commands._obey(forms, forms[0].place.line)
        if not written:
            cause = (
                "expected a PDDL problem, or PlanSys2's commands, such as `set instance r1 robot`"
            )
            raise refuse(Place(source), cause)
        return commands

    def as_problem(self, domain: str, constants: Collection[str]) -> str:
        objects = [line for name, line in self.instances.items() if name not in constants]
        lines = [
            _Line(f"(define (problem commands) (:domain {domain}) (:objects", 1),
            *objects,
            _Line(") (:init", 1),
            *self.init.values(),
            self.goal._replace(text=f") (:goal {self.goal.text}))"),
        ]
        self._numbers = [line.number for line in lines]
        return "\n".join(line.text for line in lines)

    def at_own_lines(self, error: InputError) -> InputError:
        """The same error, with the places in `as_problem` turned into those of the commands."""

        def moved(problem: Problem) -> Problem:
            place = problem.place
            if place.source != self.source or not place.line:
                return problem
            return replace(problem, place=Place(self.source, self._numbers[place.line - 1], 1))

        return InputError(*map(moved, error.problems))

    def _obey(self, forms: list[Form], number: int) -> None:
        verb, *rest = forms
        if word(verb) not in ("set", "remove"):
            raise refuse(verb.place, unknown("command", word(verb), ["set", "remove", *_IGNORED]))
        if not rest or word(rest[0]) not in _SUBJECTS:
            raise expected(f"{', '.join(_SUBJECTS[:-1])} or goal", rest[0] if rest else verb)
        subject = word(rest[0])
        arguments = rest[1:]
        sets = word(verb) == "set"
        if subject == "instance":
            self._instance(verb, arguments, sets, number)
        elif subject == "goal" and not sets:
            self.goal = _Line("(and)", number)
        elif not arguments:
            raise refuse(rest[0].place, f"expected a {subject} after this")
        elif subject == "goal":
            self.goal = _Line(word(_as_one(arguments)), number)
        else:
            self._fact(_as_one(arguments), subject == "function", sets, number)

    def _instance(self, verb: Form, arguments: list[Form], sets: bool, number: int) -> None:
        names = [fold(each.text) for each in arguments if isinstance(each, Word)]
        if len(names) != len(arguments) or len(names) != (2 if sets else 1):
            what = "set instance NAME TYPE" if sets else "remove instance NAME"
            raise refuse(verb.place, f"expected `{what}`")
        if sets:
            self.instances[names[0]] = _Line(" - ".join(names), number)
        else:
            self.instances.pop(names[0], None)
            self.init = {key: line for key, line in self.init.items() if names[0] not in line.names}

    def _fact(self, form: Form, is_function: bool, sets: bool, number: int) -> None:
        if is_function and len(items(form)) == 2 and items(items(form)[0]):
            form = Group((Word("=", form.place), *items(form)), form.place, form.place)
        has_value = head(form) == "=" and len(items(form)) == 3
        if is_function and sets and not has_value:
            raise expected("a function and its value, as in (= (battery r1) 100)", form)
        subject = items(form)[1] if has_value else form
        if sets:
            self.init[word(subject)] = _Line(word(form), number, words(subject) - {head(subject)})
        else:
            self.init.pop(word(subject), None)


def _by_command(forms: list[Form]) -> list[list[Form]]:
    """A command ends with its line, unless a parenthesis is still open there."""
    commands: list[list[Form]] = []
    last_line = 0
    for form in forms:
        if form.place.line > last_line:
            commands.append([])
        commands[-1].append(form)
        last_line = form.end.line if isinstance(form, Group) else form.place.line
    return commands


def _as_one(forms: list[Form]) -> Form:
    """The outer parentheses may have been left out."""
    if len(forms) == 1 and isinstance(forms[0], Group):
        return forms[0]
    return Group(tuple(forms), forms[0].place, forms[-1].place)
