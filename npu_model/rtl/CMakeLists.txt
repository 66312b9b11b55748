# The Verilated units and their wrappers become part of npusim_npu_model.
if(NOT NPUSIM_RTL)
  target_sources(npusim_npu_model PRIVATE without_verilator.cpp)
  return()
endif()

npusim_verilated_objects(verilator_runtime ${NPUSIM_VERILATOR_RUNTIME})
npusim_verilate(dma_engine ${CMAKE_CURRENT_SOURCE_DIR}/dma/dma_engine.f)
npusim_verilate(transpose_unit ${CMAKE_CURRENT_SOURCE_DIR}/transpose/transpose_unit.f)

add_library(rtl_wrappers OBJECT dma_wrapper.cpp memory_side.cpp transpose_wrapper.cpp waveform.cpp)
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
