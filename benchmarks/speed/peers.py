"""Concept inference in CLIPS, Soar and clingo.

Each is given ready-made objects, and its `cycle` reads back only the numbers of on, ontable, clear and
three-tower beliefs. Its `answer`, the beliefs themselves, is not timed. Each comes in
    two exact forms: direct (the rule as stated) and grid (with a spatial hash added by hand).
"""

import atexit
from functools import cache
from itertools import pairwise

import clingo
import clingo.ast
import clips
import soar_sml
from workload import XY, Z

NAMES = ("on", "ontable", "clear", "tower")
CELL = 0.08  # Metres; not aligned with the towers' pitch.
U = 10**7  # Integer units of 0.1 um: clingo has no floats, and Soar is slower with small ones.


def cell(p):
    return int(p.x // CELL) * 4096 + int(p.y // CELL)


def near(p):
    """The 1 to 4 cells that can hold a block within XY of p."""
    i = int((p.x - XY) // CELL) * 4096
    j = int((p.x + XY) // CELL) * 4096
    k = int((p.y - XY) // CELL)
    m = int((p.y + XY) // CELL)
    return {i + k, i + m, j + k, j + m}


class Clips:
    """Rete with truth maintenance: only changed percepts are replaced."""

    def __init__(self, grid):
        self.grid = grid
        self.env = clips.Environment()
        self.last = {}
        a, b = ("(near $? ?c $?)", "(cell ?c)") if grid else ("", "")
        for construct in f"""
          (deftemplate block (slot id) (slot x) (slot y) (slot z) (slot h) (slot cell) (multislot near))

          (defrule on (declare (salience 1))
            (logical (block (id ?a) (x ?xa) (y ?ya) (z ?za) {a})
                     (block (id ?b) (x ?xb) (y ?yb) (z ?zb) (h ?h) {b})
                     (test (and (< (abs (- ?xa ?xb)) {XY}) (< (abs (- ?ya ?yb)) {XY})
                                (< (abs (- ?za ?zb ?h)) {Z}) (neq ?a ?b))))
            => (assert (on ?a ?b)))

          (defrule ontable (logical (block (id ?a) (z ?z&:(< (abs ?z) {Z})))) => (assert (ontable ?a)))

          (defrule clear (logical (block (id ?a)) (not (on ? ?a))) => (assert (clear ?a)))

          (defrule tower (logical (on ?x ?y) (on ?y ?z)) => (assert (tower ?x ?y ?z)))

          (deffunction add (?id ?x ?y ?z ?h ?c $?near)
            (assert (block (id ?id) (x ?x) (y ?y) (z ?z) (h ?h) (cell ?c) (near ?near))) TRUE)

          (deffunction drop (?id) (do-for-fact ((?f block)) (= ?f:id ?id) (retract ?f)))

          (deffunction rows () (bind ?all (create$))
            (foreach ?name (create$ on ontable clear tower)
              (do-for-all-facts ((?f ?name)) TRUE (bind ?all (create$ ?all ?f:implied)))
              (bind ?all (create$ ?all -1))) ?all)

          (deffunction counts () (create$
            (length$ (find-all-facts ((?f on)) TRUE)) (length$ (find-all-facts ((?f ontable)) TRUE))
            (length$ (find-all-facts ((?f clear)) TRUE)) (length$ (find-all-facts ((?f tower)) TRUE))))
          """.split("\n\n"):
            self.env.build(construct)

    def cycle(self, ps):
        changed = [p for p in ps if self.last.get(p.id) != p]
        if len(changed) == len(ps):
            self.env.reset()  # all new: reloading halves the join work
        else:
            for p in changed:
                self.env.call("drop", p.id)
        for p in changed:  # via deffunction: Python Fact handles slow later cycles
            self.env.call(
                "add", p.id, p.x, p.y, p.z, p.h, *((cell(p), *near(p)) if self.grid else (0,))
            )
            self.last[p.id] = p
        self.env.run()
        return tuple(self.env.call("counts"))

    def answer(self):
        rows = self.env.call("rows")
        ends = [i for i, value in enumerate(rows) if value == -1]
        spans = [rows[begin + 1 : end] for begin, end in pairwise([-1, *ends])]
        return [
            {span[i : i + arity] for i in range(0, len(span), arity)}
            for span, arity in zip(spans, (2, 1, 1, 3), strict=True)
        ]


@cache
def kernel():
    """A process can have only one."""
    one = soar_sml.Kernel.CreateKernelInCurrentThread(True, soar_sml.Kernel.kSuppressListener)
    one.SetAutoCommit(False)
    atexit.register(one.Shutdown)
    return one


class Soar:
    """I-supported elaborations. Soar conditions have no arithmetic, so Python supplies the bounds."""

    ATTRS = ("x", "y", "z", "xlo", "xhi", "ylo", "yhi", "zlo", "zhi")

    def __init__(self, grid):
        self.agent = ag = kernel().CreateAgent(f"a{id(self)}")
        ag.SetBlinkIfNoChange(False)
        ag.SetOutputLinkChangeTracking(False)
        self.grid = grid
        self.il = ag.GetInputLink()
        self.last = {}
        self.wmes = {}
        self.cells = set()
        self.links = {}
        top = "(state <s> ^superstate nil ^io <io>) (<io> ^input-link <il> ^output-link <ol>)"
        pair = "(<a> ^near <c>) (<c> ^has {<b> <> <a>})" if grid else "(<il> ^block {<b> <> <a>})"
        for cmd in [
            "trace 0",
            "soar timers off",
            "soar wait-snc on",
            "soar stop-phase input",
            f"sp {{init {top} --> (<ol> ^on <a> ^ontable <b> ^clear <c> ^tower <d>)}}",
            f"sp {{index {top} (<il> ^cell <c>) (<c> ^key <k>) --> (<s> ^<k> <bucket>)}}",
            f"sp {{has {top} (<il> ^block <b>) (<b> ^in <k>) (<s> ^<k> <c>) --> (<c> ^has <b>)}}",
            f"sp {{near {top} (<il> ^block <b>) (<b> ^by <k>) (<s> ^<k> <c>) --> (<b> ^near <c>)}}",
            f"""sp {{on {top} (<ol> ^on <o>) (<il> ^block <a>) {pair}
                 (<a> ^id <i> ^pose <p>) (<b> ^id <j> ^pose <q>) (<p> ^xlo <x0> ^xhi <x1> ^ylo <y0> ^yhi <y1> ^z <z>)
                 (<q> ^x {{> <x0> < <x1>}} ^y {{> <y0> < <y1>}} ^zlo < <z> ^zhi > <z>)
                 --> (<a> ^on <b>) (<b> ^under <i>) (<o> ^<i> <j>)}}""",
            f"sp {{ontable {top} (<ol> ^ontable <o>) (<il> ^block <a>) (<a> ^id <i> ^pose.z {{> -{round(Z * U)} < {round(Z * U)}}}) --> (<o> ^b <i>)}}",
            f"sp {{clear {top} (<ol> ^clear <o>) (<il> ^block <a>) (<a> ^id <i> -^under) --> (<o> ^b <i>)}}",
            f"""sp {{tower {top} (<ol> ^tower <o>) (<il> ^block <x>) (<x> ^id <i> ^on <y>) (<y> ^id <j> ^on <z>)
                 (<z> ^id <k>) --> (<o> ^t (concat <i> |,| <j> |,| <k>))}}""",
        ]:
            out = ag.ExecuteCommandLine(cmd)
            assert ag.GetLastCommandLineResult(), out

    def cycle(self, ps):
        for p in ps:
            if self.last.get(p.id) == p:
                continue
            self.last[p.id] = p
            vals = (
                p.x,
                p.y,
                p.z,
                p.x - XY,
                p.x + XY,
                p.y - XY,
                p.y + XY,
                p.z + p.h - Z,
                p.z + p.h + Z,
            )
            if p.id in self.wmes:
                b, pose = self.wmes[p.id]
                pose.DestroyWME()
            else:
                b = self.il.CreateIdWME("block")
                b.CreateIntWME("id", p.id)
            # Swap the whole pose. Soar adds before it removes, so Update() on each of the ten
            # joined values would make 2^10 transient matches per pair.
            pose = b.CreateIdWME("pose")
            self.wmes[p.id] = b, pose
            for k, v in zip(self.ATTRS, vals, strict=True):
                pose.CreateIntWME(k, round(v * U))
            if self.grid:  # relink only when the cells change
                key = cell(p), near(p)
                old_key, old = self.links.get(p.id, (None, ()))
                if key != old_key:
                    for w in old:
                        w.DestroyWME()
                    for c in key[1] - self.cells:
                        self.il.CreateIdWME("cell").CreateIntWME("key", c)
                    self.cells |= key[1]
                    self.links[p.id] = (
                        key,
                        [b.CreateIntWME("in", key[0]), *(b.CreateIntWME("by", c) for c in key[1])],
                    )
        self.agent.Commit()
        self.agent.RunSelf(1)
        ol = self.agent.GetOutputLink()
        return tuple(
            ol.FindByAttribute(k, 0).ConvertToIdentifier().GetNumberChildren() for k in NAMES
        )

    def answer(self):
        link = self.agent.GetOutputLink()
        found = []
        for name in NAMES:
            parent = link.FindByAttribute(name, 0).ConvertToIdentifier()
            children = [parent.GetChild(i) for i in range(parent.GetNumberChildren())]
            texts = [
                f"{c.GetAttribute()}," * (name == "on") + c.GetValueAsString() for c in children
            ]
            found.append({tuple(map(int, text.split(","))) for text in texts})
        return found

    def close(self):
        kernel().DestroyAgent(self.agent)


class Clingo:
    """Re-ground each cycle (continuous values rule out externals). Stratified, so no solve call."""

    def __init__(self, grid):
        self.grid = grid
        self.rules = []
        xy = round(XY * U)
        z = round(Z * U)
        join = "near(A,C), b(B,XB,YB,_,T,C)" if grid else "b(B,XB,YB,_,T,_)"
        clingo.ast.parse_string(
            f"""
          on(A,B) :- b(A,XA,YA,ZA,_,_), {join}, |XA-XB| < {xy}, |YA-YB| < {xy}, |ZA-T| < {z}, A != B.
          ontable(A) :- b(A,_,_,ZA,_,_), |ZA| < {z}.
          clear(A) :- b(A,_,_,_,_,_), not on(_,A).
          tower(X,Y,W) :- on(X,Y), on(Y,W).
          counts(I,J,K,L) :- I = #count{{A,B: on(A,B)}}, J = #count{{A: ontable(A)}},
                             K = #count{{A: clear(A)}}, L = #count{{X,Y,W: tower(X,Y,W)}}.""",
            self.rules.append,
        )

    def cycle(self, ps):
        ctl = clingo.Control(["--warn=none"])
        u = U
        g = self.grid
        with clingo.ast.ProgramBuilder(ctl) as builder:
            for r in self.rules:
                builder.add(r)
        facts = [
            f"b({p.id},{round(p.x * u)},{round(p.y * u)},{round(p.z * u)},{round((p.z + p.h) * u)},{cell(p) if g else 0})."
            for p in ps
        ]
        if g:
            facts += [f"near({p.id},{c})." for p in ps for c in near(p)]
        ctl.add("".join(facts))
        ctl.ground()
        self.control = ctl
        return tuple(
            a.number for a in next(ctl.symbolic_atoms.by_signature("counts", 4)).symbol.arguments
        )

    def answer(self):
        atoms = self.control.symbolic_atoms
        return [
            {
                tuple(a.number for a in atom.symbol.arguments)
                for atom in atoms.by_signature(name, arity)
            }
            for name, arity in zip(NAMES, (2, 1, 1, 3), strict=True)
        ]
