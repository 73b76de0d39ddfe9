# The C interface. It builds alone, or within the package under UR5E_IK_C_INTERFACE.
cmake_minimum_required(VERSION 3.20)
project(ur5e_ik_c CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# The library does not link to Python. This is only the interpreter that it starts, unless it is told another.
set(Python3_FIND_UNVERSIONED_NAMES FIRST)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)

add_library(ur5e_ik_c SHARED
  src/arm_calls.cpp src/hop.cpp src/hopper_calls.cpp src/python_process.cpp src/sessions.cpp src/solver.cpp)
target_include_directories(ur5e_ik_c PUBLIC include)
target_compile_definitions(ur5e_ik_c PRIVATE DEFAULT_PYTHON="${Python3_EXECUTABLE}")
target_compile_features(ur5e_ik_c PRIVATE cxx_std_17)
target_compile_options(ur5e_ik_c PRIVATE -Wall -Wextra)
target_link_libraries(ur5e_ik_c PRIVATE Threads::Threads)
# It stays loaded after dlclose, since its threads may still run. Its calls of its own functions stay its own, even
# if the host has one of the same name.
target_link_options(ur5e_ik_c PRIVATE
  "LINKER:-z,nodelete" "LINKER:-Bsymbolic" "LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/exports.map")
set_target_properties(ur5e_ik_c PROPERTIES UNITY_BUILD ON)  # the standard headers are most of the work

install(TARGETS ur5e_ik_c DESTINATION lib)
install(FILES include/ur5e_ik.h DESTINATION include)
install(DIRECTORY csharp DESTINATION share/ur5e_ik)
