/* A profile with its checksum mended, read, merged, shown and written again. */
#include "harness.h"

#include "analysis/correlation/correlation_view.h"
#include "analysis/correlation/profile_file.h"
#include "trace/wire.h"

#include <zlib.h>

enum { CHECKSUM_OFFSET = 12, BODY_OFFSET = 16 };

static void use_profile(const struct profile *profile, uint32_t choice)
{
    struct profile merged;
    profile_init(&merged, choice % (profile->depth + 1));
    profile_merge(&merged, profile, TRAINING, choice & 0x100 ? 1 : 2.5);
    profile_merge(&merged, profile, TESTING, 1);
    struct correlation_view view = {.scored = choice & 0x200 ? TESTING : TRAINING,
                                    .by_path = choice & 0x400};
    struct table *table = table_for(choice >> 16);
    tabulate_correlation(choice & 0x800 ? &merged : profile, &view, table);
    close_table(table);

    struct bough_error error;
    struct output output;
    if (!output_open(&output, "/dev/null", &error) || !profile_write(&merged, &output, &error))
        abort();
    output_close(&output);
    profile_free(&merged);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    byte_array file = {0};
    put_bytes(&file, bytes, size);
    if (size >= BODY_OFFSET) {
        uint32_t checksum = (uint32_t)crc32_z(0, bytes + BODY_OFFSET, size - BODY_OFFSET);
        memcpy(file.items + CHECKSUM_OFFSET, &checksum, sizeof checksum);
    }
    struct profile profile;
    struct bough_error error = {0};
    if (profile_read(&profile, file_holding(file.items, size), &error))
        use_profile(&profile, choice_for(bytes, size));
    else
        check_refusal(&error);
    profile_free(&profile);
    free(file.items);
    return 0;
}
