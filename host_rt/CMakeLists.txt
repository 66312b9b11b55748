npusim_layer(host_rt EXCLUDE "^acl/")
target_link_libraries(npusim_host_rt PUBLIC npusim::kernels PRIVATE nlohmann_json::nlohmann_json)
