/* Opens a trace: finds it in any archive, and hands it to its format's reader. */
#include "formats/open.h"

#include "formats/archives.h"
#include "formats/foreign.h"
#include "formats/recognise.h"
#include "trace/native.h"

#include <sys/stat.h>

static bool is_native(const struct input *input)
{
    return native_recognise(input->next, input_available(input));
}

static bool member_is_trace(struct input *input, const struct format_request *request,
                            bool *is_trace, struct bough_error *error)
{
    struct bough_error ignored;
    const struct input *beneath = input->packed;
    bool ok = input_unpack(input, error) && input_want(input, INPUT_MAX_WANTED, error);
    *is_trace = ok && input_available(input) > 0 &&
                (is_native(input) || recognise_format(request, input, &ignored));
    while (input->packed != beneath)
        input_pop(input);
    return ok;
}

/* Reads to the archive's end. What the user said of the format applies only if no member is
 * recognised without it, since it would also make a trace of a README. */
static bool find_members(struct opened_file *file, const struct format_request *request,
                         name_list *members, struct bough_error *error)
{
    const struct format_request requests[] = {{0}, *request};
    size_t tries = request->format || request->text.columns ? 2 : 1;
    bool ok = true;
    for (size_t i = 0; ok && i < tries && members->count == 0; i++) {
        ok = (i == 0 || file_rewind(file, error)) && push_archive(&file->input, error);
        for (const char *name; ok && (ok = next_member(&file->input, &name, error)) && name;) {
            bool is_trace;
            ok = member_is_trace(&file->input, &requests[i], &is_trace, error);
            if (is_trace)
                *array_push(members) = copy_string(name);
        }
    }
    return ok;
}

void name_list_free(name_list *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
}

static bool enter_only_trace(struct opened_file *file, const struct format_request *request,
                             struct bough_error *error)
{
    name_list members = {0};
    bool ok = ((file->start >= 0 && !file->member) || file_spool(file, error)) &&
              find_members(file, request, &members, error);
    if (ok && members.count == 0)
        ok = fail_as(BOUGH_ERROR_UNKNOWN_FORMAT, error,
                     "%s: is an archive with no trace in a known format; name a member as "
                     "ARCHIVE/MEMBER to learn why",
                     file->name);
    else if (ok && members.count > 1)
        ok = fail_as(BOUGH_ERROR_USAGE, error,
                     "%s: holds %zu traces, which only bough sim takes together; name one, as in "
                     "%s/%s",
                     file->name, members.count, file->path ? file->path : "ARCHIVE",
                     members.items[0]);
    if (ok)
        file->member = copy_string(members.items[0]);
    name_list_free(&members);
    return ok && file_rewind(file, error);
}

static struct bough_reader *open_native(struct opened_file *file, unsigned flags,
                                        struct bough_error *error)
{
    if ((file->start != 0 || file->input.packed) && !file_spool(file, error))
        return NULL;
    int fd = file->fd;
    file->fd = -1;
    return native_open(fd, file->name, flags & ~OPEN_REREADABLE, error);
}

static struct bough_reader *open_reader(struct opened_file *file,
                                        const struct format_request *request, unsigned flags,
                                        struct bough_error *error)
{
    if (is_archive(&file->input) && !enter_only_trace(file, request, error))
        return NULL;
    if (request->is_native || (!request->format && is_native(&file->input)))
        return open_native(file, flags, error);
    const struct format *format = recognise_format(request, &file->input, error);
    if (!format || (flags & OPEN_REREADABLE && file->start < 0 && !file_spool(file, error)))
        return NULL;
    return foreign_open(format, &request->text, file, error);
}

struct bough_reader *bough_reader_open(const char *path, const char *format, unsigned flags,
                                       struct bough_error *error)
{
    struct format_request request;
    if (!format_request_parse(&request, format, error))
        return NULL;
    struct opened_file file;
    struct bough_reader *reader =
        file_open(&file, path, error) ? open_reader(&file, &request, flags, error) : NULL;
    file_close(&file);
    return reader;
}

bool list_traces(const char *path, const char *format, name_list *paths, struct bough_error *error)
{
    struct format_request request;
    struct opened_file file = {.fd = -1};
    name_list members = {0};
    struct stat status;
    struct bough_error ignored; /* Opening it as a trace will say the same. */
    bool ok = format_request_parse(&request, format, error);
    if (ok && strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        file_open(&file, path, &ignored) && is_archive(&file.input))
        ok = find_members(&file, &request, &members, error);
    file_close(&file);
    for (size_t i = 0; members.count > 1 && i < members.count; i++)
        *array_push(paths) = format_string("%s/%s", path, members.items[i]);
    if (members.count <= 1)
        *array_push(paths) = copy_string(path);
    name_list_free(&members);
    return ok;
}

/* To be recognised is not enough: other tools' tables have lines that look like a text trace's. */
static bool starts_with_branches(const char *path)
{
    enum { LEAST_BRANCHES = 3 };
    struct bough_error error;
    struct bough_reader *reader = bough_reader_open(path, NULL, 0, &error);
    if (!reader) /* An archive of traces, or decimal addresses. */
        return bough_error_kind(&error) == BOUGH_ERROR_USAGE;
    struct bough_pass *pass = bough_pass_open(reader, NULL, &error);
    const struct bough_batch *batch;
    bool starts =
        pass && bough_pass_next(pass, &batch, &error) && batch && batch->count >= LEAST_BRANCHES;
    bough_pass_close(pass);
    bough_reader_close(reader);
    return starts;
}

bool holds_trace(const char *path)
{
    struct bough_error ignored;
    struct opened_file file;
    bool has_magic = file_open(&file, path, &ignored) && is_native(&file.input);
    file_close(&file);
    return has_magic || starts_with_branches(path);
}
