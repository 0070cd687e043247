# The predictors' and decoders' loops are written for the vectoriser and the unroller.
sources_in(hot_sources src/predict src/formats)
list(APPEND hot_sources src/trace/batch.c src/trace/memory_writer.c src/analysis/memory/memory_labels.c)
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS
                            $<$<NOT:$<OR:$<CONFIG:Debug>,$<BOOL:${BOUGH_SANITIZE}>>>:-O3>)

# gcc would move the timing loop's scalar maxima into vector registers, at half the speed.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(src/timing/back_end.c PROPERTIES COMPILE_OPTIONS -mno-stv)
endif()

# The files that plug-ins are compiled with, built into the program.
set(kit_entries "")
function(add_to_plugin_kit folder)
  foreach(name ${ARGN})
    set(path ${PROJECT_SOURCE_DIR}/${folder}/${name})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(SIZE ${path} size)
    file(READ ${path} bytes HEX)
    string(REGEX REPLACE ".." "0x\\0," bytes ${bytes})
    string(APPEND kit_entries "    {\"${name}\", (const unsigned char[]){${bytes}}, ${size}},\n")
  endforeach()
  set(kit_entries "${kit_entries}" PARENT_SCOPE)
endfunction()
add_to_plugin_kit(include bough/error.h bough/trace.h bough/predictor.h bough/predictor_parts.h
                  bough/routines.h)
file(GLOB_RECURSE kit_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src/plugins/kit
     src/plugins/kit/*)
add_to_plugin_kit(src/plugins/kit ${kit_files})
file(CONFIGURE OUTPUT generated/plugin_kit.c CONTENT [[
#include "plugins/build.h"

const struct kit_file plugin_kit[] = {
@kit_entries@    {0},
};
]] @ONLY)
target_sources(analyses PRIVATE ${PROJECT_BINARY_DIR}/generated/plugin_kit.c)

# The example is built with the tests, so that the warnings and the linter reach it.
if(BOUGH_TESTS)
  add_library(example_gshare MODULE examples/gshare.c)
endif()
