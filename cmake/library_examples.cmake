# Built against the shared library and its public headers alone, as a user's program would be.
if(BOUGH_TESTS)
  foreach(name read_trace write_trace)
    add_executable(${name} examples/${name}.c)
    target_link_libraries(${name} PRIVATE libbough hosted)
  endforeach()
endif()
