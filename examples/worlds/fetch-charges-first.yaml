# The battery is not low, but the errand would make it so. The robot charges before it sets out.
domain: ../fetch.icarus
scene: |
  (robot me x 6 y 0)
  (battery main level 0.25 status 2)
  (room dock x 0 y 0 reach 3) (room office x 6 y 0 reach 3) (room kitchen x 12 y 0 reach 3)
  (item mug x 12 y 1)
facts:
  - (has-charger dock)
  - (:table distance (dock office kitchen) (dock - 6 12) (office 6 - 6) (kitchen 12 6 -))
goal: ["(delivered mug office)"]

actions:
  "*drive": {sets: {me.x: $1, me.y: $2, main.level: (- main.level (* 0.005 (abs (- $1 me.x))))}}
  "*pick": {stoppable: false, removes: mug}
  "*say": {topic: true}
  "*dock": {sets: {me.x: -1.5, main.status: 1}}    # 1 is charging, and 2 is draining.
  "*undock": {sets: {me.x: -0.8, main.status: 2}}

events:
  - {when: (= main.status 1), after: 1500, sets: {main.level: 1}}

expect:
  steps:
    - (drive office dock) (dock dock) (top-up) (undock)
    - (drive dock kitchen) (pick mug kitchen) (drive kitchen office) (say mug) (hand-over mug office)
  never: ["(< (charge) 0.2)"]
