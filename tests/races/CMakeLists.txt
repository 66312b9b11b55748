# The registry alone, under ThreadSanitizer.
add_executable(registry_race_test registry_race_test.cpp
  ${PROJECT_SOURCE_DIR}/host_rt/registry.cpp ${PROJECT_SOURCE_DIR}/base/error.cpp)
target_include_directories(registry_race_test PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(registry_race_test PRIVATE fmt::fmt GTest::gtest_main Threads::Threads)
target_compile_options(registry_race_test PRIVATE ${NPUSIM_WARNINGS} -fsanitize=thread -O0 -g1)
target_link_options(registry_race_test PRIVATE -fsanitize=thread)

# ThreadSanitizer cannot start under the widest address randomisation of recent Linux kernels.
execute_process(COMMAND setarch -R true RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
if(NOT refused)
  set(fixed_addresses setarch -R)
endif()
add_test(NAME RegistryRace.IsCleanUnderThreadSanitizer
  COMMAND ${fixed_addresses} $<TARGET_FILE:registry_race_test>)
