# Include this after rosidl_generate_interfaces.
#
# The generators write a file for each interface, and compiling one is mostly the parsing of headers that all share.
# Those of the introspection for C++ are left apart, since they specialise templates that others of them use.
get_directory_property(targets BUILDSYSTEM_TARGETS)
list(FILTER targets INCLUDE REGEX "^${PROJECT_NAME}__rosidl_(generator_py|typesupport_.*)$")
list(FILTER targets INCLUDE REGEX "_(py|c|cpp)$")
list(FILTER targets EXCLUDE REGEX "introspection_cpp$")
set_target_properties(${targets} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
