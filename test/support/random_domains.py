"""Seeded random domains and scenes that use the whole language."""

import re

from icarus_ros.language.domain import parse_domain
from icarus_ros.language.percepts import Percept

KINDS = ("k", "k", "m")
VARIABLES = ("?a", "?b", "?c")


def random_percepts(rng, count=4):
    names = [f"o{i}" for i in range(count)]
    percepts = []
    for index, name in enumerate(names):
        attributes = {axis: rng.randrange(5) / 2 for axis in "xy"}
        attributes |= {"link": rng.choice(names), "tag": rng.choice(["red", "blue"])}
        if rng.random() < 0.1:
            del attributes[rng.choice("xy")]
        elif rng.random() < 0.05:
            attributes["x"] = "far"
        percepts.append(Percept(KINDS[index % 3], name, attributes))
    return percepts


def random_fact(rng, domain, percepts):
    concept = rng.choice(list(domain.concepts.values()))
    return concept.name, tuple(rng.choice(percepts).name for _ in range(concept.arity))


def random_goal(rng, domain):
    """Literals with negations and variables, as text."""
    arities = {name: concept.arity for name, concept in domain.concepts.items()}
    literals = [
        _literal(rng, arities, ["?a", "?b", "o1", "o2"])[0] for _ in range(rng.choice([1, 2]))
    ]
    return [rng.choice([literal, f"(not {literal})"]) for literal in literals]


def random_domain(rng, jobs=False):
    """With `jobs`, it also remembers, waits and removes objects."""
    primitive = {f"p{i}": rng.choice([0, 1, 1, 2, 2]) for i in range(3)}
    concepts = dict(primitive)
    lines = []
    for name, arity in primitive.items():
        lines += [_primitive(rng, name, arity) for _ in range(rng.choice([1, 1, 2]))]
    for name in ("r0", "r1") if jobs else ():
        concepts[name] = primitive[name] = arity = rng.choice([0, 1, 1, 2])
        parameters = " ".join(VARIABLES[:arity])
        reward = _reward(rng, ())
        lines.append(f"({name} ({parameters}) :remembered true :reward {reward})")
    for index in range(3):
        group = {f"d{index}{s}": rng.choice([0, 1, 1, 2]) for s in "ab"[: rng.choice([1, 1, 2])]}
        for name, arity in group.items():
            lines.append(_derived(rng, name, arity, concepts, concepts))
            if rng.random() < 0.5:
                lines.append(_derived(rng, name, arity, concepts | group | group, concepts))
        concepts |= group
    skills = {f"s{i}": rng.choice([1, 1, 2]) for i in range(2)}
    for name, arity in skills.items():
        lines += [
            _action(rng, name, arity, concepts, primitive, i) for i in range(rng.choice([1, 1, 2]))
        ]
        if jobs:
            cleared = _literal(rng, primitive, ["?a", "?every", "?each"])[0]
            action = rng.choice(
                ["((*act ?a)) :removes (?a)", "((*wait 1))", f"((*act ?a)) :clears ({cleared})"]
            )
            lines[-1] = lines[-1].replace("((*act ?a))", action)
    skills["h0"] = 1
    lines += [_method(rng, "h0", 1, concepts, skills) for _ in range(rng.choice([1, 2]))]
    lines.append(_method(rng, "top", rng.choice([0, 1, 2]), concepts, skills))
    return "\n".join(lines)


def with_requirements(rng, text):
    """A random domain with `:requires` on its primitive skills. Some share a variable with `:conds`."""
    arities = {name: concept.arity for name, concept in parse_domain(text).concepts.items()}

    def required(_):
        terms = ["?a", "?a", "?b", "?other", "?some"]
        conditions = [_condition(rng, arities, terms) for _ in range(rng.choice([1, 2]))]
        return f":requires ({' '.join(conditions)}) :action"

    return re.sub(":action", required, text)


def with_recovery(rng, text):
    """A random domain with `:guard` and `:expects` on some skills."""
    arities = {name: concept.arity for name, concept in parse_domain(text).concepts.items()}
    lines = []
    for line in text.splitlines():
        fields = ""
        perceived = re.findall(r"\([km] (\?\w)\)", line)
        if ":action" in line or ":skills" in line:
            if rng.random() < 0.5:
                fields += f" :guard ({_condition(rng, arities, [*perceived, '?nobody'])})"
            if rng.random() < 0.3:
                fields += f" :expects ({_condition(rng, arities, perceived)})"
        lines.append(f"{line[:-1]}{fields})")
    return "\n".join(lines)


def with_together(rng, text):
    """A random domain in which some skills run their first two subskills side by side."""
    pair = re.compile(r":skills \((\([^()]*\) \([^()]*\))")
    return pair.sub(
        lambda found: f":skills ((:together {found[1]})" if rng.random() < 0.7 else found[0], text
    )


def with_prohibitions(rng, text, goal):
    """A random domain with a `:never`, and perhaps an `:acyclic`, on concepts that a goal names."""
    concepts = parse_domain(text).concepts
    arities = {name: c.arity for name, c in concepts.items() if f"({name}" in " ".join(goal)}
    never = [_literal(rng, arities, [*VARIABLES, "o3"])[0] for _ in range(rng.choice([1, 2, 2]))]
    acyclic = [name for name, arity in arities.items() if arity == 2 and rng.random() < 0.5]
    return f"{text}\n(:never {' '.join(never)}) (:acyclic {' '.join(acyclic)})"


