#include "analysis/paths/contest_view.h"

#include "analysis/paths/path_words.h"
#include "base/text.h"

static const char *strategy_name(enum strategy strategy)
{
    static const char *const names[] = {"edge", "path", "phase", "mret", "deco"};
    return names[strategy];
}

static const struct column columns[] = {
    {"function", COLUMN_FOR_PROGRAMS, NULL},
    {"strategy", 0, NULL},
    {"superblocks", 0, NULL},
    {"early_exits", 0, "early exits"},
    {"duplicated_blocks", 0, "new blocks"},
    {"duplicated_instructions", COLUMN_FOR_PROGRAMS, NULL},
    {"entries", COLUMN_FOR_PROGRAMS, NULL},
    {"completion", 0, NULL},
    {"coverage", 0, NULL},
    {"paths_outside", 0, "outside"},
    {"winner", COLUMN_FOR_PROGRAMS, NULL},
    {"module", COLUMN_FOR_PROGRAMS, NULL},
    {"address", COLUMN_FOR_PROGRAMS, NULL},
    {"result", COLUMN_FOR_PEOPLE, NULL},
    {"function", COLUMN_FOR_PEOPLE | COLUMN_ELASTIC, NULL},
};

static bool linking_loses(const struct standings *standings)
{
    return standings->outcomes[STRATEGY_PHASE].early_exits >
           standings->outcomes[STRATEGY_PATH].early_exits;
}

/* `site` is zeroed for the whole run. */
static void add_rows(const struct standings *standings, const struct site_cells *site,
                     struct table *table)
{
    for (enum strategy strategy = 0; strategy < STRATEGY_COUNT; strategy++) {
        const struct outcome *outcome = &standings->outcomes[strategy];
        bool wins = strategy == winner_of(standings);
        bool loses = strategy == STRATEGY_PHASE && linking_loses(standings);
        table_row(table,
                  (struct cell[]){
                      cell_text(site->function), cell_text(strategy_name(strategy)),
                      cell_count(outcome->superblocks), cell_count(outcome->early_exits),
                      cell_count(outcome->duplicated_blocks),
                      cell_count(outcome->duplicated_instructions), cell_count(outcome->entries),
                      cell_share(outcome->entries - outcome->early_exits, outcome->entries),
                      cell_share(outcome->blocks_inside, standings->blocks),
                      cell_count(outcome->paths_outside), cell_flag(wins), cell_text(site->module),
                      site->module ? cell_address(site->address) : cell_none(),
                      cell_text(wins    ? "wins"
                                : loses ? "linking loses"
                                        : NULL),
                      cell_text(strategy == 0 ? site->short_function : NULL)});
    }
}

static void summarise(const struct standings *total, const struct policies *policies,
                      struct table *table)
{
    uint64_t single = total->outcomes[STRATEGY_PATH].early_exits;
    uint64_t linked = total->outcomes[STRATEGY_PHASE].early_exits;
    table_summary(table, "winner", cell_text(strategy_name(winner_of(total))));
    for (enum strategy strategy = 0; !table->for_people && strategy < STRATEGY_COUNT; strategy++) {
        char *key = format_string("%s_early_exits", strategy_name(strategy));
        table_summary(table, key, cell_count(total->outcomes[strategy].early_exits));
        free(key);
    }
    table_summary_as(table, (struct column){"selective_early_exits", COLUMN_FOR_PROGRAMS, NULL},
                     cell_count(total->exits_with_winning_links));
    table_summary_as(table, (struct column){"mret_flushes", 0, "MRET flushes"},
                     cell_count(policies->flushes));
    table_summary_as(table, (struct column){"deco_evictions", 0, "Deco evictions"},
                     cell_count(policies->evictions));
    if (linked != single)
        table_remark(table, "Linking %s: %s early exits, against %s from paths alone.",
                     linked < single ? "wins" : "loses", with_commas(linked).text,
                     with_commas(single).text);
    if (total->exits_with_winning_links < MIN(linked, single))
        table_remark(table, "Linking only the loops where it wins would leave %s.",
                     with_commas(total->exits_with_winning_links).text);
}

void tabulate_contest(const struct flows *flows, const struct policies *policies, bool totals_only,
                      struct table *table)
{
    struct standings *each = allocate(flows->list.count, sizeof *each), total = {0};
    for (size_t i = 0; i < flows->list.count; i++) {
        each[i] = compare_strategies(flows, &flows->list.items[i], policies);
        add_standings(&total, &each[i]);
    }
    table_summary_as(table, (struct column){"unlisted_paths", COLUMN_FOR_PROGRAMS, NULL},
                     cell_count(flows->unlisted));
    summarise(&total, policies, table);
    table_columns(table, columns, COUNT_OF(columns));
    if (totals_only)
        add_rows(&total, &(struct site_cells){0}, table);
    for (size_t i = 0; !totals_only && i < flows->list.count; i++) {
        uint64_t formed = 0;
        for (size_t k = 0; k < STRATEGY_COUNT; k++)
            formed += each[i].outcomes[k].superblocks;
        if (formed == 0)
            continue;
        struct site_cells site = {0};
        if (!table->limit || table->shown < table->limit)
            site = function_cells(flows->program, flows->list.items[i].function);
        add_rows(&each[i], &site, table);
        site_cells_free(&site);
    }
    free(each);
}
