# A UFACTORY xArm6 with the xArm Gripper. It follows xarm_ros2's jazzy branch of November 2024.
#
# The robot:
#   ros2 launch xarm_moveit_config xarm6_moveit_realmove.launch.py robot_ip:=192.168.1.117 add_gripper:=true
# Mock hardware:
#   ros2 launch xarm_moveit_config xarm6_moveit_fake.launch.py add_gripper:=true
#
# For an xArm7, put xarm7 in that line and in `controller`, and change `mock_ready` below.
domain: blocks
frame: link_base

# No *move outside this box is ever sent. Its lowest z is the table's top.
workspace: {x: [0.3, 0.55], y: [-0.3, 0.3], z: [0.0, 0.25]}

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
  controller: xarm6_traj_controller
  tool: link_tcp
  rest: [0.3, 0, 0.3]            # Out of the camera's way.
  # On mock hardware, a hand that does not point down first swings to these angles.
  # A real arm makes that swing only if you rename the key to `ready`.
  mock_ready: [0, -0.5, -0.9, 0, 1.4, 0]
  # For an xArm7: [0, -0.5, 0, 0.9, 0, 1.4, 0]
  gripper: {preset: xarm}

fixed: |
  (table table z 0)
  (spot left x 0.45 y 0.2)
  (spot right x 0.45 y -0.2)
