# A project of its own, built against an installed npusim:
#   cmake -S examples -B /tmp/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build /tmp/examples
cmake_minimum_required(VERSION 3.25)
project(npusim_examples LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(npusim REQUIRED)

add_executable(two_streams two_streams.cpp)
target_link_libraries(two_streams PRIVATE npusim::host_rt)

add_executable(my_npusim my_transpose.cpp)
target_link_libraries(my_npusim PRIVATE npusim::testbench)

add_executable(my_planner my_planner.cpp)
target_link_libraries(my_planner PRIVATE npusim::testbench)

add_executable(my_operator my_operator.cpp)
target_link_libraries(my_operator PRIVATE npusim::testbench)

add_executable(my_firmware firmware/my_firmware.cpp firmware/oldest_first.cpp)
target_link_libraries(my_firmware PRIVATE npusim::testbench)

add_executable(stream_study firmware/stream_study.cpp firmware/oldest_first.cpp)
target_link_libraries(stream_study PRIVATE npusim::host_rt)

add_executable(my_dram systemc/my_dram.cpp)
target_link_libraries(my_dram PRIVATE npusim::testbench npusim::systemc)

add_executable(my_platform systemc/my_platform.cpp)
target_link_libraries(my_platform PRIVATE npusim::systemc)

if(npusim_HAS_RTL)
  enable_testing()
  npusim_add_rtl(my_rtl TRANSPOSE_UNIT rtl/serial_transpose.f OWN_TIMING)
endif()
