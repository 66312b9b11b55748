# The target SystemC::systemc, unless the project has it. Debian's SystemC has no CMake package, and
# one built with CMake has no file for pkg-config.
if(TARGET SystemC::systemc)
  return()
endif()
find_path(SYSTEMC_INCLUDE_DIR systemc.h REQUIRED)
find_library(SYSTEMC_LIBRARY systemc REQUIRED)
add_library(SystemC::systemc UNKNOWN IMPORTED)
set_target_properties(SystemC::systemc PROPERTIES
  IMPORTED_LOCATION ${SYSTEMC_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${SYSTEMC_INCLUDE_DIR})
# It links only with code that claims the C++ standard of its own build, which a symbol names.
file(STRINGS ${SYSTEMC_LIBRARY} systemc_symbol REGEX "sc_api_version_.*_cxx[0-9]+L" LIMIT_COUNT 1)
if(systemc_symbol MATCHES "_cxx([0-9]+L)")
  target_compile_definitions(SystemC::systemc INTERFACE SC_CPLUSPLUS=${CMAKE_MATCH_1})
endif()
