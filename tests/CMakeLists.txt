find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)
npusim_precompile(test_headers HEADERS <gmock/gmock.h> <random> LIBRARIES GTest::gmock)

# One program a layer, from the files below tests/LAYER.
foreach(layer base traces npu_model kernels host_rt testbench)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(NOT NPUSIM_RTL)
    list(FILTER sources EXCLUDE REGEX "/rtl_[a-z_]*\\.cpp$")
  endif()
  add_executable(${layer}_tests ${sources})
  npusim_group_by_folder(${layer}_tests ${sources})
  npusim_use_precompiled(${layer}_tests test_headers)
  target_link_libraries(${layer}_tests PRIVATE
    npusim::${layer} GTest::gmock_main rapidcheck nlohmann_json::nlohmann_json)
  # Tests spend their time in the libraries; optimising them would only slow the build.
  target_compile_options(${layer}_tests PRIVATE ${NPUSIM_WARNINGS} -O0)
  gtest_discover_tests(${layer}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 TIMEOUT 600)
endforeach()

add_dependencies(testbench_tests npusim)
target_compile_definitions(testbench_tests PRIVATE NPUSIM_PROGRAM="$<TARGET_FILE:npusim>")

add_test(NAME Docs.TablesAreUpToDate
  COMMAND ${PROJECT_SOURCE_DIR}/tools/doc_tables.py $<TARGET_FILE:npusim> --check)

if(NPUSIM_RTL)
  add_subdirectory(rtl)
endif()

# Tests of the chip's insides, and of its sockets, need SystemC.
target_link_libraries(npu_model_tests PRIVATE SystemC::systemc)
target_link_libraries(host_rt_tests PRIVATE SystemC::systemc)

add_subdirectory(benchmarks)
add_subdirectory(fuzz)
# ThreadSanitizer excludes the other sanitizers, and an installed copy would need their flags.
if(NOT NPUSIM_SANITIZE)
  add_subdirectory(races)
  add_subdirectory(install)
  add_subdirectory(programs)
  set_target_properties(example_objects PROPERTIES UNITY_BUILD OFF)  # each has a main
endif()
