# find_package(npusim) gives npusim::host_rt, the runtime and the chip, and npusim::testbench, which
# adds the command line. They are static libraries, so a program links what they use too.
include(CMakeFindDependencyMacro)
foreach(npusim_needs PkgConfig Threads fmt spdlog nlohmann_json tomlplusplus CLI11 ZLIB NLopt)
  find_dependency(${npusim_needs})
endforeach()
pkg_check_modules(SystemC REQUIRED QUIET IMPORTED_TARGET systemc)

include(${CMAKE_CURRENT_LIST_DIR}/npusim-targets.cmake)
