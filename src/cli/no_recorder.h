#ifndef BOUGH_CLI_NO_RECORDER_H
#define BOUGH_CLI_NO_RECORDER_H

#include "cli/command.h"

/* Where the engine cannot be built, the build puts this in the place of each command that needs it.
 */
#define COMMAND_WITHOUT_RECORDER(word)                                                             \
    {                                                                                              \
        .name = (word), .summary = "(only on x86-64)", .traits = FORWARDS_WORDS,                   \
        .help = "This command needs the recorder, which runs only on x86-64.",                     \
        .run = refuse_to_record                                                                    \
    }

int refuse_to_record(const struct arguments *arguments);

#endif
