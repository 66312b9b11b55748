npusim_layer(testbench EXCLUDE "^(main\\.cpp|python/|programs/|studies/)")
target_link_libraries(npusim_testbench
  PUBLIC npusim::host_rt nlohmann_json::nlohmann_json
  PRIVATE CLI11::CLI11 ZLIB::ZLIB NLopt::nlopt
    # Headers alone, which programs that link an installed npusim can do without.
    $<BUILD_INTERFACE:cereal::cereal> $<BUILD_INTERFACE:Boost::headers>)
npusim_embed(npusim_testbench page_assets
  ${CMAKE_CURRENT_SOURCE_DIR}/report/page.css ${CMAKE_CURRENT_SOURCE_DIR}/report/page.js)

file(GLOB builtin_workloads CONFIGURE_DEPENDS workload/builtin/*.jsonl)
npusim_embed(npusim_testbench builtin_workload_files ${builtin_workloads})
npusim_vectorise(reference/bulk_casts.cpp reference/generated.cpp reference/products.cpp)

add_subdirectory(studies)

add_executable(npusim main.cpp)
target_link_libraries(npusim PRIVATE npusim::testbench)
target_compile_options(npusim PRIVATE ${NPUSIM_WARNINGS})
set_target_properties(npusim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
