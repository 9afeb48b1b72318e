# The simulated Panda, as its arm server knows it.
frame: world
workspace: {x: [-0.4, 0.8], y: [-0.8, 0.8], z: [0.0, 0.5]}

arm:
  controller: arm_controller
  tool: panda_hand
  fingertips: 0.105
  rest: [0.27, 0, 0.3]
  gripper:
    preset: parallel_gripper_command
    joint: panda_finger_joint1
    open: 0.04
    closed: 0
    width: 0.08
