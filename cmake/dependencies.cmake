# Libraries come from the system; ./dev installs Debian's.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(CLI11 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(NLopt REQUIRED)
find_package(cereal REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)

# Debian's SystemC has no CMake package, and one built with CMake has no file for pkg-config.
find_path(SYSTEMC_INCLUDE_DIR systemc.h REQUIRED)
find_library(SYSTEMC_LIBRARY systemc REQUIRED)
add_library(SystemC::systemc UNKNOWN IMPORTED)
set_target_properties(SystemC::systemc PROPERTIES
  IMPORTED_LOCATION ${SYSTEMC_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${SYSTEMC_INCLUDE_DIR})
# It links only with code that claims the C++ standard of its own build, which a symbol names.
file(STRINGS ${SYSTEMC_LIBRARY} symbol REGEX "sc_api_version_.*_cxx[0-9]+L" LIMIT_COUNT 1)
if(symbol MATCHES "_cxx([0-9]+L)")
  target_compile_definitions(SystemC::systemc INTERFACE SC_CPLUSPLUS=${CMAKE_MATCH_1})
endif()

find_package(verilator 5 QUIET)
option(NPUSIM_RTL "Build the Verilated units that --rtl uses" ${verilator_FOUND})
if(NPUSIM_RTL)
  find_package(verilator 5 REQUIRED)
  include(cmake/verilate.cmake)
endif()
