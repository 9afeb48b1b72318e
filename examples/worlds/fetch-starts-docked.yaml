# The robot is switched on at its dock. It undocks before it drives, though the agent has not docked it.
domain: ../fetch.icarus
scene: |
  (robot me x -1.5 y 0)
  (battery main level 0.8 status 1)
  (room dock x 0 y 0 reach 3) (room office x 6 y 0 reach 3)
  (item mug x 6 y 1)
facts: ["(has-charger dock)"]
goal: ["(delivered mug office)"]

actions:
  # Nav2 may stop well short of its goal.
  "*drive": {sets: {me.x: (- $1 0.75), me.y: $2}}
  "*pick": {stoppable: false, removes: mug}
  "*say": {topic: true}
  "*undock": {sets: {me.x: -0.8, main.status: 2}}    # 1 is charging, and 2 is draining.

expect:
  steps: ["(undock) (drive dock office) (pick mug office) (say mug) (hand-over mug office)"]
  never: ["(doing (drive ?from ?to)) (= main.status 1)"]
  survives: {refuses: all, aborts: all, loses: [drive, say, hand-over, undock]}
