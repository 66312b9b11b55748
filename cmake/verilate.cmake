# Verilator's output as object libraries, each compiled as one file to keep the build short.
# NPUSIM_SOURCES is the root of npusim's sources, or of their installed copy.

function(npusim_verilated_objects target)
  add_library(${target} OBJECT ${ARGN})
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${target} PUBLIC
    ${VERILATOR_ROOT}/include ${VERILATOR_ROOT}/include/vltstd)
  target_compile_options(${target} PRIVATE -w $<$<CONFIG:Release>:-O1>)
endfunction()

# npusim_verilate(TARGET UNIT LIST [VERILATOR OPTIONS]): the class VUNIT, from a list of sources.
function(npusim_verilate target unit list)
  npusim_verilated_objects(${target})
  # Loops that stay rolled compile several times faster. Registers start at 0, so runs repeat.
  verilate(${target} PREFIX V${unit} SOURCES ${NPUSIM_SOURCES}/npu_model/rtl/signals.vlt
    VERILATOR_ARGS -F ${list} -O3 --unroll-count 1 --expand-limit 8 --x-assign 0 --x-initial 0
    ${ARGN})
  # All blocks share one copy of the runtime.
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources EXCLUDE REGEX "/include/verilated[a-z_]*\\.cpp$")
  set_target_properties(${target} PROPERTIES SOURCES "${sources}")
endfunction()
