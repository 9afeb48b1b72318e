"""Answers "why not?" about any concept or skill instance, and says what state an object is in."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.limits import TooLarge
from icarus_ros.cognition.selection.plans import plan_tree
from icarus_ros.cognition.selection.search import Search, at_most
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.skill_instances import Bindings, substitute, unify
from icarus_ros.cognition.value.trees import PLAN, Tree
from icarus_ros.errors import Place, refuse, unknown
from icarus_ros.explanation.standing import Row, Standing
from icarus_ros.explanation.why_concept import (
    MAX_CLAUSES,
    MAX_DEPTH,
    ConceptReasons,
    fill,
    indented,
)
from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Decomposition, Literal
from icarus_ros.language.task import make_task, read_literals
from icarus_ros.language.text import fold, words_of

MAX_QUESTION = 1000
_TWO_ROLES = "it would need one object in two roles"


@dataclass(frozen=True)
class Explainer:
    """Answers for a state in which the task offers these `calls`. Each search has `effort` expansions."""

    predictor: Predictor
    beliefs: Beliefs
    calls: Sequence[Literal]
    effort: int = 20_000
    plan: Tree | None = None
    no_plan: str = "no plan is running"
    standing: Standing = field(default_factory=Standing)

    @classmethod
    def of(cls, agent: Agent, cycle: Cycle) -> "Explainer":
        """For the agent's last cycle. With no task, it supposes the default one."""
        beliefs = cycle.beliefs
        standing = Standing.of(agent, cycle)
        task = agent.executor.task or agent.executor.ended_task
        if task:
            explainer = cls(task.predictor, beliefs, task.given.skills, standing=standing)
            for activity in task.activities:
                if activity.tree.decomposition is PLAN:
                    return replace(explainer, plan=activity.tree)
            steps = task.planning.steps
            if steps:
                return replace(explainer, plan=plan_tree(agent.compiled.domain, task.given, steps))
            reason = "the planner is at work" if task.planning.pending else task.planning.failure
            return replace(explainer, no_plan=reason or explainer.no_plan)
        return cls(agent.predictor_for(None), beliefs, make_task(agent.compiled.domain).skills)

    def answer(self, question: str) -> str:
        """The chain of reasons, one to a line. Raises `InputError` if the question is not understood."""
        domain = self.predictor.compiled.domain
        if len(question) > MAX_QUESTION:
            raise refuse(Place("question"), f"over the limit of {MAX_QUESTION} characters")
        arities = {name: skill.arity for name, skill in domain.skills.items()}
        arities |= {name: concept.arity for name, concept in domain.concepts.items()}
        scene = self.beliefs.scene
        word = fold(question.strip().strip("()").strip())
        if word == PLAN.name and word not in arities:
            return "\n".join(self._about_plan())
        if word in scene and word not in arities:
            return scene.state(word)
        if word and word not in arities and len(word.split()) == 1 and "(" not in question:
            names = [*arities, *(key for keys in scene.objects.values() for key in keys)]
            cause = unknown("concept or skill", word, names)
            raise refuse(
                Place("question"), f"any object '{word}' is gone or was never seen; {cause}"
            )
        if negated := re.fullmatch(r"\s*\(\s*not\s*(\(.*\))\s*\)\s*", question, re.I | re.S):
            return self.answer(negated[1])
        text = question if "(" in question or " " not in question.strip() else f"({question})"
        literals = read_literals(text, "question", "concept or skill", arities)
        if len(literals) != 1:
            raise refuse(Place("question"), "ask about one thing, such as (on a b)")
        try:
            if literals[0].name in domain.concepts:
                lines = list(ConceptReasons(domain, self.beliefs).about(literals[0]))
            else:
                lines = list(self._about_skill(literals[0]))
        except TooLarge as error:
            raise refuse(Place("question"), f"{error}; name some of its objects") from None
        return "\n".join([*lines, *self._unseen(literals[0], lines)])

    def _unseen(self, question: Literal, lines: Sequence[str]) -> Iterator[str]:
        """The states of the unseen objects that a question or its answer is about."""
        scene = self.beliefs.scene
        literals = re.findall(r"\([^\s()]+ ([^()]*)\)", " ".join(lines))
        named = {*question.terms, *fold(" ".join(literals)).split()}
        for key in sorted(scene.unseen):
            # What a belief rests on need not be named in it, so every missing object is.
            if key in named or (key in scene.missing and len(scene.missing) <= MAX_CLAUSES):
                limit = (
                    "no start, verdict or success rests on it"
                    if key in scene.missing
                    else "it must be seen to be grasped" * (key not in self.standing.carried)
                )
                yield scene.state(key) + f", so {limit}" * bool(limit)

    def _search(self, calls: Sequence[Literal], state: Beliefs) -> Search:
        search = Search(self.predictor, calls, state, keep=1)
        search.advance(at_most(self.effort))
        return search

    def _about_plan(self) -> Iterator[str]:
        if self.plan is None:
            yield self.no_plan
            return
        predictor = self.predictor
        scene = self.beliefs.scene
        steps = self.plan.children
        cycles = [predictor.cycles(step.decomposition, step.objects, scene) for step in steps]
        seconds = [each / predictor.settings.rate for each in cycles]
        yield f"there is a plan, and what is left of it should take {sum(seconds):.1f} s"
        for step, taken in zip(steps, seconds, strict=True):
            yield f"  {scene.show(step.instance)}: {taken:.1f} s"

    def _about_skill(self, call: Literal) -> Iterator[str]:
        planned = [step.instance for step in self.plan.children] if self.plan else []
        if (
            not variables(*call.terms)
            and call.ground({}) in planned
            and not any(_fits(call, row.skill) for row in self.standing.rows)
        ):
            number = planned.index(call.ground({})) + 1
            yield f"{call} is step {number} of the {len(planned)} left in the plan"
            return
        standing = self.standing
        rows = [row for row in standing.rows if _fits(call, row.skill)]
        if under_way := list(self._under_way(call)):
            yield from under_way
        if under_way and not rows:
            return
        state = standing.state or self.beliefs
        found = [] if rows else self._search([call], state).candidates
        if rows := rows or [Row.of(candidate, state.scene) for candidate in found]:
            first, *rest = self._weighed(call, rows, state)
        else:
            first, *rest = self._inapplicable(call, state, 0)
        supposed = standing.after and (standing.state or (not found and rows))
        yield f"once {standing.after} succeeds, {first}" if supposed else first
        yield from rest

    def _under_way(self, call: Literal) -> Iterator[str]:
        """Only a question that names all its objects is about what is being done."""
        skill = self.standing.skill
        step = self.standing.step
        learner = self.standing.learner
        if variables(*call.terms):
            return
        if step and _fits(call, step):
            yield f"{step} is in flight" + f", as a step of {skill}" * (skill != step)
        elif step and _fits(call, skill):
            yield f"{skill} is being carried out, and {step} is in flight"
        else:
            return
        if learner:
            yield f"  {learner} chose it, by the values that it has learned or else to explore"

    def _weighed(self, call: Literal, rows: Sequence[Row], state: Beliefs) -> Iterator[str]:
        """How the first row stands among the candidates, and then any others that the call fits."""
        own, *others = rows
        yield f"{own.skill} applies, as {' '.join(own.steps)}: {own.worth}"
        if learner := self.standing.learner:
            yield f"  {learner} is choosing, by the values that it has learned, which need not agree with A"
        elif all(offered.name != call.name for offered in self.calls):
            yield f"  the task does not choose {call.name} by itself, only as part of another skill"
        else:
            found = () if self.standing.rows else self._search(self.calls, state).candidates
            best = [*self.standing.rows, *(Row.of(each, state.scene) for each in found), own][0]
            yield f"  {_against(own, best)}"
        for other in others:
            yield f"so does {other.skill}, as {' '.join(other.steps)}: {other.worth}"

    def _inapplicable(self, call: Literal, state: Beliefs, depth: int) -> Iterator[str]:
        compiled = self.predictor.compiled
        reasons = ConceptReasons(compiled.domain, state)
        search = self._search([call], state)
        text = reasons.text(call)
        if search.needless:
            yield f"{text} is not needed: its effects hold already"
        elif not search.complete:
            yield f"no way to do {text} was found before the search was cut short"
        elif depth == MAX_DEPTH:
            yield f"{text} does not apply"
        else:
            yield f"{text} does not apply, because"
            decompositions = compiled.domain.skills[call.name].decompositions
            for decomposition in decompositions[:MAX_CLAUSES]:
                given = {
                    p: t
                    for p, t in zip(decomposition.parameters, call.terms, strict=True)
                    if isinstance(t, str)
                }
                first, *rest = (
                    [_TWO_ROLES] * _repeats_object(call, decomposition)
                    or list(reasons.obstacle(decomposition.body, given))
                    or reasons.unmet_requirement(decomposition, given)
                    or self._inside(decomposition, call, state, depth)
                )
                yield (
                    f"  by line {decomposition.place.line}: {first}"
                    if decompositions[1:]
                    else f"  {first}"
                )
                yield from indented(iter(rest))

    def _barred(self, decomposition: Decomposition, call: Literal, state: Beliefs) -> str:
        """Why no instance of a primitive decomposition can be taken, though its conditions hold."""
        instances = self.predictor.compiled.skills.instances(call.name, call.terms, state)
        for each, wanted, rows in instances:
            for row in sorted(rows) if each is decomposition else ():
                objects = tuple(
                    map(dict(zip(wanted, row, strict=True)).__getitem__, each.identifying)
                )
                if unify(call.terms, objects, {}) is None:
                    continue
                if (step := (each.key, objects)) in self.predictor.barred.waiting:
                    return "a tree is waiting in it already"
                return (
                    f"it has been set aside: {self.standing.aside.get(step, 'it kept going wrong')}"
                )
        return _TWO_ROLES

    def _inside(
        self, decomposition: Decomposition, call: Literal, state: Beliefs, depth: int
    ) -> list[str]:
        """Why a decomposition whose conditions hold leads nowhere, following its likeliest instance."""
        skills = self.predictor.compiled.skills
        if decomposition.action and self.predictor.barred.bars_action(decomposition):
            return [f"{decomposition.action.name} cannot be sent just now"]
        if decomposition.action:
            return [self._barred(decomposition, call, state)]
        matches = [
            (wanted, min(rows))
            for w, wanted, rows in skills.instances(call.name, call.terms, state)
            if w is decomposition
        ]
        bindings: Bindings = dict(zip(*matches[0], strict=True)) if matches else {}
        done: list[str] = []
        for subskill in decomposition.subskills:
            if skills.achieved(subskill.name, substitute(subskill, bindings), state):
                continue
            found = self._search([fill(subskill, bindings)], state).candidates
            repredicted = self.predictor.repredict(found[0].tree, state) if found else None
            if repredicted is None:
                first, *rest = self._inapplicable(fill(subskill, bindings), state, depth + 1)
                return [f"after {' '.join(done)}, {first}" if done else first, *rest]
            done.append(state.scene.show(found[0].tree.instance))
            bindings = unify(subskill.terms, found[0].tree.objects, bindings) or bindings
            state = repredicted[1]
        return ["its subskills would need one object in two roles, or would only lead back to it"]


def _fits(call: Literal, text: str) -> bool:
    """Whether a skill instance, as it is shown, is one that the call asks about."""
    name, *objects = words_of(text)
    if name != call.name or len(objects) != len(call.terms):
        return fold(text) == str(call)  # Some name has a space in it.
    named = all(t == o for t, o in zip(call.terms, objects, strict=True) if isinstance(t, str))
    return named and unify(call.terms, objects, {}) is not None


def _repeats_object(call: Literal, decomposition: Decomposition) -> bool:
    """Whether it gives one term to two patterns, each of which must match a different object."""
    subjects = {pattern.subject for pattern in decomposition.body.percepts}
    terms = [t for p, t in zip(decomposition.parameters, call.terms, strict=True) if p in subjects]
    return len(set(terms)) < len(terms)


def _against(own: Row, best: Row) -> str:
    if own[:2] == best[:2]:
        return "it is the best candidate" + ", but its value is not above 0" * (own.value <= 0)
    if (margin := best.value - own.value) < 0:
        return f"it would beat {best.skill}, which is the best that the cycle's search had found"
    how = f"by {margin:.3g}" if margin else "in a tie, which goes to the shorter and then by name"
    return f"it loses to {best.skill} {how}: {best.worth}"
