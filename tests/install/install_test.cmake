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
  if(foreign)
    fail("${header} has ${foreign}")
  endif()
  file(APPEND ${scratch}/all_headers.cpp "#include \"${header}\"\n")
endforeach()
run(. ${COMPILER} -std=c++20 -fsyntax-only -Iprefix/include/npusim all_headers.cpp)

file(COPY ${SOURCE}/examples DESTINATION ${scratch})
run(. ${CMAKE_COMMAND} -S examples -B build -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER}
  -DCMAKE_PREFIX_PATH=${scratch}/prefix)
run(. ${CMAKE_COMMAND} --build build)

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

file(REMOVE_RECURSE ${scratch})
