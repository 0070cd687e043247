/* A native trace whose sections are framed afresh, so that changes get past the checksums. A
 * section runs from one known tag to the next. */
#include "harness.h"

#include "trace/layout.h"
#include "trace/wire.h"

#include <zlib.h>

static const uint8_t *find_tag(const uint8_t *next, const uint8_t *end)
{
    static const uint32_t tags[] = {SECTION_HEAD,   SECTION_NOTE,      SECTION_MODULE,
                                    SECTION_SITES,  SECTION_EDGES,     SECTION_THREAD,
                                    SECTION_CHUNK,  SECTION_POSITIONS, SECTION_COUNTS,
                                    SECTION_MEMORY, SECTION_GRAPH,     SECTION_END};
    for (; end - next >= (ptrdiff_t)sizeof(struct section_header); next++)
        for (size_t i = 0; *next >= 'C' && *next <= 'T' && i < COUNT_OF(tags); i++)
            if (memcmp(next, &tags[i], sizeof tags[i]) == 0)
                return next;
    return end;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    byte_array file = {0};
    put_bytes(&file, &(struct file_header){TRACE_MAGIC, TRACE_VERSION}, sizeof(struct file_header));
    const uint8_t *end = bytes + size;
    for (const uint8_t *next = find_tag(bytes, end); next < end;) {
        struct section_header header;
        memcpy(&header, next, sizeof header);
        const uint8_t *payload = next + sizeof header;
        next = find_tag(payload, end);
        header.size = (uint32_t)(next - payload);
        header.payload_crc = (uint32_t)crc32_z(0, payload, header.size);
        header.header_crc = (uint32_t)crc32_z(0, (const Bytef *)&header,
                                              offsetof(struct section_header, header_crc));
        put_bytes(&file, &header, sizeof header);
        put_bytes(&file, payload, header.size);
    }
    use_trace(file_holding(file.items, file.count), NULL, choice_for(bytes, size));
    free(file.items);
    return 0;
}
