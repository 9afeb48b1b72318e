"""A small domain that remembers, waits, interrupts and removes, and a rig that plays it."""

from icarus_ros.cognition.attempts import Status
from icarus_ros.cognition.cycle import Tell
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.task import read_facts
from support.rig import Rig

TEXT = """
(baked (?loaf) :remembered true :reward 10)
(swept (?floor) :remembered true :reward 1)
(lit (?oven) :percepts ((oven ?oven state ?state)) :tests ((!= ?state cold)))
(done (?oven) :percepts ((oven ?oven state done)))
(litter (?crumb) :percepts ((crumb ?crumb)))
(alarm () :percepts ((sensor ?s smoke ?smoke)) :tests ((> ?smoke 0.5)) :reward -50)

(light (?oven) :percepts ((oven ?oven)) :action ((*light ?oven)) :adds ((lit ?oven)) :duration 1)
(await (?loaf ?oven) :conds ((lit ?oven)) :action ((*wait)) :adds ((done ?oven) (baked ?loaf)) :duration 6)
(rest () :action ((*wait 2)))
(sweep (?floor) :percepts ((floor ?floor)) :action ((*sweep)) :adds ((swept ?floor)) :interruptible true)
(air () :conds ((alarm)) :action ((*air)) :deletes ((alarm)) :duration 1)
(eat (?crumb) :percepts ((crumb ?crumb)) :action ((*eat ?crumb)) :removes (?crumb))
(bake (?loaf) :percepts ((loaf ?loaf) (oven ?oven)) :skills ((light ?oven) (await ?loaf ?oven) (rest))
 :conds ((not (baked ?loaf))))
"""
WORKSHOP = parse_domain(TEXT)
SCENE = "(oven o state cold) (loaf rye) (floor hall) (sensor s smoke 0) (crumb c1) (crumb c2)"


class Workshop(Rig):
    def __init__(self, domain=WORKSHOP, **settings):
        super().__init__(SCENE, domain, **settings)

    def act(self, start):
        match start.action, start.arguments:
            case "*light", (oven,):
                self.set(oven, state="hot")
            case "*air", ():
                self.set("s", smoke=0.0)
            case "*eat", (crumb,):
                self.objects.pop(crumb, None)
        return Status.SUCCEEDED

    def tell(self, *facts):
        self.ask(Tell(read_facts(facts, self.domain)))
        return self

    @property
    def remembered(self):
        return {f"({' '.join([name, *row])})" for name, row in self.agent.memory.facts}

    @property
    def verdicts(self):
        return [(attempt.step, attempt.verdict.value) for attempt in self.attempts]
