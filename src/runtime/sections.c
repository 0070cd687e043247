#include "runtime/sections.h"

#include "runtime/destination.h"

#include <bough/trace.h>
#include <errno.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "bough instruments only little-endian targets"
#endif

enum { CRC_STRIDE = 16 };

static struct bytes unwritten;
static size_t open_section;
static uint64_t section_count;
static bool has_header;
static uint32_t crc_tables[CRC_STRIDE][256];

static void fill_crc_tables(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8 * CRC_STRIDE; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
            crc_tables[bit / 8][byte] = crc;
        }
    }
}

/* zlib's CRC-32, a stride at a time. */
static uint32_t checksum(const uint8_t *next, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (; size >= CRC_STRIDE; next += CRC_STRIDE, size -= CRC_STRIDE) {
        uint32_t words[CRC_STRIDE / 4], first;
        memcpy(words, next, sizeof words);
        first = words[0] ^ crc;
        crc = 0;
#pragma GCC unroll 16
        for (int i = CRC_STRIDE - 1; i >= 0; i--)
            crc ^= crc_tables[CRC_STRIDE - 1 - i]
                             [(i < 4 ? first : words[i / 4]) >> 8 * (i % 4) & 0xff];
    }
    for (; size > 0; size--) // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult)
        crc = crc >> 8 ^ crc_tables[0][(crc ^ *next++) & 0xff];
    return ~crc;
}

/* As uname -m spells it. */
#if defined __x86_64__
#define ARCHITECTURE "x86_64"
#elif defined __aarch64__
#define ARCHITECTURE "aarch64"
#elif defined __i386__
#define ARCHITECTURE "i686"
#elif defined __riscv && __riscv_xlen == 64
#define ARCHITECTURE "riscv64"
#else
#define ARCHITECTURE "unknown"
#endif

static void write_note(const char *key, const char *text)
{
    struct bytes *out = section_begin();
    bytes_string(out, key);
    bytes_string(out, text);
    section_end(SECTION_NOTE);
}

static void write_header(void)
{
    has_header = true;
    fill_crc_tables();
    bytes_add(&unwritten, &(struct file_header){TRACE_MAGIC, TRACE_VERSION},
              sizeof(struct file_header));
    bytes_number(section_begin(), BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS);
    section_end(SECTION_HEAD);
    write_note("command", program_invocation_name);
    write_note("architecture", ARCHITECTURE);
    write_note("level", "LLVM IR");
}

struct bytes *section_begin(void)
{
    if (!has_header)
        write_header();
    open_section = unwritten.size;
    bytes_extend(&unwritten, sizeof(struct section_header));
    return &unwritten;
}

void section_end(enum section_tag tag)
{
    uint8_t *start = unwritten.start + open_section;
    struct section_header header = {.tag = tag};
    header.size = (uint32_t)(unwritten.size - open_section - sizeof header);
    header.payload_crc = checksum(start + sizeof header, header.size);
    header.header_crc =
        checksum((const uint8_t *)&header, offsetof(struct section_header, header_crc));
    memcpy(start, &header, sizeof header);
    section_count++;
}

void sections_flush(void)
{
    destination_write(unwritten.start, unwritten.size);
    unwritten.size = 0;
}

void sections_finish(void)
{
    struct bytes *out = section_begin();
    bytes_number(out, section_count);
    bytes_add(out, "\0\0", 3); /* No flags, no untraced processes, and the chunks' instructions. */
    section_end(SECTION_END);
    sections_flush();
    destination_close();
}

void sections_forget(void)
{
    unwritten.size = section_count = 0;
    has_header = false;
}
