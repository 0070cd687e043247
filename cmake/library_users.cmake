# Built against the shared library and its public headers alone, as a user's program would be.
if(BOUGH_TESTS)
  foreach(source examples/read_trace.c examples/write_trace.c tests/programs/trace_from.c)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE libbough hosted)
  endforeach()
endif()
