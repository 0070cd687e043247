/* <bough/writer.h>. Events gather into a passage until a conditional is taken or a target could
 * vary, much as in the recorder's blocks. The node after a passage stands for its last event. */
#include "trace/writer.h"

#include "trace/walk.h"

struct thread {
    struct walk walk; /* Zeroed once the thread has ended. */
    struct passage passage;
    uint64_t instructions; /* In the passage. */
    bool moves_stack;
};

struct bough_writer {
    struct encoder encoder;
    struct interner nodes;
    ARRAY(struct thread) threads;
};

struct bough_writer *bough_writer_open(const char *path, const struct bough_writer_options *options,
                                       struct bough_error *error)
{
    struct bough_writer_options whole = {0};
    if (options && (options->size == 0 || options->size > sizeof whole)) {
        fail_as(BOUGH_ERROR_USAGE, error,
                "writer options of %zu bytes; set their size, or use a newer libbough",
                options->size);
        return NULL;
    }
    if (options)
        memcpy(&whole, options, options->size);
    struct bough_writer *writer = allocate(1, sizeof *writer);
    if (!encoder_open(&writer->encoder, path, &whole, error)) {
        free(writer);
        return NULL;
    }
    return writer;
}

struct encoder *writer_encoder(struct bough_writer *writer)
{
    return &writer->encoder;
}

static void end_passage(struct bough_writer *writer, struct thread *thread)
{
    struct passage *passage = &thread->passage;
    if (passage->count == 0 || writer->encoder.failed)
        return;
    struct step last = passage->steps[passage->count - 1];
    last.distance = 0;
    bool is_new;
    passage->to = intern(&writer->nodes, &last, sizeof last, &is_new) + START_NODE + 1;
    if (is_new)
        passage->to = encoder_node(&writer->encoder);
    walk_take(&thread->walk, passage);
    passage->from = passage->to;
    passage->count = 0;
    thread->instructions = 0;
    thread->moves_stack = false;
}

static void end_threads(struct bough_writer *writer)
{
    for (size_t i = 0; i < writer->threads.count; i++) {
        struct thread *thread = &writer->threads.items[i];
        if (thread->walk.encoder) {
            end_passage(writer, thread);
            walk_end(&thread->walk);
        }
    }
}

void bough_writer_discard(struct bough_writer *writer)
{
    if (!writer)
        return;
    writer->encoder.failed = true;
    end_threads(writer);
    encoder_free(&writer->encoder);
    interner_free(&writer->nodes);
    free(writer->threads.items);
    free(writer);
}

bool bough_writer_close(struct bough_writer *writer, struct bough_error *error)
{
    end_threads(writer);
    encoder_finish(&writer->encoder);
    if (writer->encoder.failed)
        *error = writer->encoder.error;
    bool done = !writer->encoder.failed && output_publish(&writer->encoder.output, error);
    bough_writer_discard(writer);
    return done;
}

/* Whether the writer can go on, given a condition that the caller had to meet. */
static bool usable(struct bough_writer *writer, bool condition, const char *mistake)
{
    if (!condition)
        encoder_fail(&writer->encoder, mistake);
    return !writer->encoder.failed;
}

static bool has_site(struct bough_writer *writer, uint32_t site)
{
    return usable(writer, site < writer->encoder.catalog.sites.count,
                  "no such site; use an id from bough_writer_site");
}

static struct thread *open_thread(struct bough_writer *writer, uint32_t number)
{
    bool open =
        number - 1 < writer->threads.count && writer->threads.items[number - 1].walk.encoder;
    if (!usable(writer, open, "no such thread, or it has ended; use bough_writer_begin_thread"))
        return NULL;
    return &writer->threads.items[number - 1];
}

void bough_writer_note(struct bough_writer *writer, const char *key, const char *text)
{
    encoder_note(&writer->encoder, key, text);
}

uint32_t bough_writer_module(struct bough_writer *writer, const struct bough_module *module)
{
    return encoder_module(&writer->encoder, module);
}

uint32_t bough_writer_site(struct bough_writer *writer, const struct bough_site *site)
{
    bool has_module =
        site->module == BOUGH_NO_MODULE || site->module < writer->encoder.catalog.modules.count;
    if (!usable(writer, has_module, "no such module; use an index from bough_writer_module") ||
        !usable(writer, site->kind <= BOUGH_GAP, "no such kind of site; use enum bough_kind"))
        return 0;
    struct bough_site clean = *site;
    site_clean_flags(&clean);
    memset(clean.reserved, 0, sizeof clean.reserved);
    return encoder_site(&writer->encoder, &clean);
}

void bough_writer_position(struct bough_writer *writer, uint32_t site,
                           const struct bough_position *position)
{
    if (has_site(writer, site))
        catalog_set_position(&writer->encoder.catalog, site, position);
}

uint32_t bough_writer_begin_thread(struct bough_writer *writer, uint32_t process)
{
    if (!usable(writer, process - 1 <= writer->encoder.catalog.summary.processes,
                "a process number was skipped; count processes from 1"))
        return 0;
    uint32_t number = encoder_thread(&writer->encoder, process, 0, 0);
    walk_begin(&array_push(&writer->threads)->walk, &writer->encoder, number);
    return number;
}

void bough_writer_event(struct bough_writer *writer, uint32_t thread, uint32_t event,
                        uint64_t target, uint32_t distance)
{
    struct thread *open = open_thread(writer, thread);
    if (!open || !has_site(writer, bough_event_site(event)))
        return;
    const struct bough_site *site = &writer->encoder.catalog.sites.items[bough_event_site(event)];
    bool moves_stack = site->kind == BOUGH_CALL || site->kind == BOUGH_RETURN;
    if ((moves_stack && open->moves_stack) || open->instructions + distance > UINT32_MAX)
        end_passage(writer, open);
    if (writer->encoder.failed)
        return;
    open->passage.steps[open->passage.count++] = (struct step){target, event, distance};
    open->instructions += distance;
    open->moves_stack |= moves_stack;
    if (open->passage.count == MAX_EDGE_STEPS || site->flags & BOUGH_INDIRECT ||
        (site_is_conditional(site) && bough_event_taken(event)))
        end_passage(writer, open);
}

void bough_writer_end_thread(struct bough_writer *writer, uint32_t thread, uint64_t trailing)
{
    struct thread *open = open_thread(writer, thread);
    if (!open)
        return;
    end_passage(writer, open);
    while (trailing > 0 && !writer->encoder.failed) {
        open->passage.trailing = (uint32_t)MIN(trailing, UINT32_MAX);
        trailing -= open->passage.trailing;
        walk_take(&open->walk, &open->passage);
    }
    walk_end(&open->walk);
}

void bough_writer_total_instructions(struct bough_writer *writer, uint64_t instructions)
{
    writer->encoder.catalog.summary.instructions = instructions;
}

void bough_writer_incomplete(struct bough_writer *writer)
{
    writer->encoder.catalog.summary.complete = false;
}

void bough_writer_untraced_processes(struct bough_writer *writer, uint32_t count)
{
    writer->encoder.catalog.summary.untraced_processes = count;
}
