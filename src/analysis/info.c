#include "analysis/info.h"

#include "analysis/census.h"
#include "base/interner.h"
#include "base/text.h"
#include "trace/catalog.h"
#include "trace/parts.h"

#include <string.h>

struct totals {
    uint32_t module;
    uint64_t conditionals, taken, sites, sites_with_lines;
    uint64_t by_kind[BOUGH_RETURN + 1]; /* Of the unconditional branches. */
};

static void add_site(struct totals *totals, const struct subject *subject, uint32_t id,
                     struct bough_counts counts)
{
    const struct bough_site *site = subject_site(subject, id);
    if (site_is_conditional(site)) {
        totals->conditionals += counts.executed;
        totals->taken += counts.taken;
        totals->sites++;
        totals->sites_with_lines += bough_reader_position(subject->reader, id)->frame != NULL;
    } else if (!site_is_mark(site)) {
        totals->by_kind[site->kind] += counts.executed;
    }
}

/* Notes with one key are joined, since a summary's keys are unique. */
static void add_notes(const struct subject *subject, struct table *table)
{
    struct interner keys = {0};
    ARRAY(char *) texts = {0};
    const char *key, *text;
    for (size_t i = 0; (text = bough_reader_note(subject->reader, i, &key)); i++) {
        uint32_t id = intern(&keys, key, strlen(key), NULL);
        char *before = array_extend(&texts, id + 1)[id];
        texts.items[id] = before ? format_string("%s; %s", before, text) : copy_string(text);
        free(before);
    }
    for (uint32_t id = 0; id < texts.count; id++) {
        table_summary(table, interner_key(&keys, id), cell_text(texts.items[id]));
        free(texts.items[id]);
    }
    free(texts.items);
    interner_free(&keys);
}

static void add_stream_counts(const struct subject *subject, struct table *table)
{
    const struct bough_summary *summary = bough_reader_summary(subject->reader);
    uint32_t threads = summary->threads, processes = summary->processes;
    if ((subject->filter.thread || subject->filter.process) && threads > 1) {
        const struct bough_stream *stream;
        threads = 0;
        processes = 1;
        for (uint32_t i = 0; (stream = bough_reader_stream(subject->reader, i)); i++)
            threads += subject_selects_stream(subject, stream);
    }
    table_summary(table, "threads", cell_count(threads));
    table_summary(table, "processes", cell_count(processes));
    table_summary(table, "untraced_processes", cell_count(summary->untraced_processes));
}

static void add_summary(struct subject *subject, const struct totals *totals, struct table *table)
{
    static const char *const kind_keys[] = {"jumps", "calls", "returns"};
    const struct bough_summary *summary = bough_reader_summary(subject->reader);
    table_summary(table, "conditional_branches", cell_count(totals->conditionals));
    table_summary(table, "instructions", cell_nonzero(selected_instructions(subject)));
    add_stream_counts(subject, table);
    table_summary(table, "complete", cell_flag(summary->complete));
    if (summary->is_growing)
        table_summary(table, "still_being_written", cell_flag(true));
    table_summary(table, "format", cell_text(summary->format));
    table_summary(table, "conditional_sites", cell_count(totals->sites));
    table_summary(table, "taken_share", cell_share(totals->taken, totals->conditionals));
    for (size_t kind = 0; kind < COUNT_OF(kind_keys); kind++)
        table_summary(table, kind_keys[kind],
                      summary->facts & BOUGH_UNCONDITIONALS ? cell_count(totals->by_kind[kind])
                                                            : cell_none());
    add_notes(subject, table);
}

static int by_conditionals(const void *left, const void *right)
{
    const struct totals *a = left, *b = right;
    if (a->conditionals != b->conditionals)
        return a->conditionals > b->conditionals ? -1 : 1;
    return (a->module > b->module) - (a->module < b->module);
}

static void add_modules(const struct subject *subject, struct totals *modules, size_t count,
                        struct table *table)
{
    static const struct column columns[] = {
        {"module", COLUMN_FOR_PROGRAMS, NULL},
        {"conditional_branches", 0, "conditionals"},
        {"conditional_sites", 0, "sites"},
        {"sites_with_lines", 0, "with lines"},
        {"base", COLUMN_FOR_PROGRAMS, NULL},
        {"build_id", COLUMN_ELASTIC, "build id"},
        {"path", 0, NULL},
    };
    table_columns(table, columns, COUNT_OF(columns));
    if (count > 0)
        qsort(modules, count, sizeof *modules, by_conditionals);
    for (const struct totals *totals = modules; count-- > 0 && totals->sites; totals++) {
        const struct bough_module *module = bough_reader_module(subject->reader, totals->module);
        table_row(table,
                  (struct cell[]){cell_text(base_name(module->path)),
                                  cell_count(totals->conditionals), cell_count(totals->sites),
                                  cell_count(totals->sites_with_lines), cell_address(module->base),
                                  cell_text(module->build_id), cell_text(module->path)});
    }
}

