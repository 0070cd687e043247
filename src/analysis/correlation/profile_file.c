#include "analysis/correlation/profile_file.h"

#include "symbols/elf_file.h"
#include "trace/wire.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { PROFILE_VERSION = 2, LARGEST_PROFILE = 1 << 30, MOST_EXPANSION = 1024 };

struct header {
    char magic[8];
    uint32_t version, checksum;
};

static const char magic[8] = "\x89"
                             "BOPRF\r\n";

static void put_definitions(byte_array *out, const struct profile *profile)
{
    put_number(out, interner_count(&profile->files));
    for (uint32_t i = 0; i < interner_count(&profile->files); i++)
        put_string(out, interner_key(&profile->files, i));
    put_number(out, profile->functions.count);
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profiled_function *function = &profile->functions.items[i];
        put_string(out, function->file);
        put_string(out, function->name);
        put_number(out, function->hash);
        put_number(out, function->entries);
        put_number(out, function->is_local);
    }
    put_number(out, profile->decisions.count);
    for (size_t i = 0; i < profile->decisions.count; i++) {
        const struct decision *decision = &profile->decisions.items[i];
        const uint64_t numbers[] = {decision->function,    decision->slot,
                                    decision->kind,        decision->executed,
                                    decision->mispredicts, decision->address,
                                    decision->line,        decision->taken,
                                    decision->steady,      decision->steady_mispredicts};
        const char *texts[] = {decision->module, decision->symbol, decision->file, decision->where};
        for (size_t k = 0; k < COUNT_OF(numbers); k++)
            put_number(out, numbers[k]);
        for (size_t k = 0; k < COUNT_OF(texts); k++)
            put_string(out, texts[k]);
    }
    put_number(out, interner_count(&profile->edges) - 1);
    for (uint32_t i = START_EDGE + 1; i < interner_count(&profile->edges); i++) {
        put_number(out, profile_edge(profile, i)->decision);
        put_number(out, profile_edge(profile, i)->way);
        put_number(out, (uint32_t)(profile_edge(profile, i)->call + 1));
    }
}

bool profile_write(const struct profile *profile, struct output *output, struct bough_error *error)
{
    byte_array body = {0}, packed = {0};
    put_number(&body, profile->depth);
    put_definitions(&body, profile);
    for (uint32_t id = 0; id < profile->counts.count; id++) {
        struct row row = profile_row(profile, id);
        put_number(&body, row.kind);
        put_number(&body, row.function);
        put_number(&body, profile->counts.items[id][TRAINING]);
        put_number(&body, row.length);
        for (uint32_t i = 0; i < row.length; i++)
            put_number(&body, row.words[i]);
    }
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    if (!compressor)
        out_of_memory();
    put_packed(&packed, body.items, body.count, compressor);
    ZSTD_freeCCtx(compressor);
    struct header header = {.version = PROFILE_VERSION,
                            .checksum = (uint32_t)crc32_z(0, packed.items, packed.count)};
    memcpy(header.magic, magic, sizeof magic);
    bool done = (body.count <= LARGEST_PROFILE ||
                 fail(error, "%s: would be over 1 GiB unpacked; lower -k", output->path)) &&
                output_write(output, &header, sizeof header, error) &&
                output_write(output, packed.items, packed.count, error) &&
                output_publish(output, error);
    free(body.items);
    free(packed.items);
    return done;
}

static void get_functions(struct cursor *in, struct profile *profile)
{
    for (uint64_t left = get_number(in); left > 0 && !in->bad; left--)
        intern_string(&profile->files, get_string(in));
    for (uint64_t id = 0, count = get_number(in); id < count && !in->bad; id++) {
        struct profiled_function function = {.file = get_string(in)};
        function.name = get_string(in);
        function.hash = get_number(in);
        function.entries = get_number(in);
        function.is_local = get_number_below(in, 2);
        cursor_require(in, profile_add_function(profile, function) == id);
    }
}

static void get_edges(struct cursor *in, struct profile *profile, uint32_t version)
{
    for (uint64_t id = 0, count = get_number(in); id < count && !in->bad; id++) {
        struct decision decision = {.function = get_number_below(in, profile->functions.count)};
        decision.slot = (uint32_t)get_number_below(in, UINT32_MAX);
        decision.kind = (enum decision_kind)get_number_below(in, DECISION_SELECT + 1);
        decision.executed = get_number(in);
        decision.mispredicts = get_number(in);
        decision.address = get_number(in);
        decision.line = (uint32_t)get_number(in);
        decision.taken = version > 1 ? get_number(in) : decision.executed / 2;
        decision.steady = version > 1 ? get_number(in) : 0;
        decision.steady_mispredicts = version > 1 ? get_number(in) : 0;
        const char **texts[] = {&decision.module, &decision.symbol, &decision.file,
                                &decision.where};
        for (size_t k = 0; k < COUNT_OF(texts); k++)
            *texts[k] = get_string(in);
        cursor_require(in, profile_add_decision(profile, decision) == id);
    }
    for (uint64_t id = 1, count = get_number(in); id <= count && !in->bad; id++) {
        struct profile_edge edge = {.decision = get_number_below(in, profile->decisions.count)};
        edge.way = get_number(in);
        edge.call = (uint32_t)get_number_below(in, UINT32_MAX) - 1;
        cursor_require(in, !in->bad && profile_add_edge(profile, edge) == id &&
                               (edge.way < 2 ||
                                profile->decisions.items[edge.decision].kind == DECISION_MULTIWAY));
    }
}

