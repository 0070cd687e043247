#include "report/page/page.h"

#include "base/memory.h"
#include "base/text.h"

#include <zlib.h>

/* Embedded by cmake/page.cmake. The library is empty if it was not found. */
extern const char page_chart_library[], page_style[], page_modules[];

/* Less data is left as it is, so that one can see what a page gives away. */
enum { MOST_PLAIN_BYTES = 2000000, PRECISION = 12 };

bool page_open(struct output *page, const char *path, struct bough_error *error)
{
    *page = (struct output){.fd = -1};
    if (!*page_chart_library)
        return fail(error, "%s: this build has no charts; install libjs-chart.js and build again",
                    path);
    return output_open(page, path, error);
}

static void write_base64(FILE *out, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t i = 0; i < size; i += 3) {
        uint32_t group = 0;
        for (size_t k = 0; k < 3; k++)
            group = group << 8 | (i + k < size ? bytes[i + k] : 0);
        for (size_t k = 0; k < 4; k++)
            putc_unlocked(i + k <= size ? digits[group >> (18 - 6 * k) & 63] : '=', out);
    }
}

static void write_data(FILE *out, const char *json)
{
    enum { QUICK_LEVEL = 4 };
    size_t size = strlen(json);
    uLongf packed_size = compressBound(size);
    uint8_t *packed = allocate(packed_size, 1);
    if (size > MOST_PLAIN_BYTES &&
        compress2(packed, &packed_size, (const uint8_t *)json, size, QUICK_LEVEL) == Z_OK) {
        fputs("<script id=\"data\" type=\"application/zlib\">", out);
        write_base64(out, packed, packed_size);
    } else {
        fputs("<script id=\"data\" type=\"application/json\">", out);
        /* A '<' stands only inside strings, where its escape cannot end the element. */
        for (; *json; json++)
            *json == '<' ? fputs("\\u003c", out) : putc_unlocked(*json, out);
    }
    fputs("</script>\n", out);
    free(packed);
}

/* Modules in one file can import each other only through addresses that hold their text. */
static void write_modules(FILE *out)
{
    fputs("<script type=\"importmap\">{\"imports\": {", out);
    for (const char *name = page_modules; *name;) {
        const char *text = name + strlen(name) + 1;
        fprintf(out, "%s\n\"%s\": \"data:text/javascript;base64,", name == page_modules ? "" : ",",
                name);
        write_base64(out, (const uint8_t *)text, strlen(text));
        fputc('"', out);
        name = text + strlen(text) + 1;
    }
    fputs("}}</script>\n", out);
}

bool page_write(struct output *page, const char *main_module, json_t *data,
                struct bough_error *error)
{
    struct draft draft, json;
    json_dumpf(data, draft_begin(&json),
               JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(PRECISION));
    json_decref(data);
    FILE *out = draft_begin(&draft);
    fprintf(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<title>bough</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>\n%s</style>\n<body>\n"
        "<noscript>This page needs JavaScript. It loads nothing from the network.</noscript>\n",
        page_style);
    char *text = draft_finish(&json);
    write_data(out, text);
    free(text);
    write_modules(out);
    fprintf(out,
            "<script>\n%s\n</script>\n<script type=\"module\">import \"%s\";</script>\n</html>\n",
            page_chart_library, main_module);
    text = draft_finish(&draft);
    bool done = output_write(page, text, draft.size, error) && output_publish(page, error);
    free(text);
    return done;
}
