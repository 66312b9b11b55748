cmake_minimum_required(VERSION 3.25)
project(npusim VERSION 0.1.0 LANGUAGES CXX)

option(NPUSIM_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(NPUSIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(NPUSIM_WERROR "Treat warnings as errors" OFF)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

add_subdirectory(base)
add_subdirectory(traces)
add_subdirectory(npu_model)
add_subdirectory(kernels)
add_subdirectory(host_rt)
add_subdirectory(testbench)
include(cmake/install.cmake)

if(NPUSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
