npusim_layer(npu_model EXCLUDE "^(firmware|rtl)/")
target_link_libraries(npusim_npu_model
  PUBLIC npusim::traces
  PRIVATE PkgConfig::SystemC tomlplusplus::tomlplusplus Threads::Threads)
# Debian builds SystemC as C++17, and its link-time version check must agree.
target_compile_definitions(npusim_npu_model PRIVATE SC_CPLUSPLUS=201703L)

file(GLOB presets CONFIGURE_DEPENDS chip/presets/*.toml)
npusim_embed(npusim_npu_model chip_preset_files ${presets})

add_subdirectory(firmware)
add_subdirectory(rtl)
