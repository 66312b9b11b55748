# A project of its own, because libFuzzer needs clang and the parsers need few of the sources.
cmake_minimum_required(VERSION 3.25)
project(npusim_fuzz LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)

get_filename_component(PROJECT_SOURCE_DIR ../.. ABSOLUTE)
include(${PROJECT_SOURCE_DIR}/cmake/layers.cmake)

set(patterns
  base/dtype.cpp base/error.cpp base/escape.cpp base/format.cpp base/hash.cpp base/shape.cpp
  base/text*.cpp base/units.cpp kernels/op*.cpp host_rt/planners/axes.cpp
  host_rt/planners/planner.cpp host_rt/planners/self_overlap.cpp npu_model/chip/*.cpp
  testbench/workload/*.cpp testbench/run/run_options.cpp testbench/studies/saved/csv_table.cpp
  testbench/studies/validate/measurements.cpp testbench/studies/validate/profiler_ops.cpp
  testbench/studies/validate/cycle_counts.cpp testbench/studies/validate/score.cpp)
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})

add_library(parsers STATIC ${sources} fuzz_target.cpp)
npusim_embed(parsers builtin_workload_files ${CMAKE_CURRENT_SOURCE_DIR}/seeds/workload/views.jsonl)
file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/npu_model/chip/presets/*.toml)
npusim_embed(parsers chip_preset_files ${presets})
target_include_directories(parsers PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(parsers PUBLIC
  fmt::fmt nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus ZLIB::ZLIB)
set(instrument -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=undefined)
target_compile_options(parsers PUBLIC ${instrument} -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS)
target_link_options(parsers PUBLIC ${instrument})

# One target for each folder of seeds.
file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/seeds seeds/*)
foreach(target IN LISTS targets)
  add_executable(${target} ${target}.cpp)
  target_link_libraries(${target} PRIVATE parsers)
endforeach()
