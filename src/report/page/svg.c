#include "report/page/svg.h"

#include "base/programs.h"
#include "base/say.h"
#include "base/scratch.h"
#include "base/text.h"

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

static void split_pictures(const char *text, size_t count, char **pictures)
{
    static const char last_tag[] = "</svg>";
    for (const char *end; count > 0 && (end = strstr(text, last_tag)); text = end, count--) {
        end += strlen(last_tag);
        text += strspn(text, "\n");
        *pictures++ = format_string("%.*s", (int)(end - text), text);
    }
}

/* Graphviz is slow to start, so it draws them all at once. */
void draw_svgs(const struct program *program, const struct function_flow *const *entries,
               size_t count, size_t most_blocks, char **pictures)
{
    FILE *graphs = open_scratch_stream(), *drawn = open_scratch_stream();
    char *text = NULL;
    for (size_t i = 0; graphs && i < count; i++)
        write_dot(graphs, program, entries[i], most_blocks, true);
    if (count > 0 && graphs && drawn && fseek(graphs, 0, SEEK_SET) == 0 && run_dot(graphs, drawn) &&
        fseek(drawn, 0, SEEK_SET) == 0 && getdelim(&text, &(size_t){0}, '\0', drawn) > 0)
        split_pictures(text, count, pictures);
    free(text);
    if (graphs)
        fclose(graphs);
    if (drawn)
        fclose(drawn);
}
