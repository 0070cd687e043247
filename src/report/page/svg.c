#include "report/page/svg.h"

#include "base/programs.h"
#include "base/say.h"
#include "base/scratch.h"

#include <fcntl.h>
#include <unistd.h>

static bool run_dot(FILE *graph, FILE *picture)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(graph), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(picture), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int status = run_program((char *[]){"dot", "-Tsvg", NULL}, &actions, environ);
    posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

/* NULL, with a warning the first time. */
static FILE *open_scratch_stream(void)
{
    static bool has_warned;
    struct bough_error error;
    int fd = open_scratch_file(NULL, &error);
    if (fd < 0 && !has_warned)
        say("warning: the page lacks its graphs: %s", error.message);
    has_warned |= fd < 0;
    return fd < 0 ? NULL : fdopen(fd, "w+");
}

char *draw_svg(const struct program *program, const struct function_flow *entry, size_t most_blocks)
{
    FILE *graph = open_scratch_stream(), *picture = open_scratch_stream();
    char *text = NULL;
    if (graph && picture) {
        write_dot(graph, program, entry, most_blocks, true);
        if (fseek(graph, 0, SEEK_SET) != 0 || !run_dot(graph, picture) ||
            fseek(picture, 0, SEEK_SET) != 0 || getdelim(&text, &(size_t){0}, '\0', picture) < 0) {
            free(text);
            text = NULL;
        }
    }
    if (graph)
        fclose(graph);
    if (picture)
        fclose(picture);
    return text;
}
