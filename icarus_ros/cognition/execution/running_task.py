"""One task under way: which tree is running, and when the task is over."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.cycle import Assign, Ending, Result
from icarus_ros.cognition.execution.certainty import Certainty
from icarus_ros.cognition.execution.goal_checks import contradiction, needed_objects
from icarus_ros.cognition.execution.handling import SOMETHING, held
from icarus_ros.cognition.execution.reloading import carry_over
from icarus_ros.cognition.execution.retries import Retries
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.choice import Alternatives, Chooser, HighestValue
from icarus_ros.cognition.selection.search import Allowance, Search, at_most
from icarus_ros.cognition.selection.search_cache import SearchCache, SearchResult
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.prediction import Estimator, Predictor
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.cognition.value.trees import Candidate, Tree
from icarus_ros.errors import likeliest
from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Fact, Literal

_SECOND_LOOK = 1000
_EMPTY = "the scene has nothing that the task is about"


@dataclass(frozen=True)
class Decision:
    """The tree to go on with, or the reason to idle, which may also be the task's `result`."""

    choice: Candidate | None = None
    reason: str = ""
    result: Result | None = None
    searched: SearchResult | None = None


@dataclass
class Progress:
    """How far a task has come. It is `cut_short` while no tree has followed one that a reload dropped."""

    began: float
    attempts: int = 0
    carried_out: bool = False
    faltered: bool = False
    idle_since: float | None = None
    unserved_since: float | None = None
    unserved_step: str = ""
    cut_short: str = ""


