cmake_minimum_required(VERSION 3.20)
project(franka_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
file(GLOB interfaces RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" msg/* action/*)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces})
ament_package()
