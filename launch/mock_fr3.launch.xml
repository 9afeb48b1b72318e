<launch>
  <!-- An FR3 on mock hardware, from Franka's URDF and controllers, with positions commanded in place of efforts.
       Under Franka's own use_fake_hardware:=true the arm never moves, since mock hardware does not follow efforts. -->
  <let name="urdf" value="$(command 'xacro $(find-pkg-share franka_bringup)/urdf/franka_arm.urdf.xacro robot_type:=fr3 hand:=true use_fake_hardware:=true')"/>

  <node pkg="robot_state_publisher" exec="robot_state_publisher">
    <param name="robot_description" value="$(var urdf)" type="str"/>
  </node>

  <node pkg="controller_manager" exec="ros2_control_node" output="screen" on_exit="shutdown">
    <param from="$(find-pkg-share franka_fr3_moveit_config)/config/fr3_ros_controllers.yaml"/>
    <param from="$(find-pkg-share icarus_ros)/config/drivers/mock_fr3_controller.yaml"/>
    <remap from="~/robot_description" to="robot_description"/>
    <remap from="joint_states" to="franka/joint_states"/>
  </node>

  <node pkg="controller_manager" exec="spawner" args="joint_state_broadcaster fr3_arm_controller --controller-manager controller_manager"/>
</launch>
