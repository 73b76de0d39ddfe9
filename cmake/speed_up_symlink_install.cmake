# For --symlink-install, ament's script starts a process for each of a thousand links. This has it make them itself.
set(script "${CMAKE_CURRENT_BINARY_DIR}/ament_cmake_symlink_install/ament_cmake_symlink_install.cmake")
if(AMENT_CMAKE_SYMLINK_INSTALL AND EXISTS "${script}")
  file(READ "${script}" code)
  string(REGEX REPLACE
    "execute_process\\([ \n]*COMMAND \"[^\"]*\" \"-E\" \"create_symlink\"([^)]*)\\)"
    "file(CREATE_LINK\\1 SYMBOLIC)"
    code "${code}")
  file(WRITE "${script}" "${code}")
endif()
