# A UR5e with a Robotiq 2F-85, as ur_robot_driver 3.8.0 starts it. On mock hardware:
#   ros2 launch ur_robot_driver ur_control.launch.py ur_type:=ur5e robot_ip:=none use_mock_hardware:=true
# That file has no gripper. This one includes it, and adds Robotiq's driver:
#   ros2 launch icarus_ros ur_robotiq.launch.xml ur_type:=ur5e robot_ip:=ADDRESS
domain: blocks
frame: base_link                 # The pendant's frame is `base`, half a turn from this one.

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
  controller: scaled_joint_trajectory_controller
  tool: tool0
  rest: [0.35, 0, 0.3]           # Out of the camera's way.
  # On mock hardware, a hand that does not point down first swings to these angles.
  # A real arm makes that swing only if you rename the key to `ready`.
  mock_ready: [-0.3, -1.75, 1.75, -1.57, -1.57, 0]
  gripper:
    preset: robotiq_2f_85
    closes_along: x              # The axis of tool0 along which the fingers close. Check your mounting.

fixed: |
  (table table z 0)
  (spot left x 0.45 y 0.2)
  (spot right x 0.45 y -0.2)
