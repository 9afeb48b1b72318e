# The simulated arm and camera, connected as a real robot would be.
domain: blocks
frame: world
workspace: {x: [-0.4, 0.8], y: [-0.8, 0.8], z: [0.0, 0.5]}

perception:
  - preset: detection3d
    topic: detections
    view: {frame: camera, ahead: z, angles: [1.8, 1.8]}
    classes:
      block: {}                  # Any number of these, named block-1, block-2 and so on.
      "*": {name: "{class}"}     # Every other class is one block, named after it.
  - preset: gripper
    joints: [panda_finger_joint1, panda_finger_joint2]
    holding: [0.02, 0.056]

fixed: |
  (table table z 0)
  (spot spot-01 x 0.5241 y -0.079)
  (spot spot-02 x 0.5241 y 0.079)
  (spot spot-03 x 0.6754 y -0.0789)
  (spot spot-04 x 0.6754 y 0.0789)
  (spot spot-05 x 0.3717 y -0.079)
  (spot spot-06 x 0.3717 y 0.079)
  (spot spot-07 x 0.4775 y -0.23)
  (spot spot-08 x 0.4775 y 0.23)
  (spot spot-09 x 0.639 y -0.2326)
  (spot spot-10 x 0.639 y 0.2326)
  (spot spot-11 x 0.3074 y -0.2234)
  (spot spot-12 x 0.3074 y 0.2234)
  (spot spot-13 x 0.5681 y -0.3737)
  (spot spot-14 x 0.5681 y 0.3737)
  (spot spot-15 x 0.3885 y -0.3605)
  (spot spot-16 x 0.3885 y 0.3605)
  (spot spot-17 x 0.19 y -0.3291)
  (spot spot-18 x 0.19 y 0.3291)
  (spot spot-19 x 0.4666 y -0.4946)
  (spot spot-20 x 0.4666 y 0.4946)
  (spot spot-21 x 0.265 y -0.459)
  (spot spot-22 x 0.265 y 0.459)
  (spot spot-23 x 0.34 y -0.5889)
  (spot spot-24 x 0.34 y 0.5889)
