"""The language's meaning, written as plainly as possible: the oracle for the compiled engine.

It tries every assignment of objects, infers everything from scratch, and prunes nothing.
"""

import math
from itertools import permutations, product

from icarus_ros.language.expressions import Variable, evaluate, variables
from icarus_ros.language.model import GOAL, Body, terms_of


def unify(terms, values, bindings):
    bindings = dict(bindings)
    for term, value in zip(terms, values, strict=True):
        if (
            value is None
            or (bindings.setdefault(term, value) if isinstance(term, Variable) else term) != value
        ):
            return None
    return bindings


def believed(literal, facts, bindings):
    fits = (unify(literal.terms, row, bindings) for name, row in facts if name == literal.name)
    return [fit for fit in fits if fit is not None]


def matches(body, percepts, facts, given):
    for chosen in permutations(percepts, len(body.percepts)):
        terms = []
        values = []
        for pattern, percept in zip(body.percepts, chosen, strict=True):
            terms += [pattern.kind, pattern.subject, *(term for _, term in pattern.attributes)]
            values += [percept.kind, percept.name]
            values += [percept.attributes.get(name) for name, _ in pattern.attributes]
        found = unify(terms, values, given)
        if found is None or any(isinstance(found[v], str) for v in body.numbers):
            continue
        candidates = [found]
        for literal in body.positives:
            candidates = [fit for c in candidates for fit in believed(literal, facts, c)]
        for bindings in candidates:
            absent = not any(believed(literal, facts, bindings) for literal in body.negatives)
            if absent and all(evaluate(test, bindings) for test in body.tests):
                yield bindings


def expected(decomposition):
    """What it expects to be added, and to be deleted."""
    return [
        tuple(literal for literal, holds in decomposition.expects if holds == wanted)
        for wanted in (True, False)
    ]


