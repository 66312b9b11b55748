# The Verilated units and their wrappers become part of npusim_npu_model.
if(NOT NPUSIM_RTL)
  target_sources(npusim_npu_model PRIVATE without_verilator.cpp)
  return()
endif()

set(runtime verilated.cpp verilated_dpi.cpp verilated_threads.cpp)
list(TRANSFORM runtime PREPEND ${VERILATOR_ROOT}/include/)
npusim_verilated_objects(verilator_runtime ${runtime})
target_compile_definitions(verilator_runtime PRIVATE VL_USER_FATAL VL_USER_FINISH VL_USER_STOP)
# What RTL prints must stay out of the results.
target_compile_options(verilator_runtime PRIVATE "-DVL_PRINTF(...)=fprintf(stderr,__VA_ARGS__)")
npusim_verilate(dma_engine dma_engine ${CMAKE_CURRENT_SOURCE_DIR}/dma/dma_engine.f)
npusim_verilate(transpose_unit transpose_unit ${CMAKE_CURRENT_SOURCE_DIR}/transpose/transpose_unit.f)

add_library(rtl_wrappers OBJECT dma_wrapper.cpp transpose_wrapper.cpp stops.cpp waveform.cpp
  memory_side.cpp)
# A program from npusim_add_rtl brings its own copy of a wrapper, and must not pull this one in.
set_source_files_properties(dma_wrapper.cpp transpose_wrapper.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(rtl_wrappers PRIVATE npusim::traces SystemC::systemc)
target_compile_definitions(rtl_wrappers PRIVATE
  $<TARGET_PROPERTY:npusim_npu_model,COMPILE_DEFINITIONS>)
target_compile_options(rtl_wrappers PRIVATE ${NPUSIM_WARNINGS})
foreach(unit dma_engine transpose_unit)
  target_include_directories(rtl_wrappers SYSTEM PRIVATE
    $<TARGET_PROPERTY:${unit},INTERFACE_INCLUDE_DIRECTORIES>)
  add_dependencies(rtl_wrappers ${unit})
endforeach()

foreach(part verilator_runtime dma_engine transpose_unit rtl_wrappers)
  target_sources(npusim_npu_model PRIVATE $<TARGET_OBJECTS:${part}>)
endforeach()
