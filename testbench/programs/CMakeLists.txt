# libnpusim.so, which the programs of npusim-cc link, and npusim-cc itself. The library's folder, its
# "home", also holds the headers and the CMake files, in the build tree as once installed.
include(GNUInstallDirs)
set(home ${PROJECT_BINARY_DIR}/lib/npusim)
set(installed_home ${CMAKE_INSTALL_LIBDIR}/npusim)

# GCC ships it, so it is not where Clang would look.
execute_process(COMMAND g++ -print-file-name= OUTPUT_VARIABLE gcc_folder
  OUTPUT_STRIP_TRAILING_WHITESPACE)
find_library(BACKTRACE_LIBRARY libbacktrace.a HINTS ${gcc_folder})
find_file(BACKTRACE_HEADER backtrace.h HINTS ${gcc_folder}/include)
if(NOT BACKTRACE_LIBRARY OR NOT BACKTRACE_HEADER)
  message(WARNING "libbacktrace was not found, so npusim-cc is left out")
  return()
endif()
configure_file(${BACKTRACE_HEADER} libbacktrace/backtrace.h COPYONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  *.cpp ${PROJECT_SOURCE_DIR}/kernels/ascendc/*.cpp ${PROJECT_SOURCE_DIR}/host_rt/acl/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(npusim_programs SHARED ${sources})
npusim_group_by_folder(npusim_programs ${sources})
target_include_directories(npusim_programs PUBLIC ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/kernels/ascendc/include ${PROJECT_SOURCE_DIR}/host_rt/acl/include)
target_include_directories(npusim_programs SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/libbacktrace)
target_link_libraries(npusim_programs PRIVATE npusim::testbench ${BACKTRACE_LIBRARY} ${CMAKE_DL_LIBS})
target_compile_options(npusim_programs PRIVATE ${NPUSIM_WARNINGS})
# It must call its own copies of inline functions, and not a program's instrumented ones.
target_link_options(npusim_programs PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(npusim_programs PROPERTIES OUTPUT_NAME npusim LIBRARY_OUTPUT_DIRECTORY ${home})

add_executable(npusim-cc cc/main.cpp)
target_link_libraries(npusim-cc PRIVATE npusim_programs)
target_compile_options(npusim-cc PRIVATE ${NPUSIM_WARNINGS})
file(RELATIVE_PATH home_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/npusim)
set_target_properties(npusim-cc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  INSTALL_RPATH $ORIGIN/${home_from_bin})

# The Python package's folder is a prefix of its own, so the same relative paths hold in it.
function(install_in_prefixes folder)
  install(${ARGN} DESTINATION ${folder} COMPONENT program ${install_filter})
  if(NPUSIM_PYTHON)
    install(${ARGN} DESTINATION npusim/${folder} COMPONENT python EXCLUDE_FROM_ALL ${install_filter})
  endif()
endfunction()
install_in_prefixes(${CMAKE_INSTALL_BINDIR} TARGETS npusim-cc)
install_in_prefixes(${installed_home} TARGETS npusim_programs)

function(add_to_home name folder)
  cmake_path(GET name PARENT_PATH parent)
  file(MAKE_DIRECTORY ${home}/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${home}/${name} SYMBOLIC)
  set(install_filter PATTERN .clang-tidy EXCLUDE)
  install_in_prefixes(${installed_home}/${name} DIRECTORY ${PROJECT_SOURCE_DIR}/${folder}/)
endfunction()
add_to_home(include/kernel kernels/ascendc/include)
add_to_home(include/host host_rt/acl/include)
add_to_home(cmake cmake/asc)

# The vendor's other names for headers. What they lead to may be nothing.
function(alias_headers text)
  foreach(name IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${home}/include/aliases/${name} CONTENT "${text}\n")
  endforeach()
endfunction()
alias_headers("#include \"kernel_operator.h\"" kernel_type.h cpu_debug_launch.h
  kernel_operator_dump_tensor_intf_impl.h kernel_operator_list_tensor_intf.h kernel_operator_intf.h)
alias_headers("#include <cstdint>" kernel_tiling/kernel_tiling.h)
alias_headers("#include \"acl/acl.h\"" acl/acl_base.h acl/acl_rt.h acl/acl_op_compiler.h)
alias_headers("#include \"aclnn/acl_meta.h\"" aclnn/aclnn_base.h)
foreach(name copy permute cast expand slice slice_v2 cat)
  alias_headers("#include \"npusim/layout_operators.h\"" aclnnop/aclnn_${name}.h)
endforeach()
alias_headers("#include \"npusim/template_keys.h\"" ascendc/host_api/tiling/template_argument.h)
alias_headers("#include \"npusim/platform.h\"" tiling/platform/platform_ascendc.h)
alias_headers("#include \"npusim/platform.h\"
#ifndef __CCE_AICORE__
#include \"npusim/operator_host.h\"
#endif" tiling/tiling_api.h)
alias_headers("#include \"npusim/operator_host.h\"" register/op_def_registry.h register/op_def.h
  register/op_impl_registry.h register/tilingdata_base.h log/log.h util/math_util.h securec.h
  graph/types.h graph/utils/type_utils.h exe_graph/runtime/tiling_context.h platform/platform_info.h)
install_in_prefixes(${installed_home}/include DIRECTORY ${home}/include/aliases)

# Where the vendor's projects look: find_package(ASC), and a file below ASCEND_CANN_PACKAGE_PATH.
# The home serves as a prefix too, since pip's users can ask npusim-cc for that folder only.
function(forward_cmake_files into home_folder compiler)
  set(package share/cmake/ASC/ASCConfig.cmake)
  set(library ${home_folder}/tools/tikcpp/ascendc_kernel_cmake/ascendc.cmake)
  foreach(file IN ITEMS ${package} ${home_folder}/ASCConfig.cmake ${library})
    cmake_path(GET file PARENT_PATH folder)
    file(RELATIVE_PATH to_prefix /${folder} /)
    file(CONFIGURE OUTPUT ${into}/${file} @ONLY CONTENT
"get_filename_component(NPUSIM_HOME \${CMAKE_CURRENT_LIST_DIR}/@to_prefix@/@home_folder@ ABSOLUTE)
get_filename_component(NPUSIM_CC \${CMAKE_CURRENT_LIST_DIR}/@to_prefix@/@compiler@ ABSOLUTE)
include(\${NPUSIM_HOME}/cmake/ascend_c.cmake)
")
  endforeach()
endfunction()
forward_cmake_files(${PROJECT_BINARY_DIR} lib/npusim npusim-cc)
forward_cmake_files(${CMAKE_CURRENT_BINARY_DIR}/prefix ${installed_home}
  ${CMAKE_INSTALL_BINDIR}/npusim-cc)
install_in_prefixes(. DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/prefix/)
