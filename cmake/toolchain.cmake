# Language level, warnings and sanitizers, for every target.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Designated initializers that leave members at their defaults are the house style.
set(NPUSIM_WARNINGS -Wall -Wextra -Wpedantic -Wshadow -Werror=switch -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these inside std::string and std::optional on correct code.
  list(APPEND NPUSIM_WARNINGS -Wno-restrict -Wno-maybe-uninitialized)
  add_compile_options(-fno-semantic-interposition)
else()
  # Clang reports what libstdc++ 12's own stable_sort calls.
  list(APPEND NPUSIM_WARNINGS -Wno-deprecated-declarations)
endif()
if(NPUSIM_WERROR)
  list(APPEND NPUSIM_WARNINGS -Werror)
endif()

if(NPUSIM_SANITIZE)
  # Clang's `undefined` leaves out vptr.
  add_compile_options(-fsanitize=address,undefined,vptr -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined,vptr)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    # This check moves frames to a stack of its own, which SystemC drops at each switch of threads.
    add_compile_options(-fsanitize-address-use-after-return=never)
    # npu_model/simulation.cpp wraps a function of the runtime, which must therefore be shared.
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir
      OUTPUT_VARIABLE CMAKE_BUILD_RPATH OUTPUT_STRIP_TRAILING_WHITESPACE)
    add_link_options(-shared-libsan)
  endif()
endif()
if(NPUSIM_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -O1 -D_GLIBCXX_ASSERTIONS)
endif()
