# The gripper's controller, for ur_robotiq.launch.xml.
/**/robotiq_gripper_controller:
  ros__parameters:
    type: parallel_gripper_action_controller/GripperActionController
    joint: robotiq_85_left_knuckle_joint
    allow_stalling: true
