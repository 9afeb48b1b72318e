# Two arms pack three orders. One is urgent, and someone opens the door. See docs/parallel.md.
domain: ../cell.icarus
scene:
  - (door guard open 0) (arm left load nothing) (arm right load nothing)
  - (bin west) (bin middle) (bin east) (kit k1) (kit k2) (kit k3)
  - (part bolt1 at west) (part bolt2 at west) (part bolt3 at west)
  - (part nut1 at east) (part nut2 at east) (part nut3 at east)
  - (part plate1 at middle) (part plate2 at middle) (part cap1 at middle) (part cap2 at middle)
facts:
  - (reaches left west) (reaches left middle) (reaches right middle) (reaches right east)
goal: ["(in-kit bolt1 k1) (in-kit nut1 k1) (in-kit plate1 k1) (in-kit cap1 k1)"]
queue: true
actions:
  "*pick": {server: "{$1}/arm", seconds: 6, sets: {$1.load: $2, $2.at: $1}}
  "*place": {server: "{$1}/arm", seconds: 4, sets: {$1.load: nothing, $2.at: $3}}
events:
  - at: 1
    task:
      goal: ["(in-kit bolt2 k2) (in-kit nut2 k2) (in-kit plate2 k2) (in-kit cap2 k2)"]
      queue: true
  - {at: 8, task: {goal: ["(in-kit bolt3 k3) (in-kit nut3 k3)"], queue: true, priority: 1}}
  - {at: 33, sets: {guard.open: 1}}
  - {at: 38, sets: {guard.open: 0}}
expect:
  within: 85
  never:
    - (doing (place left ?part ?kit)) (doing (place right ?other ?its-kit))
    - (doing (pick ?arm ?part)) (not (shut))
    - (doing (place ?arm ?part ?kit)) (not (shut))
  survives: {refuses: all, aborts: all, loses: all}
