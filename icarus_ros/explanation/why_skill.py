"""Answers "why not?" about any concept or skill instance, and says what state an object is in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.limits import TooLarge
from icarus_ros.cognition.selection.plans import plan_tree
from icarus_ros.cognition.selection.search import Search, at_most
from icarus_ros.cognition.value.hold_ups import may_be_held_up, runs_through
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.skill_instances import Bindings, any_objects, substitute, unify
from icarus_ros.cognition.value.step_order import schedule
from icarus_ros.cognition.value.trees import PLAN, Tree, guards_over
from icarus_ros.cognition.why_concept import (
    MAX_CLAUSES,
    MAX_DEPTH,
    ConceptReasons,
    fill,
    given_objects,
    reason_for,
)
from icarus_ros.errors import Place, refuse, unknown
from icarus_ros.explanation.standing import Row, Standing
from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Decomposition, Literal
from icarus_ros.language.task import make_task, read_literals
from icarus_ros.language.text import fold, words_of

MAX_QUESTION = 1000
NOW = "now"
"""The question about all that is in flight, waits, or is queued."""
_QUESTION = Place("question")
_NEGATION = re.compile(r"\s*\(\s*not\s*(?P<literal>\(.*\))\s*\)\s*", re.IGNORECASE | re.DOTALL)
_TEST = re.compile(r"\s*\(\s*([<>!=]=?|and|or)[\s(]", re.IGNORECASE)
_ARGUMENTS = re.compile(r"\([^\s()]+ ([^()]*)\)")  # Of each literal in a text.
_TWO_ROLES = "it would need one object in two roles"


@dataclass(frozen=True)
class Explainer:
    """Answers questions about one state, in which the task offers these `calls`.

    Each search that an answer needs may take `effort` expansions.
    """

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
        skills = make_task(agent.compiled.domain).skills
        no_task = Standing(idle=standing.idle, doubts=standing.doubts)
        return cls(agent.predictor_for(None), beliefs, skills, standing=no_task)

    def answer(self, question: str) -> str:
        """The chain of reasons, one to a line. Raises `InputError` if the question is not understood."""
        if len(question) > MAX_QUESTION:
            raise refuse(_QUESTION, f"over the limit of {MAX_QUESTION} characters")
        domain = self.predictor.compiled.domain
        arities = {name: skill.arity for name, skill in domain.named_skills.items()}
        arities |= {name: concept.arity for name, concept in domain.concepts.items()}
        scene = self.beliefs.scene
        word = fold(question.strip().strip("()").strip())
        if word not in arities:
            if word == PLAN.name:
                return "\n".join(self._about_plan())
            if word == NOW:
                return "\n".join(self._about_now())
            if word in scene:
                return scene.state(word)
            if self.beliefs.mentions(word):
                return f"{word} is not perceived, but beliefs or values name it"
            if len(word.split()) == 1 and "(" not in question:
                objects = [name for names in scene.objects.values() for name in names]
                cause = unknown("concept or skill", word, [*arities, *objects])
                raise refuse(_QUESTION, f"any object '{word}' is gone or was never seen; {cause}")
        if _TEST.match(question) and words_of(question.strip())[0] not in arities:
            return "\n".join(self._about_goal(question))
        negated = _NEGATION.fullmatch(question)
        if negated:
            return self.answer(negated["literal"])
        return "\n".join(self._about_literal(_read_question(question, arities)))

    def _about_goal(self, question: str) -> Iterator[str]:
        """A comparison, an `and` or an `or`, which is read as a goal is."""
        domain = self.predictor.compiled.domain
        task = make_task(domain, goal=[(question, _QUESTION)])
        if task.open_goal.bound:
            raise refuse(_QUESTION, "name the objects in a comparison, an and, or an or")
        reasons = ConceptReasons(domain, self.beliefs)
        for literal in [*(Literal(*fact) for fact in task.goal), *task.open_goal.negatives]:
            yield from reasons.about(literal)
        for test in task.open_goal.tests:
            yield from reasons.about_test(test)

    def _about_literal(self, literal: Literal) -> list[str]:
        domain = self.predictor.compiled.domain
        try:
            if literal.name in domain.concepts:
                lines = list(ConceptReasons(domain, self.beliefs).about(literal))
            else:
                lines = list(self._about_skill(literal))
        except TooLarge as error:
            raise refuse(_QUESTION, f"{error}; name some of its objects") from None
        return [*lines, *self._unseen(literal, lines)]

    def _unseen(self, question: Literal, lines: Sequence[str]) -> Iterator[str]:
        """The states of the unseen objects that a question or its answer is about."""
        scene = self.beliefs.scene
        named = set(question.terms)
        for arguments in _ARGUMENTS.findall(" ".join(lines)):
            named.update(fold(arguments).split())
        # What a belief rests on need not be named in it, so every missing object is.
        if len(scene.missing) <= MAX_CLAUSES:
            named.update(scene.missing)
        for name in sorted(scene.unseen):
            if name not in named:
                continue
            if name in scene.missing:
                yield f"{scene.state(name)}, so no start, verdict or success may depend on it"
            elif name in self.standing.carried:
                yield scene.state(name)
            else:
                yield f"{scene.state(name)}, so it must be seen to be grasped"

    def _search(self, calls: Sequence[Literal], state: Beliefs) -> Search:
        search = Search(self.predictor, calls, state, keep=1)
        search.advance(at_most(self.effort))
        return search

    def _search_rows(self, calls: Sequence[Literal], state: Beliefs) -> list[Row]:
        return [Row.of(each, state.scene) for each in self._search(calls, state).candidates]

    def _about_now(self) -> Iterator[str]:
        standing = self.standing
        for step, skill in standing.in_flight:
            yield f"{step} is in flight" + (
                f", as a step of {skill}" if skill not in ("", step) else ""
            )
        for waiting in standing.waiting:
            yield waiting.in_full
        if not standing.in_flight:
            yield (
                f"nothing is in flight: {standing.idle}"
                if standing.idle
                else "nothing is in flight"
            )
        yield from (doubt for doubt in standing.doubts if doubt not in standing.idle)
        for ahead, queued in enumerate(standing.queue[:MAX_CLAUSES], 1):
            state = "suspended" if queued.suspended else "queued"
            yield f"{state} at place {ahead} of {len(standing.queue)}: {queued.task}"

    def _about_plan(self) -> Iterator[str]:
        if self.plan is None:
            yield self.no_plan
            return
        predictor = self.predictor
        scene = self.beliefs.scene
        steps = self.plan.children
        cycles = [
            predictor.cycles(step.decomposition, step.objects, self.beliefs) for step in steps
        ]
        timed = [step._replace(cycles=each) for step, each in zip(steps, cycles, strict=True)]
        end = max(slot.end for slot in schedule(predictor, timed, self.beliefs))
        rate = predictor.settings.rate
        yield f"there is a plan, and what is left of it should take {end / rate:.1f} s"
        for step in timed:
            text = scene.show(step.instance)
            notes = [each.reason for each in self.standing.waiting if each.step == text]
            note = ", in flight" if step.attempt else "".join(f", {each}" for each in notes[:1])
            yield f"  {text}: {step.cycles / rate:.1f} s{note}"

    def _about_skill(self, call: Literal) -> Iterator[str]:
        standing = self.standing
        cycle_rows = [row for row in standing.all_rows if _fits(call, row.skill)]
        in_plan = self._place_in_plan(call)
        under_way = list(self._under_way(call))
        if in_plan and not cycle_rows:
            yield in_plan
            yield from under_way if self.predictor.compiled.domain.overlaps else ()
            return
        yield from under_way
        if under_way and not cycle_rows:
            return
        state = standing.state or self.beliefs
        rows = cycle_rows or self._search_rows([call], state)
        if rows:
            first, *rest = self._weighed(call, rows, state)
            rest[:0] = [*self._hold_ups(call, state), *self._kept_out(call, state)]
        else:
            first, *rest = self._inapplicable(call, state, depth=0)
        # The cycle's rows, like its state, suppose that the step in flight succeeds.
        if standing.after and (standing.state or cycle_rows):
            first = f"once {standing.after} succeeds, {first}"
        yield first
        yield from rest

    def _place_in_plan(self, call: Literal) -> str:
        """Which step of the plan a call is, or nothing if it is none."""
        if self.plan is None or variables(*call.terms):
            return ""
        planned = [step.instance for step in self.plan.children]
        if call.ground({}) not in planned:
            return ""
        number = planned.index(call.ground({})) + 1
        return f"{call} is step {number} of the {len(planned)} left in the plan"

    def _under_way(self, call: Literal) -> Iterator[str]:
        """That a call is being carried out, if it is. The call must name all its objects."""
        standing = self.standing
        learner = standing.learner
        if variables(*call.terms):
            return
        in_flight = standing.in_flight or (
            [(standing.step, standing.skill)] if standing.step else []
        )
        own = [(step, skill) for step, skill in in_flight if _fits(call, step)]
        under = [(step, skill) for step, skill in in_flight if skill and _fits(call, skill)]
        for waiting in standing.waiting:
            if waiting.skill and (_fits(call, waiting.step) or _fits(call, waiting.skill)):
                yield waiting.in_full
        if own:
            step, skill = own[0]
            within = f", as a step of {skill}" if skill and skill != step else ""
            yield f"{step} is in flight{within}"
        elif under:
            steps = " and ".join(step for step, _ in under)
            verb = "is" if len(under) == 1 else "are"
            yield f"{under[0][1]} is being carried out, and {steps} {verb} in flight"
        else:
            return
        if learner:
            yield f"  {learner} chose it, by the values that it has learned or else to explore"

    def _weighed(self, call: Literal, rows: Sequence[Row], state: Beliefs) -> Iterator[str]:
        """How the first row stands among the candidates, and then any others that the call fits."""
        own, *others = rows
        yield f"{own.skill} applies, as {' '.join(own.steps)}: {own.worth}"
        learner = self.standing.learner
        if learner:
            yield f"  {learner} is choosing, by the values that it has learned, which need not agree with A"
        elif all(offered.name != call.name for offered in self.calls):
            yield f"  the task does not choose {call.name} by itself, only as part of another skill"
        else:
            yield f"  {self._rank_in_words(own, state)}"
        for other in others:
            yield f"so does {other.skill}, as {' '.join(other.steps)}: {other.worth}"

    def _rank_in_words(self, own: Row, state: Beliefs) -> str:
        """The winner is the tree that is carried out, whatever the values of the others."""
        running = self.standing.running
        ranked = self.standing.rows or self._search_rows(self.calls, state)
        best = ranked[0] if ranked else own
        if running and not running.is_same_tree(best):
            return _against_running(own, running)
        if running is None and self.plan and self.plan.begun:
            return "the agent is carrying out a plan instead"
        return _against(own, best)

    def _kept_out(self, call: Literal, state: Beliefs) -> Iterator[str]:
        """Why other work keeps the best tree for a call from beginning."""
        restriction = self.standing.restriction
        found = self._search([call], state).candidates if restriction else []
        refusal = restriction.refusal(found[0].tree, state) if restriction and found else ""
        if refusal:
            yield f"  but {refusal}"

    def _hold_ups(self, call: Literal, state: Beliefs) -> Iterator[str]:
        """What the best tree for a call would have to wait for."""
        found = self._search([call], state).candidates if may_be_held_up(self.predictor) else []
        if not found or runs_through(self.predictor, found[0].tree, state):
            return
        reasons = ConceptReasons(self.predictor.compiled.domain, state)
        for path in found[0].tree.paths():
            step = path[0]
            text = state.scene.show(step.instance)
            for guard in guards_over(path):
                lines = list(reasons.obstacle(guard.conditions, guard.bindings))
                if lines:
                    yield f"  but a :guard halts {text}: {lines[0]}"
                    yield from (f"  {line}" for line in lines[1:])
                    return
            if self.predictor.barred.lacks_server(step.decomposition, step.objects):
                yield f"  but {text} cannot be sent just now"
                return
            if step.identity in self.predictor.barred.unchecked:
                yield f"  but it is not known whether {text} may start"
                return

    def _inapplicable(self, call: Literal, state: Beliefs, depth: int) -> Iterator[str]:
        """Why a call gives no tree in a state."""
        domain = self.predictor.compiled.domain
        search = self._search([call], state)
        text = ConceptReasons(domain, state).text(call)
        if search.needless:
            yield f"{text} is not needed: its effects hold already"
        elif not search.complete:
            yield f"no way to do {text} was found before the search was cut short"
        elif depth == MAX_DEPTH:
            yield f"{text} does not apply"
        else:
            yield f"{text} does not apply, because"
            decompositions = domain.skills[call.name].decompositions
            for decomposition in decompositions[:MAX_CLAUSES]:
                lines = self._obstacle(decomposition, call, state, depth)
                yield from reason_for(decomposition, lines, alone=len(decompositions) == 1)

    def _obstacle(
        self, decomposition: Decomposition, call: Literal, state: Beliefs, depth: int
    ) -> list[str]:
        """The first thing that keeps one decomposition from serving a call."""
        if _repeats_object(call, decomposition):
            return [_TWO_ROLES]
        reasons = ConceptReasons(self.predictor.compiled.domain, state)
        given = given_objects(decomposition, call)
        unbound = set(decomposition.parameters).difference(given, decomposition.body.bound)
        ranging = any_objects(
            decomposition, unbound.intersection(variables(*decomposition.body.tests))
        )
        body = replace(
            decomposition.body,
            percepts=decomposition.body.percepts + ranging.percepts,
            positives=decomposition.body.positives + ranging.positives,
        )
        unmet = list(reasons.obstacle(body, given))
        if not unmet:
            unmet = reasons.unmet_requirement(replace(decomposition, body=body), given)
        if unmet:
            return unmet
        barred = self._barred(decomposition, call, state)
        if barred or decomposition.action:
            return [barred or _TWO_ROLES]
        return self._stuck_subskill(decomposition, call, state, depth)

    def _matches(
        self, decomposition: Decomposition, call: Literal, state: Beliefs
    ) -> Iterator[Bindings]:
        """Each way in which a decomposition's conditions hold for a call, in the order of names."""
        instances = self.predictor.compiled.skills.instances(call.name, call.terms, state)
        for each, wanted, rows in instances:
            if each is decomposition:
                for row in sorted(rows):
                    yield dict(zip(wanted, row, strict=True))

    def _barred(self, decomposition: Decomposition, call: Literal, state: Beliefs) -> str:
        """Why an instance of a decomposition may not be used though its conditions hold, if one may not."""
        barred = self.predictor.barred
        for bindings in self._matches(decomposition, call, state):
            known = bindings.items()
            for key, objects in sorted(barred.aside | barred.waiting):
                if key == decomposition.key and known <= _bound(decomposition, objects).items():
                    if (key, objects) in barred.waiting:
                        return "a tree is waiting in it already"
                    reason = self.standing.aside.get((key, objects), "it went wrong too often")
                    return f"it has been set aside: {reason}"
        if decomposition.action and decomposition.asks:
            return "it has had its answer: its other effects hold already"
        return ""

    def _stuck_subskill(
        self, decomposition: Decomposition, call: Literal, state: Beliefs, depth: int
    ) -> list[str]:
        """Why a decomposition whose conditions hold leads nowhere, following its likeliest instance."""
        skills = self.predictor.compiled.skills
        bindings: Bindings = next(self._matches(decomposition, call, state), {})
        done: list[str] = []
        for subskill in decomposition.subskills:
            if skills.achieved(subskill.name, substitute(subskill, bindings), state):
                continue
            subcall = fill(subskill, bindings)
            found = self._search([subcall], state).candidates
            repredicted = self.predictor.repredict(found[0].tree, state) if found else None
            if repredicted is None:
                first, *rest = self._inapplicable(subcall, state, depth + 1)
                if done:
                    first = f"after {' '.join(done)}, {first}"
                return [first, *rest]
            tree = found[0].tree
            done.append(state.scene.show(tree.instance))
            bindings = unify(subskill.terms, tree.objects, bindings) or bindings
            _, state = repredicted
        return ["its subskills would need one object in two roles, or would only lead back to it"]


