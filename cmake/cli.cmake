# The program. Each file in src/cli/commands/ is a command, and the list of them is generated.
file(GLOB command_files CONFIGURE_DEPENDS src/cli/commands/*.c)
set(command_declarations "")
set(command_addresses "")
foreach(file ${command_files})
  get_filename_component(name ${file} NAME_WE)
  string(APPEND command_declarations "extern const struct command command_${name};\n")
  string(APPEND command_addresses "&command_${name}, ")
endforeach()
file(CONFIGURE OUTPUT generated/commands.c CONTENT [[
#include "cli/command.h"

@command_declarations@
const struct command *const commands[] = {@command_addresses@NULL};
]] @ONLY)

sources_in(cli_sources src/cli)
add_executable(bough ${cli_sources} ${PROJECT_BINARY_DIR}/generated/commands.c)
target_link_libraries(bough PRIVATE toolkit)
target_link_options(bough PRIVATE -Wl,--gc-sections)
