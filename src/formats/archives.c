#include "formats/archives.h"

#include "base/memory.h"

#include <archive.h>
#include <archive_entry.h>

enum { MAX_MEMBERS = 100000, ZIP_NAME = 30, TAR_MAGIC = 257 };

struct unpacker {
    struct archive *archive;
    struct input *packed;
    size_t members;
    bool joins_members, packed_failed;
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

/* Sets NULL after the last. */
static bool next_entry(struct input *input, struct archive_entry **entry, struct bough_error *error)
{
    struct unpacker *unpacker = input->state;
    int status = archive_read_next_header(unpacker->archive, entry);
    *entry = status == ARCHIVE_EOF ? NULL : *entry;
    if (status < ARCHIVE_WARN || status == ARCHIVE_RETRY)
        return explain_failure(input, error);
    return ++unpacker->members <= MAX_MEMBERS + 1 ||
           fail_as(BOUGH_ERROR_UNSUPPORTED, error, "%s: has over %d members; unpack it first",
                   input->name, MAX_MEMBERS);
}

static bool read_member(struct input *input, uint8_t *into, size_t *size, struct bough_error *error)
{
    struct unpacker *unpacker = input->state;
    la_ssize_t got;
    struct archive_entry *entry;
    while ((got = archive_read_data(unpacker->archive, into, *size)) == 0 &&
           unpacker->joins_members) {
        if (!next_entry(input, &entry, error))
            return false;
        if (!entry)
            break;
    }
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

static bool has_bytes(const struct input *input, size_t offset, const char *bytes)
{
    return input_available(input) >= offset + strlen(bytes) &&
           memcmp(input->next + offset, bytes, strlen(bytes)) == 0;
}

static bool is_zip(const struct input *input)
{
    return has_bytes(input, 0, "PK\3\4");
}

bool is_archive(const struct input *input)
{
    return is_zip(input) ||
           (has_bytes(input, TAR_MAGIC, "ustar") && memchr(input->next, 0, TAR_MAGIC));
}

static bool open_unpacker(struct input *input, struct bough_error *error)
{
    struct unpacker *unpacker = input->state;
    return archive_read_open(unpacker->archive, unpacker, NULL, give_packed, NULL) == ARCHIVE_OK ||
           explain_failure(input, error);
}

bool push_archive(struct input *input, struct bough_error *error)
{
    input->is_limited = true;
    struct unpacker *unpacker = push_unpacker(input);
    input->drained = true;
    archive_read_support_format_zip_streamable(unpacker->archive);
    archive_read_support_format_tar(unpacker->archive);
    return open_unpacker(input, error);
}

bool next_member(struct input *input, const char **name, struct bough_error *error)
{
    struct archive_entry *entry;
    do {
        if (!next_entry(input, &entry, error))
            return false;
    } while (entry &&
             (archive_entry_filetype(entry) != AE_IFREG || !archive_entry_pathname(entry)));
    *name = entry ? archive_entry_pathname(entry) : NULL;
    input->next = input->end;
    input->total = 0;
    input->drained = !entry;
    return true;
}

bool is_packed_stream(const struct input *input)
{
    return has_bytes(input, 0, "\x02\x21\x4c\x18") ||
           (is_zip(input) && has_bytes(input, ZIP_NAME, "chunk.0000"));
}

bool push_packed_stream(struct input *input, struct bough_error *error)
{
    const char *name;
    if (is_zip(input)) {
        bool ok = push_archive(input, error);
        ((struct unpacker *)input->state)->joins_members = true;
        return ok && next_member(input, &name, error);
    }
    struct unpacker *unpacker = push_unpacker(input);
    archive_read_support_filter_lz4(unpacker->archive);
    archive_read_support_format_raw(unpacker->archive);
    return open_unpacker(input, error) && next_member(input, &name, error);
}
