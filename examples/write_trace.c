/* Writes the trace of a loop that runs 1,000 times. */
#include <bough/writer.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    struct bough_error error;
    struct bough_writer_options options = {sizeof options,
                                           .facts = BOUGH_TARGETS | BOUGH_INSTRUCTIONS};
    struct bough_writer *writer = bough_writer_open(argc > 1 ? argv[1] : "-", &options, &error);
    if (writer) {
        struct bough_site loop = {
            .pc = 0x1010, .target = 0x1000, .module = BOUGH_NO_MODULE, .flags = BOUGH_CONDITIONAL};
        uint32_t site = bough_writer_site(writer, &loop);
        uint32_t thread = bough_writer_begin_thread(writer, 1);
        for (int left = 999; left >= 0; left--)
            bough_writer_event(writer, thread, bough_event(site, left > 0), loop.target, 5);
    }
    if (writer && bough_writer_close(writer, &error))
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 2;
}
