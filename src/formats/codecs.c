#include "formats/codecs.h"

#include "base/memory.h"

#include <bzlib.h>
#include <lz4frame.h>
#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum { GZIP_ONLY = 16, LONGEST_ZSTD_WINDOW_LOG = 31 };
#define XZ_MEMORY_LIMIT (UINT64_C(2) << 30)

static size_t in_size(const struct transfer *transfer)
{
    return (size_t)(transfer->in_end - transfer->in);
}

static size_t out_size(const struct transfer *transfer)
{
    return (size_t)(transfer->out_end - transfer->out);
}

static void *open_gzip(void)
{
    z_stream *stream = allocate(1, sizeof *stream);
    if (inflateInit2(stream, MAX_WBITS + GZIP_ONLY) != Z_OK)
        out_of_memory();
    return stream;
}

static const char *unpack_gzip(void *state, struct transfer *transfer)
{
    z_stream *stream = state;
    stream->next_in = transfer->in;
    stream->avail_in = (unsigned)in_size(transfer);
    stream->next_out = transfer->out;
    stream->avail_out = (unsigned)out_size(transfer);
    int status = inflate(stream, Z_NO_FLUSH);
    transfer->in = stream->next_in;
    transfer->out = stream->next_out;
    transfer->ended_frame = status == Z_STREAM_END;
    if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR)
        return NULL;
    return stream->msg ? stream->msg : zError(status);
}

static void close_gzip(void *state)
{
    inflateEnd(state);
    free(state);
}

static void *open_bzip2(void)
{
    bz_stream *stream = allocate(1, sizeof *stream);
    if (BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
        out_of_memory();
    return stream;
}

static const char *unpack_bzip2(void *state, struct transfer *transfer)
{
    bz_stream *stream = state;
    stream->next_in = (char *)transfer->in;
    stream->avail_in = (unsigned)in_size(transfer);
    stream->next_out = (char *)transfer->out;
    stream->avail_out = (unsigned)out_size(transfer);
    int status = BZ2_bzDecompress(stream);
    transfer->in = (const uint8_t *)stream->next_in;
    transfer->out = (uint8_t *)stream->next_out;
    transfer->ended_frame = status == BZ_STREAM_END;
    return status == BZ_OK || status == BZ_STREAM_END ? NULL : "bad bzip2 data";
}

static void close_bzip2(void *state)
{
    BZ2_bzDecompressEnd(state);
    free(state);
}

static void *open_xz(void)
{
    lzma_stream *stream = allocate(1, sizeof *stream);
    if (lzma_stream_decoder(stream, XZ_MEMORY_LIMIT, 0) != LZMA_OK)
        out_of_memory();
    return stream;
}

static const char *unpack_xz(void *state, struct transfer *transfer)
{
    lzma_stream *stream = state;
    stream->next_in = transfer->in;
    stream->avail_in = in_size(transfer);
    stream->next_out = transfer->out;
    stream->avail_out = out_size(transfer);
    lzma_ret status = lzma_code(stream, LZMA_RUN);
    transfer->in = stream->next_in;
    transfer->out = stream->next_out;
    transfer->ended_frame = status == LZMA_STREAM_END;
    if (status == LZMA_MEM_ERROR || status == LZMA_MEMLIMIT_ERROR)
        return "its xz dictionary is too large";
    return status == LZMA_OK || status == LZMA_STREAM_END || status == LZMA_BUF_ERROR
               ? NULL
               : "bad xz data";
}

static void close_xz(void *state)
{
    lzma_end(state);
    free(state);
}

static void *open_zstd(void)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        out_of_memory();
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, LONGEST_ZSTD_WINDOW_LOG);
    return context;
}

static const char *unpack_zstd(void *state, struct transfer *transfer)
{
    ZSTD_inBuffer in = {.src = transfer->in, .size = in_size(transfer)};
    ZSTD_outBuffer out = {.dst = transfer->out, .size = out_size(transfer)};
    size_t status = ZSTD_decompressStream(state, &out, &in);
    transfer->in += in.pos;
    transfer->out += out.pos;
    transfer->ended_frame = status == 0;
    return ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL;
}

static void close_zstd(void *state)
{
    ZSTD_freeDCtx(state);
}

static void *open_lz4(void)
{
    LZ4F_dctx *context;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)))
        out_of_memory();
    return context;
}

static const char *unpack_lz4(void *state, struct transfer *transfer)
{
    size_t used = in_size(transfer), made = out_size(transfer);
    size_t status = LZ4F_decompress(state, transfer->out, &made, transfer->in, &used, NULL);
    if (LZ4F_isError(status))
        return LZ4F_getErrorName(status);
    transfer->in += used;
    transfer->out += made;
    transfer->ended_frame = status == 0;
    return NULL;
}

static void close_lz4(void *state)
{
    LZ4F_freeDecompressionContext(state);
}

static const struct codec zstd = {"\x28\xb5\x2f\xfd", 4, open_zstd, unpack_zstd, close_zstd},
                          lz4 = {"\x04\x22\x4d\x18", 4, open_lz4, unpack_lz4, close_lz4},
                          gzip = {"\x1f\x8b\x08", 3, open_gzip, unpack_gzip, close_gzip},
                          bzip2 = {"BZh", 3, open_bzip2, unpack_bzip2, close_bzip2},
                          xz = {"\3757zXZ", 6, open_xz, unpack_xz, close_xz};

const struct codec *codec_of(const uint8_t *bytes, size_t size)
{
    static const struct codec *const codecs[] = {&zstd, &lz4, &gzip, &bzip2, &xz};
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (size >= codecs[i]->magic_size &&
            memcmp(bytes, codecs[i]->magic, codecs[i]->magic_size) == 0)
            return codecs[i];
    /* zstd and lz4 define the same skippable frame, so either can pass over it. */
    return size >= 4 && bytes[0] >> 4 == 5 && memcmp(bytes + 1, "\x2a\x4d\x18", 3) == 0 ? &zstd
                                                                                        : NULL;
}
