# Fails if OBJECTS call anything but themselves and what a compiler inserts, such as memset.
execute_process(COMMAND ${NM} --undefined-only --demangle ${OBJECTS}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " U [^\n]+" calls "${symbols}")
list(FILTER calls EXCLUDE REGEX "^ U (mem(set|cpy|move|cmp)$|_|std::__glibcxx_assert)")
if(calls)
  message(FATAL_ERROR "The firmware has no heap and no library, but it calls:${calls}")
endif()