def _bound(decomposition: Decomposition, objects: Sequence[str]) -> Bindings:
    return dict(zip(decomposition.identifying, objects, strict=True))


def _read_question(question: str, arities: Mapping[str, int]) -> Literal:
    """The one literal in a question, whose parentheses may have been left out."""
    if "(" not in question and " " in question.strip():
        question = f"({question})"
    literals = read_literals(question, "question", "concept or skill", arities)
    if len(literals) != 1:
        raise refuse(_QUESTION, "ask about one thing, such as (on a b)")
    return literals[0]


def _fits(call: Literal, text: str) -> bool:
    """Whether a skill instance, as it is shown, is one that the call asks about."""
    name, *objects = words_of(text)
    if name != call.name or len(objects) != len(call.terms):
        return fold(text) == str(call)  # Some name has a space in it.
    pairs = zip(call.terms, objects, strict=True)
    names_agree = all(term == shown for term, shown in pairs if isinstance(term, str))
    return names_agree and unify(call.terms, objects, {}) is not None


def _repeats_object(call: Literal, decomposition: Decomposition) -> bool:
    """Whether a call gives one term to two patterns, each of which must match a different object."""
    subjects = {pattern.subject for pattern in decomposition.body.percepts}
    pairs = zip(decomposition.parameters, call.terms, strict=True)
    terms = [term for parameter, term in pairs if parameter in subjects]
    return len(set(terms)) < len(terms)


def _against(own: Row, best: Row) -> str:
    """How a candidate compares with the best."""
    if own.is_same_tree(best):
        if own.value <= 0:
            return "it is the best candidate, but its value is not above 0"
        return "it is the best candidate"
    margin = best.value - own.value
    if margin < 0:
        return f"it would beat {best.skill}, which is the best that the cycle's search had found"
    how = f"by {margin:.3g}" if margin else "in a tie, which goes to the shorter and then by name"
    return f"it loses to {best.skill} {how}: {best.worth}"


def _against_running(own: Row, running: Row) -> str:
    """How a candidate compares with the tree that is carried out, where that is not the search's best."""
    if own.is_same_tree(running):
        return "it is the tree that the agent is carrying out"
    margin = running.value - own.value
    if margin > 0:
        return f"it loses to {running.skill} by {margin:.3g}: {running.worth}"
    return (
        f"the agent is carrying out {running.skill} instead: {running.worth}; "
        "to take over, a tree must win by the switch margin, and nothing may hold it up"
    )
