# The stream controller, a plug-in of ros2_control. Included only where that is installed.
rosidl_get_typesupport_target(messages ${PROJECT_NAME} rosidl_typesupport_cpp)

add_library(ur5e_ik_stream_controller SHARED src/stream_controller.cpp)
target_link_libraries(ur5e_ik_stream_controller
  PRIVATE stream_player ${messages} controller_interface::controller_interface pluginlib::pluginlib)
target_compile_options(ur5e_ik_stream_controller PRIVATE -Wall -Wextra)
install(TARGETS ur5e_ik_stream_controller DESTINATION lib)
