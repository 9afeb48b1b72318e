# A starting point for your robot. docs/robot.md goes through it.
domain: blocks                   # or a path, from this file
frame: fr3_link0                 # Where the workspace and all poses are measured from.

# No *move outside this box is ever sent. Start small. Its lowest z is the table's top.
workspace: {x: [0.3, 0.7], y: [-0.3, 0.3], z: [0.0, 0.3]}

perception:
  - preset: detection3d
    topic: /detections
    default_size: [0.04, 0.04, 0.04]
    classes:
      red_cube: {name: red}
      blue_cube: {name: blue}
      cube: {}                   # Any number of these, named cube-1, cube-2 and so on.

arm:                             # A Franka FR3. docs/arm.md has the keys.
  controller: fr3_arm_controller
  tool: fr3_hand_tcp
  rest: [0.35, 0, 0.4]           # Out of the camera's way.
  gripper: {preset: franka}

fixed: |
  (table table z 0)
  (spot left x 0.45 y 0.2)
  (spot right x 0.45 y -0.2)
