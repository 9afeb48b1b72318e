cmake_minimum_required(VERSION 3.20)
project(icarus_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

set(interfaces_dir "${CMAKE_CURRENT_SOURCE_DIR}/interfaces")
file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${interfaces_dir}"
  "${interfaces_dir}/msg/*.msg" "${interfaces_dir}/srv/*.srv" "${interfaces_dir}/action/*.action")
list(TRANSFORM interfaces PREPEND "${interfaces_dir}:")
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES geometry_msgs std_msgs)

# ament_python_install_package would clash with the generated package of the same name, so the
# sources are installed into that one, with the data that they look for beside them.
ament_get_python_install_dir(python_dir)
install(DIRECTORY icarus_ros/ config interfaces worlds DESTINATION "${python_dir}/${PROJECT_NAME}"
  PATTERN "__pycache__" EXCLUDE)
install(DIRECTORY config examples launch worlds DESTINATION share/${PROJECT_NAME})
install(DIRECTORY bin/ DESTINATION lib/${PROJECT_NAME} USE_SOURCE_PERMISSIONS)
install(PROGRAMS bin/icarus DESTINATION bin)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test TIMEOUT 1800 WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
