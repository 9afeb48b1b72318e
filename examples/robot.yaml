# A starting point for your robot. docs/robot.md goes through it.
domain: blocks                   # or a path, from this file
frame: base_link

# No *move outside this box is ever sent. Start small.
workspace: {x: [0.3, 0.7], y: [-0.3, 0.3], z: [0.0, 0.3]}

perception:
  - preset: detection3d
    topic: /detections
    default_size: [0.04, 0.04, 0.04]
    classes:
      red_cube: {name: red}
      blue_cube: {name: blue}
      cube: {}                   # Any number of these, named cube-1, cube-2 and so on.
  - preset: gripper
    joints: [panda_finger_joint1, panda_finger_joint2]
    holding: [0.02, 0.056]       # Narrower than open, wider than closed on nothing.

fixed: |
  (table table z 0)
  (spot left x 0.45 y 0.2)
  (spot right x 0.45 y -0.2)