static void get_rows(struct cursor *in, struct profile *profile, const struct interner *names)
{
    bool *is_wanted = allocate(profile->functions.count + 1, sizeof *is_wanted);
    for (size_t id = 0; id < profile->functions.count; id++) {
        const char *name = profile->functions.items[id].name;
        is_wanted[id] = !names || interner_find(names, name, strlen(name)) != INTERNER_ABSENT;
    }
    ARRAY(uint32_t) words = {0};
    while (cursor_has_more(in)) {
        struct row row = {.kind = (enum row_kind)get_number_below(in, ROW_SUCCESSION + 1)};
        row.function = (uint32_t)get_number_below(in, profile->functions.count);
        uint64_t count = get_number_below(in, UINT64_C(1) << 63);
        bool is_window = row.kind != ROW_SUCCESSION;
        row.length = (uint32_t)get_number_below(in, is_window ? profile->depth + 2
                                                              : (uint64_t)(in->end - in->next) + 1);
        if (!is_wanted[row.function]) {
            profile->unread_length += row.kind == ROW_WINDOW ? count : 0;
            for (uint32_t left = row.length; left > 0 && in->next < in->end;)
                left -= *in->next++ < 0x80; /* A number's last byte. */
            continue;
        }
        row.words = array_extend(&words, row.length);
        for (uint32_t i = 0; i < row.length; i++)
            words.items[i] = (uint32_t)get_number_below(
                in, is_window ? interner_count(&profile->edges) : UINT32_MAX);
        if (cursor_require(in, !in->bad && row.length > 0 &&
                                   (is_window ? row.words[row.length - 1] != START_EDGE
                                              : row.words[0] < row.length - 1)))
            profile_add_row(profile, row, TRAINING, count);
    }
    free(words.items);
    free(is_wanted);
}

static bool parse(struct profile *profile, const uint8_t *bytes, size_t size, const char *path,
                  const struct interner *names, struct bough_error *error)
{
    struct header header = {0};
    memcpy(&header, bytes, MIN(size, sizeof header));
    if (header.version > PROFILE_VERSION)
        return fail(error, "%s: is a profile of version %u; use a newer bough", path,
                    header.version);
    struct cursor packed = {bytes + MIN(size, sizeof header), bytes + size, false};
    cursor_require(&packed,
                   crc32_z(0, packed.next, (size_t)(packed.end - packed.next)) == header.checksum);
    byte_array scratch = {0};
    ZSTD_DCtx *decompressor = ZSTD_createDCtx();
    if (!decompressor)
        out_of_memory();
    struct cursor in = get_packed(&packed, MIN((1 << 20) + size * MOST_EXPANSION, LARGEST_PROFILE),
                                  &scratch, decompressor);
    profile->depth = (uint32_t)get_number_below(&in, MAX_DEPTH + 1);
    get_functions(&in, profile);
    get_edges(&in, profile, header.version);
    get_rows(&in, profile, names);
    ZSTD_freeDCtx(decompressor);
    free(scratch.items);
    return !in.bad || fail(error, "%s: is damaged or cut short; make the profile again", path);
}

bool is_profile_file(const char *path)
{
    char start[sizeof magic];
    int fd = open_regular_file(path);
    if (fd < 0)
        return false;
    bool is_profile =
        read(fd, start, sizeof start) == sizeof start && memcmp(start, magic, sizeof magic) == 0;
    close(fd);
    return is_profile;
}

bool profile_read(struct profile *profile, const char *path, struct bough_error *error)
{
    return profile_read_some(profile, path, NULL, error);
}

bool profile_read_some(struct profile *profile, const char *path, const struct interner *names,
                       struct bough_error *error)
{
    profile_init(profile, 0);
    struct stat status;
    if (stat(path, &status) != 0)
        return fail(error, "%s: %s; make a profile with 'bough correlate -o'", path,
                    strerror(errno));
    if (!is_profile_file(path) || status.st_size > LARGEST_PROFILE)
        return fail(error, "%s: is not a profile; make one with 'bough correlate -o'", path);
    uint8_t *bytes = allocate((size_t)status.st_size, 1);
    int fd = open_regular_file(path);
    ssize_t size = read(fd, bytes, (size_t)status.st_size);
    bool done = size < 0 ? fail(error, "%s: %s; check the file", path, strerror(errno))
                         : parse(profile, bytes, (size_t)size, path, names, error);
    close(fd);
    free(bytes);
    return done;
}
