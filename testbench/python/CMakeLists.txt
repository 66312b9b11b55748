# The Python package: its sources, the extension, and the program that serves as its workers.
# ../programs adds npusim-cc to it.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(npusim_python NO_EXTRAS module.cpp capture.cpp)
set_target_properties(npusim_python PROPERTIES OUTPUT_NAME _native)
target_link_libraries(npusim_python PRIVATE npusim::testbench)
target_compile_options(npusim_python PRIVATE ${NPUSIM_WARNINGS})
add_dependencies(npusim_python npusim)
if(TARGET npusim-cc)
  add_dependencies(npusim_python npusim-cc)
endif()

# A plain `cmake --install` leaves this component out.
install(TARGETS npusim_python DESTINATION npusim COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS npusim DESTINATION npusim/bin COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY npusim DESTINATION . COMPONENT python EXCLUDE_FROM_ALL
  PATTERN __pycache__ EXCLUDE)

# `./dev wheel` names a folder with the licences of the libraries that it bundles.
if(SKBUILD AND NPUSIM_LICENCES)
  install(DIRECTORY ${NPUSIM_LICENCES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses
    COMPONENT python EXCLUDE_FROM_ALL)
endif()
