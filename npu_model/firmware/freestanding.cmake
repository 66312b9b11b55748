# Fails if OBJECTS call anything but themselves and what a compiler inserts, such as memset.
execute_process(COMMAND ${NM} --undefined-only --demangle ${OBJECTS}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " U [^\n]+" calls "${symbols}")
set(helpers "mem(set|cpy|move|cmp)$|__(aeabi_|popcount|ctz|stack_chk)|_GLOBAL_OFFSET_TABLE_")
set(instruments "__(asan|ubsan|sanitizer|sancov|st(art|op)___san)|std::__glibcxx_assert")
list(FILTER calls EXCLUDE REGEX "^ U (${helpers}|${instruments})")
if(calls)
  message(FATAL_ERROR "The firmware has no heap and no library, but it calls:${calls}")
endif()
