#include "cli/no_recorder.h"

#include "cli/messages.h"

int refuse_to_record(const struct arguments *arguments)
{
    (void)arguments;
    print_message("programs can be recorded only on x86-64; here, build with 'bough cc "
                  "--instrument', or bring a trace");
    return EXIT_BOUGH_FAILED;
}
