# With CMAKE_UNITY_BUILD, a folder such as kernels/vendor compiles as one unit with all below it, so
# shared headers are read once. Names local to a file must therefore be unique there.
function(npusim_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    get_filename_component(folder ${source} ABSOLUTE)
    cmake_path(GET folder PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(REGEX MATCH "^[^/]+(/[^/]+)?" folder ${folder})
    cmake_path(GET folder FILENAME folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()

# npusim_layer(NAME [EXCLUDE regex]): the library npusim::NAME, from the sources below this folder.
function(npusim_layer name)
  cmake_parse_arguments(ARG "" "EXCLUDE" "" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(ARG_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${ARG_EXCLUDE})
  endif()
  add_library(npusim_${name} STATIC ${sources} CMakeLists.txt)
  npusim_group_by_folder(npusim_${name} ${sources})
  npusim_use_precompiled(npusim_${name} library_headers)
  add_library(npusim::${name} ALIAS npusim_${name})
  set_target_properties(npusim_${name} PROPERTIES EXPORT_NAME ${name} LINKER_LANGUAGE CXX)
  target_include_directories(npusim_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_features(npusim_${name} PUBLIC cxx_std_20)
  target_compile_options(npusim_${name} PRIVATE ${NPUSIM_WARNINGS})
endfunction()

# npusim_vectorise(SOURCES...): their loops are written for the vectoriser. It can turn a choice between
# floats into a mask only if nothing asks for the processor's flags afterwards.
function(npusim_vectorise)
  set_source_files_properties(${ARGN} PROPERTIES
    COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3;-fno-trapping-math>")
endfunction()

# npusim_embed(TARGET FUNCTION FILES...): compiles files into TARGET. Declare them for C++ as
# `std::span<const EmbeddedFile> FUNCTION();` in namespace npusim (see base/embedded_file.hpp).
function(npusim_embed target function)
  set(entries "")
  foreach(path IN LISTS ARGN)
    get_filename_component(name ${path} NAME)
    file(READ ${path} text)
    string(APPEND entries "      {\"${name}\", R\"npusim_embed(${text})npusim_embed\"sv},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded_files.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
  target_sources(${target} PRIVATE ${source})
endfunction()
