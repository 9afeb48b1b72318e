# The simulated xArm6, as its arm server knows it.
frame: world
workspace: {x: [-0.4, 0.8], y: [-0.8, 0.8], z: [0.0, 0.5]}

arm:
  controller: arm_controller
  tool: link6
  fingertips: 0.163
  rest: [0.34, 0, 0.3]
  gripper:
    preset: gripper_command
    joint: drive_joint
    open: 0
    closed: 0.85
    width: 0.086
    force: 1.5
