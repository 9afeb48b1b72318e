"""Runs random domains, with scripts that match them, under random faults and the referee.

    python benchmarks/random_worlds.py --worlds 5000 --runs 45

A world is known by its seed. `--show SEED FOLDER` writes its files, for `icarus test`.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random
from typing import NamedTuple

from joblib import Parallel, delayed
from tqdm import tqdm

from icarus_ros.sim.worlds import load_any_world
from icarus_ros.testing.faults import FaultMaker
from icarus_ros.testing.hunting import run_with

CONCEPTS = """
(cut (?a) :percepts ((item ?a cut yes)) :reward {0})
(wet (?a) :percepts ((item ?a wet yes)) :reward {1})
(hot (?a) :percepts ((item ?a heat ?heat)) :tests ((< 5 ?heat 100)) :reward (* {2} (/ ?heat 9)))
(dry (?a) :percepts ((item ?a dry yes)) :reward {3})
(there (?a) :percepts ((item ?a)))
(in (?room) :percepts ((robot ?robot in ?room) (room ?room)))
(alarm () :percepts ((sensor ?s smoke ?smoke)) :tests ((> ?smoke 0.5)) :reward {4})
(shut () :percepts ((door ?door open 0)))
(checked (?a) :remembered true :reward {5})
(listed (?a) :remembered true)
(passed (?a) :remembered true :reward {9})
(near (?door) :percepts ((door ?door open 1)))
(primed () :remembered true)
(before (?a ?b) :remembered true)
(joins (?from ?to) :remembered true)
(fine (?a) :positives ((cut ?a)) :negatives ((wet ?a)) :reward {6})
(fine (?a) :positives ((hot ?a) (checked ?a)))
(odd (?a) :positives ((cut ?a)) :negatives ((wet ?a)))
(odd (?a) :positives ((wet ?a)) :negatives ((cut ?a)))
(holding (?a) :percepts ((hand ?hand holds ?a) (item ?a)))
(free () :percepts ((hand ?hand holds nothing)))
(earlier (?a ?b) :positives ((before ?a ?b)))
(earlier (?a ?c) :positives ((before ?a ?b) (earlier ?b ?c)))
(wanted (?a) :positives ((goal (checked ?a))))
(calm () :percepts ((robot ?robot)) :negatives ((alarm) (hot ?any)))

(drive (?from ?to) :conds ((in ?from) (joins ?from ?to)) :action ((*drive ?to))
 :adds ((in ?to)) :deletes ((in ?from)) :duration 2 :interruptible {7})
(go (?to) :conds ((in ?from)) :skills ((drive ?from ?next) (go ?to)) :adds ((in ?to)))
(air () :conds ((alarm)) :action ((*air)) :deletes ((alarm)) :duration 1)
(close () :action ((*close)) :adds ((shut)) :duration 1)
(drain (?a) :conds ((wet ?a)) :action ((*wait)) :adds ((dry ?a) {8}) :duration 2 :deadline 8
 :on-failure ((not (primed))) :tries 2)
(take (?a) :percepts ((item ?a)) :conds ((free)) :action ((*take ?a))
 :adds ((holding ?a)) :deletes ((free)) :duration 1)
(put (?a) :conds ((holding ?a)) :action ((*put)) :adds ((free)) :deletes ((holding ?a)) :duration 1)
(carry (?a) :percepts ((item ?a)) :skills ((take ?a) (go lab) (put ?a)))
(inspect (?a) :percepts ((item ?a)) :action ((*inspect ?a)) :adds ((checked ?a)) :expects ((passed ?a))
 :duration 1)
(say (?a) :action ((*say ?a)) :optional true :duration 1)
(rest () :action ((*wait 1.5)))
(order (?a ?b) :percepts ((item ?a) (item ?b)) :conds ((not (earlier ?b ?a)))
 :action ((*order ?a ?b)) :adds ((before ?a ?b)) :duration 1)
"""

QUANTITIES = """
(count (?a) :percepts ((item ?a count ?count)) :value ?count)
(fuel () :remembered true :value 9)
(gauge (?a) :remembered true :value none)
(enough (?a) :percepts ((item ?a)) :tests ((>= (count ?a) 2)) :reward {0})
(spent () :tests ((< (fuel) 2)))
(heavy (?a) :percepts ((item ?a)) :tests ((> (gauge ?a) 2)))

