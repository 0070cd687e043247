# bough-compiler and its runtime. They are left out if LLVM 19 or its clang is missing.
find_program(LLVM_CONFIG NAMES llvm-config-19 llvm-config DOC "LLVM 19's llvm-config, or OFF")
if(LLVM_CONFIG)
  foreach(fact version bindir includedir libdir)
    execute_process(COMMAND ${LLVM_CONFIG} --${fact} OUTPUT_VARIABLE llvm_${fact}
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
  endforeach()
endif()
set(clang ${llvm_bindir}/clang)
if(NOT llvm_version MATCHES "^19\\." OR NOT EXISTS ${clang} OR
   NOT EXISTS ${llvm_includedir}/llvm-c/Core.h)
  message(NOTICE "Leaving out 'bough cc': it needs LLVM 19 with its headers, and clang 19")
  if(LLVM_CONFIG)
    unset(LLVM_CONFIG CACHE) # Look again next time.
  endif()
  return()
endif()

# The runtime is compiled by the clang that compiles its callers, whose calling convention it
# shares, and is never sanitized. Its sources go along, for links that name another target.
set(runtime_flags -std=gnu17 -O2 -fPIC -fvisibility=hidden -fno-stack-protector -D_GNU_SOURCE)
set(runtime_folder ${PROJECT_BINARY_DIR}/runtime)
file(GLOB runtime_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/runtime/*.[ch])
set(runtime_copies "")
foreach(file ${runtime_files} src/trace/layout.h include/bough/trace.h include/bough/routines.h)
  string(REGEX REPLACE "^(src|include)/" ${runtime_folder}/ copy ${file})
  configure_file(${file} ${copy} COPYONLY)
  list(APPEND runtime_copies ${copy})
endforeach()
set(runtime_sources ${runtime_copies})
list(FILTER runtime_sources INCLUDE REGEX "\\.c$")
list(FILTER runtime_sources EXCLUDE REGEX "/defaults\\.c$")
set(compile_runtime ${clang} ${runtime_flags} ${align_jumps} -Wall -Wextra -Wshadow
                    $<$<BOOL:${BOUGH_WERROR}>:-Werror> -I ${runtime_folder})
add_custom_command(OUTPUT ${runtime_folder}/runtime.o ${runtime_folder}/defaults.o
                   COMMAND ${compile_runtime} -r ${runtime_sources} -o runtime.o
                   COMMAND ${compile_runtime} -c runtime/defaults.c -o defaults.o
                   DEPENDS ${runtime_copies} WORKING_DIRECTORY ${runtime_folder}
                   COMMENT "Building the runtime" COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(instrumented_runtime ALL DEPENDS ${runtime_folder}/runtime.o)

execute_process(COMMAND ${clang} -dumpmachine OUTPUT_VARIABLE clang_host OUTPUT_STRIP_TRAILING_WHITESPACE)
sources_in(compiler_sources src/compiler)
add_executable(bough-compiler ${compiler_sources})
list(JOIN runtime_flags "\",\"" quoted_flags)
target_compile_definitions(bough-compiler PRIVATE CLANG_PROGRAM="${clang}" CLANG_HOST="${clang_host}"
                           RUNTIME_FLAGS="${quoted_flags}")
target_include_directories(bough-compiler SYSTEM PRIVATE ${llvm_includedir})
find_library(LLVM_LIBRARY NAMES LLVM-19 LLVM HINTS ${llvm_libdir} REQUIRED)
target_link_libraries(bough-compiler PRIVATE analyses ${LLVM_LIBRARY})
set_target_properties(bough-compiler PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS bough-compiler DESTINATION lib/bough)
install(DIRECTORY ${runtime_folder} DESTINATION lib/bough)
