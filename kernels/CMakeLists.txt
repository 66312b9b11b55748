npusim_layer(kernels)
target_link_libraries(npusim_kernels PUBLIC npusim::npu_model)
