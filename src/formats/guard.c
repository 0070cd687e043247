#include "formats/guard.h"

#include "base/memory.h"
#include "base/output.h"
#include "formats/open.h"
#include "formats/opened_file.h"

#include <sys/stat.h>
#include <unistd.h>

struct guarded_input {
    struct stat status;
    const char *role;
};

struct guarded_output {
    char *path, *destination;
    struct stat status; /* Zeroed if there is no such file yet. */
};

static ARRAY(struct guarded_input) inputs;
static ARRAY(struct guarded_output) outputs;

static bool check_pair(const struct guarded_output *output, const struct guarded_input *input,
                       struct bough_error *error)
{
    return output->status.st_dev != input->status.st_dev ||
           output->status.st_ino != input->status.st_ino ||
           fail(error, "%s: is %s; choose another output path", output->path, input->role);
}

static bool add_input(const struct guarded_input *input, struct bough_error *error)
{
    if (!S_ISREG(input->status.st_mode))
        return true;
    *array_push(&inputs) = *input;
    for (size_t i = 0; i < outputs.count; i++)
        if (!check_pair(&outputs.items[i], input, error))
            return false;
    return true;
}

bool guard_input(const char *path, const char *role, struct bough_error *error)
{
    struct guarded_input input = {.role = role};
    char *file = holding_file(path);
    int found =
        strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &input.status) : stat(file, &input.status);
    free(file);
    return found != 0 || add_input(&input, error);
}

static bool check_output(const struct guarded_output *output, enum output_kind kind,
                         struct bough_error *error)
{
    for (size_t i = 0; i < inputs.count; i++)
        if (!check_pair(output, &inputs.items[i], error))
            return false;
    for (const struct guarded_output *other = outputs.items; other != output; other++)
        if (strcmp(other->destination, output->destination) == 0)
            return fail(error, "%s: is named for two outputs; give each its own", output->path);
    if (kind != OUTPUT_TRACE && output->status.st_size > 0 && holds_trace(output->destination))
        return fail(error, "%s: is a trace, which would be lost; choose another output path",
                    output->path);
    return true;
}

bool guard_output(const char *path, enum output_kind kind, struct bough_error *error)
{
    char *destination = output_destination(path);
    if (destination) {
        struct guarded_output *output = array_push(&outputs);
        *output = (struct guarded_output){.path = copy_string(path), .destination = destination};
        stat(destination, &output->status);
        if (!check_output(output, kind, error))
            return false;
    }
    return output_probe(path, error);
}
