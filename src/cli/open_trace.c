#include "cli/command.h"
#include "cli/messages.h"

struct bough_reader *open_trace(const struct arguments *arguments, const char *path,
                                struct bough_error *error)
{
    struct bough_reader *reader =
        bough_reader_open(path, arguments->from, arguments->open_flags, error);
    if (reader && bough_reader_summary(reader)->cut_short)
        print_message("%s: cut short; this covers only the part that is whole", path);
    const struct bough_module *module;
    for (uint32_t i = 0; reader && (module = bough_reader_module(reader, i)); i++)
        will_read(module->path, "part of the recorded program");
    return reader;
}
