# npusim_add_rtl(NAME [DMA_ENGINE list.f] [TRANSPOSE_UNIT list.f] [OWN_TIMING] [SOURCES ...]
#                [VERILATOR_ARGS ...])
# The program NAME is npusim with these blocks behind --rtl. See docs/rtl.md.
include(${CMAKE_CURRENT_LIST_DIR}/verilate.cmake)

# The block, and a wrapper compiled for it. Objects come before libraries on a link line, so npusim's
# own are left out.
function(npusim_rtl_block name unit wrapper list)
  cmake_path(ABSOLUTE_PATH list)
  if(NOT EXISTS ${list})
    message(FATAL_ERROR "npusim_add_rtl: there is no file list ${list}")
  endif()
  set(block ${name}_${unit})
  npusim_verilate(${block} ${unit} ${list} ${ARGN})
  add_library(${block}_wrapper OBJECT ${NPUSIM_SOURCES}/npu_model/rtl/${wrapper})
  target_include_directories(${block}_wrapper PRIVATE ${NPUSIM_SOURCES})
  target_link_libraries(${block}_wrapper PRIVATE npusim::systemc ${block})
  add_dependencies(${block}_wrapper ${block})
  set(objects ${objects} $<TARGET_OBJECTS:${block}> $<TARGET_OBJECTS:${block}_wrapper> PARENT_SCOPE)
endfunction()

function(npusim_add_rtl name)
  cmake_parse_arguments(ARG "OWN_TIMING" "DMA_ENGINE;TRANSPOSE_UNIT" "SOURCES;VERILATOR_ARGS" ${ARGN})
  if(ARG_UNPARSED_ARGUMENTS OR NOT (ARG_DMA_ENGINE OR ARG_TRANSPOSE_UNIT))
    message(FATAL_ERROR "npusim_add_rtl: give DMA_ENGINE or TRANSPOSE_UNIT, and one file list for each")
  endif()
  if(NOT npusim_HAS_RTL)
    message(FATAL_ERROR "npusim_add_rtl: this npusim was built without Verilator")
  endif()
  # Its libraries hold that version's runtime.
  find_package(verilator ${NPUSIM_VERILATOR_VERSION} EXACT REQUIRED)

  set(objects "")
  if(ARG_DMA_ENGINE)
    npusim_rtl_block(${name} dma_engine dma_wrapper.cpp ${ARG_DMA_ENGINE} ${ARG_VERILATOR_ARGS})
  endif()
  if(ARG_TRANSPOSE_UNIT)
    npusim_rtl_block(${name} transpose_unit transpose_wrapper.cpp ${ARG_TRANSPOSE_UNIT}
      ${ARG_VERILATOR_ARGS})
  endif()
  if(NOT ARG_SOURCES)
    set(ARG_SOURCES ${NPUSIM_SOURCES}/main.cpp)
  endif()
  file(CONFIGURE OUTPUT ${name}_name.cpp CONTENT [[
#include "npu_model/replacements.hpp"
static const bool named = (npusim::name_own_rtl("@name@"), true);
]] @ONLY)
  add_executable(${name} ${ARG_SOURCES} ${CMAKE_CURRENT_BINARY_DIR}/${name}_name.cpp ${objects})
  target_link_libraries(${name} PRIVATE npusim::testbench)

  find_package(GTest QUIET)
  if(NOT GTest_FOUND)
    message(STATUS "npusim_add_rtl: without GoogleTest there is no ${name}_lock_step")
    return()
  endif()
  add_executable(${name}_lock_step ${NPUSIM_SOURCES}/rtl_lock_step_test.cpp ${objects})
  target_include_directories(${name}_lock_step PRIVATE ${NPUSIM_SOURCES}
    ${VERILATOR_ROOT}/include ${VERILATOR_ROOT}/include/vltstd)
  target_link_libraries(${name}_lock_step PRIVATE npusim::systemc GTest::gtest_main)
  target_compile_options(${name}_lock_step PRIVATE -O0)  # its time goes in the libraries
  add_test(NAME ${name}.bytes COMMAND ${name}_lock_step --gtest_filter=-*Cycles*)
  if(NOT ARG_OWN_TIMING)
    add_test(NAME ${name}.cycles COMMAND ${name}_lock_step --gtest_filter=*Cycles*)
  endif()
endfunction()
