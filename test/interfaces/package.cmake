# The build of each package here: all of its declarations, for Python only.

set(Python3_FIND_UNVERSIONED_NAMES FIRST)
find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)

ament_package_xml()
set(dependencies ${${PROJECT_NAME}_BUILD_DEPENDS})
foreach(dependency IN LISTS dependencies)
  find_package(${dependency} REQUIRED)
endforeach()

set(UR5E_IK_CPP_MESSAGES OFF)  # Python uses only the C type support
include("${CMAKE_CURRENT_LIST_DIR}/../../cmake/generate_interfaces.cmake")
generate_interfaces(${dependencies})

ament_package()
