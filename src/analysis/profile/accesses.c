#include "analysis/profile/accesses.h"

struct accesses accesses_at(const struct code *code, uint64_t pc, uint32_t instructions)
{
    struct accesses accesses = {0};
    size_t size = 0, used = 0;
    const uint8_t *bytes = code_at(code, pc, &size);
    struct instruction next;
    while (bytes && instructions-- > 0 &&
           decode_instruction(bytes + used, size - used, pc + used, &next)) {
        accesses.reads += next.load.is_read;
        accesses.writes += next.store.is_written && !next.load.is_read;
        used += next.length;
    }
    return accesses;
}

void add_accesses(struct costs *costs, struct accesses accesses, uint64_t times)
{
    costs->of[METRIC_READS] += (double)(accesses.reads * times);
    costs->of[METRIC_WRITES] += (double)(accesses.writes * times);
}

static void add_to(struct accesses *sum, struct accesses more)
{
    sum->reads += more.reads;
    sum->writes += more.writes;
}

void access_counter_take(struct access_counter *counter, const struct code *code,
                         const uint32_t *rows, size_t row_count, const struct slice *slice)
{
    if (slice->follows_gap)
        counter->blocks.next_start = slice->resumes_at;
    uint32_t *ids = array_extend(&counter->ids, slice->batch.count);
    blocks_in_batch(&counter->blocks, &slice->batch, ids);
    while (counter->by_block.count < counter->blocks.list.count) {
        struct block block = counter->blocks.list.items[counter->by_block.count];
        *array_push(&counter->by_block) = accesses_at(code, block.start, block.instructions);
    }
    struct accesses *by_row = array_extend(&counter->by_row, row_count);
    for (size_t i = 0; i < slice->batch.count; i++)
        add_to(&by_row[rows[i]], counter->by_block.items[ids[i]]);
}

void access_counter_renumber(struct access_counter *counter, const uint32_t *ids)
{
    struct access_counter kept = {0};
    for (size_t row = 0; row < counter->by_row.count; row++)
        add_to(&array_extend(&kept.by_row, ids[row] + 1)[ids[row]], counter->by_row.items[row]);
    free(counter->by_row.items);
    counter->by_row = kept.by_row;
}

void access_counter_free(struct access_counter *counter)
{
    block_table_free(&counter->blocks);
    free(counter->by_block.items);
    free(counter->by_row.items);
    free(counter->ids.items);
}
