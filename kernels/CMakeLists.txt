npusim_layer(kernels EXCLUDE "^ascendc/")
target_link_libraries(npusim_kernels PUBLIC npusim::npu_model)

# Each folder GROUP/NAME defines NAME_operators(), or the program does not link.
file(GLOB folders CONFIGURE_DEPENDS vendor/* fused/* compute/*)
foreach(folder IN LISTS folders)
  if(IS_DIRECTORY ${folder})
    cmake_path(GET folder FILENAME name)
    string(APPEND declarations "std::vector<Operator> ${name}_operators();\n")
    string(APPEND functions "kernels::${name}_operators, ")
  endif()
endforeach()
configure_file(stock_operators.cpp.in stock_operators.cpp @ONLY)
target_sources(npusim_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/stock_operators.cpp)
