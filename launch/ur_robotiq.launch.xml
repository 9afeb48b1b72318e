<launch>
  <!-- UR's ur_control.launch.py, with a Robotiq 2F-85 added. It takes that file's other arguments too. -->
  <arg name="ur_type" description="The arm's type, such as ur5e."/>
  <arg name="robot_ip" description="The arm's address."/>
  <arg name="gripper_port" default="/dev/ttyUSB0" description="The gripper's serial port. With use_tool_communication:=true, give /tmp/ttyUR."/>

  <include file="$(find-pkg-share ur_robot_driver)/launch/ur_control.launch.py">
    <arg name="ur_type" value="$(var ur_type)"/>
    <arg name="robot_ip" value="$(var robot_ip)"/>
    <arg name="tool_device_name" value="$(var gripper_port)"/>
    <arg name="description_file" value="$(find-pkg-share icarus_ros)/config/drivers/ur_robotiq.urdf.xacro"/>
  </include>
  <node pkg="controller_manager" exec="spawner" args="robotiq_gripper_controller -p $(find-pkg-share icarus_ros)/config/drivers/robotiq_controller.yaml"/>
</launch>
