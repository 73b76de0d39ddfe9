# Include this after rosidl_generate_interfaces.
#
# With the ROS wheels, these targets export include folders that CMake refuses: those of the machine that
# built the wheels, and those of a virtual environment inside this checkout.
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
