# Built only on request: `./dev bench`, or the target `benchmarks`.
find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(benchmarks EXCLUDE_FROM_ALL ${sources})
target_link_libraries(benchmarks PRIVATE npusim::testbench benchmark::benchmark)
target_compile_options(benchmarks PRIVATE ${NPUSIM_WARNINGS})
