# Programs that npusim-cc builds, and tests of the commands that build and run them.
if(NOT TARGET npusim-cc)
  return()
endif()

# add_program_test(NAME FOLDER): the GoogleTest program of that folder, run under `exec --check`.
function(add_program_test name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.asc ${folder}/*.cpp)
  set(objects "")
  foreach(source IN LISTS sources)
    cmake_path(GET source FILENAME file)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${folder}_${file}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} npusim-cc DEPFILE ${object}.d
      COMMAND npusim-cc -c ${source} -o ${object} -MD -MF ${object}.d -I ${PROJECT_SOURCE_DIR}
        -Wall -Wextra -Werror)
    list(APPEND objects ${object})
  endforeach()
  set(program ${CMAKE_CURRENT_BINARY_DIR}/${folder}_tests)
  add_custom_command(OUTPUT ${program} DEPENDS ${objects} npusim_programs
    COMMAND npusim-cc ${objects} -lgmock_main -lgmock -lgtest -o ${program})
  add_custom_target(${folder}_program ALL DEPENDS ${program})
  add_test(NAME ${name} COMMAND npusim exec --check -- ${program})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()
add_program_test(Programs.EachKernelCallGivesItsValues kernels)
add_program_test(Programs.EachHostCallDoesItsWork acl)

file(GLOB sources CONFIGURE_DEPENDS commands/*.cpp)
add_executable(programs_tests ${sources})
npusim_group_by_folder(programs_tests ${sources})
npusim_use_precompiled(programs_tests test_headers)
target_link_libraries(programs_tests PRIVATE npusim::base GTest::gmock_main nlohmann_json::nlohmann_json)
target_compile_options(programs_tests PRIVATE ${NPUSIM_WARNINGS} -O0)
target_compile_definitions(programs_tests PRIVATE NPUSIM_PROGRAM="$<TARGET_FILE:npusim>"
  NPUSIM_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_dependencies(programs_tests npusim npusim-cc)
gtest_discover_tests(programs_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
  PROPERTIES TIMEOUT 600)
