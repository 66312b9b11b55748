# find_package(npusim) gives npusim::host_rt, the runtime and the chip, and npusim::testbench, which
# adds the command line. They are static libraries, so a program links what they use too.
include(CMakeFindDependencyMacro)
foreach(npusim_needs Threads fmt spdlog nlohmann_json tomlplusplus CLI11 ZLIB NLopt)
  find_dependency(${npusim_needs})
endforeach()
find_dependency(ICU COMPONENTS uc)
if(NOT TARGET SystemC::systemc)
  find_library(SYSTEMC_LIBRARY systemc REQUIRED)
  add_library(SystemC::systemc UNKNOWN IMPORTED)
  set_target_properties(SystemC::systemc PROPERTIES IMPORTED_LOCATION ${SYSTEMC_LIBRARY})
endif()

include(${CMAKE_CURRENT_LIST_DIR}/npusim-targets.cmake)