class RunningTask:
    """Decides what a task needs next. It never starts or stops an attempt itself."""

    def __init__(
        self,
        assignment: Assign,
        now: float,
        compiled: CompiledDomain,
        estimator: Estimator,
        chooser: Chooser,
        settings: Settings,
        expected: Collection[str] = (),
    ) -> None:
        self.id, self.task = assignment.id, assignment.task
        self.progress = Progress(now)
        self.retries = Retries()
        rewards = Rewards(compiled.domain, self.task, settings.goal_reward)
        self.predictor = Predictor(
            compiled, rewards, estimator, settings, self.retries.aside, self.retries.unserved
        )
        self.tree: Tree | None = None
        self.done: tuple[str, ...] = ()
        # An intention leaves nothing to learn by trial: it is carried out by its value.
        self._chooser = HighestValue(settings.switch_margin) if self.task.intended else chooser
        self._settings = settings
        self._needed = needed_objects(self.task.goal, compiled.domain).difference(expected)
        self._contradiction: list[Fact] | None = None
        self._searches = SearchCache(self.predictor, self.task, self._chooser.candidates_needed)

    def foresee(self, beliefs: Beliefs, allowance: Allowance) -> SearchResult:
        """The options that would follow the success of the step in flight."""
        ending, remainder = self.tree.after_first_step() if self.tree else ([], None)
        return self._searches.look(beliefs, ending, remainder, allowance)

    def decide(
        self, beliefs: Beliefs, certainty: Certainty, now: float, allowance: Allowance
    ) -> Decision:
        """What to do, with nothing in flight."""
        task, progress = self.task, self.progress
        self.retries.resume(beliefs.scene)
        stalled = self._stalled(beliefs)
        if self.predictor.rewards.reached(beliefs) and not stalled:
            # A goal can come true half-way through a tree, with something still in the hand.
            running = (
                self._searches.look(beliefs, (), self.tree, at_most(0)).alternatives.running
                if self.tree
                else None
            )
            if running and running.value > 0:
                return Decision(running)
            if progress.cut_short and not task.maintain:
                return Decision(reason=progress.cut_short, result=Result.FAILED)
            if doubt := self._doubt(
                "the goal holds", dict.fromkeys(task.goal, True), beliefs, certainty
            ):
                return self._await(doubt, now)
            self._chooser.goal_reached(Alternatives(beliefs, self.predictor, task))
            self.retries.clear()
            self.tree, self.done, progress.idle_since = None, (), None
            return self._rest("the goal holds", Result.SUCCEEDED)
        if self._contradiction is None:
            domain = self.predictor.compiled.domain
            self._contradiction = contradiction(task.goal, domain, beliefs.scene)
        if self._contradiction:
            literals = " ".join(map(beliefs.scene.show, self._contradiction))
            return Decision(reason=f"the goal can never hold: {literals}", result=Result.FAILED)
        if (
            task.maintain
            and self.retries.aside
            and now - self.retries.since >= self._settings.retry_after
        ):
            self.retries.clear()
        searched = self._searches.look(beliefs, (), self.tree, allowance)
        if task.intended and not task.goal and not stalled:
            needless = searched.search.needless and searched.alternatives.running is None
            carried_out, done = (
                progress.carried_out and not task.maintain,
                f"{task.skills[0]} is done",
            )
            if needless or searched.fulfilled or carried_out:
                aims = self.predictor.compiled.skills.aims(
                    task.skills[0].name, task.skills[0].terms
                )
                if not carried_out and (doubt := self._doubt(done, aims, beliefs, certainty)):
                    return self._await(doubt, now)
                self.tree, self.done, progress.idle_since = None, (), None
                return self._rest(done, Result.SUCCEEDED)
        choice = self._chooser.choose(replace(searched.alternatives, faltered=progress.faltered))
        if choice is None and self.retries.unserved:
            progress.idle_since = None
            causes = "; ".join(dict.fromkeys(self.retries.unserved.values()))
            return Decision(
                reason=f"cannot start {progress.unserved_step}: {causes}", searched=searched
            )
        if choice and (unknown := self._unknown_objects(beliefs.scene, choice)):
            return replace(self.hold_up(unknown, now), searched=searched)
        if choice is None or choice is not searched.alternatives.running:
            self.tree, self.done = None, ()
        if choice:
            progress.idle_since = None
            return Decision(choice, searched=searched)
        return replace(self._give_up(beliefs, certainty, searched, now), searched=searched)

    def begin(self, choice: Candidate) -> None:
        """The first step of `choice` has been started."""
        self.tree = choice.tree.begun()
        self.progress.attempts += 1
        self.progress.unserved_since, self.progress.cut_short = None, ""

    def wait_for_server(self, step: str, unavailable: Mapping[str, str], now: float) -> None:
        """The chosen step cannot be sent. After a while, trees that can be get their turn."""
        progress = self.progress
        if progress.unserved_since is None:
            progress.unserved_since = now
        elif abs(now - progress.unserved_since) >= self._settings.accept_timeout:
            self.retries.unserved.update(unavailable)
            progress.unserved_since, progress.unserved_step = None, step

    def hold_up(self, reason: str, now: float) -> Decision:
        """Idle, and fail if that goes on for longer than the agent's patience."""
        if self.progress.idle_since is None:
            self.progress.idle_since = now
        patient = self.task.maintain or now - self.progress.idle_since < self._settings.patience
        return Decision(reason=reason, result=None if patient else Result.FAILED)

    def take_over(self, old: "RunningTask", scene: Scene) -> None:
        """Go on with a task that was begun in another domain."""
        self.progress = old.progress
        if old.tree and (tree := carry_over(old.tree, self.predictor.compiled.domain)):
            self.tree, self.done = tree, old.done
        elif old.tree and old.done:
            skill = scene.show(old.tree.instance)
            self.progress.cut_short = f"the rest of {skill} does not fit the reloaded domain"

    def conclude(self, step: Tree, attempt: Attempt, now: float) -> None:
        """The step in flight has ended."""
        self._chooser.observe(attempt)
        self.progress.faltered = attempt.verdict is not Verdict.SUCCEEDED
        if attempt.verdict is Verdict.SUCCEEDED:
            self.retries.forgive(step.identity)
            self.tree = self.tree.after_first_step()[1] if self.tree else None
            self.done = (*self.done, attempt.step) if self.tree else ()
            self.progress.carried_out = self.tree is None
        elif attempt.verdict is not Verdict.CANCELLED:
            tries = self._settings.max_tries
            reason = f"{attempt.step} after {tries} tries, last {attempt.verdict.value}: {attempt.reason}"
            self.retries.strike(step.identity, reason, tries, now)

    def ending(self, result: Result, reason: str, now: float) -> Ending:
        return Ending(
            self.id, result, reason, self.progress.attempts, round(now - self.progress.began, 6)
        )

    def left_undone(self, beliefs: Beliefs) -> str:
        """Where an interrupted tree stands: what its next step would have changed."""
        if self.tree is None:
            return ""
        step, show = next(self.tree.steps()), beliefs.scene.show
        deletes = [literal.ground(step.bindings) for literal in step.decomposition.deletes]
        still = " ".join(show(fact) for fact in deletes if fact in beliefs)
        return f"; stopped short of {show(step.instance)}" + (f", with {still}" if still else "")

    def _stalled(self, beliefs: Beliefs) -> bool:
        """Whether the running tree would go on, but for a server."""
        if not (self.tree and self.retries.unserved):
            return False
        return replace(self.predictor, unserved=()).repredict(self.tree, beliefs) is not None

    def _unknown_objects(self, scene: Scene, choice: Candidate) -> str:
        """Why a task must not begin with a tree. One that is about such an object may go and find it."""
        unknown = (
            [] if self.progress.attempts else sorted(n for n in self._needed if n not in scene)
        )
        if not unknown or any(name in step.objects for name in unknown for step in choice.steps):
            return ""
        likely = likeliest(unknown[0], [key for keys in scene.objects.values() for key in keys])
        hint = f"; did you mean '{scene.spell(likely)}'?" if likely else ""
        return f"not perceived: {', '.join(unknown)}, which the goal names{hint}"

    def _rest(self, reason: str, result: Result) -> Decision:
        return Decision(reason=reason, result=None if self.task.maintain else result)

    def _doubt(
        self, claim: str, facts: Mapping[Fact, bool], beliefs: Beliefs, certainty: Certainty
    ) -> str:
        """Why success cannot be claimed on the strength of `facts`, though they are believed."""
        scene = beliefs.scene
        if not scene.tables:
            return _EMPTY
        if awaited := certainty.awaited_by(facts):
            return _waiting_for(awaited, claim, scene)
        if not certainty.confirms(lambda b: all((f in b) == (f in beliefs) for f in facts)):
            return f"waiting for beliefs to settle before saying that {claim}"
        return ""

    def _await(self, doubt: str, now: float) -> Decision:
        """Idle until a doubt is over, and fail if it lasts."""
        if self.progress.idle_since is None:
            self.progress.idle_since = now
        if self.task.maintain or now - self.progress.idle_since < self._settings.unseen_timeout:
            return Decision(reason=doubt)
        return Decision(
            reason=f"it stayed unknown whether the task is done; {doubt}", result=Result.FAILED
        )

    def _give_up(
        self, beliefs: Beliefs, certainty: Certainty, searched: SearchResult, now: float
    ) -> Decision:
        """Idle, and end the task if that has gone on for long enough."""
        if not self.progress.attempts and SOMETHING in held(beliefs.scene):
            self.progress.idle_since = None
            return Decision(reason="waiting for the hand to be emptied of an unknown object")
        decision = self.hold_up(self._why_nothing(beliefs, searched), now)
        if not (decision.result and searched.search.finished):
            return Decision(reason=decision.reason)
        if self.task.goal or self.task.intended or searched.cut or self._hindered(beliefs):
            return decision
        if not self.progress.attempts and self._nothing_to_work_on(beliefs.scene):
            return Decision(reason=_EMPTY, result=Result.FAILED)
        done = "nothing is left worth doing"
        if awaited := certainty.awaited_by_reward():
            return self._await(_waiting_for(awaited, done, beliefs.scene), now)
        offered = [literal for literal, amount in self.task.rewards if amount > 0]
        if offered and not any(_earned(literal, beliefs) for literal in offered):
            reason = f"none of the task's rewards was earned: {decision.reason}"
            return Decision(reason=reason, result=Result.FAILED)
        return Decision(reason=done, result=Result.SUCCEEDED)

    def _nothing_to_work_on(self, scene: Scene) -> bool:
        """Whether the scene is empty, or lacks the kinds of object that every reward is about."""
        ranges = self.predictor.rewards.ranges(scene)
        paying = {name for name, (_, most) in ranges.items() if most > 0}
        possible = self.predictor.compiled.domain.possible(scene.tables.keys())
        return not scene.tables or (bool(paying) and paying.isdisjoint(possible))

    def _hindered(self, beliefs: Beliefs) -> bool:
        """Whether something would be worth doing, had it not been set aside."""
        if not self.retries.aside:
            return False
        search = Search(replace(self.predictor, aside=()), self.task.skills, beliefs, keep=1)
        search.advance(at_most(_SECOND_LOOK))
        return not search.complete or any(candidate.value > 0 for candidate in search.candidates)

    def _why_nothing(self, beliefs: Beliefs, searched: SearchResult) -> str:
        scene, candidates = beliefs.scene, searched.alternatives.candidates
        if self._chooser.candidates_needed == 0:
            hint = "; with epsilon at 0 it may not have learned this situation"
            reasons = ["the learner finds nothing to do" + hint * (not self._settings.epsilon)]
        elif candidates:
            best = scene.show(candidates[0].tree.instance)
            reasons = [f"nothing is worth doing: the best, {best}, has no value above 0"]
        else:
            wanted = [str(call) if self.task.intended else call.name for call in self.task.skills]
            reasons = [f"no instance of {' or '.join(wanted) or 'any skill'} applies"]
        if unmet := [fact for fact in self.task.goal if fact not in beliefs]:
            reasons.append(f"still wanted: {' '.join(map(scene.show, unmet))}")
        if missing := sorted({name for _, row in unmet for name in row if name not in scene}):
            reasons.append(f"not perceived: {', '.join(missing)}")
        if causes := scene.causes(sorted(scene.missing)):
            reasons.append(causes.removeprefix(": "))
        if searched.cut:
            reasons.append(f"not every tree was tried, as {searched.cut}")
        if self.retries.aside:
            reasons.append(str(self.retries))
        return "; ".join(reasons)


def _earned(literal: Literal, beliefs: Beliefs) -> bool:
    return (
        bool(beliefs[literal.name]) if variables(*literal.terms) else literal.ground({}) in beliefs
    )


def _waiting_for(awaited: list[str], claim: str, scene: Scene) -> str:
    names = ", ".join(map(scene.spell, awaited))
    return f"waiting to see {names} before saying that {claim}{scene.causes(awaited)}"
