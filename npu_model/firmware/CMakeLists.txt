# The task scheduler builds as it would for a bare processor: without exceptions or a heap.
add_library(firmware OBJECT task_scheduler.cpp)
target_link_libraries(firmware PRIVATE npusim::base)
target_compile_options(firmware PRIVATE ${NPUSIM_WARNINGS} -fno-exceptions -fno-rtti)
target_sources(npusim_npu_model PRIVATE $<TARGET_OBJECTS:firmware>)

add_custom_command(OUTPUT freestanding.stamp
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DOBJECTS=$<TARGET_OBJECTS:firmware>"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/freestanding.cmake
  COMMAND ${CMAKE_COMMAND} -E touch freestanding.stamp
  DEPENDS firmware $<TARGET_OBJECTS:firmware> freestanding.cmake VERBATIM)
add_custom_target(firmware_is_freestanding DEPENDS freestanding.stamp)
add_dependencies(npusim_npu_model firmware_is_freestanding)
