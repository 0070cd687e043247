#include "tune/workspace.h"

#include "base/scratch.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { MOST_FILES = 200000, MOST_GIGABYTES = 4, PIECE = 64 << 10 };

static bool fail_on(const char *path, struct bough_error *error)
{
    return fail(error, "%s: %s", path, strerror(errno));
}

static void make_parents(const char *path)
{
    char *copy = copy_string(path);
    for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(copy, S_IRWXU);
        *slash = '/';
    }
    free(copy);
}

bool copy_file(const char *from, const char *to, mode_t mode, struct bough_error *error)
{
    int in = open(from, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return fail_on(from, error);
    if (unlink(to) != 0)
        make_parents(to);
    int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    ssize_t sent = out < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(out, in, NULL, INT_MAX);
    bool done = sent == 0 || fail_on(to, error);
    close(in);
    return (out < 0 || close(out) == 0 || fail_on(to, error)) && done;
}

uint64_t digest_file(const char *path)
{
    FILE *file = fopen(path, "re");
    uint64_t piece[1 + PIECE / sizeof(uint64_t)] = {0}; /* The digest so far, and then bytes. */
    for (size_t size; file && (size = fread(piece + 1, 1, PIECE, file)) > 0;)
        piece[0] = hash_bytes(piece, sizeof *piece + size);
    if (file)
        fclose(file);
    return piece[0];
}

static bool holds(const char *folder, const char *name)
{
    char *path = format_string("%s/%s", folder, name);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

/* CMake's and Meson's files name the user's folder, and a build by them would write there. Such a
 * folder, and each below it, is marked in its `fts_number`. */
static bool is_left_out(const struct workspace *workspace, FTSENT *entry)
{
    static const char *const configured[] = {"CMakeCache.txt", "CMakeFiles",  "cmake_install.cmake",
                                             "Makefile",       "build.ninja", "meson-private"};
    bool is_in_build_folder = entry->fts_level > 0 && entry->fts_parent->fts_number;
    if (entry->fts_info == FTS_D)
        entry->fts_number = is_in_build_folder || holds(entry->fts_path, "CMakeCache.txt") ||
                            holds(entry->fts_path, "meson-private");
    for (size_t i = 0; is_in_build_folder && i < COUNT_OF(configured); i++)
        if (strcmp(entry->fts_name, configured[i]) == 0)
            return true;
    return strcmp(entry->fts_name, ".git") == 0 || strcmp(entry->fts_path, workspace->scratch) == 0;
}

static const char *relative_path(const FTSENT *entry, const char *root)
{
    return entry->fts_path + strlen(root) + (strcmp(root, "/") != 0);
}

static FTS *begin_walk(char *root)
{
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        out_of_memory();
    return walk;
}

static bool list_source(struct workspace *workspace, struct bough_error *error)
{
    FTS *walk = begin_walk(workspace->source);
    bool fits = true;
    for (FTSENT *entry; fits && (entry = fts_read(walk));) {
        int kind = entry->fts_info;
        if (kind != FTS_D && kind != FTS_F && kind != FTS_SL)
            continue;
        if (is_left_out(workspace, entry)) {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_level > 0 && (kind != FTS_F || access(entry->fts_path, R_OK) == 0)) {
            intern_string(&workspace->paths, relative_path(entry, workspace->source));
            *array_push(&workspace->files) = *entry->fts_statp;
            workspace->bytes += (uint64_t)entry->fts_statp->st_size;
        }
        fits = workspace->files.count <= MOST_FILES && workspace->bytes >> 30 < MOST_GIGABYTES;
    }
    fts_close(walk);
    return fits || fail(error,
                        "%s: holds over %d files or %d GB, and tune works in a copy of it; run it "
                        "from a smaller folder",
                        workspace->source, MOST_FILES, MOST_GIGABYTES);
}

bool workspace_open(struct workspace *workspace, struct bough_error *error)
{
    *workspace = (struct workspace){.source = getcwd(NULL, 0)};
    if (!workspace->source)
        return fail_on(".", error);
    char *scratch = make_scratch_folder(error);
    if (!scratch)
        return false;
    if (!(workspace->scratch = realpath(scratch, NULL)))
        out_of_memory();
    free(scratch);
    workspace->root = format_string("%s/work", workspace->scratch);
    return list_source(workspace, error) && workspace_reset(workspace, error);
}

void workspace_close(struct workspace *workspace)
{
    remove_scratch_folder(workspace->scratch);
    free(workspace->source);
    free(workspace->root);
    interner_free(&workspace->paths);
    free(workspace->files.items);
}

static bool is_compiled(const char *path)
{
    static const char magics[][4] = {"\177ELF", "!<ar", "!<th", "BC\xc0\xde"};
    char start[sizeof *magics] = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && read(fd, start, sizeof start) == sizeof start;
    if (fd >= 0)
        close(fd);
    for (size_t i = 0; is_read && i < COUNT_OF(magics); i++)
        if (memcmp(start, magics[i], sizeof start) == 0)
            return true;
    return false;
}

/* A link leads to the same file as before, or to its copy. */
static bool copy_link(const struct workspace *workspace, const char *from, const char *to)
{
    char *target = realpath(from, NULL);
    char *redirected = target ? workspace_redirect(workspace, target) : NULL;
    bool done = !target || symlink(redirected, to) == 0;
    free(target);
    free(redirected);
    return done;
}

static bool copy_entry(struct workspace *workspace, uint32_t id, struct bough_error *error)
{
    const char *path = interner_key(&workspace->paths, id);
    char *from = format_string("%s/%s", workspace->source, path);
    char *to = format_string("%s/%s", workspace->root, path);
    struct stat *status = &workspace->files.items[id];
    bool done;
    if (S_ISDIR(status->st_mode)) {
        done = mkdir(to, S_IRWXU) == 0 || fail_on(to, error);
    } else if (S_ISLNK(status->st_mode)) {
        done = copy_link(workspace, from, to) || fail_on(to, error);
    } else {
        struct timespec time = is_compiled(from) ? (struct timespec){.tv_sec = 1} : status->st_mtim;
        /* A file that has gone since it was listed is not missed. */
        done = access(from, F_OK) != 0 ||
               (copy_file(from, to, status->st_mode & ACCESSPERMS, error) &&
                ((utimensat(AT_FDCWD, to, (struct timespec[]){time, time}, 0) == 0 &&
                  stat(to, status) == 0) ||
                 fail_on(to, error)));
    }
    if (done && access(to, F_OK) != 0)
        status->st_nlink = 0;
    free(from);
    free(to);
    return done;
}

bool workspace_reset(struct workspace *workspace, struct bough_error *error)
{
    remove_scratch_folder(copy_string(workspace->root));
    bool done = mkdir(workspace->root, S_IRWXU) == 0 || fail_on(workspace->root, error);
    for (uint32_t id = 0; done && id < workspace->files.count; id++)
        done = copy_entry(workspace, id, error);
    return done;
}

static bool is_unchanged(const struct stat *old, const struct stat *now)
{
    return old->st_size == now->st_size && old->st_mtim.tv_sec == now->st_mtim.tv_sec &&
           old->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

/* Sums do not depend on the order of a walk. Each listed file's name is added, and taken away again
 * if it is found. */
uint64_t workspace_changes(const struct workspace *workspace, const char *ignored)
{
    const char *skipped = strncmp(ignored, workspace->root, strlen(workspace->root)) == 0
                              ? ignored + strlen(workspace->root) + 1
                              : "";
    uint64_t digest = 0;
    for (uint32_t id = 0; id < workspace->files.count; id++) {
        const char *path = interner_key(&workspace->paths, id);
        const struct stat *status = &workspace->files.items[id];
        if (S_ISREG(status->st_mode) && status->st_nlink > 0 && strcmp(path, skipped) != 0)
            digest += hash_bytes(path, strlen(path));
    }
    FTS *walk = begin_walk(workspace->root);
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_F || strcmp(entry->fts_path, ignored) == 0)
            continue;
        const char *path = relative_path(entry, workspace->root);
        uint32_t id = interner_find(&workspace->paths, path, strlen(path));
        uint64_t name = hash_bytes(path, strlen(path));
        if (id != INTERNER_ABSENT && is_unchanged(&workspace->files.items[id], entry->fts_statp))
            digest -= name;
        else
            digest += hash_bytes((uint64_t[]){name, digest_file(entry->fts_path)}, 2 * sizeof name);
    }
    fts_close(walk);
    return digest;
}

static bool continues_name(char letter)
{
    return isalnum((unsigned char)letter) || (letter && strchr("._-+", letter));
}

char *workspace_redirect(const struct workspace *workspace, const char *text)
{
    char *result = copy_string("");
    size_t length = strlen(workspace->source);
    for (const char *found; (found = strstr(text, workspace->source)); text = found + length) {
        char *longer =
            format_string("%s%.*s%s", result, (int)(found - text), text,
                          continues_name(found[length]) ? workspace->source : workspace->root);
        free(result);
        result = longer;
    }
    char *whole = format_string("%s%s", result, text);
    free(result);
    return whole;
}
