#include "record/control.h"
#include "cli/command.h"
#include "cli/messages.h"

#include <stdlib.h>
#include <string.h>

static int run(const struct arguments *arguments)
{
    static const char *const names[] = {
        [CONTROL_START] = "start", [CONTROL_STOP] = "stop", [CONTROL_FINISH] = "finish"};
    if (arguments->operand_count == 0 || arguments->operand_count > 2)
        usage_error("expected start, stop or finish, and at most one trace");
    enum control_request request = CONTROL_FINISH;
    while (request != CONTROL_NONE && strcmp(arguments->operands[0], names[request]) != 0)
        request--;
    if (request == CONTROL_NONE)
        usage_error("%s: expected start, stop or finish", arguments->operands[0]);
    struct bough_error error;
    if (control_send(arguments->operands[1] ? arguments->operands[1] : "trace.bough", request,
                     &error))
        return EXIT_SUCCESS;
    print_error(&error);
    return EXIT_BAD_INPUT;
}

const struct command command_control = {
    .name = "control",
    .summary = "Start, stop or finish a recording that is under way",
    .operands = "start|stop|finish [TRACE]",
    .help = "Switches the recording that is writing TRACE, in all its threads and processes, and "
            "returns when that has taken effect. After `stop`, all so far can be read. After "
            "`finish`, the trace is closed and the program runs on.\v"
            "Examples:\n"
            "  bough record --paused -o server.bough -- ./server &\n"
            "  bough control start server.bough; ./load; bough control stop server.bough\n"
            "  bough report server.bough",
    .run = run,
};
