"""Recognises domains in PDDL or in the later Lisp ICARUS, which look much like ours."""

from collections.abc import Sequence

from icarus_ros.errors import refuse
from icarus_ros.language.reader import Form, Group, Word
from icarus_ros.language.text import fold

_WRAPPERS = ("create-concepts", "create-skills", "create-goals")
_KEYWORDS = (":relations", ":elements", ":start", ":subgoals")


def refuse_other_dialect(forms: Sequence[Form]) -> None:
    """Raise one `InputError` that says so, in place of many about its syntax."""
    for form in forms:
        if _is_pddl(form):
            raise refuse(form.place, "this is PDDL; turn it into a domain with `icarus import`")
        if _is_other_dialect(form):
            raise refuse(
                form.place,
                "this is the dialect of the later Lisp ICARUS, and icarus_ros reads that of ICARUS/4: "
                "write (name (?x ?y) ...) with no wrapper, :positives and :negatives for :relations, "
                ":conds for :start, :skills for :subgoals, :action for :actions, and effects under "
                ":adds and :deletes",
            )


def _is_pddl(form: Form) -> bool:
    match form:
        case Group((Word(define), Group((Word(what), *_)), *_)):
            return fold(define) == "define" and fold(what) in ("domain", "problem")
    return False


def _is_other_dialect(form: Form) -> bool:
    match form:
        case Group((Word(name), *_)) if fold(name) in _WRAPPERS:
            return True
        case Group((Group((Word(), *_)), Word(keyword), *_)):  # As in ((on ?a ?b) :percepts ...).
            return keyword.startswith(":")
        case Group(items):
            return any(isinstance(item, Word) and fold(item.text) in _KEYWORDS for item in items)
    return False
