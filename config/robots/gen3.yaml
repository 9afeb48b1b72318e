# A Kinova Gen3 with 7 joints and a Robotiq 2F-85. It follows ros2_kortex 0.2.5, on its jazzy branch.
#
# The robot:
#   ros2 launch kortex_bringup gen3.launch.py robot_ip:=192.168.1.10 gripper:=robotiq_2f_85
# Mock hardware:
#   ros2 launch kortex_bringup gen3.launch.py robot_ip:=0.0.0.0 gripper:=robotiq_2f_85 use_fake_hardware:=true
#
# That URDF has no wrist camera. If your arm has one, give the gripper a `palm` that covers it.
# With 6 joints, add dof:=6 to that line, and change `mock_ready` below.
domain: blocks
frame: base_link

# No *move outside this box is ever sent. Its lowest z is the table's top.
workspace: {x: [0.3, 0.55], y: [-0.25, 0.25], z: [0.0, 0.2]}

perception:
  - preset: detection3d
    topic: detections
    default_size: [0.04, 0.04, 0.04]
    classes:
      red_cube: {name: red}
      green_cube: {name: green}
      blue_cube: {name: blue}
      cube: {}                   # Any number of these, named cube-1, cube-2 and so on.

arm:
  controller: joint_trajectory_controller
  tool: end_effector_link
  rest: [0.35, 0, 0.3]           # Out of the camera's way.
  # At Kinova's Home the hand is level. Point it down before the first task.
  # On mock hardware, a hand that does not point down first swings to these angles.
  # A real arm makes that swing only if you rename the key to `ready`.
  mock_ready: [0, 0.26, 3.14, -1.75, 0, -1.13, 1.57]
  # With 6 joints: [0, 0.26, -1.75, 0, -1.13, 1.57]
  gripper:
    preset: robotiq_2f_85
    length: 0.163                # The Gen3 needs no coupling.

fixed: |
  (table table z 0)
  (spot left x 0.45 y 0.2)
  (spot right x 0.45 y -0.2)
