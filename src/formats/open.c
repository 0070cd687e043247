/* Opens a trace: unpacks it, recognises its format and hands it to that format's reader. */
#include "formats/open.h"

#include "base/output.h"
#include "base/scratch.h"
#include "formats/foreign.h"
#include "formats/lines.h"
#include "trace/native.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT_NAMES                                                                               \
    "bough, text, ucsd7, halt, bt9, sbbt, champsim, cloudsuite, cbp2025, cbp-ng or cbp2"

/* Those with a magic number come first, and the weakest test last. */
static const struct format *const formats[] = {
    &sbbt_format,  &bt9_format,     &cbp_ng_format,   &halt_format,       &text_format,
    &ucsd7_format, &cbp2025_format, &champsim_format, &cloudsuite_format, &cbp2_format,
};

static const struct format *format_named(const char *name)
{
    if (strcasecmp(name, "ncsu") == 0 || strcasecmp(name, "ucsd") == 0)
        return &text_format;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(name, formats[i]->name) == 0)
            return formats[i];
    return NULL;
}

static void explain_unrecognised(const struct input *input, size_t size, struct bough_error *error)
{
    const uint8_t *start = input->next;
    struct text_span text = {start, start + size}, line = cut_line(&text), rest = line;
    struct text_span first = cut_field(&rest);
    if (size >= 2 && (memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0))
        error_set(error, "%s: line 1: UTF-16 text; save it as UTF-8 or ASCII", input->name);
    else if (field_is(first, "r") || field_is(first, "w"))
        fail_on_line(input, 1, line, "a branch trace (this looks like a cache trace)", error);
    else if (!memchr(start, 0, size))
        fail_on_line(input, 1, line, "a trace, such as lines of a hex address and T or N", error);
    else
        input_fail(input, error, "not a trace in a known format; if it is one, give --from with %s",
                   FORMAT_NAMES);
}

static const struct format *recognise(const struct input *input, struct bough_error *error)
{
    size_t size = MIN(input_available(input), INPUT_MAX_WANTED);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->recognise && formats[i]->recognise(input->next, size))
            return formats[i];
    explain_unrecognised(input, size, error);
    error_classify(error, BOUGH_ERROR_UNKNOWN_FORMAT);
    return NULL;
}

/* Moves the rest of the file, unpacked, into a scratch file, which takes its place. */
static bool spool(struct opened_file *file, struct bough_error *error)
{
    struct output scratch = {.fd = open_scratch_file(NULL, error),
                             .path = "a scratch file in TMPDIR"};
    struct input *input = &file->input;
    bool ok = scratch.fd >= 0;
    while (ok && input_available(input) > 0) {
        ok = output_write(&scratch, input->next, input_available(input), error);
        input->next = input->end;
        ok = ok && input_want(input, 1, error);
    }
    input_close(input);
    close(file->fd);
    file->fd = scratch.fd;
    file->start = 0;
    return ok;
}

static bool open_file(struct opened_file *file, struct bough_error *error)
{
    file->fd = file->path ? open(file->path, O_RDONLY | O_CLOEXEC)
                          : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return fail_in_system(error,
                              "%s: cannot read: %s; name a trace, or make one with bough record",
                              file->name, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return fail_as(BOUGH_ERROR_SYSTEM, error, "%s: is a directory; name the traces in it",
                       file->name);
    file->start = S_ISREG(status.st_mode) ? lseek(file->fd, 0, SEEK_CUR) : -1;
    if (!input_open(&file->input, file->fd, file->name, error) ||
        !input_want(&file->input, INPUT_MAX_WANTED, error))
        return false;
    return input_available(&file->input) > 0 ||
           fail_as(BOUGH_ERROR_CUT_SHORT, error, "%s: is empty; fetch or make the trace again",
                   file->name);
}

static void close_file(struct opened_file *file)
{
    input_close(&file->input);
    if (file->fd >= 0)
        close(file->fd);
}

static bool make_rereadable(struct opened_file *file, struct bough_error *error)
{
    return file->start >= 0 || (spool(file, error) && lseek(file->fd, 0, SEEK_SET) == 0 &&
                                input_open(&file->input, file->fd, file->name, error));
}

struct bough_reader *bough_reader_open(const char *path, const char *format_name, unsigned flags,
                                       struct bough_error *error)
{
    bool named_native = format_name && strcasecmp(format_name, "bough") == 0;
    const struct format *format = format_name ? format_named(format_name) : NULL;
    if (format_name && !format && !named_native) {
        fail_as(BOUGH_ERROR_USAGE, error, "unknown trace format \"%s\"; use " FORMAT_NAMES,
                format_name);
        return NULL;
    }
    bool is_stdin = strcmp(path, "-") == 0;
    struct opened_file file = {.path = is_stdin ? NULL : path,
                               .name = is_stdin ? "standard input" : path};
    if (open_file(&file, error)) {
        if (named_native ||
            (!format && native_recognise(file.input.next, input_available(&file.input)))) {
            if ((file.start == 0 && !file.input.packed) || spool(&file, error)) {
                input_close(&file.input);
                return native_open(file.fd, file.name, flags & ~OPEN_REREADABLE, error);
            }
        } else if (format || (format = recognise(&file.input, error))) {
            if (!(flags & OPEN_REREADABLE) || make_rereadable(&file, error))
                return foreign_open(format, &file, error);
        }
    }
    close_file(&file);
    return NULL;
}

/* To be recognised is not enough: other tools' tables have lines that look like a text trace's. */
static bool starts_with_branches(const char *path)
{
    enum { LEAST_BRANCHES = 3 };
    struct bough_error ignored;
    struct bough_reader *reader = bough_reader_open(path, NULL, 0, &ignored);
    struct bough_pass *pass = reader ? bough_pass_open(reader, NULL, &ignored) : NULL;
    const struct bough_batch *batch;
    bool starts =
        pass && bough_pass_next(pass, &batch, &ignored) && batch && batch->count >= LEAST_BRANCHES;
    bough_pass_close(pass);
    bough_reader_close(reader);
    return starts;
}

bool holds_trace(const char *path)
{
    struct bough_error ignored;
    struct opened_file file = {.path = path, .name = path};
    bool is_native = open_file(&file, &ignored) &&
                     native_recognise(file.input.next, input_available(&file.input));
    close_file(&file);
    return is_native || starts_with_branches(path);
}
