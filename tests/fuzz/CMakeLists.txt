# One program for each folder of seeds. Built only on request, by `./dev fuzz`.
add_custom_target(fuzzers)
file(GLOB parsers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/seeds seeds/*)
foreach(parser IN LISTS parsers)
  add_executable(fuzz_${parser} EXCLUDE_FROM_ALL ${parser}.cpp fuzz_target.cpp)
  target_link_libraries(fuzz_${parser} PRIVATE npusim::testbench)
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
  npusim_use_precompiled(fuzz_${parser} library_headers)
  add_dependencies(fuzzers fuzz_${parser})
endforeach()
target_sources(fuzz_kernel_source PRIVATE ${PROJECT_SOURCE_DIR}/testbench/programs/cc/c_library.cpp
  ${PROJECT_SOURCE_DIR}/testbench/programs/cc/kernel_source.cpp
  ${PROJECT_SOURCE_DIR}/testbench/programs/cc/tokens.cpp)
