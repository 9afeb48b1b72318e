<?xml version="1.0"?>
<!-- UR's own description, with Robotiq's coupling and 2F-85 on its flange.
     UR's launch file passes on only its own arguments, so tool_device_name carries the gripper's port. -->
<robot xmlns:xacro="http://wiki.ros.org/xacro" name="$(arg name)">
  <xacro:include filename="$(find ur_robot_driver)/urdf/ur.urdf.xacro"/>
  <xacro:include filename="$(find robotiq_description)/urdf/ur_to_robotiq_adapter.urdf.xacro"/>
  <xacro:include filename="$(find robotiq_description)/urdf/robotiq_2f_85_macro.urdf.xacro"/>

  <xacro:ur_to_robotiq prefix="" parent="tool0" child="gripper_mount"/>
  <xacro:robotiq_gripper name="gripper" prefix="" parent="gripper_mount" use_fake_hardware="$(arg use_mock_hardware)" com_port="$(arg tool_device_name)">
    <origin xyz="0 0 0"/>
  </xacro:robotiq_gripper>
</robot>
