#include "plugins/entry.h"

#include "base/text.h"
#include "plugins/source_text.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOOKS_FILE "cond_branch_predictor_interface.cc"
#define INCLUDE "#[ \t]*include[ \t]*\"([^\"]+)\""

enum { MOST_FILES = 500 };

static const char *const body_endings[] = {".cc", ".cpp", ".cxx", ".C", ".bpred"};
static const char *const header_endings[] = {".h", ".hpp", ".hh", ".hxx"};

static bool ends_in_any(const char *path, const char *const *endings, size_t count)
{
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < count; i++)
        if (strcmp(dot, endings[i]) == 0)
            return true;
    return false;
}

static bool is_body(const char *path)
{
    return ends_in_any(path, body_endings, COUNT_OF(body_endings));
}

bool is_cxx_file(const char *path)
{
    return is_body(path) || ends_in_any(path, header_endings, COUNT_OF(header_endings));
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* The file of that name in the folder of `path`, to free; or NULL. Links among folders are
 * followed, so that a file has one name. */
static char *file_beside(const char *path, const char *name)
{
    char *joined =
        format_string("%.*s%s", *name == '/' ? 0 : (int)(basename(path) - path), path, name);
    char *parent = format_string("%.*s.", (int)(basename(joined) - joined), joined);
    char *folder = is_file(joined) ? realpath(parent, NULL) : NULL;
    char *file = folder ? format_string("%s/%s", folder, basename(joined)) : NULL;
    free(folder);
    free(parent);
    free(joined);
    return file;
}

/* The first file that differs from `path` only in having one of these endings, to free; or NULL. */
static char *namesake(const char *path, const char *const *endings, size_t count)
{
    const char *name = basename(path), *dot = strrchr(name, '.');
    char *file = NULL;
    for (size_t i = 0; dot && !file && i < count; i++) {
        char *other = format_string("%.*s%s", (int)(dot - name), name, endings[i]);
        file = file_beside(path, other);
        free(other);
    }
    return file;
}

static char *code_in(const char *path)
{
    struct bough_error ignored;
    file_image image = {0};
    char *code =
        read_whole_file(path, &image, &ignored) ? without_comments(image.items) : copy_string("");
    free(image.items);
    return code;
}

static const struct interface *interface_in(const char *path)
{
    char *code = path && is_file(path) ? code_in(path) : NULL;
    const struct interface *interface = code ? interface_of(code) : NULL;
    free(code);
    return interface;
}

/* A kit's folder has one name for the entry. Any other must hold just one. */
static char *choose_in_folder(const char *folder, struct bough_error *error)
{
    static const char *const usual[] = {HOOKS_FILE, "predictor.h", "sim/predictor.h"};
    char *inside = format_string("%s/", folder), *chosen = NULL;
    for (size_t i = 0; !chosen && i < COUNT_OF(usual); i++)
        chosen = file_beside(inside, usual[i]);
    DIR *listing = chosen ? NULL : opendir(folder);
    size_t count = chosen != NULL;
    for (const struct dirent *item; listing && (item = readdir(listing));) {
        char *path = is_cxx_file(item->d_name) ? file_beside(inside, item->d_name) : NULL;
        if (interface_in(path) && count++ == 0)
            chosen = path;
        else
            free(path);
    }
    if (listing)
        closedir(listing);
    free(inside);
    if (count == 1)
        return chosen;
    error_set(error, "its folder holds %zu predictors; name the file of one", count);
    free(chosen);
    return NULL;
}

/* Takes over the path, which may be NULL. */
static bool add_file(struct entry *entry, char *path, bool is_compiled, struct bough_error *error)
{
    bool is_new = path != NULL;
    for (size_t i = 0; is_new && i < entry->files.count; i++)
        is_new = strcmp(entry->files.items[i].path, path) != 0;
    if (!is_new) {
        free(path);
        return true;
    }
    struct entry_file *file = array_push(&entry->files);
    *file = (struct entry_file){.path = path, .is_compiled = is_compiled};
    if (!read_whole_file(path, &file->image, error))
        return false;
    file->code = without_comments(file->image.items);
    return entry->files.count <= MOST_FILES || fail(error, "has over %d files", MOST_FILES);
}

static bool is_listed(const char *list, const char *name)
{
    char *padded = format_string(" %s ", list ? list : ""), *word = format_string(" %s ", name);
    bool found = strstr(padded, word);
    free(word);
    free(padded);
    return found;
}

/* An entry that was renamed still includes "predictor.h", and means itself. */
static bool means_main(const struct entry *entry, const char *name)
{
    const char *main = entry->files.items[entry->main].path;
    return strcmp(name, "predictor.h") == 0 && !is_body(main) &&
           strncmp(entry->interface->folder, "cbp201", strlen("cbp201")) == 0;
}

static bool add_included(struct entry *entry, size_t index, struct bough_error *error)
{
    const char *code = entry->files.items[index].code;
    bool ok = true;
    for (char *name; ok && (name = next_match(&code, INCLUDE, 1)); free(name)) {
        if (is_listed(entry->interface->emptied, name) || means_main(entry, name))
            continue;
        size_t before = entry->files.count;
        ok = add_file(entry, file_beside(entry->files.items[index].path, name), false, error);
        if (entry->files.count > before)
            entry->files.items[before].is_of_kit =
                entry->files.items[index].is_of_kit || is_listed(entry->interface->replaced, name);
    }
    return ok;
}

/* The main header has a body already if the user named one. */
static bool add_dependencies(struct entry *entry, bool has_body, struct bough_error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < entry->files.count; i++) {
        ok = add_included(entry, i, error);
        const struct entry_file *file = &entry->files.items[i];
        if (ok && !is_body(file->path) && !file->is_of_kit && !(i == entry->main && has_body))
            ok = add_file(entry, namesake(file->path, body_endings, COUNT_OF(body_endings)), true,
                          error);
    }
    return ok;
}

