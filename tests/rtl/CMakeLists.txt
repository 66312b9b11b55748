# npusim_seeded_fault is npusim with one wrong line in each RTL unit. Its own copies of the units
# come first on the link line, so the library's are never pulled in.
add_executable(npusim_seeded_fault $<TARGET_PROPERTY:npusim,SOURCE_DIR>/main.cpp)
target_link_libraries(npusim_seeded_fault PRIVATE npusim::testbench)
set_target_properties(npusim_seeded_fault PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# Lints a unit, seeds a fault in a copy of it, and runs a view that must notice.
function(test_rtl_unit top)
  cmake_parse_arguments(ARG "" "FOLDER;FILE;RIGHT;WRONG;VIEW" "" ${ARGN})
  set(folder ${PROJECT_SOURCE_DIR}/npu_model/rtl/${ARG_FOLDER})
  add_test(NAME Rtl.${top}.PassesLint COMMAND ${VERILATOR_BIN} --lint-only -Wall -F ${folder}/${top}.f)

  file(GLOB names CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*)
  foreach(name IN LISTS names)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
    file(READ ${folder}/${name} text)
    if(name STREQUAL ARG_FILE)
      string(REPLACE "${ARG_RIGHT}" "${ARG_WRONG}" text "${text}")
      string(REPLACE "@semicolon@" ";" text "${text}")
    endif()
    file(CONFIGURE OUTPUT ${ARG_FOLDER}/${name} CONTENT "@text@" @ONLY)
  endforeach()
  npusim_verilate(faulty_${top} ${top} ${CMAKE_CURRENT_BINARY_DIR}/${ARG_FOLDER}/${top}.f)
  target_sources(npusim_seeded_fault PRIVATE $<TARGET_OBJECTS:faulty_${top}>)

  add_test(NAME Rtl.${top}.SeededFaultIsCaught
    COMMAND npusim_seeded_fault run ${ARG_VIEW} --json --rtl)
  set_tests_properties(Rtl.${top}.SeededFaultIsCaught PROPERTIES
    PASS_REGULAR_EXPRESSION "\"status\": ?\"mismatch\"")
  add_test(NAME Rtl.${top}.SeededFaultStaysInTheRtl COMMAND npusim_seeded_fault run ${ARG_VIEW})
  add_test(NAME Rtl.${top}.PassesWithoutTheFault COMMAND npusim run ${ARG_VIEW} --rtl)
endfunction()

# Realignment forgets the lowest bit of the shift.
test_rtl_unit(dma_engine FOLDER dma FILE load_path.sv
  RIGHT "(beat) << 8 * data_start" WRONG "(beat) << 16 * (data_start / 2)"
  VIEW "uint8[64,4001][:,3:3000]")
# Neighbouring rows change places, and 4-byte elements stop it. These moves need no odd shift.
test_rtl_unit(transpose_unit FOLDER transpose FILE transpose_unit.sv
  RIGHT "tile[i][16*j+:16]" WRONG "tile[i^1][16*j+:16]@semicolon@ 4: $fatal(1, \"four\")"
  VIEW "float16[256,256].permute(1,0)")

file(CONFIGURE OUTPUT stop.jsonl CONTENT [[
{"view": "float32[256,256].t()"}
{"view": "int8[256,256].t()"}
]])
add_test(NAME Rtl.AStopFailsItsCaseAlone
  COMMAND npusim_seeded_fault run stop.jsonl --planner fused --json --rtl --jobs 1)
set_tests_properties(Rtl.AStopFailsItsCaseAlone PROPERTIES PASS_REGULAR_EXPRESSION
  "\"fault\"[^\n]*stopped itself at [^\n]*transpose_unit.sv.*\"status\":\"ok\"")
