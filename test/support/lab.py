"""A scripted robot, whose real behaviour a test can set apart from its domain. It records real bags."""

import random
from itertools import count

from icarus_ros.api import Executive, Outcome, Percept, Status
from icarus_ros.bags.reader import Bag
from icarus_ros.language.domain import parse_domain
from icarus_ros.revision.recorded_attempts import recorded_attempts
from icarus_ros.revision.review import review_domain
from icarus_ros.revision.rewriting import revised_text
from icarus_ros.revision.trials import Trials

CONCEPTS = """(full (?jar) :percepts ((jar ?jar full yes)))
(wet (?jar) :percepts ((jar ?jar wet yes)))
(capped (?jar) :percepts ((jar ?jar capped yes)))
(fresh (?jar) :percepts ((jar ?jar fresh yes)))
"""
FILL = "(fill (?jar) :percepts ((jar ?jar)) :action ((*fill ?jar)) {})"


def domain(fields=":adds ((full ?jar))"):
    return CONCEPTS + FILL.format(fields)


def fills(jar, rng):
    jar["full"] = "yes"


class Lab:
    """Fills one new jar after another. `does(jar, rng)` changes its attributes, and may return a status.

    `makes(rng)` gives a jar's further attributes. A jar is `unseen(jar)` if that says so.
    """

    def __init__(self, does=fills, makes=lambda rng: {}, unseen=lambda jar: False, seed=0):
        self.does = does
        self.makes = makes
        self.unseen = unseen
        self.rng = random.Random(seed)
        self.jars = {}
        self.outcomes = []

    def ages(self, jar):
        """Changes a jar in each cycle. Its `age` counts those since it was first acted on."""

    def submit(self, command):
        self.jars[command.arguments[0]]["begun"] = "yes"
        status = self.does(self.jars[command.arguments[0]], self.rng) or Status.SUCCEEDED
        self.outcomes.append(Outcome(command.attempt, status))

    def drain(self):
        outcomes = self.outcomes
        self.outcomes = []
        return outcomes

    def percepts(self):
        for jar in self.jars.values():
            jar["age"] = jar.get("age", 0) + ("begun" in jar)
            self.ages(jar)
        return [
            Percept("jar", name, dict(jar), self.unseen(jar)) for name, jar in self.jars.items()
        ]

    def record(self, bag, jars, text=None, rest=0, skill="fill", **options):
        """`rest` is the number of idle cycles after each task."""
        clock = (tenths / 10 for tenths in count()).__next__
        options = {"max_tries": 1, "unseen_timeout": 1, **options}
        with Executive(text or domain(), self, record=bag, clock=clock, **options) as executive:
            for number in range(jars):
                plain = {"full": "no", "wet": "no", "capped": "no", "fresh": "yes"}
                self.jars[f"jar-{number}"] = plain | self.makes(self.rng)
                for _ in range(12):
                    executive.step(self.percepts())
                executive.assign(intention=f"({skill} jar-{number})")
                while not executive.step(self.percepts()).endings:
                    pass
                for _ in range(rest):
                    executive.step(self.percepts())
        return bag


class Revision:
    """What `icarus revise` works out."""

    def __init__(self, text, *bags):
        self.domain = parse_domain(text)
        self.trials = Trials(self.domain)
        for bag in bags:
            self.trials.add(recorded_attempts(Bag(bag)))
        self.reviews = review_domain(self.domain, self.trials)
        self.text = revised_text(self.domain, self.reviews)
        self.notes = [note for review in self.reviews for note in review.notes]

    def findings(self, sure=True):
        return {
            f"{'-' if finding.remove else '+'}{finding.field} {finding.item}"
            for review in self.reviews
            for finding in review.findings
            if finding.sure == sure
        }

    @property
    def keeps_key(self):
        return parse_domain(self.text).decompositions[0].key == self.domain.decompositions[0].key
