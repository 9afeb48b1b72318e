# The battery runs low on the way. The robot breaks off its drive, charges for half an hour, and goes on.
domain: ../fetch.icarus
scene: |
  (robot me x 6 y 0)
  (battery main level 0.3 status 2)
  (room dock x 0 y 0 reach 3) (room office x 6 y 0 reach 3) (room kitchen x 12 y 0 reach 3)
  (item mug x 12 y 1)
facts:
  - (has-charger dock)
  - (:table distance (dock office kitchen) (dock - 6 12) (office 6 - 6) (kitchen 12 6 -))
goal: ["(delivered mug office)"]

actions:
  "*drive": {seconds: (* 2 (hypot (- $1 me.x) (- $2 me.y))), sets: {me.x: $1, me.y: $2}}
  "*pick": {stoppable: false, removes: mug}
  "*say": {topic: true}
  "*dock": {sets: {me.x: -1.5, main.status: 1}}    # 1 is charging, and 2 is draining.
  "*undock": {sets: {me.x: -0.8, main.status: 2}}

events:
  - {at: 5, sets: {main.level: 0.1}}
  - {when: (= main.status 1), after: 1800, sets: {main.level: 1}}

expect:
  steps:
    - (drive office dock) (dock dock) (top-up) (undock)
    - (drive dock kitchen) (pick mug kitchen) (drive kitchen office) (say mug) (hand-over mug office)
  never: ["(doing (drive ?from ?to)) (= main.status 1)"]
  # For a lost answer of *pick, the agent must ask whether the mug is in the basket.
  survives: {refuses: all, aborts: all, loses: [drive, look, say, hand-over, dock, undock]}
