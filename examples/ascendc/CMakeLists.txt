# A project in the vendor's style, built against an installed npusim:
#   cmake -S examples/ascendc -B /tmp/ascendc -DCMAKE_PREFIX_PATH=PREFIX && cmake --build /tmp/ascendc
cmake_minimum_required(VERSION 3.25)
find_package(ASC REQUIRED)
project(ascendc_examples LANGUAGES ASC CXX)

foreach(name add transpose)
  add_executable(${name} ${name}.asc)
  target_link_libraries(${name} PRIVATE ascendcl)
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:ASC>:--npu-arch=dav-2201>)
endforeach()
