# Built only on request: `./dev bench`, or the target `benchmarks`.
find_package(benchmark QUIET)
if(NOT benchmark_FOUND OR NOT TARGET npusim-cc)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(benchmarks EXCLUDE_FROM_ALL ${sources})
target_link_libraries(benchmarks PRIVATE npusim::testbench benchmark::benchmark)
add_dependencies(benchmarks npusim npusim-cc)
target_compile_definitions(benchmarks PRIVATE NPUSIM_PROGRAM="$<TARGET_FILE:npusim>"
  NPUSIM_COMPILER="$<TARGET_FILE:npusim-cc>" NPUSIM_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_compile_options(benchmarks PRIVATE ${NPUSIM_WARNINGS})
