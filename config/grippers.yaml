# Presets for `arm.gripper`, from each driver's source. A gripper's own keys replace these.
# docs/arm.md explains the keys. Each `length` is from the maker's URDF, with the coupling.

# The server is the node, which has the actions `grasp` and `move`. Its `gripper_action` will not do:
# that aborts when the fingers meet an object.
franka:
  type: franka_msgs/action/Grasp
  server: franka_gripper
  joint: fr3_finger_joint1
  open: 0.04
  closed: 0
  width: 0.08
  force: 20
  length: 0.113
  palm: [0.21, 0.07]
  finger_length: 0.035

# Its action's type differs between versions of the driver, so it is read from the graph.
robotiq_2f_85:
  server: robotiq_gripper_controller/gripper_cmd
  joint: robotiq_85_left_knuckle_joint
  open: 0
  closed: 0.7929
  width: 0.085
  force: 50
  length: 0.174
  palm: [0.16, 0.08]
  finger_length: 0.04

robotiq_2f_140:
  server: robotiq_gripper_controller/gripper_cmd
  joint: finger_joint
  open: 0
  closed: 0.695
  width: 0.128          # As its URDF has it, between the pads.
  force: 50
  length: 0.247
  palm: [0.22, 0.08]
  finger_length: 0.06

# UFACTORY's xArm Gripper. The first server is the real one's, and the second is on mock hardware.
# The driver reads the fingers only while a goal runs, and `joint_state_publisher` repeats its last reading.
xarm:
  server: [xarm_gripper/gripper_action, xarm_gripper_traj_controller/follow_joint_trajectory]
  joint: drive_joint
  open: 0
  closed: 0.85
  width: 0.086
  force: 30             # The driver ignores it.
  length: 0.175
  reports_at_rest: false

parallel_gripper_command:
  type: control_msgs/action/ParallelGripperCommand
  server: gripper_controller/gripper_cmd

gripper_command:
  type: control_msgs/action/GripperCommand
  server: gripper_controller/gripper_cmd

trajectory_controller:
  type: control_msgs/action/FollowJointTrajectory
  server: gripper_controller/follow_joint_trajectory
