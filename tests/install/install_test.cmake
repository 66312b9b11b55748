# Installs the build, then builds and runs a copy of the examples against that alone.
execute_process(COMMAND mktemp -d OUTPUT_VARIABLE scratch OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)

function(fail)
  file(REMOVE_RECURSE ${scratch})
  message(FATAL_ERROR ${ARGN})
endfunction()

# run(PATTERN COMMAND...): the command must succeed and print a match, whose first group is `found`.
function(run pattern)
  list(JOIN ARGN " " command)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${scratch}
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0 OR NOT "${output}\n" MATCHES "${pattern}")
    fail("${command} gave status ${status}, and should print '${pattern}':\n${output}")
  endif()
  set(found "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

run(. ${CMAKE_COMMAND} --install ${BUILD} --prefix ${scratch}/prefix)
set(view "float16[256,512].permute(1,0)")
run("\"verified\": ?true" prefix/bin/npusim run ${view} --json)

file(GLOB_RECURSE headers ${scratch}/prefix/include/npusim/*.hpp)
foreach(header IN LISTS headers)
  file(STRINGS ${header} foreign REGEX "#include <(systemc|sysc|tlm|verilated)")
  if(header MATCHES /systemc/)
    continue()
  elseif(foreign)
    fail("${header} has ${foreign}")
  endif()
  file(APPEND ${scratch}/all_headers.cpp "#include \"${header}\"\n")
endforeach()
run(. ${COMPILER} -std=c++20 -fsyntax-only -Iprefix/include/npusim all_headers.cpp)

file(COPY ${SOURCE}/examples DESTINATION ${scratch})
run(. ${CMAKE_COMMAND} -S examples -B build -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER}
  -DCMAKE_PREFIX_PATH=${scratch}/prefix)
run(. ${CMAKE_COMMAND} --build build)

if(ASCEND_C)
  run(. ${CMAKE_COMMAND} -S examples/ascendc -B asc -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER}
    -DCMAKE_PREFIX_PATH=${scratch}/prefix)
  run(. ${CMAKE_COMMAND} --build asc --target add)
  run("sums are right.*add.asc:[0-9]+" prefix/bin/npusim exec --check -- asc/add)
endif()

run("([0-9.]+)x as fast" build/two_streams)
if(found LESS 1.2)
  fail("two streams are only ${found}x as fast as one")
endif()

# One block takes several tiles, so both buffers are used again.
run("\"verified\": ?true" build/my_npusim run ${view} --json --check --set vector.cores=3)
run("\"verified\": ?true" build/my_npusim run "int8[33,17].permute(1,0)" --json --check)
run("my 64x64 tiles" build/my_npusim explain ${view})
run(. build/my_npusim run ${view} --trace trace.json)
run(. grep -q TransposeBlocks trace.json)

run("\"rule\":\"long rows\"[^\n]*\"verified\":true" build/my_planner compare
  "float16[16,12,80][:,4:8].permute(1,0,2)" --planner cann,long-rows --json --jobs 2)

# A user's operator is a case like any other.
file(WRITE ${scratch}/repeat.jsonl [[
{"op": "Repeat", "dtype": "float16", "input": [70, 471], "times": 3, "measured_us": 9}
{"op": "repeat", "dtype": "int8", "input": [5], "times": 40, "measured_us": 4}
]])
foreach(chip 910b2 310p3)
  run("\"verified\":true.*\"verified\":true" build/my_operator run repeat.jsonl --chip ${chip}
    --json --check --jobs 2 --set vector.cores=2)
endforeach()
run("Repeat input=.70,471. times=3" build/my_operator plan repeat.jsonl)
run("load once.*useful reads +64.4 KiB" build/my_operator explain repeat.jsonl)
run("Repeat,dynamic.*3,70,471" build/my_operator run repeat.jsonl --profile-csv -)
run("\"steps\":\"Repeat\"" build/my_operator compare repeat.jsonl --json)
run("\"op\":\"Repeat\"" build/my_operator validate repeat.jsonl --json)
run("4 of 4 rows" build/my_operator sweep repeat.jsonl --vary l2=cold,warm --out sweep.jsonl)
run(Repeat prefix/bin/npusim report sweep.jsonl)

# The figures in the docs are those that the examples print.
function(expect_in_page page text)
  file(READ ${SOURCE}/docs/${page} written)
  string(FIND "${written}" "${text}" place)
  if(place LESS 0)
    fail("docs/${page} should hold:\n${text}")
  endif()
endfunction()

run("(.*)\n" build/stream_study)
expect_in_page(firmware.md "${found}")
run("\"chip\":\"910b2.oldest-first@.*\"verified\":true" build/my_firmware run ${view} --json --check)

run("transposed after [0-9.]+ us, with [1-9] interrupts, [1-9][0-9]* row hits" build/my_platform)
foreach(pitch 524288 557056)
  run("Slice +([0-9]+)\\." build/my_dram run "float16[8192,${pitch}][:, :256]")
  list(APPEND whole_us ${found})
endforeach()
if(NOT whole_us STREQUAL "15;11")
  fail("the two strides of docs/systemc.md take ${whole_us} us on the DRAM")
endif()
run("\"verified\":true.*extrapolated" build/my_dram run ${view} --json --check --transfers)
run("limited by" build/my_dram explain ${view})
run("banked-dram" build/my_dram compare ${view} --jobs 2)
run("4 of 4 rows" build/my_dram sweep ${view} --vary hbm.channels=16,32 --vary l2=cold,warm
  --out dram.jsonl)

if(RTL)
  run("100% tests passed" ${CMAKE_CTEST_COMMAND} --test-dir build --no-tests=error)
  run("\"verified\":true" build/my_dram run ${view} --json --rtl=all)
  set(turn run ${view} --json --rtl=all --planner fused)
  run("\"verified\":true[^[]*\"cycles\":([0-9]+)" prefix/bin/npusim ${turn})
  set(reference_cycles ${found})
  run("910b2.my_rtl@.*\"verified\":true[^[]*\"cycles\":([0-9]+)" build/my_rtl ${turn})
  if(NOT found GREATER reference_cycles)
    fail("the serial transpose unit takes ${found} cycles, and the reference ${reference_cycles}")
  endif()
endif()

file(REMOVE_RECURSE ${scratch})
