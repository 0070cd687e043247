/* Every run's result is checked, so a build that is only sometimes wrong has many chances to show
 * it. */
#include "base/say.h"
#include "tune/jobs.h"
#include "tune/statistics.h"
#include "tune/tune.h"

#include <sys/wait.h>

enum { USUAL_SECONDS = 20, FEWEST_ROUNDS = 11, MOST_ROUNDS = 101 };
/* A build that takes this many times the original's time, and this much more, is stuck. */
enum { STUCK_FACTOR = 10, STUCK_SECONDS = 10 };

/* A smaller gain comes and goes with the layout of memory. */
#define LEAST_GAIN 0.01

/* Fills in all of `outcome` but its words. */
static bool run_workload(struct tuning *tuning, const char *path, const struct workload *workload,
                         struct workload *outcome, struct bough_error *error)
{
    struct workspace *workspace = &tuning->workspace;
    struct job job = {
        tuning->slot,
        workload->words.items,
        workspace->root,
        tuning->request->input,
        tuning->output,
        tuning->log,
        workload->seconds > 0 ? STUCK_SECONDS + (unsigned)(STUCK_FACTOR * workload->seconds) : 0};
    struct job_result result;
    if (!install_build(tuning, path, error) || !run_job(&job, &result, error))
        return false;
    uint64_t changes = workspace_changes(workspace, tuning->slot);
    outcome->status = result.wait_status;
    outcome->seconds = result.seconds;
    outcome->digest =
        tuning->request->compares_only_status ? 0 : changes + digest_file(tuning->output);
    return changes == 0 || workspace_reset(workspace, error);
}

static bool is_same(const struct workload *a, const struct workload *b)
{
    return a->status == b->status && a->digest == b->digest;
}

static bool learn_workload(struct tuning *tuning, struct workload *workload,
                           struct bough_error *error)
{
    const char *path = tuning->candidates.items[0].path, *name = workload->words.items[0];
    struct workload again;
    if (!run_workload(tuning, path, workload, workload, error) ||
        !run_workload(tuning, path, workload, &again, error))
        return false;
    if (WIFSIGNALED(workload->status))
        return fail(error, "%s: dies on this workload (%s); give one that it finishes", name,
                    strsignal(WTERMSIG(workload->status)));
    if (workload->status != 0)
        say("warning: %s ends with status %d on this workload", name,
            WEXITSTATUS(workload->status));
    return is_same(workload, &again) ||
           fail(error,
                "%s: its output differs from run to run, so builds cannot be checked by it; make "
                "it steady, or give --status-only",
                name);
}

bool learn_workloads(struct tuning *tuning, struct bough_error *error)
{
    if (!workspace_reset(&tuning->workspace, error) ||
        !learn_workload(tuning, &tuning->timing, error))
        return false;
    return !tuning->request->timing || learn_workload(tuning, &tuning->training, error);
}

static bool check_run(struct tuning *tuning, struct candidate *candidate,
                      const struct workload *workload, double *seconds, struct bough_error *error)
{
    struct workload outcome = {0};
    if (!run_workload(tuning, candidate->path, workload, &outcome, error))
        return false;
    *seconds = outcome.seconds;
    candidate->is_correct &= is_same(&outcome, workload);
    if (!candidate->is_correct && candidate->stage < 0)
        return fail(error,
                    "%s: its output differs from run to run; make it steady, or give --status-only",
                    workload->words.items[0]);
    if (!candidate->is_correct)
        say("warning: %s gives other output than the original, and is left out", candidate->name);
    return true;
}

/* Each runs once, from a different one each time. With `only`, just that and the original do. */
static bool run_round(struct tuning *tuning, size_t round, size_t only, struct bough_error *error)
{
    struct candidate *all = tuning->candidates.items;
    size_t count = tuning->candidates.count;
    double *seconds = allocate(count, sizeof *seconds);
    bool done = true;
    for (size_t turn = 0; done && turn < count; turn++) {
        size_t i = (round / 2 + (round % 2 ? count - 1 - turn : turn)) % count;
        if (all[i].is_correct && (!only || i == 0 || i == only))
            done = check_run(tuning, &all[i], &tuning->timing, &seconds[i], error);
    }
    for (size_t i = 0; done && i < count; i++) {
        if (seconds[i] > 0) {
            *array_push(&all[i].seconds) = seconds[i];
            *array_push(&all[i].changes) = seconds[i] / seconds[0] - 1;
        }
    }
    free(seconds);
    return done;
}

