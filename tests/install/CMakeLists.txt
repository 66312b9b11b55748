add_test(NAME Install.ExamplesBuildAndRunOutsideTheTree
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
    -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER}
    -DRTL=${NPUSIM_RTL} -DASCEND_C=$<TARGET_EXISTS:npusim-cc>
    -P ${CMAKE_CURRENT_SOURCE_DIR}/install_test.cmake)
set_tests_properties(Install.ExamplesBuildAndRunOutsideTheTree PROPERTIES TIMEOUT 600)

# Never built: it gives clang-tidy and editors the examples' compile commands.
file(GLOB_RECURSE examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cpp)
list(FILTER examples EXCLUDE REGEX /examples/ascendc/)
add_library(example_objects OBJECT EXCLUDE_FROM_ALL ${examples})
target_link_libraries(example_objects PRIVATE npusim::testbench SystemC::systemc)
target_compile_options(example_objects PRIVATE ${NPUSIM_WARNINGS})
