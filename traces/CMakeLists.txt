npusim_layer(traces)
target_link_libraries(npusim_traces PUBLIC npusim::base PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
