# The program. Each file in src/cli/commands/ is a command, and the list of them is generated.
file(GLOB command_files CONFIGURE_DEPENDS src/cli/commands/*.c)
set(buildable_commands ${command_files})
keep_buildable(buildable_commands)
set(command_declarations "")
set(command_addresses "")
foreach(file ${command_files})
  get_filename_component(name ${file} NAME_WE)
  if(file IN_LIST buildable_commands)
    string(APPEND command_declarations "extern const struct command command_${name};\n")
  else()
    string(APPEND command_declarations
           "static const struct command command_${name} = COMMAND_WITHOUT_RECORDER(\"${name}\");\n")
  endif()
  string(APPEND command_addresses "&command_${name}, ")
endforeach()
file(CONFIGURE OUTPUT generated/commands.c CONTENT [[
#include "cli/no_recorder.h"

@command_declarations@
const struct command *const commands[] = {@command_addresses@NULL};
]] @ONLY)

sources_in(cli_sources src/cli)
keep_buildable(cli_sources)
add_executable(bough ${cli_sources} ${PROJECT_BINARY_DIR}/generated/commands.c)
target_link_libraries(bough PRIVATE toolkit)
target_link_options(bough PRIVATE -Wl,--gc-sections)
