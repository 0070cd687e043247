#include "formats/recognise.h"

#include "formats/columns.h"

#include <fnmatch.h>

#define FORMAT_NAMES                                                                               \
    "bough, text, ucsd7, ucsd-binary, micro-ops, halt, bt9, sbbt, champsim, cloudsuite, cbp2025, " \
    "cbp-ng, cbp2014, cbp2 or drmemtrace"

/* Those with a magic number come first, and the weakest test last. */
static const struct format *const formats[] = {
    &sbbt_format,     &bt9_format,        &cbp_ng_format,    &drmemtrace_format,  &halt_format,
    &text_format,     &ucsd7_format,      &micro_ops_format, &columns_format,     &cbp2025_format,
    &champsim_format, &cloudsuite_format, &cbp2014_format,   &ucsd_binary_format, &cbp2_format,
};

static const struct format *format_named(struct text_span name)
{
    if (field_is(name, "ncsu") || field_is(name, "ucsd"))
        return &text_format;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (field_is(name, formats[i]->name))
            return formats[i];
    return NULL;
}

bool format_request_parse(struct format_request *request, const char *description,
                          struct bough_error *error)
{
    static const char decimal[] = ":decimal";
    *request = (struct format_request){0};
    if (!description)
        return true;
    const char *rest = strchrnul(description, ':');
    struct text_span name = {(const uint8_t *)description, (const uint8_t *)rest};
    request->format = format_named(name);
    request->is_native = field_is(name, "bough");
    if (!request->format && !request->is_native && (rest > description || !*rest))
        return fail_as(BOUGH_ERROR_USAGE, error, "unknown trace format \"%.*s\"; use " FORMAT_NAMES,
                       (int)(rest - description), description);
    request->text.radix = request->format ? RADIX_HEX : RADIX_UNSAID;
    if (strncmp(rest, decimal, strlen(decimal)) == 0) {
        request->text.radix = RADIX_DECIMAL;
        rest += strlen(decimal);
    }
    request->text.columns = *rest ? rest + 1 : NULL;
    if ((request->text.columns || request->text.radix == RADIX_DECIMAL) &&
        (request->is_native || (request->format && request->format != &text_format)))
        return fail_as(BOUGH_ERROR_USAGE, error,
                       "--columns and --decimal are for text; drop them, or --from");
    return !request->text.columns ||
           columns_parse(&(struct columns){0}, request->text.columns, error);
}

/* Files that people take for traces. Each pattern is matched against the first lines. */
static const struct {
    const char *pattern, *verdict;
} impostors[] = {
    {"*0x*/0x*/[PM-]/*",
     "perf's branch stacks, which are samples and not a stream; use bough record"},
    {"PERFILE2*", "a perf.data file, which holds samples and not a stream; use bough record"},
    {"Trace [0-9]*0x* \\[*",
     "QEMU's log of blocks, which does not tell the branches' outcomes; build "
     "with bough cc --instrument"},
    {"I  [0-9a-f]*,[0-9]*", "Valgrind Lackey's log of addresses, which does not tell which are "
                            "branches; use bough record"},
    {"[rwRW][ \t][0-9a-fA-F]*", "a cache trace, of reads and writes; find the branch trace"},
    {"gem5*", "a gem5 trace, which bough does not read; print its branches as text"},
    {"ZSTF*", "an STF trace, which bough does not read; print its branches as text"},
    {"SIFT*", "a Sniper trace, which bough does not read; print its branches as text"},
    {"\177ELF*", "a program; trace it with bough record"},
    {"7z\xbc\xaf*", "a 7-Zip archive, which bough does not open; unpack it"},
    {"Rar!*", "a RAR archive, which bough does not open; unpack it"},
    {"version https://git-lfs*", "a pointer of Git LFS; fetch the trace with git lfs pull"},
    {"<![Dd][Oo][Cc][Tt][Yy][Pp][Ee] *", "a web page; fetch the raw file"},
    {"\xff\xfe*", "UTF-16 text; save it as UTF-8 or ASCII"},
    {"\xfe\xff*", "UTF-16 text; save it as UTF-8 or ASCII"},
};

static const char *name_impostor(struct text_span text)
{
    enum { LINES_TRIED = 8, LONGEST_TRIED = 120 };
    bool is_text = !memchr(text.next, 0, (size_t)(text.end - text.next));
    for (int tried = 0; tried < (is_text ? LINES_TRIED : 1); tried++) {
        struct text_span line = cut_line(&text);
        char start[LONGEST_TRIED + 1] = "";
        memcpy(start, line.next, MIN((size_t)(line.end - line.next), LONGEST_TRIED));
        for (size_t i = 0; i < COUNT_OF(impostors); i++)
            if (fnmatch(impostors[i].pattern, start, 0) == 0)
                return impostors[i].verdict;
    }
    return NULL;
}

static void explain_unrecognised(const struct input *input, size_t size, struct bough_error *error)
{
    struct text_span text = {input->next, input->next + size};
    const char *verdict = name_impostor(text);
    if (verdict)
        error_set(error, "%s: is %s", input->name, verdict);
    else if (!memchr(text.next, 0, size))
        fail_on_line(input, 1, cut_line(&text),
                     "a trace, such as lines of a hex address and T or N (or give --columns)",
                     error);
    else
        input_fail(input, error, "not a trace in a known format; if it is one, give --from with %s",
                   FORMAT_NAMES);
    error_classify(error, verdict ? BOUGH_ERROR_UNSUPPORTED : BOUGH_ERROR_UNKNOWN_FORMAT);
}

static bool is_doubtful_impostor(const uint8_t *start, size_t size)
{
    return name_impostor((struct text_span){start, start + size}) &&
           columns_infer(&(struct columns){0}, sample_of(start, size)) != COLUMNS_SETTLED;
}

static bool is_plain_text(const struct format *format)
{
    return format == &text_format || format == &ucsd7_format || format == &halt_format ||
           format == &micro_ops_format;
}

/* "text" is read by the quick reader of two columns where that can, and else by the general one. */
const struct format *recognise_format(const struct format_request *request,
                                      const struct input *input, struct bough_error *error)
{
    const uint8_t *start = input->next;
    size_t size = MIN(input_available(input), INPUT_MAX_WANTED);
    bool is_described = request->text.columns || request->text.radix == RADIX_DECIMAL;
    if (request->format == &text_format &&
        (is_described ||
         (!text_format.recognise(start, size) && columns_format.recognise(start, size))))
        return &columns_format;
    if (request->format)
        return request->format;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i] == &columns_format && request->text.columns && !memchr(start, 0, size))
            return &columns_format;
        if (formats[i] == &columns_format && is_doubtful_impostor(start, size))
            continue;
        if (!(is_described && is_plain_text(formats[i])) && formats[i]->recognise(start, size))
            return formats[i];
    }
    explain_unrecognised(input, size, error);
    return NULL;
}
