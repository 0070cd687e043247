/* Writing native traces, a branch at a time.
 *
 * Use a writer from one thread at a time. The first failure, of the disk or of the caller, is
 * kept: later calls do nothing, and bough_writer_close reports it. */
#ifndef BOUGH_WRITER_H
#define BOUGH_WRITER_H

#include <bough/error.h>
#include <bough/trace.h>

#ifdef __cplusplus
extern "C" {
#endif

struct bough_writer;

/* Zero in any field is the default. */
struct bough_writer_options {
    size_t size;           /* sizeof(struct bough_writer_options) */
    unsigned facts;        /* enum bough_fact: what the events will hold. */
    int compression_level; /* zstd's, 1 to 22. */
    /* Conditionals in a chunk, 100,000 unless set. Longer chunks compress better; shorter ones
     * give more places to start reading. */
    uint32_t chunk_conditionals;
};

/* The trace appears at `path`, or "-" for standard output, when the writer closes without error. */
BOUGH_API struct bough_writer *bough_writer_open(const char *path,
                                                 const struct bough_writer_options *options,
                                                 struct bough_error *error);
/* Finishes the trace and frees the writer. */
BOUGH_API bool bough_writer_close(struct bough_writer *writer, struct bough_error *error);
/* Frees the writer, and leaves `path` as it was. */
BOUGH_API void bough_writer_discard(struct bough_writer *writer);

/* These copy their arguments. An equal site gets the same id again. */
BOUGH_API void bough_writer_note(struct bough_writer *writer, const char *key, const char *text);
BOUGH_API uint32_t bough_writer_module(struct bough_writer *writer,
                                       const struct bough_module *module);
BOUGH_API uint32_t bough_writer_site(struct bough_writer *writer, const struct bough_site *site);
BOUGH_API void bough_writer_position(struct bough_writer *writer, uint32_t site,
                                     const struct bough_position *position);

/* Starts a thread of process number `process`, and returns the thread's number. Both count from
 * 1; a new process takes the next number. */
BOUGH_API uint32_t bough_writer_begin_thread(struct bough_writer *writer, uint32_t process);
/* Appends an event. `distance` is the instructions since the one before, this one included. */
BOUGH_API void bough_writer_event(struct bough_writer *writer, uint32_t thread, uint32_t event,
                                  uint64_t target, uint32_t distance);
/* Ends a thread that ran `trailing` more instructions after its last event. Closing the writer
 * ends the others. */
BOUGH_API void bough_writer_end_thread(struct bough_writer *writer, uint32_t thread,
                                       uint64_t trailing);

/* States the run's instructions, for a source whose total is not the sum of its distances. */
BOUGH_API void bough_writer_total_instructions(struct bough_writer *writer, uint64_t instructions);
/* States that the source of these events lacked some: a whole trace of it is still incomplete. */
BOUGH_API void bough_writer_incomplete(struct bough_writer *writer);
BOUGH_API void bough_writer_untraced_processes(struct bough_writer *writer, uint32_t count);

#ifdef __cplusplus
}
#endif

#endif
