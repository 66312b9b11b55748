# For the vendor's CMake projects: the language ASC, its libraries, and ascendc_library.
# NPUSIM_HOME and NPUSIM_CC are set.
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
if(TARGET ascendcl)
  return()
endif()

add_library(ascendcl INTERFACE IMPORTED GLOBAL)
set_target_properties(ascendcl PROPERTIES
  INTERFACE_LINK_LIBRARIES ${NPUSIM_HOME}/libnpusim.so
  INTERFACE_INCLUDE_DIRECTORIES "${NPUSIM_HOME}/include/host;${NPUSIM_HOME}/include/aliases")
foreach(name acl_rt acl_op_compiler ascendc_runtime nnopbase opapi tiling_api register platform
    graph_base unified_dlog ascendalog c_sec host_intf_pub)
  add_library(${name} INTERFACE IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES INTERFACE_LINK_LIBRARIES ascendcl)
endforeach()

# ascendc_library(TARGET STATIC|SHARED FILES...): its users can include aclrtlaunch_NAME.h.
function(ascendc_library target kind)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels)
  file(MAKE_DIRECTORY ${folder})
  add_library(${target} ${kind})
  foreach(source IN LISTS ARGN)
    get_filename_component(source ${source} ABSOLUTE)
    get_filename_component(name ${source} NAME)
    string(MD5 hash ${source})
    set(object ${folder}/${name}.${hash}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
      COMMAND ${NPUSIM_CC} -c -fPIC -x asc ${source} -o ${object} -MD -MF ${object}.d
        --launch-headers ${folder} "$<GENEX_EVAL:$<TARGET_PROPERTY:${target},NPUSIM_KERNEL_OPTIONS>>"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE ${object})
  endforeach()
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(${target} INTERFACE ${folder})
  target_link_libraries(${target} PUBLIC ascendcl)
endfunction()

function(npusim_add_kernel_options target prefix)
  list(REMOVE_ITEM ARGN PRIVATE PUBLIC INTERFACE)
  foreach(option IN LISTS ARGN)
    if(prefix STREQUAL "-I" AND NOT option MATCHES "^\\$<")
      get_filename_component(option ${option} ABSOLUTE)
    elseif(prefix STREQUAL "-D")
      string(REGEX REPLACE "^-D" "" option ${option})
      string(REPLACE ":-D" ":" option ${option})
    endif()
    set_property(TARGET ${target} APPEND PROPERTY NPUSIM_KERNEL_OPTIONS
      "$<$<NOT:$<STREQUAL:${option},>>:${prefix}${option}>")
  endforeach()
endfunction()

function(ascendc_compile_options target)
  list(REMOVE_ITEM ARGN PRIVATE PUBLIC INTERFACE)
  set_property(TARGET ${target} APPEND PROPERTY NPUSIM_KERNEL_OPTIONS ${ARGN})
endfunction()
function(ascendc_compile_definitions target)
  npusim_add_kernel_options(${target} -D ${ARGN})
endfunction()
function(ascendc_include_directories target)
  npusim_add_kernel_options(${target} -I ${ARGN})
endfunction()
