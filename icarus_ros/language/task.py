"""Tasks: what the agent is asked to do."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from icarus_ros.errors import Place, refuse
from icarus_ros.language.checks import Arities, read_use
from icarus_ros.language.expressions import show, variables
from icarus_ros.language.facts import facts_in, told_in
from icarus_ros.language.goals import read_goal
from icarus_ros.language.model import Body, Domain, Fact, Literal, open_call, terms_of
from icarus_ros.language.reader import Form, Word, read_forms
from icarus_ros.language.text import SHOWN_LITERALS, abridged
from icarus_ros.language.yaml_reader import Entry

TASK_KEYS = ("goal", "intention", "skills", "rewards", "maintain", "timeout", "queue", "priority")
MAX_REWARD = 1e9
MAX_PRIORITY = 10**9

Text = tuple[str, Place]
"""A piece of a task, and where it was written."""


@dataclass(frozen=True)
class Task:
    """An intention or a choice of skills, with goal literals or rewards of its own.

    `goal` has the goal's plain literals, and `open_goal` all the rest of it.
    `rewards` replace the domain's: a literal with variables stands for all of a concept's
    beliefs. `timeout` is in seconds, and 0 means none. With `queue`, it waits its turn by `priority`.
    """

    skills: tuple[Literal, ...]
    intended: bool = False
    goal: tuple[Fact, ...] = ()
    rewards: tuple[tuple[Literal, float], ...] = ()
    maintain: bool = False
    timeout: float = 0.0
    chosen_by_default: bool = False
    open_goal: Body = field(default_factory=Body)
    queue: bool = False
    priority: int = 0

    @property
    def has_goal(self) -> bool:
        return bool(self.goal or self.open_goal.literals or self.open_goal.tests)

    @property
    def goal_names(self) -> set[str]:
        """The objects and words in its goal."""
        terms = terms_of(*self.open_goal.literals)
        terms += [term for lookup in self.open_goal.lookups for term in lookup.terms]
        names = {term for term in terms if isinstance(term, str)}
        for _, objects in self.goal:
            names.update(objects)
        return names

    @property
    def goal_texts(self) -> list[str]:
        texts = [str(Literal(*fact)) for fact in self.goal]
        texts += [str(literal) for literal in self.open_goal.positives]
        texts += [f"(not {literal})" for literal in self.open_goal.negatives]
        return texts + [show(test) for test in self.open_goal.tests]

    def fields(self) -> dict[str, Any]:
        """The arguments of `make_task` that give this task."""
        calls = [] if self.chosen_by_default else [str(call) for call in self.skills]
        return {
            "goal": self.goal_texts,
            "intention": calls[0] if self.intended else "",
            "skills": [] if self.intended else calls,
            "rewards": {str(literal): amount for literal, amount in self.rewards},
            "maintain": self.maintain,
            "timeout": self.timeout,
            "queue": self.queue,
            "priority": self.priority,
        }

    def as_goal(self) -> str:
        """The goal of `~/task` that gives this task, as `ros2 action send_goal` takes it."""
        fields = self.fields()
        rewards = fields["rewards"].items()
        fields["rewards"] = [{"belief": belief, "amount": amount} for belief, amount in rewards]
        return json.dumps(
            {key: value for key, value in fields.items() if value}, ensure_ascii=False
        )

    def __str__(self) -> str:
        parts = [f"carry out {self.skills[0]}"] if self.intended else []
        if self.has_goal:
            verb = "maintain" if self.maintain else "achieve"
            parts.append(f"{verb} {' '.join(abridged(self.goal_texts, SHOWN_LITERALS))}")
        parts += [f"earn {amount:g} for {literal}" for literal, amount in self.rewards]
        if not parts:
            return f"earn rewards with {', '.join(skill.name for skill in self.skills)}"
        return ", ".join(parts)


def make_task(
    domain: Domain,
    *,
    goal: Iterable[str | Text] = (),
    intention: str | Text = "",
    skills: Iterable[str | Text] = (),
    rewards: Mapping[str, float] | Mapping[Text, float] | None = None,
    maintain: bool = False,
    timeout: float = 0.0,
    queue: bool = False,
    priority: int = 0,
) -> Task:
    """Check a task against its domain. Each text may come with the place where it was written.

    With neither an intention nor skills, the choice is among the domain's top-level skills.
    """
    skill_arities = {name: skill.arity for name, skill in domain.named_skills.items()}

    choices = []
    for text in _several(skills):
        choices += read_literals(text, "skills", "skill", skill_arities)
    intended = read_literals(intention, "intention", "skill", skill_arities)
    named = intended + choices
    if intended and len(named) > 1:
        raise refuse(named[1].place, "give one intention or a choice of skills, not more")
    calls = named or [open_call(name, skill_arities[name]) for name in domain.top_level]

    plain_goal, open_goal = read_goal(_forms_of(_several(goal), "goal"), domain)
    paid = _read_rewards(rewards or {}, domain.arities)
    if not 0 <= timeout < math.inf:
        raise refuse(Place("timeout"), f"expected seconds, or 0 for no limit, found {timeout}")
    if not isinstance(queue, bool):
        raise refuse(Place("queue"), f"expected True or False, found {queue!r}")
    if not isinstance(priority, int) or abs(priority) > MAX_PRIORITY:
        cause = f"expected a whole number within ±{MAX_PRIORITY:,}, found {priority!r}"
        raise refuse(Place("priority"), cause)
    return Task(
        skills=tuple(calls),
        intended=bool(intended),
        goal=plain_goal,
        rewards=paid,
        maintain=maintain,
        timeout=timeout,
        chosen_by_default=not named,
        open_goal=open_goal,
        queue=queue,
        priority=priority,
    )


def _several(texts: Iterable[str | Text]) -> Iterable[str | Text]:
    """A lone string counts as a list of one."""
    return [texts] if isinstance(texts, str) else texts


def _read_rewards(
    rewards: Mapping[str, float] | Mapping[Text, float], concepts: Arities
) -> tuple[tuple[Literal, float], ...]:
    paid = [
        (literal, float(amount))
        for text, amount in rewards.items()
        for literal in read_literals(text, "rewards", "concept", concepts)
    ]
    for literal, amount in paid:
        if len(variables(*literal.terms)) not in (0, len(literal.terms)):
            cause = "a reward is for a concept's name, or a literal of objects only"
            raise refuse(literal.place, cause)
        if not abs(amount) <= MAX_REWARD:  # NaN is refused too.
            cause = f"a reward must lie within ±{MAX_REWARD:g}, unlike {amount}"
            raise refuse(literal.place, cause)
    return tuple(paid)


def read_facts(texts: Iterable[str | Text], domain: Domain) -> dict[Fact, bool]:
    """Remembered beliefs and values, each with whether it is stated or else retracted."""
    return facts_in(_forms_of(texts, "facts"), domain)


def read_told(texts: Iterable[str | Text], domain: Domain) -> dict[Fact, bool]:
    """What the user tells: facts, and `(:free RESOURCE ...)`."""
    return told_in(_forms_of(texts, "facts"), domain)


def restate(task: Task, domain: Domain) -> Task:
    """The same task within another domain. Raises `InputError` if it makes no sense there."""
    return make_task(domain, **task.fields())


def read_task(fields: Mapping[str, Entry], domain: Domain) -> Task:
    """The task that the `TASK_KEYS` of a YAML file describe."""

    def texts(key: str) -> list[Text]:
        if key not in fields:
            return []
        return [(item.text(), item.place) for item in fields[key].items()]

    intention = fields.get("intention")
    priority = fields.get("priority")
    rewards = fields["rewards"].pairs() if "rewards" in fields else []
    return make_task(
        domain,
        goal=texts("goal"),
        intention=(intention.text(), intention.place) if intention else "",
        skills=texts("skills"),
        rewards={(key.text(), key.place): amount.number() for key, amount in rewards},
        maintain="maintain" in fields and fields["maintain"].flag(),
        timeout=fields["timeout"].number(least=0) if "timeout" in fields else 0.0,
        queue="queue" in fields and fields["queue"].flag(),
        priority=priority.integer(-MAX_PRIORITY, MAX_PRIORITY) if priority else 0,
    )


def read_literals(text: str | Text, field: str, what: str, arities: Arities) -> list[Literal]:
    """The literals in a text, each naming a `what` with the right number of arguments."""
    return [read_use(form, what, arities) for form in _read_forms(text, field, what)]


def _forms_of(texts: Iterable[str | Text], field: str) -> Iterator[Form]:
    for text in texts:
        yield from _read_forms(text, field, "concept")


def _read_forms(text: str | Text, field: str, what: str) -> list[Form]:
    """The forms in a text. If it comes with no place, errors name its `field`."""
    if isinstance(text, str):
        text = (text, Place(field))
    forms = read_forms(*text)
    if len(forms) > 1 and isinstance(forms[0], Word):
        cause = f"put a {what} and its arguments in parentheses, as in (on a b)"
        raise refuse(forms[0].place, cause)
    return forms
