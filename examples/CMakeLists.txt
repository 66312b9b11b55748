# A project of its own, built against an installed npusim:
#   cmake -S examples -B /tmp/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build /tmp/examples
cmake_minimum_required(VERSION 3.25)
project(npusim_examples LANGUAGES CXX)

find_package(npusim REQUIRED)

add_executable(two_streams two_streams.cpp)
target_link_libraries(two_streams PRIVATE npusim::host_rt)

add_executable(my_npusim my_transpose.cpp)
target_link_libraries(my_npusim PRIVATE npusim::testbench)

add_executable(my_planner my_planner.cpp)
target_link_libraries(my_planner PRIVATE npusim::testbench)

add_executable(my_operator my_operator.cpp)
target_link_libraries(my_operator PRIVATE npusim::testbench)
