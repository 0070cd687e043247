#include "formats/archives.h"

#include "base/memory.h"

#include <archive.h>

struct unpacker {
    struct archive *archive;
    struct input *packed;
    bool packed_failed;
    struct bough_error packed_error;
};

static la_ssize_t give_packed(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct unpacker *unpacker = context;
    struct input *packed = unpacker->packed;
    unpacker->packed_failed = !input_want(packed, 1, &unpacker->packed_error);
    if (unpacker->packed_failed)
        return ARCHIVE_FATAL;
    size_t size = input_available(packed);
    *bytes = packed->next;
    packed->next = packed->end;
    return (la_ssize_t)size;
}

static bool explain_failure(const struct input *input, struct bough_error *error)
{
    const struct unpacker *unpacker = input->state;
    if (!unpacker->packed_failed)
        return input_fail_to_unpack(input, archive_error_string(unpacker->archive), error);
    *error = unpacker->packed_error;
    return false;
}

static bool read_member(struct input *input, uint8_t *into, size_t *size, struct bough_error *error)
{
    struct unpacker *unpacker = input->state;
    la_ssize_t got = archive_read_data(unpacker->archive, into, *size);
    if (got < 0)
        return explain_failure(input, error);
    *size = (size_t)got;
    input->drained = got == 0;
    return true;
}

static void close_unpacker(void *state)
{
    struct unpacker *unpacker = state;
    archive_read_free(unpacker->archive);
    free(unpacker);
}

static struct unpacker *push_unpacker(struct input *input)
{
    static const struct input_source source = {.read = read_member, .close = close_unpacker};
    struct unpacker *unpacker = allocate(1, sizeof *unpacker);
    input_push(input, &source, unpacker);
    unpacker->packed = input->packed;
    unpacker->archive = archive_read_new();
    if (!unpacker->archive)
        out_of_memory();
    return unpacker;
}

bool is_legacy_lz4(const struct input *input)
{
    return input_available(input) >= 4 && memcmp(input->next, "\x02\x21\x4c\x18", 4) == 0;
}

bool push_legacy_lz4(struct input *input, struct bough_error *error)
{
    struct unpacker *unpacker = push_unpacker(input);
    struct archive_entry *entry;
    archive_read_support_filter_lz4(unpacker->archive);
    archive_read_support_format_raw(unpacker->archive);
    return (archive_read_open(unpacker->archive, unpacker, NULL, give_packed, NULL) == ARCHIVE_OK &&
            archive_read_next_header(unpacker->archive, &entry) == ARCHIVE_OK) ||
           explain_failure(input, error);
}
