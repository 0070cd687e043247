pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Each unit/NAME.c is a cmocka program.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.c)
keep_buildable(unit_tests)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(unit_${name} ${source})
  target_link_libraries(unit_${name} PRIVATE toolkit PkgConfig::CMOCKA)
  add_test(NAME unit/${name} COMMAND unit_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(unit/${name} PROPERTIES LABELS quick)
endforeach()

if(NOT has_recorder)
  return() # Most of the rest make their traces by recording.
endif()

# Each cli/NAME.bats uses the program as a user would.
find_program(BATS bats REQUIRED)
file(GLOB cli_tests CONFIGURE_DEPENDS cli/*.bats)
set(bats_options --print-output-on-failure)
if(NOT BOUGH_LONG_TESTS)
  list(APPEND bats_options --filter-tags !long)
endif()
foreach(script ${cli_tests})
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME cli/${name} COMMAND ${BATS} ${bats_options} ${script})
  set_tests_properties(cli/${name} PROPERTIES TIMEOUT 600
                       ENVIRONMENT BOUGH_BUILD=${PROJECT_BINARY_DIR})
endforeach()

# The longest start first, so that no core idles at the end.
set_tests_properties(cli/zoo cli/real_programs cli/report cli/page cli/tune PROPERTIES COST 100)

# `make check` runs these and the unit tests. They are quick, and need no compiler but the system's.
foreach(name fixed_counts formats others_traces gate hostile library outputs phases plugins routines sim)
  set_tests_properties(cli/${name} PROPERTIES LABELS quick)
endforeach()
