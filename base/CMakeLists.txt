npusim_layer(base)
target_link_libraries(npusim_base PUBLIC fmt::fmt PRIVATE spdlog::spdlog ICU::uc ZLIB::ZLIB)
npusim_vectorise(convert.cpp)
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS NPUSIM_VERSION="${PROJECT_VERSION}")