class Reference:
    """A state has the primitive and remembered beliefs, the pinned derived ones, and the removed objects."""

    def __init__(self, domain, percepts, settings, goal=(), open_goal=None, memory=()):
        self.domain = domain
        self.percepts = percepts
        self.settings = settings
        self.goal = goal
        self.open_goal = open_goal or Body()
        primitive = [
            c for c in domain.concepts.values() if not (c.derived or c.name in domain.remembered)
        ]
        perceived = {f for c in primitive for f in self.instances(c, (), percepts)}
        self.start = frozenset(perceived | set(memory)), frozenset(), frozenset()
        self.inferred = {}
        self.rewards = {}
        self.hopeful = False

    def present(self, state):
        return [percept for percept in self.percepts if percept.name not in state[2]]

    def instances(self, concept, facts, percepts):
        return {
            (concept.name, tuple(bindings[p] for p in clause.parameters))
            for clause in concept.clauses
            for bindings in matches(clause.body, percepts, facts, {})
        }

    def beliefs(self, state):
        if state not in self.inferred:
            primitives, pins, _ = state
            facts = set(primitives) | {(GOAL + name, row) for name, row in self.goal}
            for stratum in self.domain.strata:
                facts |= {fact for fact, value in pins if value and fact[0] in stratum}
                while True:
                    found = {
                        f
                        for n in stratum
                        for f in self.instances(self.domain.concepts[n], facts, self.present(state))
                    }
                    if not (new := {f for f in found - facts if (f, False) not in pins}):
                        break
                    facts |= new
            self.inferred[state] = facts
        return self.inferred[state]

    def predict(self, state, adds, deletes, removes=()):
        primitives = set(state[0])
        pins = dict(state[1])
        for fact, value in [*((f, False) for f in deletes), *((f, True) for f in adds)]:
            concept = self.domain.concepts[fact[0]]
            if not concept.derived:
                (primitives.add if value else primitives.discard)(fact)
            elif concept.tested:
                pins[fact] = value
        kept = (f for f in primitives if f[0] in self.domain.remembered or not {*f[1]} & {*removes})
        return frozenset(kept), frozenset(pins.items()), state[2] | set(removes)

    def reached(self, state):
        facts = self.beliefs(state)
        rest = self.open_goal
        wanted = self.goal or rest.positives or rest.negatives
        allowed = (self.allowed(bindings) for bindings in matches(rest, [], facts, {}))
        return bool(wanted and set(self.goal) <= facts and any(allowed))

    def allowed(self, bindings):
        """Whether the goal, with these objects for its variables, keeps to the declarations."""
        asked = [*self.goal, *(literal.ground(bindings) for literal in self.open_goal.positives)]
        for name, row in asked:  # It grows by what the definitions imply.
            clause, *others = self.domain.concepts[name].clauses
            own = dict(zip(clause.parameters, row, strict=True))
            for literal in () if others else clause.body.positives:
                known = set(variables(*literal.terms)) <= set(own)
                if known and not literal.name.startswith(GOAL) and literal.ground(own) not in asked:
                    asked.append(literal.ground(own))
        for never in self.domain.never:
            for found in matches(Body(positives=never), [], asked, {}):
                if len(set(found.values())) == len(found):
                    return False
        for concept in self.domain.acyclic:
            paths = {row for name, row in asked if name == concept}
            for _ in asked:
                paths |= {(a, d) for a, b in paths for c, d in paths if b == c}
            if any(start == end for start, end in paths):
                return False
        return True

    def reward(self, state):
        if state not in self.rewards:
            self.rewards[state] = self.total_paid(state)
        return self.rewards[state]

    def total_paid(self, state):
        facts = self.beliefs(state)
        total = sum(
            self.paid(fact, facts, self.present(state))
            for fact in facts
            if not fact[0].startswith(GOAL)
        )
        return total + self.settings.goal_reward * self.reached(state)

    def paid(self, fact, facts, percepts):
        clauses = self.domain.concepts[fact[0]].clauses
        givens = [dict(zip(clause.parameters, fact[1], strict=True)) for clause in clauses]
        amounts = [
            evaluate(clause.reward, bindings)
            for clause, given in zip(clauses, givens, strict=True)
            for bindings in matches(clause.body, percepts, facts, given)
        ]
        return max(
            amounts
            or [
                a
                for c, g in zip(clauses, givens, strict=True)
                for a in self.unmatched(c, g, percepts)
            ]
            or [0]
        )

    def unmatched(self, clause, given, percepts):
        """What a belief that is only predicted pays. Random rewards read one attribute at most."""
        if not (needed := variables(clause.reward)):
            yield clause.reward
        for pattern, percept in product(clause.body.percepts, percepts):
            if (
                pattern.kind == percept.kind
                and given.get(pattern.subject, percept.name) == percept.name
            ):
                for name, term in pattern.attributes:
                    if term in needed and isinstance(value := percept.attributes.get(name), float):
                        yield evaluate(clause.reward, {term: value})

    def achieved(self, call, bindings, state):
        if not set(variables(*call.terms)) <= set(bindings):
            return False
        arguments = call.ground(bindings)[1]
        holds = []
        for decomposition in self.domain.skills[call.name].decompositions:
            own = dict(zip(decomposition.parameters, arguments, strict=True))
            if decomposition.removes:
                return False
            adds = decomposition.adds
            deletes = decomposition.deletes
            if not (adds or deletes):
                adds, deletes = expected(decomposition)
            for literal in adds + deletes:
                if set(variables(*literal.terms)) <= set(own):
                    holds.append((literal.ground(own) in self.beliefs(state)) == (literal in adds))
                elif literal in adds:
                    return False
        return bool(holds) and all(holds)

    def expand(self, call, outer, state, ancestors, guards=()):
        """Yields (arguments, steps, C, B, d, state after) for each tree of a call."""
        for decomposition in self.domain.skills[call.name].decompositions:
            known = [outer.get(t) if isinstance(t, Variable) else t for t in call.terms]
            given = {
                p: value for p, value in zip(decomposition.parameters, known, strict=True) if value
            }
            loose = [
                p for p in decomposition.parameters
                if p not in given and p not in decomposition.body.bound and p not in terms_of(*decomposition.subskills)
            ]  # fmt: skip
            for names in product([p.name for p in self.present(state)], repeat=len(loose)):
                start = given | dict(zip(loose, names, strict=True))
                for bindings in matches(
                    decomposition.body, self.present(state), self.beliefs(state), start
                ):
                    me = (
                        decomposition.name,
                        [bindings.get(p) for p in decomposition.parameters],
                        state,
                    )
                    if not self.required(decomposition, bindings, state):
                        continue
                    own = decomposition.guards + (() if ancestors else decomposition.outer_guards)
                    over = [
                        *guards,
                        *((each.conditions, {v: bindings[v] for v in each.given}) for each in own),
                    ]
                    if self.answered(decomposition, bindings, state):
                        if 0 < len(ancestors) < self.settings.max_depth:
                            yield tuple(me[1]), (), 0, 0, 0, state
                        continue
                    if decomposition.action and not self.may_take(state, over):
                        continue
                    if me not in ancestors and len(ancestors) < self.settings.max_depth:
                        yield from self.carry_out(
                            decomposition, bindings, state, [*ancestors, me], over
                        )

    def answered(self, step, bindings, state):
        if not (step.action and step.expects):
            return False
        effects = {literal.ground(bindings): False for literal in step.deletes}
        effects |= {literal.ground(bindings): True for literal in step.adds}
        met = [(fact in self.beliefs(state)) == value for fact, value in effects.items()]
        return bool(met) and all(met)

    def may_take(self, state, guards):
        def holds(guard, state):
            conditions, given = guard
            return bool(list(matches(conditions, [], self.beliefs(state), given)))

        return all(
            holds(guard, state) or (self.hopeful and not holds(guard, self.start))
            for guard in guards
        )

    def required(self, decomposition, bindings, state):
        return bool(list(matches(decomposition.requires, [], self.beliefs(state), bindings)))

    def carry_out(self, decomposition, bindings, state, ancestors, guards):
        for bound, parts, reached in self.sequence(
            decomposition.subskills, decomposition.parameters, bindings, state, ancestors, guards
        ):
            gains, losses = expected(decomposition)
            effects = [
                [literal.ground(bound) for literal in group]
                for group in (decomposition.adds + gains, decomposition.deletes + losses)
            ]
            effects[1] += [
                literal.ground(fit)
                for literal in decomposition.clears
                for fit in believed(literal, self.beliefs(reached), bound)
            ]
            after = self.predict(reached, *effects, [bound[term] for term in decomposition.removes])
            arguments = tuple(bound[p] for p in decomposition.parameters)
            if decomposition.action:
                steps = ((decomposition.name, arguments),)
                during = 0
                cycles = max(1, decomposition.duration * self.settings.rate) / decomposition.success
            else:
                steps = sum((part[0] for part in parts), ())
                lengths = [part[2] for part in parts]
                cycles = max(lengths, default=0) if decomposition.together else sum(lengths)
                later = [sum(part[2] for part in parts[j + 1 :]) for j in range(len(parts))]
                during = sum(part[1] * (wait or 1) for part, wait in zip(parts, later, strict=True))
            yield arguments, steps, self.reward(after) - self.reward(state), during, cycles, after

    def sequence(self, calls, parameters, bindings, state, ancestors, guards):
        *outer, (name, _, entered) = ancestors
        ancestors = [*outer, (name, [bindings.get(p) for p in parameters], entered)]
        if not calls:
            yield bindings, [], state
        elif self.achieved(calls[0], bindings, state):
            yield from self.sequence(calls[1:], parameters, bindings, state, ancestors, guards)
        else:
            for arguments, steps, change, _, cycles, after in self.expand(
                calls[0], bindings, state, ancestors, guards
            ):
                if (bound := unify(calls[0].terms, arguments, bindings)) is not None:
                    for final, parts, end in self.sequence(
                        calls[1:], parameters, bound, after, ancestors, guards
                    ):
                        yield final, [(steps, change, cycles)] * bool(steps) + parts, end

    def values(self, calls):
        """The best A of each skill instance with each list of steps. Hope comes in only if none is above 0."""
        self.hopeful = False
        free = self.all_values(calls)
        if any(round(value, 9) > 0 for value in free.values()):
            return free
        self.hopeful = True
        hoped = self.all_values(calls)
        return free | {
            key: value for key, value in hoped.items() if round(value, 9) > 0 or not free
        }

    def all_values(self, calls):
        horizon = self.settings.horizon * self.settings.rate
        best = {}
        for call in (call for call in calls if not self.achieved(call, {}, self.start)):
            for arguments, steps, change, during, cycles, _ in self.expand(
                call, {}, self.start, []
            ):
                if steps and unify(call.terms, arguments, {}) is not None:
                    key = (call.name, arguments), steps
                    best[key] = max(
                        best.get(key, -math.inf), (change * horizon + during) / (cycles + horizon)
                    )
        return best