(count-in (?a) :percepts ((item ?a)) :tests ((> (fuel) 0) (< (count ?a) 4)) :action ((*count ?a))
 :changes ((increase (count ?a) 1) {1}) :duration (+ 1 (count ?a)){2})
(count-up (?a) :percepts ((item ?a)) :skills ((count-in ?a) (count-up ?a)) :adds ((enough ?a)))
(measure (?a) :percepts ((item ?a)) :action ((*measure ?a)) :expects ((assign (gauge ?a) 1)) :duration 1)
"""
NUMERIC_FIELDS = {
    "changes": [
        *("((decrease (fuel) 1))", "((decrease (fuel) ?mass))", "((assign (gauge ?a) (fuel)))"),
        "((assign (fuel) (min 9 (+ (fuel) 2))))",
    ],
    "tests": ["((> (fuel) 2))", "((< (gauge ?a) 2))", "((or (> (count ?a) 0) (< ?mass 2)))"],
    "duration": ["(+ 0.5 (* 0.2 (fuel)))", "(gauge ?a)", "?mass"],
    "guard": ["((not (spent)))", "((not (heavy ?a)))"],
    "conds": ["((not (heavy ?a)))", "((not (spent)) (not (heavy ?any)))"],
    "requires": ["((not (spent)))"],
    "whenever": [
        "((:conds ((cut ?other)) :adds ((listed ?other))))",
        "((:conds ((listed ?other)) :deletes ((listed ?other)) :changes ((increase (fuel) 1))))",
    ],
}
NUMERIC_GOALS = [
    *("(enough ?a)", "(>= (count ?a) 2)", "(= (count ?a) 3)", "(>= (fuel) 5)", "(> (gauge ?a) 0)"),
    "(or (cut ?a) (> (count ?a) 0))",
]

FEW_RUNS = 2


class Effect(NamedTuple):
    """A literal that a skill may add or delete, and what its script must then set."""

    literal: str
    attribute: str = ""
    added: object = "yes"
    deleted: object = "no"


EFFECTS = [
    Effect("(cut ?a)", "cut"),
    Effect("(wet ?a)", "wet"),
    Effect("(hot ?a)", "heat", 9, "(min $1.heat 1)"),
    Effect("(checked ?a)"),
    Effect("(listed ?a)"),
    Effect("(primed)"),
]
CONDITIONS = [
    *("(not (alarm))", "(shut)", "(not (alarm))", "(shut)", "(calm)", "(in lab)", "(cut ?a)"),
    *("(not (wet ?a))", "(not (hot ?any))", "(not (checked ?a))", "(not (listed ?a))"),
    *(
        "(primed)",
        "(not (fine ?a))",
        "(wanted ?a)",
        "(not (odd ?a))",
        "(free)",
        "(passed ?a)",
        "(not (earlier ?other ?a))",
    ),
]
GUARDS = [
    "(shut)",
    "(shut)",
    "(not (alarm))",
    "(shut) (not (alarm))",
    "(not (near ?any))",
    "(not (hot ?a))",
]
GUARDS += ["(not (odd ?a))", "(primed)", "(in ?room) (joins ?room yard)"]
EDITS = [
    (":guard ()", ":guard ((shut))"),
    (":conds ()", ":conds ((shut))"),
    (":conds ((not (alarm)))", ":conds ()"),
    ("((take ?a) (go lab)", "((take ?a) (rest) (go lab)"),
    ("(< 5 ?heat 100)", "(> ?heat 4)"),
    (":duration 1", ":duration 2"),
]
USES = ["(?a)", "(?a)", "(?a)", "(?a zone)", "(zone)", "(arm)", "(arm zone)", "()", "((primed) ?a)"]
OWN_USES = {
    "((*drive ?to))": ["(base)", "(base zone)"],
    "((*air))": ["()", "(zone)"],
    "((*close))": ["(arm)", "()"],
    "((*wait))": ["(?a)"],
    "((*take ?a))": ["(arm ?a)", "(arm)"],
    "((*put))": ["(arm ?a)", "(arm zone)"],
    "((*inspect ?a))": ["(?a)", "(zone)"],
    "((*say ?a))": ["()"],
    "((*order ?a ?b))": ["(?a ?b)", "()"],
}
"""For the actions in `CONCEPTS`."""


class Maker:
    """Makes one world and its domain."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.seed = seed
        self.sharing = Random(f"sharing {seed}")
        """Draws all that has to do with resources and the queue."""
        self.overlaps = self.sharing.random() < 0.6
        self.queues = self.sharing.random() < 0.3
        self.numbers = Random(f"numbers {seed}")
        """Draws all that has to do with quantities."""
        self.counts = self.numbers.random() < 0.4
        self.items = ["a", "b", "c"][: self.random.choice([1, 2, 2, 3])]
        self.added = {}
        """For each primitive skill of an item, the literals that it adds."""
        self.actions = {
            "*drive": self.script(sets={"me.in": "$1"}),
            "*air": self.script(sets={"s1.smoke": 0, "s2.smoke": 0}),
            "*close": self.script(sets={"gate.open": 0}),
            "*order": self.script(),
            "*say": self.script(),
            "*inspect": {"reply": {"(passed $1)": "(< $1.mass 2.5)"}, "fails": 0.1},
            "*take": self.script(sets={"h.holds": "$1"}),
            "*put": self.script(sets={"h.holds": "nothing"}),
        }

    def quantities(self):
        """The definitions that have to do with them. It adds the scripts of their actions."""
        self.actions["*count"] = self.script(sets={"$1.count": "(+ $1.count 1)"})
        self.actions["*measure"] = {"reply": {"(gauge $1)": "$1.mass"}}
        cost = self.numbers.choice(["", "(decrease (fuel) 1)"])
        return QUANTITIES.format(self.numbers.choice([0, 2]), cost, self.uses(["(?a)", "(zone)"]))

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, choices, *counts):
        return self.random.sample(choices, self.random.choice(counts))

    def script(self, **keys):
        if self.chance(0.7):
            keys["seconds"] = self.random.choice([0, 0.3, 1, 2.5, 7])
        if self.chance(0.25):
            keys[self.random.choice(["fails", "fails", "refuses"])] = self.random.choice(
                [[1], [2, 3], 0.3]
            )
        if self.chance(0.25):
            keys["stoppable"] = False
        if self.chance(0.1):
            keys |= {"feedback": True, "seconds": self.random.choice([7, 35])}
        if self.chance(0.1):
            return {key: keys[key] for key in keys.keys() & {"sets", "fails"}} | {"topic": True}
        return keys

    def guard(self):
        return f"({self.random.choice(GUARDS) if self.chance(0.3) else ''})"

    def uses(self, choices):
        shares = self.overlaps and self.sharing.random() < 0.85
        return f" :uses {self.sharing.choice(choices)}" if shares else ""

    def grouped(self, steps):
        """Some of a skill's subskills may run together."""
        if not self.overlaps or len(steps) < 2 or self.sharing.random() < 0.4:
            return steps
        first = self.sharing.randrange(len(steps) - 1)
        end = self.sharing.randint(first + 2, len(steps))
        return [*steps[:first], f"(:together {' '.join(steps[first:end])})", *steps[end:]]

    def served(self, action, script):
        """An action's script, perhaps with a server that it shares."""
        if not self.overlaps or "topic" in script or self.sharing.random() < 0.6:
            return script
        named = ["{$1}/act"] if action.startswith(("*act", "*take", "*inspect")) else []
        return script | {"server": self.sharing.choice(["one", "two", *named, *named])}

    def queued(self):
        """Events that add tasks to the queue."""
        return [
            {
                "at": self.sharing.randrange(60) / 10,
                "task": self.task()
                | {"queue": True, "priority": self.sharing.choice([0, 0, 1, 5, -1])},
            }
            for _ in range(self.sharing.randint(1, 3) if self.queues else 0)
        ]

    def domain(self):
        rewards = [self.random.choice([0, 0, 1, 5, -2]) for _ in range(7)]
        rewards[4] = self.random.choice([0, -50])
        interruptible = json.dumps(self.chance(0.5))
        listed = self.random.choice(["", "(listed ?a)"])
        lines = [CONCEPTS.format(*rewards, interruptible, listed, self.random.choice([0, 3]))]
        for action, choices in OWN_USES.items():
            lines[0] = lines[0].replace(action, action + self.uses(choices))
        if self.counts:
            lines.append(self.quantities())
        for number in range(self.random.randint(2, 4)):
            lines.append(self.primitive(f"s{number}", f"*act{number}"))
            if self.chance(0.15):
                lines.append(self.primitive(f"s{number}", f"*other{number}"))
        calls = [f"({name} ?a)" for name in self.added]
        for name in ("inner", "job", "job")[self.random.randint(0, 1) :]:
            lines.append(self.high_level(name, calls))
            if name == "inner":
                calls.append("(inner ?a)")
        if self.chance(0.5):
            lines.append(f"(:plan-with drive close order inspect {' '.join(self.added)})")
        if self.chance(0.3):
            lines.append("(:never (cut ?a) (wet ?a)) (:acyclic before) (:interchangeable room)")
        return "\n".join(lines)

    def edited(self, domain):
        """The domain as a user might change it before a reload. Its scripts still match it."""
        old, new = self.random.choice(EDITS)
        if self.overlaps and self.sharing.random() < 0.3:
            old, new = self.sharing.choice(
                [(":uses (?a)", ":uses (zone arm)"), (" :uses (arm)", "")]
            )
        return domain.replace(old, new)

    def primitive(self, name, action):
        effects = self.some(EFFECTS, 0, 1, 1, 1, 2, 2, 3)
        adds = [each for each in effects if self.chance(0.8)]
        deletes = [each for each in effects if each not in adds]
        self.added.setdefault(name, []).extend(each.literal for each in adds)
        sets = {f"$1.{each.attribute}": each.added for each in adds if each.attribute}
        sets |= {f"$1.{each.attribute}": each.deleted for each in deletes if each.attribute}
        self.actions[action] = self.script(sets=sets)
        fields = {
            "percepts": "((item ?a mass ?mass))",
            "conds": f"({' '.join(self.some(CONDITIONS, 0, 0, 1, 1, 2))})",
            "action": f"(({action} ?a (* 2 ?mass)))",
            "adds": f"({' '.join(each.literal for each in adds)})",
            "deletes": f"({' '.join(each.literal for each in deletes)})",
            "duration": self.random.choice([0.5, 1, 3]),
            "guard": self.guard(),
        }
        optional = {
            "requires": f"({self.random.choice(CONDITIONS[:6])})",
            "tests": "((< ?mass 2.5))",
            "clears": self.random.choice(["((listed ?any))", "((before ?a ?any))"]),
            "interruptible": "true",
            "deadline": self.random.choice([2, 10, "none"]),
            "expects": self.random.choice(["((dry ?a))", "((not (alarm)))", "((passed ?a))"]),
            "on-failure": self.random.choice(
                ["((not (primed)))", "((listed ?a) (not (checked ?a)))"]
            ),
            "tries": self.random.choice([1, 2, 5]),
            "optional": "true",
            "repeatable": "true",
            "features": "((mass ?mass))",
            "success": 0.6,
            "id": action[1:],
        }
        fields |= {
            key: value
            for key, value in optional.items()
            if self.chance(0.3 if key == "requires" else 0.12)
        }
        if self.chance(0.1):
            fields["removes"] = "(?a)"
            fields["adds"] = f"({' '.join(each.literal for each in adds if not each.attribute)})"
            fields["deletes"] = "()"
            self.actions[action] = self.script(removes="$1")
        for key, values in NUMERIC_FIELDS.items() if self.counts else ():
            if self.numbers.random() < 0.25:
                fields[key] = self.numbers.choice(values)
        text = " ".join(f":{key} {value}" for key, value in fields.items())
        return f"({name} (?a) {text}{self.uses(USES)})"

    def high_level(self, name, calls):
        others = ["(go lab)", "(go hall)", "(close)", "(drain ?a)", "(rest)", "(carry ?a)"]
        others += ["(say ?a)", "(inspect ?a)"]
        others += ["(count-in ?a)", "(count-up ?a)", "(measure ?a)"] if self.counts else []
        steps = self.some(calls, 1, 1, 2) + self.some(others, 0, 1, 1, 2)
        self.random.shuffle(steps)
        # An effect is one that the last step brings about, or is remembered, or is only a hope.
        last = self.added.get(steps[-1][1:].split()[0].rstrip(")"), [])
        adds = self.some([*last[:1], "(checked ?a)", "(listed ?a)", "(cut ?a)"], 0, 0, 1)
        return (
            f"({name} (?a) :percepts ((item ?a)) :conds ({' '.join(self.some(CONDITIONS, 0, 0, 1))})"
            f" :guard {self.guard()} :skills ({' '.join(self.grouped(steps))}) :adds ({' '.join(adds)}))"
        )

    def task(self):
        item = self.random.choice(self.items)
        reachable = [literal for literals in self.added.values() for literal in literals] or [
            "(cut ?a)"
        ]
        extras = [
            "(in lab)",
            "(not (alarm))",
            "(dry ?a)",
            "(passed ?a)",
            "(not (there ?a))",
            f"(before a {self.items[-1]})",
        ]
        goal = [self.random.choice(reachable) for _ in range(self.random.choice([1, 1, 2, 3]))]
        goal += self.some(extras, 0, 0, 1)
        goal = [each.replace("?a", self.random.choice([item, *self.items, "?x"])) for each in goal]
        everything = [*self.added, "job", "go", "air", "close", "drain", "order", "inspect"]
        if self.counts:
            everything += ["count-in", "measure", *self.numbers.choice([[], ["count-up"]])]
            goal = [
                *goal[: self.numbers.randrange(3)],
                self.numbers.choice(NUMERIC_GOALS).replace("?a", item),
            ]
        task = self.random.choice(
            [
                {"goal": goal},
                {"goal": goal, "skills": everything},
                {"goal": goal, "skills": everything},
                {"intention": f"(job {item})"},
                {"intention": "job"},
                {"skills": ["job", "air"]},
                {"rewards": {reachable[0].replace("?a", item): 5}, "skills": everything},
            ]
        )
        if self.chance(0.15):
            task["maintain"] = True
        if self.chance(0.15):
            task["timeout"] = self.random.choice([3, 20])
        return task

    def events(self):
        item = self.random.choice(self.items)
        happenings = [
            {"sets": {self.random.choice(["s1.smoke", "s2.smoke"]): 1}},
            {"sets": {"s1.smoke": 0, "s2.smoke": 0}},
            {"sets": {"gate.open": 1}},
            {"sets": {"gate.open": 0}},
            {
                "sets": {
                    f"{item}.{self.random.choice(['cut', 'wet'])}": self.random.choice(
                        ["yes", "no"]
                    )
                }
            },
            {"sets": {f"{item}.cut": f"{item}.wet", f"{item}.wet": f"{item}.cut"}},
            {"sets": {f"{item}.cut": "yes", f"{item}.wet": "yes"}},
            {"removes": item},
            {"adds": "(sensor s1)"},
            {"agent": "reload", "domain": "edited.icarus"},
            {"adds": self.item("d")},
            {
                "tells": self.random.choice(
                    ["(primed)", f"(checked {item})", f"(not (checked {item}))"]
                )
            },
            {"task": self.task()},
            {"agent": "cancel"},
        ]
        if self.counts:
            happenings += [
                {"sets": {f"{item}.count": self.numbers.randrange(3)}},
                {"tells": self.numbers.choice(["(= (fuel) 4)", "(= (fuel) none)"])},
            ]
        timed = [
            {"at": self.random.randrange(1, 100) / 10, **each}
            for each in self.some(happenings, 0, 1, 2, 3)
        ]
        drying = [
            {
                "when": f"(= {name}.wet yes)",
                "after": self.random.choice([0.2, 2, 5]),
                "sets": {f"{name}.dry": "yes"},
            }
            for name in self.items
        ]
        shutting = {"when": "(= gate.open 1)", "after": self.random.choice([0.1, 1, 8])}
        door = [{"at": self.random.randrange(1, 60) / 10, "sets": {"gate.open": 1}}]
        door.append(shutting | {"sets": {"gate.open": 0}})
        return timed + drying + (door if self.chance(0.4) else [])

    def item(self, name):
        cut, wet = (self.random.choice(["no", "no", "yes"]) for _ in range(2))
        heat = self.random.choice([0, 0, 9])
        mass = self.random.randint(1, 3)
        return f"(item {name} cut {cut} wet {wet} dry no heat {heat} count 0 mass {mass})"

    def parameters(self):
        choices = {
            "confirm_frames": 1,
            "rate": self.random.choice([4, 20]),
            "max_tries": 1,
            "patience": 0,
            "cancel_timeout": 1,
            "unseen_timeout": 2,
            "retry_after": 10,
            "one_level": True,
            "grace_time": 0,
            "outage_time": self.random.choice([0, 4]),
        }
        return {name: value for name, value in choices.items() if self.chance(0.12)}

    def world(self):
        """After `domain`."""
        place = " x 1 y 2" if self.chance(0.5) else ""
        scene = [
            "(robot me in hall) (room hall) (room lab) (room yard) (hand h holds nothing)",
            f"(sensor s1 smoke 0{place}) (sensor s2 smoke {int(self.chance(0.1))}{place})",
            f"(door gate open {int(self.chance(0.3))})",
            *map(self.item, self.items),
        ]
        facts = ["(joins hall yard) (joins yard hall) (joins yard lab) (joins lab yard)"]
        world = {
            "domain": "domain.icarus",
            "seed": self.seed,
            "scene": scene,
            "facts": facts
            + (["(= (gauge a) 2)"] if self.counts else [])
            + self.some(["(primed)", "(listed a)"], 0, 1),
            **self.task(),
            "actions": {name: self.served(name, script) for name, script in self.actions.items()},
            "events": self.events(),
            "parameters": self.parameters(),
            "until": 240,
        }
        return world | {"events": world["events"] + self.queued()}


