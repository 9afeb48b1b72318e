<launch>
  <let name="arguments_of" value="$(dirname)/robot.launch.xml"/>
  <include file="$(dirname)/near_misses.launch.py"/>

  <arg name="config" description="The robot's config file, or a shipped one: fr3, ur5e, gen3 or xarm6."/>
  <arg name="mock" default="false" description="The robot is mock hardware. Simulate a table with blocks, and store nothing as real."/>
  <arg name="dry_run" default="false" description="Decide, but send no goal."/>
  <arg name="experience" default="" description="The experience file, or none. Default: one in the user's data folder."/>
  <arg name="forget" default="false" description="Start without what an earlier run remembered."/>
  <arg name="learner" default="" description="Who chooses. Default: the file's own, or icarus4."/>
  <arg name="record" default="" description="A new folder in which to record a rosbag2."/>
  <arg name="view" default="false" description="Serve the live page, and publish RViz markers."/>
  <arg name="port" default="8642" description="The page's port, on loopback."/>
  <arg name="autostart" default="true" description="Configure and activate at once; false leaves that to a lifecycle manager."/>
  <arg name="use_sim_time" default="false" description="Run on /clock."/>
  <arg name="namespace" default="" description="A namespace for every relative name, and for the clock if it has one."/>
  <arg name="tf" default="tf" description="The transforms' topic. /tf shares one tree between namespaces."/>

  <include file="$(dirname)/own_namespace.launch.py"/>

  <node pkg="icarus_ros" exec="agent" namespace="$(var own_namespace)" output="screen" on_exit="shutdown">
    <param name="config" value="$(var config)" type="str"/>
    <param name="mock" value="$(var mock)"/>
    <param name="dry_run" value="$(var dry_run)"/>
    <param name="experience" value="$(var experience)" type="str"/>
    <param name="forget" value="$(var forget)"/>
    <param name="learner" value="$(var learner)" type="str"/>
    <param name="record" value="$(var record)" type="str"/>
    <param name="autostart" value="$(var autostart)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <remap from="/clock" to="clock"/>
    <remap from="shared_clock" to="/clock"/>
    <remap from="/tf" to="$(var tf)"/>
    <remap from="/tf_static" to="$(var tf)_static"/>
  </node>

  <include file="$(dirname)/has_arm.launch.py"/>
  <node pkg="icarus_ros" exec="arm_server" namespace="$(var own_namespace)" output="screen" on_exit="shutdown" if="$(var has_arm)">
    <param name="config" value="$(var config)" type="str"/>
    <param name="mock" value="$(var mock)"/>
    <param name="dry_run" value="$(var dry_run)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <remap from="/tf" to="$(var tf)"/>
    <remap from="/tf_static" to="$(var tf)_static"/>
    <remap from="/clock" to="clock"/>
    <remap from="shared_clock" to="/clock"/>
  </node>

  <node pkg="icarus_ros" exec="viewer" namespace="$(var own_namespace)" output="screen" if="$(var view)">
    <param name="port" value="$(var port)"/>
  </node>
</launch>
