/* trace_from TRACE CPU BUILD-ID: writes a trace as if from that processor and C library. */
#include <bough/writer.h>

int main(int argc, char **argv)
{
    struct bough_error error;
    struct bough_writer *writer = argc == 4 ? bough_writer_open(argv[1], NULL, &error) : NULL;
    if (!writer)
        return 2;
    bough_writer_note(writer, "cpu", argv[2]);
    uint32_t module =
        bough_writer_module(writer, &(struct bough_module){"/absent/libc.so.6", argv[3], 0});
    uint32_t site = bough_writer_site(
        writer, &(struct bough_site){.pc = 16, .module = module, .flags = BOUGH_CONDITIONAL});
    bough_writer_event(writer, bough_writer_begin_thread(writer, 1), bough_event(site, true), 0, 1);
    return bough_writer_close(writer, &error) ? 0 : 2;
}