static bool run_rounds(struct tuning *tuning, size_t rounds, size_t only, struct bough_error *error)
{
    enum { SECONDS_BETWEEN_REPORTS = 15 };
    double each = tuning->timing.seconds * (double)(only ? 2 : tuning->candidates.count);
    size_t stride = 1 + (size_t)(SECONDS_BETWEEN_REPORTS / each);
    for (size_t round = 0; round < rounds; round++) {
        if (round % stride == 0)
            say("%s, round %zu of %zu; about %.0f s to go",
                only ? "confirming the fastest" : "timing", round + 1, rounds,
                each * (double)(rounds - round));
        if (!run_round(tuning, round, only, error))
            return false;
    }
    return true;
}

/* Of its rounds from `first` on. */
static struct median change_of(const struct candidate *candidate, size_t first)
{
    return median_of(candidate->changes.items + first, candidate->changes.count - first);
}

static size_t fastest(const struct tuning *tuning)
{
    size_t best = 0;
    for (size_t i = 1; i < tuning->candidates.count; i++)
        if (tuning->candidates.items[i].is_correct &&
            change_of(&tuning->candidates.items[i], 0).value <
                change_of(&tuning->candidates.items[best], 0).value)
            best = i;
    return best;
}

static bool is_reliably_faster(const struct candidate *candidate, size_t first)
{
    struct median change = change_of(candidate, first);
    return candidate->is_correct && change.high < 0 && change.value <= -LEAST_GAIN;
}

bool race_candidates(struct tuning *tuning, struct bough_error *error)
{
    if (!workspace_reset(&tuning->workspace, error))
        return false;
    for (size_t i = 0; i < tuning->candidates.count; i++) {
        tuning->candidates.items[i].is_correct = true;
        if (tuning->request->timing && !check_run(tuning, &tuning->candidates.items[i],
                                                  &tuning->training, &(double){0}, error))
            return false;
    }
    size_t affordable =
        (size_t)(USUAL_SECONDS / tuning->timing.seconds / (double)tuning->candidates.count);
    size_t rounds = tuning->request->rounds ? tuning->request->rounds
                                            : MIN(MAX(affordable, FEWEST_ROUNDS), MOST_ROUNDS);
    if (!run_rounds(tuning, rounds, 0, error))
        return false;
    /* The best of many is lucky as well as fast, so it must win again in fresh rounds. */
    size_t best = fastest(tuning);
    if (best && !run_rounds(tuning, rounds, best, error))
        return false;
    const struct candidate *winner = &tuning->candidates.items[best];
    if (best && winner->is_correct && is_reliably_faster(winner, rounds) &&
        is_reliably_faster(winner, 0))
        tuning->kept = best;
    return true;
}

void tabulate_tuning(const struct tuning *tuning, struct table *table)
{
    static const struct column columns[] = {
        {"route", 0, NULL}, {"seconds", 0, NULL}, {"change_share", 0, "change"},
        {"low", 0, NULL},   {"high", 0, NULL},    {"same_output", 0, "same output"},
        {"kept", 0, NULL}};
    table_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < tuning->candidates.count; i++) {
        const struct candidate *candidate = &tuning->candidates.items[i];
        bool is_timed = candidate->is_correct;
        struct median change = is_timed ? change_of(candidate, 0) : (struct median){0};
        struct cell seconds =
            is_timed
                ? cell_number(median_of(candidate->seconds.items, candidate->seconds.count).value)
                : cell_none();
        table_row(
            table,
            (struct cell[]){cell_text(candidate->name), seconds, cell_share(change.value, is_timed),
                            cell_share(change.low, is_timed), cell_share(change.high, is_timed),
                            cell_flag(candidate->is_correct), cell_flag(i == tuning->kept)});
    }
}
