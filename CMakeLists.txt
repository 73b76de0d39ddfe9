cmake_minimum_required(VERSION 3.20)
project(ur5e_ik C CXX)

option(UR5E_IK_ROS "Build the ROS interfaces; OFF leaves the kinematics library" ON)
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

  file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" action/*.action msg/*.msg srv/*.srv)
  rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)
  include(cmake/mend_wheel_includes.cmake)
  include(cmake/unite_generated_sources.cmake)
endif()

# After the generator, so that our __init__.py replaces its empty one.
set(package_dir "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}")
install(DIRECTORY ur5e_ik/ DESTINATION "${package_dir}" PATTERN "*.pyc" EXCLUDE PATTERN "__pycache__" EXCLUDE)
install(DIRECTORY config urdf DESTINATION "${package_dir}/data")

# Without Cython's warnings: 3.0 gives a false one for every annotated argument that the .pxd declares too.
set(cython "import Cython.Compiler.Errors as errors, Cython.Compiler.Main as main\nerrors.LEVEL = 3\nmain.setuptools_main()")
file(CONFIGURE OUTPUT quiet_cython.py CONTENT "${cython}")

add_library(stream_player INTERFACE)
target_include_directories(stream_player INTERFACE controller/include)
target_compile_features(stream_player INTERFACE cxx_std_17)

# A kernel in vector lanes is compiled for each of these, and one is chosen at run time.
set(instruction_sets portable)
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" is_x86_64)
if(is_x86_64)
  list(APPEND instruction_sets avx2 avx512)
endif()
set(avx2_flags -mavx2 -mfma)
set(avx512_flags -mavx512f -mavx512dq -mfma)

function(add_kernels target source)
  foreach(instruction_set IN LISTS instruction_sets)
    set(kernels ${target}_${instruction_set})
    add_library(${kernels} OBJECT "${source}")
    target_include_directories(${kernels} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_compile_definitions(${kernels} PRIVATE INSTRUCTION_SET=${instruction_set})
    target_compile_features(${kernels} PRIVATE cxx_std_17)
    target_compile_options(${kernels} PRIVATE -fno-math-errno -ffp-contract=fast ${${instruction_set}_flags})
    set_target_properties(${kernels} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_link_libraries(${target} PRIVATE ${kernels})
  endforeach()
endfunction()

# A module is compiled if its C declarations are beside it, in a .pxd of the same name. A .cpp of that name
# holds its kernels.
file(GLOB_RECURSE declarations CONFIGURE_DEPENDS ur5e_ik/*.pxd)
foreach(declaration IN LISTS declarations)
  cmake_path(RELATIVE_PATH declaration BASE_DIRECTORY "${PROJECT_SOURCE_DIR}/ur5e_ik" OUTPUT_VARIABLE relative)
  cmake_path(GET relative PARENT_PATH folder)
  cmake_path(GET relative STEM module)
  string(MAKE_C_IDENTIFIER "compiled/${folder}/${module}" target)
  set(source "${PROJECT_SOURCE_DIR}/ur5e_ik/${folder}/${module}.py")
  file(STRINGS "${declaration}" wraps_cpp REGEX "^# distutils: language = c\\+\\+")
  if(wraps_cpp)
    set(generated ${target}.cpp)
    set(language --cplus)
  else()
    set(generated ${target}.c)
    set(language "")
  endif()
  add_custom_command(
    OUTPUT ${generated}
    COMMAND Python3::Interpreter "${PROJECT_BINARY_DIR}/quiet_cython.py" -3 ${language} -I "${PROJECT_SOURCE_DIR}"
      -o ${generated} "${source}"
      -X boundscheck=False,wraparound=False,cdivision=True,infer_types=True,auto_pickle=False
    DEPENDS "${source}" ${declarations}
    VERBATIM)
  Python3_add_library(${target} MODULE WITH_SOABI ${generated})
  target_link_libraries(${target} PRIVATE Python3::NumPy stream_player)
  target_compile_definitions(${target} PRIVATE NPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_options(${target} PRIVATE -fno-math-errno)
  cmake_path(REPLACE_EXTENSION declaration .cpp OUTPUT_VARIABLE kernel_source)
  if(EXISTS "${kernel_source}")
    add_kernels(${target} "${kernel_source}")
  endif()
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${module} LIBRARY_OUTPUT_DIRECTORY "compiled/${folder}")
  install(TARGETS ${target} DESTINATION "${package_dir}/${folder}")
endforeach()

if(UR5E_IK_C_INTERFACE)
  add_subdirectory(c_interface)
endif()

if(UR5E_IK_ROS)
  # `ros2 run ur5e_ik controller` is `ur5e_ik controller`, and likewise for every command.
  foreach(command controller sim demo view handle movej movel run status stop record plot fk ik check
      record-episodes episodes replay movepath pause resume jog teach frame tool payload zero guide roadmap)
    configure_file(resource/command.py.in commands/${command} @ONLY)
    install(PROGRAMS "${PROJECT_BINARY_DIR}/commands/${command}" DESTINATION lib/${PROJECT_NAME})
  endforeach()
  set(command "")
  configure_file(resource/command.py.in commands/ur5e_ik @ONLY)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/commands/ur5e_ik" DESTINATION bin)
  install(DIRECTORY config examples launch rviz urdf DESTINATION share/${PROJECT_NAME} PATTERN "__pycache__" EXCLUDE)

  find_package(controller_interface QUIET)
  if(controller_interface_FOUND)
    find_package(pluginlib REQUIRED)
    add_subdirectory(controller)
    pluginlib_export_plugin_description_file(controller_interface controller/plugin.xml)
  else()
    message(STATUS "ros2_control is not installed, so the stream controller is not built")
  endif()

  if(BUILD_TESTING)
    find_package(ament_cmake_pytest REQUIRED)
    # From the build folder: in the source folder, the uncompiled package would hide the installed one.
    ament_add_pytest_test(pytest test WORKING_DIRECTORY "${PROJECT_BINARY_DIR}" TIMEOUT 1800)
  endif()

  ament_export_dependencies(rosidl_default_runtime)
  ament_package()
endif()
