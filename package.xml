<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>icarus_ros</name>
  <version>0.2.0</version>
  <description>A task executive that runs the ICARUS cognitive architecture and learns from its own attempts.</description>
  <maintainer email="maintainers@icarus-ros.example">The icarus_ros maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>

  <depend>action_msgs</depend>
  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>coal</exec_depend>
  <exec_depend>control_msgs</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>launch_xml</exec_depend>
  <exec_depend>pinocchio</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <exec_depend>rosidl_parser</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <exec_depend>unique_identifier_msgs</exec_depend>
  <exec_depend>vision_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <!-- rosdep installs in this order. pip must come first, with the headers to compile PyBullet. -->
  <exec_depend condition="$ICARUS_SIMULATOR == 1">python3-dev</exec_depend>
  <exec_depend>python3-pip</exec_depend>

  <exec_depend>python3-click</exec_depend>
  <exec_depend>python3-networkx</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-orjson</exec_depend>
  <exec_depend>python3-platformdirs</exec_depend>
  <exec_depend>python3-rosbags-pip</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tabulate</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <!-- A robot runs without these. To get them: ICARUS_SIMULATOR=1 rosdep install ... -->
  <exec_depend condition="$ICARUS_SIMULATOR == 1">python3-joblib</exec_depend>
  <exec_depend condition="$ICARUS_SIMULATOR == 1">python3-matplotlib</exec_depend>
  <exec_depend condition="$ICARUS_SIMULATOR == 1">python3-pil</exec_depend>
  <exec_depend condition="$ICARUS_SIMULATOR == 1">python3-pybullet-pip</exec_depend>
  <exec_depend condition="$ICARUS_SIMULATOR == 1">robot_state_publisher</exec_depend>
  <exec_depend condition="$ICARUS_SIMULATOR == 1">rviz2</exec_depend>

  <test_depend>ament_cmake_pytest</test_depend>
  <test_depend>lifecycle_msgs</test_depend>
  <test_depend>nav2_msgs</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend condition="$ICARUS_SIMULATOR == 1">python3-selenium</test_depend>

  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
