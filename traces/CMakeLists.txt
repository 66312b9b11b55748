npusim_layer(traces)
target_link_libraries(npusim_traces PUBLIC npusim::base PRIVATE ZLIB::ZLIB)
