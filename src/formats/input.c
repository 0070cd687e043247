#include "formats/input.h"

#include "base/memory.h"
#include "formats/archives.h"
#include "formats/codecs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { BUFFER_SIZE = INPUT_MAX_WANTED + (128 << 10), LONGEST_MAGIC = 8, LONGEST_SIGNATURE = 64 };
enum { MOST_CONTAINERS = 8, FREE_EXPANSION = 1 << 30, MOST_EXPANSION = 5000 };

static bool read_file(struct input *input, uint8_t *into, size_t *size, struct bough_error *error)
{
    ssize_t got = TEMP_FAILURE_RETRY(read(input->fd, into, *size));
    if (got < 0)
        return fail_in_system(error, "%s: cannot read: %s; try again on a copy", input->name,
                              strerror(errno));
    *size = (size_t)got;
    input->drained = got == 0;
    return true;
}

bool input_fail_to_unpack(const struct input *input, const char *cause, struct bough_error *error)
{
    return fail_as(BOUGH_ERROR_DAMAGED, error,
                   "%s: byte %" PRIu64 ": cut short or damaged (%s); fetch or make it again",
                   input->name, input->total, cause ? cause : "cannot unpack");
}

/* The frame that is being unpacked. Between frames there is no codec. */
struct frame {
    const struct codec *codec;
    void *state;
};

static void end_frame(struct frame *frame)
{
    if (frame->codec)
        frame->codec->close(frame->state);
    frame->codec = NULL;
}

/* Tapes and xz pad with zeros. Anything else after a frame must be another. */
static bool begin_frame(struct input *input, struct frame *frame, struct bough_error *error)
{
    struct input *packed = input->packed;
    do {
        while (packed->next < packed->end && *packed->next == 0)
            packed->next++;
        if (!input_want(packed, LONGEST_MAGIC, error))
            return false;
    } while (packed->next < packed->end && *packed->next == 0);
    input->drained = input_available(packed) == 0;
    frame->codec = codec_of(packed->next, input_available(packed));
    if (frame->codec)
        frame->state = frame->codec->open();
    return frame->codec || input->drained ||
           input_fail_to_unpack(input, "other bytes follow the compressed data", error);
}

static bool read_frames(struct input *input, uint8_t *into, size_t *size, struct bough_error *error)
{
    struct frame *frame = input->state;
    struct input *packed = input->packed;
    struct transfer transfer = {.out = into, .out_end = into + *size};
    while (transfer.out == into) {
        if (!(frame->codec ? input_want(packed, 1, error) : begin_frame(input, frame, error)))
            return false;
        if (!frame->codec)
            break;
        transfer.in = packed->next;
        transfer.in_end = packed->end;
        const char *damage = frame->codec->unpack(frame->state, &transfer);
        if (damage)
            return input_fail_to_unpack(input, damage, error);
        if (!transfer.ended_frame && transfer.out == into && packed->next == packed->end) {
            input_fail_to_unpack(input, "the compressed data has no end", error);
            return error_classify(error, BOUGH_ERROR_CUT_SHORT);
        }
        packed->next = transfer.in;
        if (transfer.ended_frame)
            end_frame(frame);
    }
    *size = (size_t)(transfer.out - into);
    return true;
}

static void close_frames(void *state)
{
    end_frame(state);
    free(state);
}

static struct input new_input(const char *name, const struct input_source *source)
{
    uint8_t *buffer = malloc(BUFFER_SIZE);
    if (!buffer)
        out_of_memory();
    return (struct input){
        .next = buffer, .end = buffer, .name = name, .source = source, .buffer = buffer};
}

void input_push(struct input *input, const struct input_source *source, void *state)
{
    struct input *packed = allocate(1, sizeof *packed);
    *packed = *input;
    *input = new_input(packed->name, source);
    input->packed = packed;
    input->state = state;
    input->is_limited = packed->is_limited;
}

void input_pop(struct input *input)
{
    struct input *packed = input->packed;
    if (input->source && input->source->close)
        input->source->close(input->state);
    free(input->buffer);
    memset(input, 0, sizeof *input);
    if (packed)
        *input = *packed;
    free(packed);
}

bool input_unpack(struct input *input, struct bough_error *error)
{
    static const struct input_source frames = {.read = read_frames, .close = close_frames};
    for (int depth = 0; depth < MOST_CONTAINERS; depth++) {
        if (!input_want(input, LONGEST_SIGNATURE, error))
            return false;
        if (codec_of(input->next, input_available(input)))
            input_push(input, &frames, allocate(1, sizeof(struct frame)));
        else if (!is_packed_stream(input))
            return true;
        else if (!push_packed_stream(input, error))
            return false;
    }
    return fail_as(BOUGH_ERROR_UNSUPPORTED, error,
                   "%s: is compressed over %d times; unpack it first", input->name,
                   MOST_CONTAINERS - 1);
}

bool input_open(struct input *input, int fd, const char *name, struct bough_error *error)
{
    static const struct input_source file = {.read = read_file};
    *input = new_input(name, &file);
    input->fd = fd;
    return input_unpack(input, error);
}

void input_close(struct input *input)
{
    while (input->buffer)
        input_pop(input);
}

/* The file's own input keeps the sum over all its layers and members. */
static bool check_expansion(struct input *input, size_t size, struct bough_error *error)
{
    struct input *file = input;
    while (file->packed)
        file = file->packed;
    file->expanded += size;
    return file->expanded <= FREE_EXPANSION + MOST_EXPANSION * file->total ||
           fail_as(BOUGH_ERROR_UNSUPPORTED, error,
                   "%s: is an archive that expands past 1 GiB and %d times its size; if you trust "
                   "it, unpack it first",
                   input->name, MOST_EXPANSION);
}

bool input_want(struct input *input, size_t wanted, struct bough_error *error)
{
    size_t have = input_available(input);
    if (have >= wanted || input->drained)
        return true;
    input->next = memmove(input->buffer, input->next, have);
    input->end = input->next + have;
    while (have < wanted && !input->drained) {
        size_t size = BUFFER_SIZE - have;
        if (!input->source->read(input, input->buffer + have, &size, error) ||
            (input->is_limited && !check_expansion(input, size, error)))
            return false;
        have += size;
        input->end += size;
        input->total += size;
    }
    return true;
}

bool input_drain(struct input *input, struct bough_error *error)
{
    for (; input->packed; input = input->packed) {
        while (!input->drained) {
            input->next = input->end;
            if (!input_want(input, 1, error))
                return false;
        }
    }
    return true;
}

/* Where `next` is in the unpacked stream. */
static uint64_t input_offset(const struct input *input)
{
    return input->total - input_available(input);
}

uint64_t input_packed_offset(const struct input *input)
{
    while (input->packed)
        input = input->packed;
    return input_offset(input);
}

bool input_fail(const struct input *input, struct bough_error *error, const char *format, ...)
{
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fail_as(BOUGH_ERROR_DAMAGED, error, "%s: byte %" PRIu64 "%s: %s", input->name,
                   input_offset(input), input->packed ? " (unpacked)" : "", cause);
}

bool input_fail_cut_short(const struct input *input, struct bough_error *error)
{
    input_fail(input, error, "cut short inside a record; fetch or make the trace again");
    return error_classify(error, BOUGH_ERROR_CUT_SHORT);
}
