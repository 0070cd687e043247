#include "report/sources.h"

#include "base/text.h"
#include "symbols/debuginfod.h"
#include "symbols/elf_file.h"
#include "symbols/source_files.h"
#include "trace/catalog.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MISSING "is missing or unreadable"

enum { LARGEST_SOURCE = 64 << 20, LONGEST_QUOTE = 160 };

static bool is_newer_than(const struct stat *source, const char *path)
{
    struct stat other;
    if (stat(path, &other) != 0 || !S_ISREG(other.st_mode))
        return false;
    return source->st_mtim.tv_sec != other.st_mtim.tv_sec
               ? source->st_mtim.tv_sec > other.st_mtim.tv_sec
               : source->st_mtim.tv_nsec > other.st_mtim.tv_nsec;
}

static bool is_newer_than_run(const struct stat *source, const struct subject *subject)
{
    const char *started = subject_note(subject, "started");
    struct tm time = {0};
    return started && strptime(started, NOTE_TIME_FORMAT, &time) &&
           source->st_mtim.tv_sec > timegm(&time);
}

/* DWARF's checksums of sources are optional and libdw does not give them, so this goes by dates,
 * as gdb does. The run's date still tells once the module has been rebuilt and the trace copied. */
static bool has_changed(const struct subject *subject, const struct stat *source, uint32_t site)
{
    const struct bough_module *module =
        bough_reader_module(subject->reader, subject_site(subject, site)->module);
    return is_newer_than_run(source, subject) || is_newer_than(source, subject->name) ||
           (module && is_newer_than(source, module->path));
}

/* Compilers end a line at LF, CRLF or a lone CR, and skip a byte order mark. */
static void split_lines(struct source_file *file, size_t size)
{
    char *next = file->text, *end = file->text + size;
    if (strncmp(next, "\xef\xbb\xbf", 3) == 0)
        next += 3;
    while (next < end) {
        *array_push(&file->lines) = next;
        while (next < end && *next != '\n' && *next != '\r')
            next++;
        size_t ending = next[0] == '\r' && next[1] == '\n' ? 2 : 1;
        *next = '\0';
        next += MIN(ending, (size_t)(end - next));
    }
}

/* Closes the file. */
static const char *load(struct source_file *file, int fd)
{
    struct stat status;
    bool is_there = fstat(fd, &status) == 0;
    const char *problem = is_there && status.st_size > LARGEST_SOURCE ? "is over 64 MB" : MISSING;
    if (is_there && status.st_size <= LARGEST_SOURCE) {
        file->text = allocate((size_t)status.st_size + 1, 1);
        if (pread(fd, file->text, (size_t)status.st_size, 0) == status.st_size) {
            split_lines(file, (size_t)status.st_size);
            problem = NULL;
        }
    }
    close(fd);
    return problem;
}

/* An instrumented program carries its sources' names in tables of its own, without DWARF. */
static bool instrumented_file_names(const char *program, const char *path)
{
    static const char mark[] = "BOUGH_TRACE_FORMAT";
    int fd = open_regular_file(program);
    struct stat status;
    size_t size = fd >= 0 && fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    bool names = bytes != MAP_FAILED && memmem(bytes, size, mark, sizeof mark) &&
                 memmem(bytes, size, path, strlen(path) + 1);
    if (bytes != MAP_FAILED)
        munmap(bytes, size);
    if (fd >= 0)
        close(fd);
    return names;
}

static bool is_vouched_for(const struct subject *subject, const char *path, uint32_t site)
{
    const struct bough_module *module =
        bough_reader_module(subject->reader, subject_site(subject, site)->module);
    if (module && !*module->build_id)
        return instrumented_file_names(module->path, path);
    const struct bough_frame *frame =
        locator_frame_near(subject->locator, site, locator_address(subject->locator, site).address);
    while (frame && strcmp(frame->file, path) != 0)
        frame = frame->inlined_at;
    return frame != NULL;
}

/* Dates say nothing of a file in a mapped folder, which may be a fresh checkout. */
static const char *open_local(const struct sources *sources, const char *path, uint32_t site,
                              int *fd)
{
    bool stays_inside = false;
    *fd = open_mapped_source(path, &stays_inside);
    bool is_mapped = *fd >= 0;
    *fd = is_mapped ? *fd : open_regular_file(path);
    struct stat status;
    if (*fd < 0 || fstat(*fd, &status) != 0)
        return MISSING;
    if (sources->only_vouched && !(is_mapped && stays_inside) &&
        !is_vouched_for(sources->subject, path, site))
        return "is left out, since the program that names it is gone or was rebuilt";
    return !is_mapped && has_changed(sources->subject, &status, site)
               ? "has changed since the program was built"
               : NULL;
}

static const char *find_and_load(const struct sources *sources, struct source_file *file,
                                 const char *path, uint32_t site)
{
    int fd;
    const char *problem = open_local(sources, path, site, &fd);
    if (!problem)
        return load(file, fd);
    if (fd >= 0)
        close(fd);
    const struct bough_module *module =
        bough_reader_module(sources->subject->reader, subject_site(sources->subject, site)->module);
    fd = module ? fetch_source_file(module->build_id, path) : -1;
    return fd >= 0 ? load(file, fd) : problem;
}

const struct source_file *sources_get(struct sources *sources, const char *path, uint32_t site)
{
    char *key = format_string("%u %s", subject_site(sources->subject, site)->module, path);
    bool is_new;
    uint32_t id = intern(&sources->paths, key, strlen(key), &is_new);
    free(key);
    if (is_new) {
        struct source_file *file = *array_push(&sources->files) = allocate(1, sizeof *file);
        file->problem = find_and_load(sources, file, path, site);
    }
    return sources->files.items[id];
}

char *sources_quote(struct sources *sources, const char *path, uint32_t line, uint32_t site)
{
    const struct source_file *file = sources_get(sources, path, site);
    if (file->problem)
        return format_string("(%s %s)", base_name(path), file->problem);
    if (line == 0 || line > file->lines.count)
        return format_string("(%s has no line %u, so it has changed)", base_name(path), line);
    const char *text = file->lines.items[line - 1];
    text += strspn(text, " \t");
    size_t size = text_fit(text, LONGEST_QUOTE);
    char *quote = format_string("%.*s%s", (int)size, text, text[size] ? "…" : "");
    for (char *tab = quote; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return quote;
}

void sources_free(struct sources *sources)
{
    for (size_t i = 0; i < sources->files.count; i++) {
        free(sources->files.items[i]->text);
        free(sources->files.items[i]->lines.items);
        free(sources->files.items[i]);
    }
    free(sources->files.items);
    interner_free(&sources->paths);
}
