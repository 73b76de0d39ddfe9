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

# Python uses only the C type support, so leave out the generators for C++.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" action/*.action msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${dependencies})
include("${CMAKE_CURRENT_LIST_DIR}/../../cmake/mend_wheel_includes.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/../../cmake/unite_generated_sources.cmake")

ament_package()
