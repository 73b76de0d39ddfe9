cmake_minimum_required(VERSION 3.20)
project(ur5e_ik C CXX)

option(UR5E_IK_ROS "Build the ROS interfaces; OFF leaves the kinematics library" ON)
option(UR5E_IK_CPP_MESSAGES "Build the ROS interfaces for C++ too, as ros2_control and rosbag need them" ON)
option(UR5E_IK_C_INTERFACE "Build the C interface for game engines" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Take the python3 on PATH, as ROS does, and not the newest one installed.
set(Python3_FIND_UNVERSIONED_NAMES FIRST)
find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

if(UR5E_IK_ROS)
  find_package(ament_cmake REQUIRED)
  find_package(rosidl_default_generators REQUIRED)
  find_package(builtin_interfaces REQUIRED)
  find_package(geometry_msgs REQUIRED)
  find_package(std_msgs REQUIRED)

  include(cmake/speed_up_symlink_install.cmake)
  include(cmake/generate_interfaces.cmake)
  generate_interfaces(builtin_interfaces geometry_msgs std_msgs)
endif()

# After the generator, so that our __init__.py replaces its empty one.
set(package_dir "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}")
install(DIRECTORY ur5e_ik/ DESTINATION "${package_dir}" PATTERN "*.pyc" EXCLUDE PATTERN "__pycache__" EXCLUDE)
install(DIRECTORY config urdf DESTINATION "${package_dir}/data")

add_library(stream_player INTERFACE)
target_include_directories(stream_player INTERFACE controller/include)
target_compile_features(stream_player INTERFACE cxx_std_17)

include(cmake/compiled_modules.cmake)

if(UR5E_IK_C_INTERFACE)
  add_subdirectory(c_interface)
endif()

if(UR5E_IK_ROS)
  # `ros2 run ur5e_ik controller` is `ur5e_ik controller`, and likewise for every command.
  foreach(command controller sim demo view handle movej movel run status stop record plot fk ik check
      record-episodes episodes replay movepath pause resume jog teach frame tool payload zero guide roadmap teleop rigid)
    configure_file(resource/command.py.in commands/${command} @ONLY)
    install(PROGRAMS "${PROJECT_BINARY_DIR}/commands/${command}" DESTINATION lib/${PROJECT_NAME})
  endforeach()
  set(command "")
  configure_file(resource/command.py.in commands/ur5e_ik @ONLY)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/commands/ur5e_ik" DESTINATION bin)
  install(DIRECTORY config examples launch rviz urdf DESTINATION share/${PROJECT_NAME} PATTERN "__pycache__" EXCLUDE)

  find_package(controller_interface QUIET)
  if(controller_interface_FOUND AND UR5E_IK_CPP_MESSAGES)
    find_package(pluginlib REQUIRED)
    add_subdirectory(controller)
    pluginlib_export_plugin_description_file(controller_interface controller/plugin.xml)
  else()
    message(STATUS "The stream controller is not built, since it needs ros2_control and the C++ messages")
  endif()

  if(BUILD_TESTING)
    find_package(ament_cmake_pytest REQUIRED)
    # From the build folder: in the source folder, the uncompiled package would hide the installed one.
    ament_add_pytest_test(pytest test WORKING_DIRECTORY "${PROJECT_BINARY_DIR}" TIMEOUT 3600)
  endif()

  ament_export_dependencies(rosidl_default_runtime)
  ament_package()
endif()
