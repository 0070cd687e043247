/* Group sizes give every record its place in the output, so nothing is sorted: each sweep over the
 * records picks out those whose place lies in the next window. */
#include "base/spool.h"

#include "base/scratch.h"

#include <errno.h>
#include <string.h>

enum { READ_RECORDS = 4096 };
#define UNLISTED UINT64_MAX

static void note_failure(struct spool *spool)
{
    spool->failed = true;
    error_set(&spool->error, "cannot use a scratch file: %s; make room or set TMPDIR",
              strerror(errno));
}

static void spill(struct spool *spool)
{
    size_t count = spool->held.count;
    spool->held.count = 0;
    if (spool->failed)
        return;
    if (!spool->file) {
        int fd = open_scratch_file(NULL, &spool->error);
        spool->failed = fd < 0;
        if (spool->failed)
            return;
        spool->file = fdopen(fd, "a+");
    }
    if (!spool->file ||
        fwrite(spool->held.items, sizeof *spool->held.items, count, spool->file) < count ||
        fflush(spool->file) != 0)
        note_failure(spool);
}

void spool_add(struct spool *spool, struct spool_record record)
{
    if (spool->held.count == spool->window)
        spill(spool);
    *array_push(&spool->held) = record;
    array_extend(&spool->group_sizes, (size_t)record.group + 1)[record.group]++;
}

struct sweep {
    uint64_t *places; /* By group: where its next record goes. */
    uint64_t first, count;
    struct spool_record *window;
};

static void place_records(struct sweep *sweep, const struct spool_record *records, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t *place = &sweep->places[records[i].group];
        if (*place == UNLISTED)
            continue;
        uint64_t offset = (*place)++ - sweep->first;
        if (offset < sweep->count)
            sweep->window[offset] = records[i];
    }
}

static void sweep_records(struct spool *spool, struct sweep *sweep)
{
    if (spool->file && fseek(spool->file, 0, SEEK_SET) != 0)
        note_failure(spool);
    for (size_t count = READ_RECORDS; spool->file && !spool->failed && count == READ_RECORDS;) {
        struct spool_record records[READ_RECORDS];
        count = fread(records, sizeof *records, READ_RECORDS, spool->file);
        place_records(sweep, records, count);
        if (count < READ_RECORDS && ferror(spool->file))
            note_failure(spool);
    }
    place_records(sweep, spool->held.items, spool->held.count);
}

/* Returns the records in the listed groups. */
static uint64_t assign_places(const struct spool *spool, const uint32_t *groups, size_t group_count,
                              uint64_t *places)
{
    for (size_t i = 0; i < spool->group_sizes.count; i++)
        places[i] = UNLISTED;
    uint64_t total = 0;
    for (size_t i = 0; i < group_count; i++) {
        if (groups[i] < spool->group_sizes.count) {
            places[groups[i]] = total;
            total += spool->group_sizes.items[groups[i]];
        }
    }
    return total;
}

bool spool_replay(struct spool *spool, const uint32_t *groups, size_t group_count,
                  bool (*take)(void *context, const struct spool_record *record), void *context,
                  struct bough_error *error)
{
    struct sweep sweep = {.places = allocate(spool->group_sizes.count, sizeof *sweep.places)};
    uint64_t total = assign_places(spool, groups, group_count, sweep.places);
    sweep.window = allocate(MIN(total, spool->window), sizeof *sweep.window);
    for (bool wanted = true; wanted && sweep.first < total; sweep.first += sweep.count) {
        sweep.count = MIN(total - sweep.first, spool->window);
        assign_places(spool, groups, group_count, sweep.places);
        sweep_records(spool, &sweep);
        wanted = !spool->failed;
        for (size_t i = 0; wanted && i < sweep.count; i++)
            wanted = take(context, &sweep.window[i]);
    }
    free(sweep.places);
    free(sweep.window);
    if (spool->failed)
        *error = spool->error;
    return !spool->failed;
}

void spool_free(struct spool *spool)
{
    if (spool->file)
        fclose(spool->file);
    free(spool->held.items);
    free(spool->group_sizes.items);
}