def _literal(rng, names, terms):
    name = rng.choice(list(names))
    chosen = [
        rng.choice(terms) if terms and rng.random() < 0.93 else "o0" for _ in range(names[name])
    ]
    return f"({' '.join([name, *chosen])})", {term for term in chosen if term[0] == "?"}


def _patterns(rng, subjects):
    return " ".join(
        f"({rng.choice(KINDS)} {v} x {v}x y {v}y{_extra(rng, subjects)})" for v in subjects
    )


def _extra(rng, subjects):
    return rng.choice(["", "", "", "", " tag red", " tag ?t", f" link {rng.choice(subjects)}"])


def _test(rng, subjects):
    a = rng.choice(subjects)
    b = rng.choice(subjects)
    limit = rng.choice([0, 0.5, 1, 1.2])
    return rng.choice(
        [
            f"(< (abs (- {a}x {b}x)) {limit + 0.5})",
            f"(<= (abs (- {a}y (+ {b}y (* 0.5 {b}x)))) {limit})",
            f"(> {limit + 0.5} (abs (- {a}y {b}x 0.5)))",
            f"(< (hypot (- {a}x {b}x) (- {a}y {b}y)) {limit + 0.5})",
            f"(<= (abs (- {b}y {a}y)) {limit})",
            f"(equal {a}x {b}y)",
            f"(>= {a}y {b}x)",
            f"(<= {b}x {a}x (+ {b}x 1))",
            f"(> (/ {a}x {b}y) {limit})",
            f"(or (< {a}x 1) (not (> (hypot {b}x {b}y) 2)))",
        ]
    )


def _reward(rng, subjects):
    options = ["0", "1", "2", "-1", "5", *(f"(* 2 {v}x)" for v in subjects[:1])]
    return rng.choice(options)


def _primitive(rng, name, arity):
    subjects = VARIABLES[: max(1, arity + (rng.random() < 0.2))]
    tests = " ".join(_test(rng, subjects) for _ in range(rng.choice([0, 1, 1, 2, 3])))
    return (
        f"({name} ({' '.join(VARIABLES[:arity])}) :percepts ({_patterns(rng, subjects)})"
        f" :tests ({tests}) :reward {_reward(rng, subjects)})"
    )


def _derived(rng, name, arity, positive, negative):
    literals = [_literal(rng, positive, VARIABLES) for _ in range(rng.choice([0, 1, 1, 2]))]
    bound = {v for _, found in literals for v in found}
    unbound = [v for v in VARIABLES[:arity] if v not in bound]
    measured = [] if rng.random() < 0.7 else unbound or sorted(bound)[:1]
    patterns = _patterns(rng, measured) or " ".join(f"({rng.choice(KINDS)} {v})" for v in unbound)
    terms = [*sorted(bound), *unbound, "?none"]
    negatives = _literal(rng, negative, terms)[0] if not literals or rng.random() < 0.4 else ""
    positives = [text for text, _ in literals]
    if rng.random() < 0.1:
        positives.append(f"(goal {_literal(rng, negative, terms[:-1])[0]})")
    return (
        f"({name} ({' '.join(VARIABLES[:arity])}) :percepts ({patterns})"
        f" :positives ({' '.join(positives)}) :negatives ({negatives})"
        f" :tests ({_test(rng, measured) if measured else ''}) :reward {_reward(rng, measured)})"
    )


def _condition(rng, concepts, terms):
    literal = _literal(rng, concepts, terms)[0]
    return rng.choice([literal, f"(not {literal})", ""])


def _action(rng, name, arity, concepts, primitive, index):
    terms = VARIABLES[:arity]
    effects = [
        _literal(rng, rng.choice([primitive, primitive, concepts]), terms)[0] for _ in range(3)
    ]
    return (
        f"({name} ({' '.join(terms)}) :percepts ({' '.join(f'({rng.choice(KINDS)} {v})' for v in terms)})"
        f" :conds ({_condition(rng, concepts, [*terms, '?other'])}) :action ((*act ?a)) :id n{index}"
        f" :adds ({' '.join(effects[: rng.choice([1, 2])])}) :deletes ({effects[2]})"
        f" :success {rng.choice([0.5, 1])} :duration {rng.choice([0.05, 1, 3])})"
    )


def _method(rng, name, arity, concepts, skills):
    terms = VARIABLES[:arity]
    calls = [_literal(rng, skills, [*terms, "?free"])[0] for _ in range(rng.choice([1, 2, 2]))]
    perceived = [v for v in terms if rng.random() < 0.7]
    adds = _literal(rng, concepts, terms)[0] if rng.random() < 0.2 else ""
    return (
        f"({name} ({' '.join(terms)}) :percepts ({' '.join(f'(k {v})' for v in perceived)})"
        f" :conds ({_condition(rng, concepts, perceived)}) :skills ({' '.join(calls)}) :adds ({adds}))"
    )