static void add_threads(const struct subject *subject, struct table *table)
{
    static const struct column columns[] = {
        {"thread", COLUMN_PLAIN, NULL},
        {"process", COLUMN_PLAIN, NULL},
        {"pid", COLUMN_PLAIN, NULL},
        {"tid", COLUMN_PLAIN, NULL},
        {"conditional_branches", 0, "conditionals"},
        {"instructions", 0, NULL},
    };
    table_columns(table, columns, COUNT_OF(columns));
    const struct bough_stream *stream;
    for (uint32_t i = 0; (stream = bough_reader_stream(subject->reader, i)); i++)
        if (subject_selects_stream(subject, stream))
            table_row(table,
                      (struct cell[]){cell_count(stream->thread), cell_count(stream->process),
                                      cell_nonzero(stream->pid), cell_nonzero(stream->tid),
                                      cell_count(stream->conditionals),
                                      cell_nonzero(stream->instructions)});
}

static void summarise_parts(const struct parts *parts, struct table *table)
{
    struct draft names;
    FILE *out = draft_begin(&names);
    for (size_t i = 0; i < parts->list.count; i++)
        fprintf(out, "%s%s", i ? "; " : "", parts->list.items[i].name);
    char *text = draft_finish(&names);
    if (*text)
        table_summary_as(table, (struct column){.name = "parts", .flags = COLUMN_FOR_PROGRAMS},
                         cell_text(text));
    free(text);
}

static void add_part(const struct subject *subject, const struct part *part, struct table *table)
{
    uint64_t instructions = 0;
    uint32_t threads = 0;
    for (size_t i = 0; i < part->spans.count; i++) {
        const struct stream_span *span = &part->spans.items[i];
        if (!subject_selects_stream(subject,
                                    bough_reader_stream(subject->reader, span->thread - 1)))
            continue;
        instructions += span->to - span->from;
        threads += i == 0 || span[-1].thread != span->thread;
    }
    table_row(table, (struct cell[]){cell_text(part->name), cell_count(instructions),
                                     cell_count(threads)});
}

static void add_parts(const struct subject *subject, const struct parts *parts, struct table *table)
{
    static const struct column columns[] = {
        {.name = "part"}, {.name = "instructions"}, {.name = "threads"}};
    table_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < parts->list.count; i++)
        if (!subject->filter.part || strcmp(subject->filter.part, parts->list.items[i].name) == 0)
            add_part(subject, &parts->list.items[i], table);
}

bool tabulate_info(struct subject *subject, enum info_rows rows, struct table *table,
                   struct bough_error *error)
{
    if (!take_census(subject, filter_picks_sites(&subject->filter) ? BOUGH_INSTRUCTIONS : 0, error))
        return false;
    struct parts parts;
    if (!parts_load(&parts, subject->reader, error)) {
        parts_free(&parts);
        return false;
    }
    const struct bough_counts *counts = subject->census.counts;
    struct totals whole = {0};
    ARRAY(struct totals) modules = {0};
    for (uint32_t site = 0; site < subject_site_count(subject); site++) {
        if (!counts[site].executed || !subject_selects(subject, site))
            continue;
        add_site(&whole, subject, site, counts[site]);
        uint32_t module = subject_site(subject, site)->module;
        if (module != BOUGH_NO_MODULE) {
            array_extend(&modules, module + 1)[module].module = module;
            add_site(&modules.items[module], subject, site, counts[site]);
        }
    }
    add_summary(subject, &whole, table);
    summarise_parts(&parts, table);
    if (rows == INFO_PARTS || (rows == INFO_ANY_PARTS && parts.list.count > 0))
        add_parts(subject, &parts, table);
    else if (rows == INFO_MODULES)
        add_modules(subject, modules.items, modules.count, table);
    else if (rows == INFO_THREADS)
        add_threads(subject, table);
    parts_free(&parts);
    free(modules.items);
    return true;
}
