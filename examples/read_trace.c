/* Prints the share of a trace's conditional branches that were taken. */
#include <bough/reader.h>
#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    struct bough_error error;
    struct bough_reader *reader = bough_reader_open(argc > 1 ? argv[1] : "-", NULL, 0, &error);
    struct bough_pass *pass = reader ? bough_pass_open(reader, NULL, &error) : NULL;
    const struct bough_batch *batch;
    uint64_t executed = 0, taken = 0;
    bool good = pass != NULL;
    while (good && (good = bough_pass_next(pass, &batch, &error)) && batch) {
        executed += batch->count;
        for (size_t i = 0; i < batch->count; i++)
            taken += bough_event_taken(batch->events[i]);
    }
    bough_pass_close(pass);
    bough_reader_close(reader);
    if (good)
        printf("%" PRIu64 " of %" PRIu64 " taken\n", taken, executed);
    else
        fprintf(stderr, "%s\n", error.message);
    return good ? 0 : 2;
}
