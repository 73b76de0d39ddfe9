# Builds the modules that Cython compiles, and installs them in ${package_dir}.
#
# A module is compiled if its C declarations are beside it, in a .pxd of the same name. A .cpp of that name
# holds its kernels.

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

# `path` is the module's within the package, without a suffix. `translated` is Cython's output for it.
function(add_module target path translated)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  Python3_add_library(${target} MODULE WITH_SOABI "${translated}")
  target_link_libraries(${target} PRIVATE Python3::NumPy stream_player)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_definitions(${target} PRIVATE NPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION)
  target_compile_options(${target} PRIVATE -fno-math-errno)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    # This marks the code that runs once, on import. Optimising it would take a fifth of the compiler's time.
    target_compile_options(${target} PRIVATE "-DCYTHON_SMALL_CODE=__attribute__((optimize(0)))")
  endif()
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "compiled/${folder}")
  install(TARGETS ${target} DESTINATION "${package_dir}/${folder}")
endfunction()

set(translated_dir "${PROJECT_BINARY_DIR}/translated")
file(MAKE_DIRECTORY "${translated_dir}")

execute_process(
  COMMAND "${Python3_EXECUTABLE}" -c "import Cython; print(Cython.__version__)"
  OUTPUT_VARIABLE cython_version OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT cython_version VERSION_GREATER_EQUAL 3.0)
  message(FATAL_ERROR "${Python3_EXECUTABLE} needs Cython 3.0 or later: install cython3 with apt, or Cython with pip")
endif()

# A recent Cython can put its utility code in one module, where an older one repeats it in each.
set(shared_option "")
if(cython_version VERSION_GREATER_EQUAL 3.3)
  set(shared_option --shared ur5e_ik._cython_utilities)
  add_custom_command(
    OUTPUT "${translated_dir}/_cython_utilities.c"
    COMMAND Python3::Interpreter -m cython -3 --generate-shared "${translated_dir}/_cython_utilities.c"
    VERBATIM)
  add_module(compiled_cython_utilities _cython_utilities "${translated_dir}/_cython_utilities.c")
endif()

set(sources "")
set(translated_files "")
file(GLOB_RECURSE declarations CONFIGURE_DEPENDS ur5e_ik/*.pxd)
foreach(declaration IN LISTS declarations)
  cmake_path(REMOVE_EXTENSION declaration OUTPUT_VARIABLE stem)
  cmake_path(RELATIVE_PATH stem BASE_DIRECTORY "${PROJECT_SOURCE_DIR}/ur5e_ik" OUTPUT_VARIABLE path)
  string(REPLACE / . module "ur5e_ik/${path}")
  string(MAKE_C_IDENTIFIER "compiled/${path}" target)
  file(STRINGS "${declaration}" wraps_cpp REGEX "^# distutils: language = c\\+\\+")
  if(wraps_cpp)
    set(translated "${translated_dir}/${module}.cpp")
  else()
    set(translated "${translated_dir}/${module}.c")
  endif()

  add_module(${target} ${path} "${translated}")
  add_dependencies(${target} translate_modules)
  if(EXISTS "${stem}.cpp")
    add_kernels(${target} "${stem}.cpp")
  endif()
  list(APPEND sources "${stem}.py" "${declaration}")
  list(APPEND translated_files "${translated}")
endforeach()

# The script rewrites only the files that a change concerns, so only those are compiled again.
set(translator "${CMAKE_CURRENT_LIST_DIR}/translate_modules.py")
add_custom_command(
  OUTPUT "${translated_dir}/done"
  BYPRODUCTS ${translated_files}
  COMMAND Python3::Interpreter "${translator}" ${shared_option} ${translated_files}
  COMMAND "${CMAKE_COMMAND}" -E touch "${translated_dir}/done"
  DEPENDS "${translator}" ${sources}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Translating the compiled modules to C"
  VERBATIM)
add_custom_target(translate_modules DEPENDS "${translated_dir}/done")
