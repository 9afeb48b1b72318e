# The tending job with no physics: two parts go through the station, and scrap is binned while it runs.
domain: tending
scene: |
  (table t z 0) (hand h holds nothing) (station station x 0.5 y 0 state idle)
  (slot tray-1 x 0.3 y 0.4 of tray) (slot tray-2 x 0.4 y 0.4 of tray) (slot bin-1 x 0.3 y -0.4 of bin)
  (block p1 x 0.3 y 0.1 z 0.02 yaw 0 height 0.04 colour blue)
  (block p2 x 0.3 y 0.2 z 0.02 yaw 0 height 0.04 colour blue)
  (block s1 x 0.3 y -0.2 z 0.02 yaw 0 height 0.04 colour red)
skills: [tend, discard]

actions:
  # (*move OBJECT X Y Z YAW hold-or-release). The first case that applies counts.
  "*move":
    - if: (and (= $6 hold) (= $1.x station.x) (= $1.y station.y))
      sets: {$1.z: $4, h.holds: $1, station.state: idle}
    - if: (= $6 hold)
      sets: {$1.z: $4, h.holds: $1}
      fails: [2]
    - sets: {$1.x: $2, $1.y: $3, $1.z: $4, h.holds: nothing}
  "*start": {sets: {station.state: running}}

events:
  - {when: (= station.state running), after: 15, sets: {station.state: done}}

expect:
  within: 75
  beliefs: ["(delivered p1) (delivered p2) (binned s1)"]
  never: ["(doing (pick ?part)) (at ?part ?station) (running ?station)"]
