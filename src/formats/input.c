#include "formats/input.h"

#include "base/memory.h"

#include <archive.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { READ_SIZE = 128 << 10 };

static bool fail_to_unpack(const struct input *input, struct bough_error *error)
{
    const char *cause = archive_error_string(input->archive);
    return fail(error, "%s: byte %" PRIu64 ": cut short or damaged (%s); fetch or make it again",
                input->name, input->unpacked, cause ? cause : "cannot unpack");
}

bool input_open(struct input *input, int fd, const char *name, struct bough_error *error)
{
    *input = (struct input){
        .name = name, .archive = archive_read_new(), .seam = allocate(INPUT_MAX_WANTED, 1)};
    if (!input->archive)
        out_of_memory();
    input->next = input->end = input->block_next = input->block_end = input->seam;
    archive_read_support_filter_bzip2(input->archive);
    archive_read_support_filter_gzip(input->archive);
    archive_read_support_filter_lz4(input->archive);
    archive_read_support_filter_xz(input->archive);
    archive_read_support_filter_zstd(input->archive);
    archive_read_support_format_empty(input->archive);
    archive_read_support_format_raw(input->archive);
    if (archive_read_open_fd(input->archive, fd, READ_SIZE) != ARCHIVE_OK)
        return fail_to_unpack(input, error);
    struct archive_entry *entry;
    int status = archive_read_next_header(input->archive, &entry);
    input->drained = status == ARCHIVE_EOF;
    input->compressed = archive_filter_count(input->archive) > 1;
    return status == ARCHIVE_OK || input->drained || fail_to_unpack(input, error);
}

void input_close(struct input *input)
{
    if (input->archive)
        archive_read_free(input->archive);
    free(input->seam);
    *input = (struct input){0};
}

static bool read_block(struct input *input, struct bough_error *error)
{
    const void *block;
    size_t size;
    la_int64_t offset;
    int status = archive_read_data_block(input->archive, &block, &size, &offset);
    if (status != ARCHIVE_OK && status != ARCHIVE_EOF)
        return fail_to_unpack(input, error);
    input->drained = status == ARCHIVE_EOF;
    input->from_block = 0;
    input->block_next = input->block_end = input->seam;
    if (!input->drained) {
        input->block_next = block;
        input->block_end = input->block_next + size;
        input->unpacked += size;
    }
    return true;
}

bool input_want(struct input *input, size_t wanted, struct bough_error *error)
{
    size_t have = input_available(input);
    if (have >= wanted || input->drained)
        return true;
    if (have <= input->from_block) { /* Past the seam: go back to reading the block in place. */
        input->block_next -= have;
        input->from_block = have = 0;
    }
    input->next = memmove(input->seam, input->next, have);
    while (!input->drained) {
        size_t left = (size_t)(input->block_end - input->block_next);
        size_t taken = MIN(left, wanted - have);
        if (have == 0 && left >= wanted) {
            input->next = input->block_next;
            taken = left;
        } else {
            memcpy(input->seam + have, input->block_next, taken);
        }
        have += taken;
        input->end = input->next + have;
        input->block_next += taken;
        input->from_block += taken;
        if (have >= wanted)
            break;
        if (!read_block(input, error))
            return false;
    }
    return true;
}

/* Where `next` is in the unpacked stream. */
static uint64_t input_offset(const struct input *input)
{
    return input->unpacked - (size_t)(input->block_end - input->block_next) -
           input_available(input);
}

uint64_t input_packed_offset(const struct input *input)
{
    return (uint64_t)archive_filter_bytes(input->archive, -1);
}

bool input_fail(const struct input *input, struct bough_error *error, const char *format, ...)
{
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fail(error, "%s: byte %" PRIu64 "%s: %s", input->name, input_offset(input),
                input->compressed ? " (unpacked)" : "", cause);
}

bool input_fail_cut_short(const struct input *input, struct bough_error *error)
{
    return input_fail(input, error, "cut short inside a record; fetch or make the trace again");
}
