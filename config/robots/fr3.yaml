# A Franka FR3 with its hand, as franka_ros2 2.5.0 and 3.4.0 start it:
#   ros2 launch franka_fr3_moveit_config moveit.launch.py robot_ip:=ADDRESS
# Their other launch files start no trajectory controller. On mock hardware:
#   ros2 launch icarus_ros mock_fr3.launch.xml
domain: blocks
frame: fr3_link0

# No *move outside this box is ever sent. Its lowest z is the table's top.
workspace: {x: [0.3, 0.7], y: [-0.3, 0.3], z: [0.0, 0.3]}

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
  controller: fr3_arm_controller
  tool: fr3_hand_tcp
  rest: [0.35, 0, 0.4]           # Out of the camera's way.
  gripper: {preset: franka}
  # The driver's merged joint_states has the fingers at 0 for ever.
  joint_states: [franka/joint_states, franka_gripper/joint_states]

fixed: |
  (table table z 0)
  (spot left x 0.45 y 0.2)
  (spot right x 0.45 y -0.2)
