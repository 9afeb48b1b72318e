<launch>
  <let name="arguments_of" value="$(dirname)/sim.launch.xml"/>
  <include file="$(dirname)/near_misses.launch.py"/>

  <arg name="world" default="tower" description="A shipped world's name, or a world file."/>
  <arg name="arm" default="" description="panda or xarm6: simulate that arm's controllers, and drive them with the arm server."/>
  <arg name="gui" default="false" description="Open a PyBullet window."/>
  <arg name="view" default="false" description="Serve the live page, and publish RViz markers."/>
  <arg name="port" default="8642" description="The page's port, on loopback."/>
  <arg name="rviz" default="false" description="Open RViz on the arm and the markers. It implies view."/>
  <arg name="camera" default="false" description="See only noisy, unnamed detections and joint states, as a real robot would."/>
  <arg name="speed" default="1.0" description="Simulated seconds per real second."/>
  <arg name="seed" default="-1" description="The seed, or -1 for the world's own."/>
  <arg name="dry_run" default="false" description="Decide, but send no goal."/>
  <arg name="experience" default="" description="The experience file, or none. Default: one in the user's data folder."/>
  <arg name="learner" default="" description="Who chooses. Default: the file's own, or icarus4."/>
  <arg name="record" default="" description="A new folder in which to record a rosbag2."/>
  <arg name="exit_when_done" default="false" description="Shut down when the task ends, instead of waiting for another."/>
  <arg name="namespace" default="" description="A namespace for every name, the clock's too."/>
  <arg name="params_file" default="$(find-pkg-share icarus_ros)/config/sim.yaml" description="More parameters for the simulator and the agent."/>

  <include file="$(dirname)/own_namespace.launch.py"/>

  <node pkg="icarus_ros" exec="simulator" namespace="$(var own_namespace)" output="screen" on_exit="shutdown">
    <param from="$(var params_file)"/>
    <param name="world" value="$(var world)" type="str"/>
    <param name="arm" value="$(var arm)" type="str"/>
    <param name="gui" value="$(var gui)"/>
    <param name="speed" value="$(var speed)"/>
    <param name="seed" value="$(var seed)"/>
    <param name="camera" value="$(var camera)"/>
    <remap from="/clock" to="clock"/>
    <remap from="/tf" to="tf"/>
    <remap from="/tf_static" to="tf_static"/>
  </node>

  <node pkg="icarus_ros" exec="agent" namespace="$(var own_namespace)" output="screen" on_exit="shutdown">
    <param name="dry_run" value="$(var dry_run)"/>
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="true"/>
    <param name="world" value="$(var world)" type="str"/>
    <param name="arm" value="$(var arm)" type="str"/>
    <param name="experience" value="$(var experience)" type="str"/>
    <param name="learner" value="$(var learner)" type="str"/>
    <param name="record" value="$(var record)" type="str"/>
    <param name="exit_when_done" value="$(var exit_when_done)"/>
    <param name="camera" value="$(var camera)"/>
    <remap from="/clock" to="clock"/>
    <remap from="/tf" to="tf"/>
    <remap from="/tf_static" to="tf_static"/>
  </node>

  <include file="$(dirname)/has_simulated_arm.launch.py"/>
  <node pkg="icarus_ros" exec="arm_server" namespace="$(var own_namespace)" output="screen" on_exit="shutdown" if="$(var has_arm)">
    <param name="dry_run" value="$(var dry_run)"/>
    <param name="use_sim_time" value="true"/>
    <param name="arm" value="$(var arm)" type="str"/>
    <remap from="/clock" to="clock"/>
  </node>

  <node pkg="icarus_ros" exec="viewer" namespace="$(var own_namespace)" output="screen" if="$(or $(var view) $(var rviz))">
    <param name="port" value="$(var port)"/>
  </node>

  <group if="$(var rviz)">
    <push_ros_namespace namespace="$(var own_namespace)"/>
    <set_remap from="/clock" to="clock"/>
    <set_remap from="/tf" to="tf"/>
    <set_remap from="/tf_static" to="tf_static"/>
    <set_parameter name="use_sim_time" value="true"/>
    <include file="$(dirname)/arm_description.launch.py"/>
    <node pkg="robot_state_publisher" exec="robot_state_publisher">
      <param name="robot_description" value="$(var arm_description)" type="str"/>
    </node>
    <node pkg="rviz2" exec="rviz2" args="-d $(find-pkg-share icarus_ros)/config/icarus.rviz"/>
  </group>
</launch>
