npusim_layer(npu_model EXCLUDE "^(firmware|rtl)/")
target_link_libraries(npusim_npu_model
  PUBLIC npusim::traces
  PRIVATE SystemC::systemc tomlplusplus::tomlplusplus Threads::Threads)
# SystemC needs it even in a program that simulates nothing, and is linked after this archive.
target_link_options(npusim_npu_model INTERFACE LINKER:--undefined=sc_main)

file(GLOB presets CONFIGURE_DEPENDS chip/presets/*.toml)
npusim_embed(npusim_npu_model chip_preset_files ${presets})

add_subdirectory(firmware)
add_subdirectory(rtl)
