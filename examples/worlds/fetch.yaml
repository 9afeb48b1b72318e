# The mug is in the lab, and not in the kitchen where it usually is. Try: icarus test examples/worlds
domain: ../fetch.icarus
scene: |
  (robot me x 0 y 0)
  (battery main level 0.8 status 2)
  (room dock x 0 y 0 reach 3) (room office x 6 y 0 reach 3)
  (room kitchen x 12 y 0 reach 3) (room lab x 18 y 0 reach 3)
  (shelf shelf mugs 1)   ; The domain does not read this. It is the script's own.
facts:
  - (has-charger dock) (usually-in mug kitchen)
  - |
    (:table distance
     (        dock office kitchen lab)
     (dock       -      6      12  18)
     (office     6      -       6  12)
     (kitchen   12      6       -   6)
     (lab       18     12       6   -))
goal: ["(delivered mug office)"]

actions:
  "*drive": {seconds: (* 2 (hypot (- $1 me.x) (- $2 me.y))), sets: {me.x: $1, me.y: $2}}
  "*look": {stoppable: false}
  "*pick": {stoppable: false, removes: mug, sets: {shelf.mugs: 0}}
  "*say": {topic: true}
  "*hand-over": {stoppable: false}

events:
  # The camera sees the mug only from within the lab.
  - {when: (and (> me.x 15) (= shelf.mugs 1)), adds: (item mug x 18 y 1)}
  - {when: (< me.x 15), removes: mug}

expect:
  within: 180
  beliefs: ["(robot-at office) (not (carrying ?any))"]
  never: ["(doing (hand-over mug ?room)) (= shelf.mugs 1)"]
  # For a lost answer of *pick, the agent must ask whether the mug is in the basket.
  survives: {refuses: all, aborts: all, loses: [drive, look, say, hand-over]}
