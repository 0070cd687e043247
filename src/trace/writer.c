/* <bough/writer.h>: each event is an edge of its own, to a node that stands for the event. */
#include "trace/walk.h"

struct transition_key {
    struct step step;
    uint64_t from;
};

struct transition {
    struct step step;
    struct move move;
    uint32_t to, edge;
};

struct node {
    uint32_t recent[2]; /* Transitions lately taken from here, plus 1; saves most of the hashing. */
};

struct thread {
    struct walk walk; /* Zeroed once the thread has ended. */
    uint32_t node, moves_in_run;
};

struct bough_writer {
    struct encoder encoder;
    struct interner node_ids, transition_ids;
    ARRAY(struct node) nodes;
    ARRAY(struct transition) transitions;
    ARRAY(struct thread) threads;
};

struct bough_writer *bough_writer_open(const char *path, const struct bough_writer_options *options,
                                       struct bough_error *error)
{
    struct bough_writer_options whole = {0};
    if (options && (options->size == 0 || options->size > sizeof whole)) {
        error_set(error, "writer options of %zu bytes; set their size, or use a newer libbough",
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
    array_extend(&writer->nodes, START_NODE + 1);
    return writer;
}

static void end_threads(struct bough_writer *writer)
{
    for (size_t i = 0; i < writer->threads.count; i++)
        if (writer->threads.items[i].walk.encoder)
            walk_end(&writer->threads.items[i].walk);
}

void bough_writer_discard(struct bough_writer *writer)
{
    if (!writer)
        return;
    writer->encoder.failed = true;
    end_threads(writer);
    encoder_free(&writer->encoder);
    interner_free(&writer->node_ids);
    interner_free(&writer->transition_ids);
    free(writer->nodes.items);
    free(writer->transitions.items);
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

static uint32_t node_after(struct bough_writer *writer, const struct step *step)
{
    struct step key = {.target = step->target, .event = step->event};
    bool is_new;
    uint32_t node = intern(&writer->node_ids, &key, sizeof key, &is_new) + START_NODE + 1;
    if (!is_new)
        return node;
    array_extend(&writer->nodes, node + 1);
    return encoder_node(&writer->encoder);
}

static const struct transition *find_transition(struct bough_writer *writer, uint32_t from,
                                                const struct step *step)
{
    unsigned way = bough_event_taken(step->event);
    uint32_t recent = writer->nodes.items[from].recent[way];
    if (recent && memcmp(&writer->transitions.items[recent - 1].step, step, sizeof *step) == 0)
        return &writer->transitions.items[recent - 1];

    struct transition_key key = {*step, from};
    bool is_new;
    uint32_t id = intern(&writer->transition_ids, &key, sizeof key, &is_new);
    if (is_new) {
        struct transition added = {.step = *step, .to = node_after(writer, step)};
        added.edge = encoder_edge(&writer->encoder, from, added.to, step, 1, 0, &added.move);
        *array_push(&writer->transitions) = added;
    }
    writer->nodes.items[from].recent[way] = id + 1;
    return &writer->transitions.items[id];
}

static void take(struct thread *thread, const struct move *move, uint32_t to)
{
    walk_move(&thread->walk, &thread->walk.head, move);
    thread->node = to;
    if (++thread->moves_in_run == WALK_RUN) {
        walk_checkpoint(&thread->walk, to);
        thread->moves_in_run = 0;
    }
}

void bough_writer_event(struct bough_writer *writer, uint32_t thread, uint32_t event,
                        uint64_t target, uint32_t distance)
{
    struct thread *open = open_thread(writer, thread);
    if (!open || !has_site(writer, bough_event_site(event)))
        return;
    const struct transition *transition =
        find_transition(writer, open->node, &(struct step){target, event, distance});
    writer->encoder.edges.items[transition->edge].executed++;
    take(open, &transition->move, transition->to);
}

void bough_writer_end_thread(struct bough_writer *writer, uint32_t thread, uint64_t trailing)
{
    struct thread *open = open_thread(writer, thread);
    if (!open)
        return;
    while (trailing > 0 && !writer->encoder.failed) {
        uint32_t part = (uint32_t)MIN(trailing, UINT32_MAX);
        struct move move;
        encoder_edge(&writer->encoder, open->node, START_NODE, NULL, 0, part, &move);
        take(open, &move, START_NODE);
        trailing -= part;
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
