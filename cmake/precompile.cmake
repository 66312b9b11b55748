# With NPUSIM_PRECOMPILE, the libraries' headers are parsed once for the whole build. It is off in
# the normal build, because GCC gains little and ccache cannot keep the objects.
set(NPUSIM_COMMON_HEADERS
  <algorithm> <cmath> <deque> <filesystem> <fstream> <functional> <map> <memory> <numeric>
  <optional> <set> <span> <variant> <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)

# npusim_precompile(NAME [HEADERS ...] [LIBRARIES ...]): precompiles these and the common ones.
function(npusim_precompile name)
  cmake_parse_arguments(ARG "" "" "HEADERS;LIBRARIES" ${ARGN})
  if(NPUSIM_PRECOMPILE)
    file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
    add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
    target_link_libraries(${name} PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${ARG_LIBRARIES})
    target_precompile_headers(${name} PRIVATE ${NPUSIM_COMMON_HEADERS} ${ARG_HEADERS})
  endif()
endfunction()

function(npusim_use_precompiled target name)
  if(NPUSIM_PRECOMPILE)
    target_precompile_headers(${target} REUSE_FROM ${name})
    target_compile_options(${target} PRIVATE -fPIC)  # as the headers were, in a program too
  endif()
endfunction()

npusim_precompile(library_headers)
