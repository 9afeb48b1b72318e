"""An agent that remembers where many parts are, with a table of distances. It stores and records."""

from icarus_ros.api import Executive, Outcome, Percept, Start, Status

DOMAIN = """
(in (?part ?bin) :remembered true)
(at (?bin) :remembered true)
(distance (?from ?to) :remembered true :value none)
(kept (?part) :positives ((in ?part ?bin)))
(near (?box) :percepts ((box ?box x ?x)) :positives ((in ?box ?bin)) :tests ((< ?x 50)))
(lifted (?box) :percepts ((box ?box z 1)))
(gone (?box) :percepts ((box ?box z -1)))
(clear-away (?box) :percepts ((box ?box)) :conds ((near ?box)) :requires ((kept ?box))
 :action ((*clear-away)) :adds ((gone ?box)) :duration 1000)
(go (?to) :conds ((at ?from)) :tests ((>= (distance ?from ?to) 0)) :action ((*go))
 :deletes ((at ?from)) :adds ((at ?to)))
"""


class Robot:
    """An actuator. `*go` succeeds at once, and any other action goes on until it is cancelled."""

    def __init__(self):
        self._reports = []

    def submit(self, command):
        status = Status.CANCELED
        if isinstance(command, Start):
            status = Status.SUCCEEDED if command.action == "*go" else Status.ACCEPTED
        self._reports.append(Outcome(command.attempt, status))

    def drain(self):
        reports = self._reports
        self._reports = []
        return reports


class Store:
    """The agent, on a clock of its own. It has run until it believes its percepts."""

    def __init__(self, folder, parts):
        folder.mkdir(exist_ok=True)
        self.bag = folder / "bag"
        self.time = 0.0
        facts = [f"(in p{part} b{part % 7})" for part in range(parts)]
        facts += [f"(= (distance b{part + 2} b0) 1)" for part in range(parts)]
        facts.append("(at b0) (= (distance b0 b1) 1)")
        self.executive = Executive(
            DOMAIN,
            Robot(),
            facts=" ".join(facts),
            experience=folder / "e.sqlite",
            record=self.bag,
            clock=lambda: self.time,
        )
        self.step(4)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.executive.close()

    def step(self, cycles=1, boxes=3, lifted=False, unseen=False):
        """The boxes move a little in every frame. The last may be `lifted` or `unseen`."""
        for _ in range(cycles):
            self.time += 0.1
            place = {"x": self.time / 100, "z": 0}
            scene = [Percept("box", f"p{number}", place) for number in range(boxes - 1)]
            scene.append(Percept("box", f"p{boxes - 1}", place | {"z": int(lifted)}, unseen))
            cycle = self.executive.step(scene)
        return cycle