/* The file that defines the predictor, to free: the named one, its header, or one that it includes.
 * For the 2025 contest, that of the hooks if they use it. */
static char *find_main(const char *named)
{
    char *hooks = file_beside(named, HOOKS_FILE), *code = hooks ? code_in(hooks) : NULL;
    bool is_hooked = code && strstr(code, basename(named));
    free(code);
    if (is_hooked)
        return hooks;
    free(hooks);
    if (interface_in(named))
        return copy_string(named);
    char *main = namesake(named, header_endings, COUNT_OF(header_endings));
    const char *rest = code = code_in(named);
    while (!interface_in(main)) {
        free(main);
        char *name = next_match(&rest, INCLUDE, 1);
        main = name ? file_beside(named, name) : NULL;
        if (!name)
            break;
        free(name);
    }
    free(code);
    return main;
}

bool entry_find(struct entry *entry, const char *path, struct bough_error *error)
{
    *entry = (struct entry){0};
    char *named = is_file(path) ? file_beside("", path) : choose_in_folder(path, error);
    if (!named)
        return false;
    char *main = find_main(named);
    entry->interface = interface_in(main);
    bool has_body = is_body(named);
    bool ok = add_file(entry, main, false, error);
    ok = add_file(entry, named, has_body, error) && ok;
    if (!entry->interface)
        return fail(error, "holds no predictor for CBP2014, CBP2016, CBP2025, ChampSim or MBPlib; "
                           "for one of bough's own, name a .c or .so file");
    if (!ok || !add_dependencies(entry, has_body, error))
        return false;
    struct draft all;
    FILE *out = draft_begin(&all);
    for (size_t i = 0; i < entry->files.count; i++)
        fprintf(out, "%s\n", entry->files.items[i].is_of_kit ? "" : entry->files.items[i].code);
    entry->code = draft_finish(&all);
    return true;
}

void entry_free(struct entry *entry)
{
    for (size_t i = 0; i < entry->files.count; i++) {
        free(entry->files.items[i].path);
        free(entry->files.items[i].image.items);
        free(entry->files.items[i].code);
    }
    free(entry->files.items);
    free(entry->code);
}
