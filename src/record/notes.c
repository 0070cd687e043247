#include "record/notes.h"

#include "base/text.h"
#include "record/x86/cpu_name.h"
#include "record/x86/features.h"
#include "record/x86/miss_clock.h"
#include "timing/data_caches.h"
#include "trace/cache_section.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

/* Every word was put with a space before it. */
static void note_words(struct encoder *encoder, const char *key, struct draft *text)
{
    char *words = draft_finish(text);
    if (*words)
        encoder_note(encoder, key, words + 1);
    free(words);
}

/* Quoted as a shell would need it. */
static void put_word(FILE *out, const char *word)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_";
    if (*word && word[strspn(word, plain)] == '\0') {
        fprintf(out, " %s", word);
        return;
    }
    fputs(" '", out);
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    fputc('\'', out);
}

static void put_option(FILE *out, const char *name, const char *value)
{
    if (!value)
        return;
    put_word(out, name);
    put_word(out, value);
}

static void note_cpu(struct encoder *encoder)
{
    char *name = cpu_name();
    encoder_note(encoder, "cpu", name);
    free(name);
}

/* The C library can be told to ignore some, which changes its routines as their absence would. */
static void note_features(struct encoder *encoder, int level)
{
    const char *tunables = getenv("GLIBC_TUNABLES");
    const char *masks = tunables ? strstr(tunables, "glibc.cpu.hwcaps=") : NULL;
    char *names = feature_names(level);
    char *all = masks ? format_string("%s %.*s", names, (int)strcspn(masks, ":"), masks)
                      : copy_string(names);
    encoder_note(encoder, "cpu_features", all);
    free(names);
    free(all);
}

static void note_caches(struct encoder *encoder, const struct cache_setup *setup)
{
    struct draft text;
    FILE *out = draft_begin(&text);
    for (const struct cache_geometry *level = setup->levels; level < setup->levels + CACHE_LEVELS;
         level++)
        if (level->kibibytes > 0)
            fprintf(out, "%c%uK/%u", level == setup->levels ? ' ' : ',', level->kibibytes,
                    level->ways);
    fprintf(out, "; %u pages in the TLB; %s prefetcher", setup->tlb_entries,
            setup->prefetches ? "a" : "no");
    note_words(encoder, NOTE_CACHES, &text);
}

static void note_time(struct encoder *encoder)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char text[64];
    strftime(text, sizeof text, NOTE_TIME_FORMAT, gmtime_r(&now.tv_sec, &(struct tm){0}));
    encoder_note(encoder, "started", text);
}

void note_start(struct encoder *encoder, const struct record_options *options)
{
    struct draft text;
    FILE *out = draft_begin(&text);
    for (char *const *word = options->command; *word; word++)
        put_word(out, *word);
    note_words(encoder, "command", &text);
    encoder_note(encoder, "architecture", "x86_64");
    note_cpu(encoder);
    note_features(encoder, options->feature_level);
    if (options->caches)
        note_caches(encoder, options->caches);
    note_time(encoder);

    const struct selection *selection = &options->selection;
    out = draft_begin(&text);
    for (size_t i = 0; i < selection->within.count; i++)
        put_option(out, "--within", selection->within.items[i]);
    fprintf(out, "%s%s%s", selection->paused ? " --paused" : "",
            selection->markers ? " --markers" : "",
            selection->collects_nothing ? " --collect-off" : "");
    for (size_t i = 0; i < selection->modules.count; i++)
        put_option(out, "--module", selection->modules.items[i]);
    for (size_t i = 0; i < selection->functions.count; i++)
        put_option(out, "--function", selection->functions.items[i]);
    put_option(out, "--start-at", selection->start_at);
    if (selection->skip)
        fprintf(out, " --skip %" PRIu64, selection->skip);
    if (selection->limit)
        fprintf(out, " --limit %" PRIu64, selection->limit);
    note_words(encoder, "selection", &text);
}

void note_count(struct encoder *encoder, const char *key, uint64_t count)
{
    char *text = format_string("%" PRIu64, count);
    encoder_note(encoder, key, text);
    free(text);
}

void note_miss_cost(struct encoder *encoder)
{
    enum { LEAST_CONDITIONALS = 1000000 };
    uint64_t conditionals = 0;
    for (size_t i = 0; i < encoder->edges.count; i++)
        conditionals +=
            encoder->edges.items[i].executed * encoder->edges.items[i].move.conditionals;
    double nanoseconds = conditionals >= LEAST_CONDITIONALS ? time_a_miss_in_nanoseconds() : 0;
    if (nanoseconds > 0)
        note_count(encoder, "miss_picoseconds", (uint64_t)(nanoseconds * 1000));
    note_count(encoder, "cycle_picoseconds", (uint64_t)(time_a_cycle_in_nanoseconds() * 1000));
}

void note_end(struct encoder *encoder, int wait_status)
{
    char *text = WIFEXITED(wait_status) ? format_string("exit status %d", WEXITSTATUS(wait_status))
                                        : format_string("signal %d (%s)", WTERMSIG(wait_status),
                                                        strsignal(WTERMSIG(wait_status)));
    encoder_note(encoder, "ended", text);
    free(text);
}
