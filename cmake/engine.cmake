if(NOT has_recorder)
  return()
endif()

# The engine runs inside other people's processes, so it is never sanitized, and its own code keeps
# off the vector registers and %fs. Zydis is bound at start, while the loader may still run.
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
sources_in(engine_sources src/engine)
add_executable(bough-engine ${engine_sources} src/engine/x86/switch.S)
target_compile_options(bough-engine PRIVATE $<$<COMPILE_LANGUAGE:C>:-O2 -ffreestanding
                       -mgeneral-regs-only -fno-stack-protector -fno-strict-aliasing
                       -fcf-protection=none -U_FORTIFY_SOURCE>)
target_link_options(bough-engine PRIVATE -pie LINKER:-z,now)
target_link_libraries(bough-engine PRIVATE ${ZYDIS_LIBRARY})
install(TARGETS bough-engine DESTINATION lib/bough)
