#include "cli/command.h"
#include "cli/messages.h"

void warn_of_cut(const char *path, bool is_growing)
{
    print_message("%s: %s", path,
                  is_growing ? "still being written; this covers what it holds so far"
                             : "cut short; this covers only the part that is whole");
}

struct bough_reader *open_trace(const struct arguments *arguments, const char *path,
                                struct bough_error *error)
{
    struct bough_reader *reader =
        bough_reader_open(path, arguments->from, arguments->open_flags, error);
    if (reader && bough_reader_summary(reader)->cut_short)
        warn_of_cut(path, bough_reader_summary(reader)->is_growing);
    const struct bough_module *module;
    for (uint32_t i = 0; reader && (module = bough_reader_module(reader, i)); i++)
        will_read(module->path, "part of the recorded program");
    return reader;
}
