cmake_minimum_required(VERSION 3.20)
project(bough VERSION 0.1.0 LANGUAGES C ASM)

option(BOUGH_WERROR "Treat warnings as errors" OFF)
option(BOUGH_SANITIZE "Build under ASan and UBSan, but for code that runs inside other programs" OFF)
# The shared libarchive loads libxml2, ICU and libstdc++, which doubles the time that bough takes to start.
option(BOUGH_QUICK_START "Link the little that bough needs of libarchive statically" ON)
option(BOUGH_FUZZ "Build the fuzzers; needs clang" OFF)
option(BOUGH_TESTS "Build the tests" OFF)
option(BOUGH_LONG_TESTS "Among them, run those tagged as long" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE BOUGH_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${BOUGH_WERROR}>:-Werror>)
# Only x86-64 has the engine, and so the recorder and the commands that use it.
string(COMPARE EQUAL "${CMAKE_SYSTEM_PROCESSOR}" x86_64 has_recorder)
if(has_recorder)
  # Many Intel cores run a loop at half speed if one of its jumps touches a 32-byte boundary.
  set(align_jumps -mbranches-within-32B-boundaries)
  add_compile_options($<$<C_COMPILER_ID:GNU>:-Wa,${align_jumps}>)
endif()
include_directories(include src)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libzstd zlib liblzma liblz4 libarchive)
target_link_libraries(PkgConfig::LIBRARIES INTERFACE bz2) # It has no .pc file.
pkg_check_modules(TOOL_LIBRARIES REQUIRED IMPORTED_TARGET libdw jansson)

# Every target that runs in bough's own processes links this.
add_library(hosted INTERFACE)
target_link_libraries(hosted INTERFACE Threads::Threads m)
if(BOUGH_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(hosted INTERFACE ${sanitizers} -g1) # Lines are enough, and build sooner.
  target_link_options(hosted INTERFACE ${sanitizers})
endif()
target_compile_options(hosted INTERFACE $<$<BOOL:${BOUGH_FUZZ}>:-fsanitize=fuzzer-no-link>)

function(sources_in result)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Without the recorder, drops from a list the files that include its headers.
function(keep_buildable list)
  foreach(file ${${list}})
    file(STRINGS ${file} uses REGEX "^#include \"(record/|engine/|cli/recording)")
    if(uses AND NOT has_recorder)
      list(REMOVE_ITEM ${list} ${file})
    endif()
  endforeach()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()

# libbough: reading and writing traces.
sources_in(library_sources src/base src/trace src/formats)
add_library(library_objects OBJECT ${library_sources})
target_link_libraries(library_objects PUBLIC hosted PkgConfig::LIBRARIES)
add_library(libbough SHARED)
target_link_libraries(libbough PRIVATE library_objects)
set_target_properties(libbough PROPERTIES OUTPUT_NAME bough VERSION ${PROJECT_VERSION} SOVERSION 0)

# All that computes. The compiler needs no more.
sources_in(analyses_sources src/symbols src/graph src/plugins src/predict src/timing src/analysis)
add_library(analyses STATIC ${analyses_sources} $<TARGET_OBJECTS:library_objects>)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
target_link_libraries(analyses PUBLIC ${ZYDIS_LIBRARY} hosted PkgConfig::TOOL_LIBRARIES iberty ${CMAKE_DL_LIBS})
if(BOUGH_QUICK_START)
  target_link_libraries(analyses PUBLIC libarchive.a nettle zstd z bz2 lzma lz4)
  target_link_options(analyses PUBLIC LINKER:--gc-sections)
else()
  target_link_libraries(analyses PUBLIC PkgConfig::LIBRARIES)
endif()

# All of bough below the command line, for the program and the unit tests.
sources_in(toolkit_sources src/record src/report src/tune)
keep_buildable(toolkit_sources)
add_library(toolkit STATIC ${toolkit_sources})
target_link_libraries(toolkit PUBLIC analyses)

if(BOUGH_TESTS)
  enable_testing()
endif()

# A file for each further program or generated part.
file(GLOB parts CONFIGURE_DEPENDS cmake/*.cmake)
foreach(part ${parts})
  include(${part})
endforeach()

if(BOUGH_TESTS)
  add_subdirectory(tests)
endif()
