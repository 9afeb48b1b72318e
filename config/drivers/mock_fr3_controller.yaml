# What mock_fr3.launch.xml changes in Franka's own parameters.
/**:
  controller_manager:
    ros__parameters:
      update_rate: 100
  fr3_arm_controller:
    ros__parameters:
      command_interfaces: [position]