def write_world(seed, folder):
    maker = Maker(seed)
    folder.mkdir(parents=True, exist_ok=True)
    domain = maker.domain()
    (folder / "domain.icarus").write_text(domain)
    (folder / "edited.icarus").write_text(maker.edited(domain))
    (folder / "world.yaml").write_text(json.dumps(maker.world(), indent=1))
    return folder / "world.yaml"


def random_world(seed):
    with tempfile.TemporaryDirectory() as folder:
        return load_any_world(write_world(seed, Path(folder)))


def try_world(seed, runs):
    """Counts of what came about in a world's plain run and its variations, and the first breach."""
    world = random_world(seed)
    plain = run_with(world, [])
    maker = FaultMaker(world, plain.moments)
    counts = Counter()
    # Faults find little where nothing is done, so such a world gets fewer.
    for number in range(runs if plain.attempts >= 2 else FEW_RUNS):
        faults = maker.draw(seed, number) if number else []
        trial = run_with(world, faults) if number else plain
        counts.update({"runs": 1, trial.result: 1, "attempts": trial.attempts})
        if trial.breach:
            return counts, f"world {seed}, variation {number}: {trial.breach}"
    return counts, ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first world's seed")
    parser.add_argument("--worlds", type=int, default=5000)
    parser.add_argument(
        "--runs", type=int, default=45, help="of each world, the plain one included"
    )
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--show", nargs=2, metavar=("SEED", "FOLDER"))
    options = parser.parse_args()
    if options.show:
        print(write_world(int(options.show[0]), Path(options.show[1])))
        return
    began = time.monotonic()
    seeds = range(options.first, options.first + options.worlds)
    work = (delayed(try_world)(seed, options.runs) for seed in seeds)
    total = Counter()
    results = Parallel(options.jobs, return_as="generator")(work)
    for counts, breach in tqdm(results, total=len(seeds), unit=" worlds", mininterval=10):
        total += counts
        if breach:
            total["breaches"] += 1
            print(breach, flush=True)
    print(f"{dict(total)} in {time.monotonic() - began:.0f} s")
    raise SystemExit(1 if total["breaches"] else 0)


if __name__ == "__main__":
    main()
