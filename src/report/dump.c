#include "report/dump.h"

#include "analysis/branches.h"
#include "analysis/pass.h"
#include "trace/catalog.h"

#include <inttypes.h>
#include <string.h>

enum { BUFFER_SIZE = 64 << 10, LONGEST_LINE = 80 };

/* A site's address, spelled once. */
struct prefix {
    char text[22];
    uint8_t length;
    bool wanted;
};

struct dump {
    struct subject *subject;
    FILE *out;
    struct table *table;
    uint32_t only_module; /* Whose addresses are shown as ELF addresses. */
    ARRAY(struct prefix) prefixes;
    char buffer[BUFFER_SIZE + LONGEST_LINE];
};

static uint32_t only_selected_module(const struct subject *subject)
{
    uint32_t only = BOUGH_NO_MODULE;
    for (uint32_t i = 0; bough_reader_module(subject->reader, i); i++) {
        if (!globs_match_module(&subject->filter.modules, subject->locator, i))
            continue;
        if (only != BOUGH_NO_MODULE)
            return BOUGH_NO_MODULE;
        only = i;
    }
    return only;
}

/* Another module's address keeps its base, so that it cannot pass for one of this module's. */
static uint64_t shown_address(const struct dump *dump, uint64_t pc)
{
    const struct bough_module *own = bough_reader_module(dump->subject->reader, dump->only_module);
    if (!own || pc < own->base)
        return pc;
    const struct bough_module *other;
    for (uint32_t i = 0; (other = bough_reader_module(dump->subject->reader, i)); i++)
        if (other->base > own->base && other->base <= pc)
            return pc;
    return pc - own->base;
}

static const struct prefix *prefix_of(struct dump *dump, const struct bough_site *site, uint32_t id)
{
    struct prefix *prefix = &dump->prefixes.items[id];
    if (prefix->length == 0) {
        prefix->wanted = site_is_mark(site) || subject_selects(dump->subject, id);
        prefix->length = (uint8_t)snprintf(prefix->text, sizeof prefix->text, "0x%" PRIx64 " ",
                                           shown_address(dump, site->pc));
    }
    return prefix;
}

static char *spell_other_event(const struct dump *dump, char *end, const struct bough_site *site,
                               uint64_t target)
{
    end = stpcpy(end, site_kind_name(site));
    if (site->kind == BOUGH_SIGNAL)
        end += sprintf(end, " %u", site->version);
    else if (target && !site_is_mark(site))
        end += sprintf(end, " 0x%" PRIx64, shown_address(dump, target));
    return end;
}

static uint64_t target_of(const struct bough_batch *batch, size_t index)
{
    return batch->targets ? batch->targets[index]
                          : batch->sites[bough_event_site(batch->events[index])].target;
}

static bool write_lines(void *context, const struct slice *slice)
{
    const struct bough_batch *batch = &slice->batch;
    struct dump *dump = context;
    array_extend(&dump->prefixes, batch->site_count);
    char *end = dump->buffer;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t id = bough_event_site(batch->events[i]);
        const struct bough_site *site = &batch->sites[id];
        const struct prefix *prefix = prefix_of(dump, site, id);
        if (!prefix->wanted)
            continue;
        memcpy(end, prefix->text, sizeof prefix->text);
        end += site_is_mark(site) ? 0 : prefix->length;
        if (site_is_conditional(site))
            *end++ = "NT"[bough_event_taken(batch->events[i])];
        else
            end = spell_other_event(dump, end, site, target_of(batch, i));
        *end++ = '\n';
        if (end >= dump->buffer + BUFFER_SIZE) {
            fwrite(dump->buffer, 1, (size_t)(end - dump->buffer), dump->out);
            end = dump->buffer;
        }
    }
    fwrite(dump->buffer, 1, (size_t)(end - dump->buffer), dump->out);
    return !ferror(dump->out);
}

static bool add_rows(void *context, const struct slice *slice)
{
    const struct bough_batch *batch = &slice->batch;
    struct dump *dump = context;
    array_extend(&dump->prefixes, batch->site_count);
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t id = bough_event_site(batch->events[i]);
        const struct bough_site *site = &batch->sites[id];
        if (!prefix_of(dump, site, id)->wanted)
            continue;
        uint64_t target = target_of(batch, i);
        table_row(dump->table,
                  (struct cell[]){site_is_mark(site) ? cell_none()
                                                     : cell_address(shown_address(dump, site->pc)),
                                  cell_count(bough_event_taken(batch->events[i])),
                                  cell_text(site_kind_name(site)),
                                  target ? cell_address(shown_address(dump, target)) : cell_none(),
                                  cell_count(batch->thread)});
    }
    return !ferror(dump->out);
}

bool dump_events(struct subject *subject, bool all, FILE *out, struct table *table,
                 struct bough_error *error)
{
    static const struct column columns[] = {{"address", 0, NULL},
                                            {"taken", 0, NULL},
                                            {"kind", 0, NULL},
                                            {"target", 0, NULL},
                                            {"thread", 0, NULL}};
    struct dump *dump = allocate(1, sizeof *dump);
    dump->subject = subject;
    dump->out = out;
    dump->table = table;
    dump->only_module = only_selected_module(subject);
    if (table)
        table_columns(table, columns, COUNT_OF(columns));
    struct consumer consumer = {.needs =
                                    all ? BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_MARKS : 0,
                                .take = table ? add_rows : write_lines,
                                .context = dump};
    bool done = run_pass_for(subject, consumer, error);
    free(dump->prefixes.items);
    free(dump);
    return done;
}
