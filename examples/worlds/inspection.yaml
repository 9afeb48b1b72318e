# The second part is bad, but would pass if it were inspected again. The door opens meanwhile.
domain: ../inspection.icarus
scene: (door guard open 0) (part p1 flaws 0) (part p2 flaws 1) (part p3 flaws 0)
facts: ["(waiting p1) (waiting p2) (waiting p3)"]
skills: [deliver, reject]

actions:
  "*inspect": {reply: {"(passed $1)": (= $1.flaws 0)}, sets: {$1.flaws: 0}}
  "*announce": {topic: true}

events:
  - {at: 12, sets: {guard.open: 1}}
  - {at: 22, sets: {guard.open: 0}}

expect:
  beliefs: ["(shipped p1) (scrapped p2) (shipped p3)"]
  never: ["(shipped p2)", "(doing (load ?part)) (not (shut))", "(doing (ship ?part)) (not (shut))"]
  survives: {refuses: all, aborts: all}
