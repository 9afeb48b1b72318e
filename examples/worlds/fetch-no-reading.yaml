# The battery has no reading, but the robot has brought the mug already. So it hands the mug over.
domain: ../fetch.icarus
scene: |
  (robot me x 6 y 0)
  (battery main level nan status 2)
  (room dock x 0 y 0 reach 3) (room office x 6 y 0 reach 3)
facts: [(has-charger dock), (carrying mug)]
goal: ["(delivered mug office)"]

actions:
  "*say": {topic: true}

expect:
  steps: (say mug) (hand-over mug office)
