# generate_interfaces(DEPENDENCY...) is rosidl_generate_interfaces for all that is in action/, msg/ and srv/.
# It also works with the ROS wheels, and takes a fraction of the time.

set(generator_runner "${PROJECT_BINARY_DIR}/parsed_interfaces/run_generator.py")
configure_file("${CMAKE_CURRENT_LIST_DIR}/run_generator.py" "${generator_runner}" COPYONLY)

# A macro, as rosidl's is, since ament collects what to export in the caller's variables.
macro(generate_interfaces)
  if(NOT UR5E_IK_CPP_MESSAGES)
    list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
  endif()
  foreach(extension IN LISTS AMENT_EXTENSIONS_rosidl_generate_idl_interfaces)
    string(REGEX REPLACE ":.*" "" generator "${extension}")
    if(generator MATCHES "_(c|cpp|py|type_description)$")
      list(PREPEND ${generator}_BIN "${generator_runner}")
    endif()
  endforeach()

  file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" action/*.action msg/*.msg srv/*.srv)
  rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${ARGN})
  mend_wheel_includes()
  speed_up_generated_code()
endmacro()

# With the ROS wheels, these targets export include folders that CMake refuses: those of the machine that
# built the wheels, and those of a virtual environment inside this checkout.
function(mend_wheel_includes)
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  foreach(target IN LISTS targets ITEMS ${PROJECT_NAME}__rosidl_generator_py)
    get_property(folders TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
    foreach(folder IN LISTS folders)
      cmake_path(IS_PREFIX PROJECT_SOURCE_DIR "${folder}" is_in_checkout)
      if(is_in_checkout OR (IS_ABSOLUTE "${folder}" AND NOT EXISTS "${folder}"))
        list(REMOVE_ITEM folders "${folder}")
      endif()
    endforeach()
    set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${folders})
  endforeach()
endfunction()

function(speed_up_generated_code)
  get_directory_property(targets BUILDSYSTEM_TARGETS)
  list(FILTER targets INCLUDE REGEX "^${PROJECT_NAME}(_s)?__rosidl_(generator_(c|py)|typesupport_(.*_)?(c|cpp))$")

  # It only copies fields by calling libraries, which -O3 makes no faster. Its warnings are not ours to mend.
  foreach(target IN LISTS targets)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1> -w)
  endforeach()

  # The generators write a file for each interface, and compiling one is mostly the parsing of headers that all share.
  # Those of the introspection for C++ are left apart, since they specialise templates that others of them use.
  list(FILTER targets EXCLUDE REGEX "introspection_cpp$")
  set_target_properties(${targets} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

  # The types' descriptions are left apart too, since each defines constants of the same names.
  get_target_property(descriptions ${PROJECT_NAME}__rosidl_generator_c SOURCES)
  list(FILTER descriptions INCLUDE REGEX "__description\\.c$")
  set_source_files_properties(${descriptions} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
