# `cmake --install`: the component `program`, and the component `library` for find_package(npusim).
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS npusim COMPONENT program)

set(include_folder ${CMAKE_INSTALL_INCLUDEDIR}/npusim)
function(install_headers folder)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE paths)
  install(FILES ${paths} DESTINATION ${include_folder}/${folder} COMPONENT library)
endfunction()

# The public interface. Only those in systemc/ may include SystemC, and none a header not listed.
install_headers(base convert.hpp device_address.hpp dtype.hpp error.hpp error_code.hpp format.hpp
  shape.hpp units.hpp value_range.hpp)
install_headers(traces trace_files.hpp trace_sink.hpp)
install_headers(npu_model abi.hpp cpu_copy.hpp device.hpp device_memory.hpp replacements.hpp
  task_record.hpp)
install_headers(npu_model/firmware driver.hpp registers.hpp task_scheduler.cpp task_scheduler.hpp)
install_headers(npu_model/systemc chip_module.hpp memory_socket.hpp)
install_headers(npu_model/chip chip.hpp parameters.def parameters.hpp)
install_headers(npu_model/isa control_instructions.hpp core.hpp cube_instructions.hpp
  instruction.hpp move_instructions.hpp pipes.hpp thread_instructions.hpp vector_instructions.hpp)
install_headers(kernels kernel.hpp launch_mode.hpp op.hpp op_parameter.hpp operator.hpp
  profiled_launch.hpp uncertain_count.hpp)
install_headers(kernels/lib box.hpp pipeline.hpp split.hpp tile_io.hpp tiling_data.hpp)
install_headers(host_rt allocator.hpp caching_allocator.hpp descriptor.hpp executor.hpp
  kernel_table.hpp operand.hpp registry.hpp runtime.hpp storage.hpp stream.hpp tensor.hpp transfer.hpp)
install_headers(host_rt/planners planner.hpp)
install_headers(testbench/cli command_line.hpp)
install_headers(testbench/reference definition.hpp elements.hpp numbers.hpp)

set(libraries base traces npu_model kernels host_rt testbench)
list(TRANSFORM libraries PREPEND npusim_)
install(TARGETS ${libraries} EXPORT npusim
  ARCHIVE COMPONENT library
  INCLUDES DESTINATION ${include_folder})

# For npusim_add_rtl: the reference designs, their wrappers and tests, and the headers behind those.
set(sources_folder ${CMAKE_INSTALL_DATADIR}/npusim)
if(NPUSIM_RTL)
  install(DIRECTORY base npu_model traces DESTINATION ${sources_folder} COMPONENT library
    FILES_MATCHING REGEX "(\\.(hpp|def|sv|f|vlt)|_wrapper\\.cpp)$" PATTERN presets EXCLUDE)
  install(FILES testbench/main.cpp tests/npu_model/rtl_lock_step_test.cpp
    DESTINATION ${sources_folder} COMPONENT library)
  set(verilator_used ${verilator_VERSION})
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/npusim)
write_basic_package_version_file(npusim-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT npusim NAMESPACE npusim:: FILE npusim-targets.cmake
  DESTINATION ${package_folder} COMPONENT library)
configure_package_config_file(cmake/npusim-config.cmake.in npusim-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS sources_folder NO_SET_AND_CHECK_MACRO
  NO_CHECK_REQUIRED_COMPONENTS_MACRO)
install(FILES cmake/add_rtl.cmake cmake/systemc.cmake cmake/verilate.cmake
  ${PROJECT_BINARY_DIR}/npusim-config.cmake ${PROJECT_BINARY_DIR}/npusim-config-version.cmake
  DESTINATION ${package_folder} COMPONENT library)
