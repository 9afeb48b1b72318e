"""Recognises domains of the later Lisp ICARUS, which look much like ours."""

from collections.abc import Sequence

from icarus_ros.errors import refuse
from icarus_ros.language.reader import Form, Group, Word
from icarus_ros.language.text import fold

_WRAPPERS = ("create-concepts", "create-skills", "create-goals")
_KEYWORDS = (":relations", ":elements", ":start", ":subgoals")


def refuse_other_dialect(forms: Sequence[Form]) -> None:
    """Raise one `InputError` that says so, in place of many about its syntax."""
    for form in forms:
        match form:
            case Group((Word(name), *_)) if fold(name) in _WRAPPERS:
                other = True
            case Group((Group((Word(), *_)), Word(keyword), *_)):
                other = keyword.startswith(":")
            case Group(items):
                other = any(isinstance(x, Word) and fold(x.text) in _KEYWORDS for x in items)
            case _:
                other = False
        if other:
            raise refuse(
                form.place,
                "this is the dialect of the later Lisp ICARUS, and icarus_ros reads that of ICARUS/4: "
                "write (name (?x ?y) ...) with no wrapper, :positives and :negatives for :relations, "
                ":conds for :start, :skills for :subgoals, :action for :actions, and effects under "
                ":adds and :deletes",
            )
