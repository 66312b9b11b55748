npusim_layer(kernels EXCLUDE "^ascendc/")
target_link_libraries(npusim_kernels PUBLIC npusim::npu_model)

# These share their group's unit. A new operator compiles alone, so it may start as a copy of one.
set(in_shared_units as_strided atomic_clean broadcast_to cast slice strided_slice tensor_move
  trans_data transpose view_copy fused_copy slice_transpose attention concat convolution elementwise
  mat_mul norm reduce softmax stand_in)

# Each folder GROUP/NAME defines NAME_operators(), or the program does not link.
file(GLOB folders CONFIGURE_DEPENDS vendor/* fused/* compute/*)
foreach(folder IN LISTS folders)
  if(IS_DIRECTORY ${folder})
    cmake_path(GET folder FILENAME name)
    string(APPEND declarations "std::vector<Operator> ${name}_operators();\n")
    string(APPEND functions "kernels::${name}_operators, ")
    if(NOT name IN_LIST in_shared_units)
      file(GLOB_RECURSE sources ${folder}/*.cpp)
      set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
    endif()
  endif()
endforeach()
configure_file(stock_operators.cpp.in stock_operators.cpp @ONLY)
target_sources(npusim_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/stock_operators.cpp)
