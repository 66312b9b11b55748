# Language level, warnings and sanitizers, for every target.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Designated initializers that leave members at their defaults are the house style.
set(NPUSIM_WARNINGS -Wall -Wextra -Wpedantic -Wshadow -Werror=switch -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these inside std::string and std::optional on correct code.
  list(APPEND NPUSIM_WARNINGS -Wno-restrict -Wno-maybe-uninitialized)
  add_compile_options(-fno-semantic-interposition)
endif()
if(NPUSIM_WERROR)
  list(APPEND NPUSIM_WARNINGS -Werror)
endif()

if(NPUSIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=undefined -g1)
  add_link_options(-fsanitize=address,undefined)
endif()
