#include "formats/foreign.h"

#include <sys/stat.h>

/* There is one pass at a time, so the reader holds it. */
struct foreign {
    struct bough_reader reader;
    const struct format *format;
    struct opened_file file; /* Its input is the decoder's while that runs. */
    int64_t size;
    struct text_options options;
    struct site_index sites;
    struct decoder decoder;

    struct bough_pass pass;
    bool in_pass, at_start, selected;
    uint64_t conditionals;
    struct bough_batch batch;
    uint32_t events[DECODER_BATCH], distances[DECODER_BATCH];
    uint64_t targets[DECODER_BATCH];
};

static void stop_decoder(struct foreign *foreign)
{
    if (foreign->decoder.state && foreign->format->release)
        foreign->format->release(foreign->decoder.state);
    free(foreign->decoder.state);
    input_close(&foreign->decoder.input);
    foreign->decoder = (struct decoder){0};
}

/* The file's input must be open, at the trace's first byte. */
static bool start_decoder(struct foreign *foreign, struct bough_error *error)
{
    struct decoder *decoder = &foreign->decoder;
    decoder->out = (struct emitter){
        .events = foreign->events, .targets = foreign->targets, .distances = foreign->distances};
    decoder->sites = &foreign->sites;
    decoder->input = foreign->file.input;
    foreign->file.input = (struct input){0};
    decoder->path = foreign->file.member ? NULL : foreign->file.path;
    decoder->options = &foreign->options;
    decoder->held_facts = foreign->format->facts;
    decoder->state = allocate(1, MAX(foreign->format->state_size, 1));
    foreign->conditionals = 0;
    foreign->at_start = !foreign->format->start || foreign->format->start(decoder, error);
    return foreign->at_start;
}

static bool rewind_decoder(struct foreign *foreign, struct bough_error *error)
{
    stop_decoder(foreign);
    return file_rewind(&foreign->file, error) && start_decoder(foreign, error);
}

static struct bough_pass *open_pass(struct bough_reader *reader,
                                    const struct bough_pass_options *options,
                                    struct bough_error *error)
{
    struct foreign *foreign = (struct foreign *)reader;
    if (foreign->in_pass || options->chunk_count > 0) {
        fail_as(BOUGH_ERROR_USAGE, error,
                "%s: a %s trace is read whole, one pass at a time; convert it to bough",
                reader->name, foreign->format->name);
        return NULL;
    }
    if (!foreign->at_start && !rewind_decoder(foreign, error))
        return NULL;
    foreign->in_pass = true;
    foreign->selected = options->thread <= 1 && options->process <= 1;
    foreign->decoder.facts = options->facts;
    foreign->decoder.out.keeps_unconditionals = (options->facts & BOUGH_UNCONDITIONALS) != 0;
    return &foreign->pass;
}

static void record_totals(struct foreign *foreign)
{
    struct catalog *catalog = &foreign->reader.catalog;
    const struct decoder *decoder = &foreign->decoder;
    catalog->summary.totals_known = true;
    catalog->summary.conditionals = foreign->conditionals;
    catalog->summary.instructions =
        decoder->stated_instructions ? decoder->stated_instructions : decoder->out.instructions;
    catalog->streams.items[0].conditionals = catalog->summary.conditionals;
    catalog->streams.items[0].instructions = catalog->summary.instructions;
}

static bool next_batch(struct bough_pass *pass, const struct bough_batch **batch,
                       struct bough_error *error)
{
    struct foreign *foreign = (struct foreign *)pass->reader;
    struct decoder *decoder = &foreign->decoder;
    if (decoder->finished || !foreign->selected)
        return true;
    bool first = foreign->at_start;
    uint64_t instructions_before = decoder->out.instructions;
    foreign->at_start = false;
    decoder->out.count = decoder->out.conditionals = 0;
    /* Stop short of full: the last few places would each cost a call. */
    while (!decoder->finished && emitter_room(&decoder->out) > DECODER_BATCH / 8)
        if (!foreign->format->decode(decoder, error))
            return false;
    if (decoder->finished && !input_drain(&decoder->input, error))
        return false;
    if (site_index_is_full(&foreign->sites))
        return input_fail(&decoder->input, error,
                          "more than %d distinct branches; check that this is a %s trace",
                          MAX_SITES - 1, foreign->format->name);
    foreign->batch = (struct bough_batch){
        .count = decoder->out.count,
        .events = foreign->events,
        .targets = decoder->facts & BOUGH_TARGETS ? foreign->targets : NULL,
        .distances = decoder->facts & BOUGH_INSTRUCTIONS ? foreign->distances : NULL,
        .instructions = decoder->out.instructions - instructions_before,
        .sites = pass->reader->catalog.sites.items,
        .site_count = (uint32_t)pass->reader->catalog.sites.count,
        .thread = 1,
        .process = 1,
        .starts_stream = first,
    };
    foreign->conditionals += decoder->out.conditionals;
    if (decoder->finished)
        record_totals(foreign);
    *batch = &foreign->batch;
    return true;
}

static void close_pass(struct bough_pass *pass)
{
    ((struct foreign *)pass->reader)->in_pass = false;
}

static void close_reader(struct bough_reader *reader)
{
    struct foreign *foreign = (struct foreign *)reader;
    stop_decoder(foreign);
    site_index_free(&foreign->sites);
    file_close(&foreign->file);
    free((char *)foreign->options.columns);
}

static const struct source_operations operations = {open_pass, next_batch, close_pass,
                                                    close_reader};

struct bough_reader *foreign_open(const struct format *format, const struct text_options *options,
                                  struct opened_file *file, struct bough_error *error)
{
    struct foreign *foreign = allocate(1, sizeof *foreign);
    struct catalog *catalog = &foreign->reader.catalog;
    struct stat status;
    foreign->reader.operations = &operations;
    foreign->reader.name = copy_string(file->name);
    foreign->format = format;
    foreign->size = file->start >= 0 && fstat(file->fd, &status) == 0 ? status.st_size : 0;
    foreign->file = *file;
    *file = (struct opened_file){.fd = -1};
    foreign->options = *options;
    foreign->options.columns = options->columns ? copy_string(options->columns) : NULL;
    site_index_start(&foreign->sites, catalog);
    *array_push(&catalog->streams) = (struct bough_stream){.thread = 1, .process = 1};
    if (!start_decoder(foreign, error)) {
        bough_reader_close(&foreign->reader);
        return NULL;
    }
    catalog->summary = (struct bough_summary){.format = format->name,
                                              .facts = foreign->decoder.held_facts,
                                              .complete = true,
                                              .instructions = foreign->decoder.stated_instructions,
                                              .threads = 1,
                                              .processes = 1};
    return &foreign->reader;
}

double foreign_progress(const struct bough_reader *reader)
{
    const struct foreign *foreign = (const struct foreign *)reader;
    if (reader->operations != &operations || foreign->size <= foreign->file.start ||
        foreign->file.start < 0)
        return -1;
    return (double)input_packed_offset(&foreign->decoder.input) /
           (double)(foreign->size - foreign->file.start);
}
