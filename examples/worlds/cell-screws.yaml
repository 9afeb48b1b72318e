# The cell counts screws out of its bins and into a kit. One pick comes up empty. See docs/language.md.
domain: ../cell.icarus
scene:
  - (door guard open 0) (arm left load nothing) (arm right load nothing)
  - (bin west screws 2) (bin east screws 20) (kit k1 screws 0 needs 4)
  - (part plate1 at east) (part cap1 at east)
  - (gripper fingers slips 0)   ; The domain does not read this. It is the script's own.
facts: ["(reaches left west) (reaches right east)"]
goal: ["(in-kit plate1 k1) (in-kit cap1 k1) (has-screws k1)"]
actions:
  "*pick": {server: "{$1}/arm", sets: {$1.load: $2, $2.at: $1}}
  "*place": {server: "{$1}/arm", sets: {$1.load: nothing, $2.at: $3}}
  "*pick-screw":
    # The server says that it succeeded, but no screw has moved.
    - {if: (and (= $3.screws 1) (= fingers.slips 0)), server: "{$1}/arm", sets: {fingers.slips: 1}}
    - {server: "{$1}/arm", sets: {$2.screws: (- $2.screws 1), $3.screws: (+ $3.screws 1)}}
expect:
  beliefs: ["(= (screws k1) 4) (= (+ (stock west) (stock east)) 18)"]
  never: ["(< (stock west) 0)", "(> (screws k1) 4)"]
  survives: {refuses: all, aborts: all, loses: all}
