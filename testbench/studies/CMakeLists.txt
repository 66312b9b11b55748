# The studies become part of npusim_testbench. They spend their time in the simulator, so optimising
# them further would only slow the build.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(npusim_studies OBJECT ${sources})
target_link_libraries(npusim_studies PRIVATE npusim::host_rt nlohmann_json::nlohmann_json NLopt::nlopt)
target_compile_options(npusim_studies PRIVATE ${NPUSIM_WARNINGS} $<$<CONFIG:Release>:-O1>)
npusim_use_precompiled(npusim_studies library_headers)
target_sources(npusim_testbench PRIVATE $<TARGET_OBJECTS:npusim_studies>)

npusim_group_by_folder(npusim_studies ${sources})
# With these two in it, other cores would wait for the one unit.
foreach(study sweep validate)
  file(GLOB sources ${study}/*.cpp)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${study})
endforeach()
