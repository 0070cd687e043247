#include "compiler/jobs.h"

#include "base/programs.h"
#include "base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNAL_STATUS = 128 };

static volatile sig_atomic_t ending_signal;

static void note_signal(int number)
{
    ending_signal = number;
    if (running_program)
        kill(running_program, number);
}

bool workshop_open(struct workshop *workshop, struct bough_error *error)
{
    static const int ending[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE};
    for (size_t i = 0; i < COUNT_OF(ending); i++)
        if (signal(ending[i], note_signal) == SIG_IGN)
            signal(ending[i], SIG_IGN);
    *workshop = (struct workshop){.folder = make_scratch_folder(error)};
    return workshop->folder;
}

void workshop_close(struct workshop *workshop)
{
    remove_scratch_folder(workshop->folder);
    interner_free(&workshop->strings);
    if (ending_signal) {
        signal(ending_signal, SIG_DFL);
        raise(ending_signal);
    }
}

const char *workshop_text(struct workshop *workshop, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    const char *kept = intern_string(&workshop->strings, text);
    free(text);
    return kept;
}

const char *workshop_file(struct workshop *workshop, const char *name)
{
    return workshop_text(workshop, "%s/%s", workshop->folder, name);
}

size_t job_find(const word_list *job, const char *word)
{
    for (size_t i = 1; i < job->count; i++)
        if (strcmp(job->items[i], word) == 0)
            return i;
    return 0;
}

const char *job_value(const word_list *job, const char *word)
{
    size_t place = job_find(job, word);
    return place && place + 1 < job->count ? job->items[place + 1] : NULL;
}

void job_add(word_list *job, ...)
{
    va_list words;
    va_start(words, job);
    for (const char *word; (word = va_arg(words, const char *));)
        *array_push(job) = word;
    va_end(words);
}

static bool spawn(const word_list *job, const posix_spawn_file_actions_t *actions,
                  char **environment, int *status, struct bough_error *error)
{
    *status = SIGNAL_STATUS + ending_signal;
    if (ending_signal)
        return true;
    char **words = allocate(job->count + 1, sizeof *words);
    memcpy(words, job->items, job->count * sizeof *words);
    int ending = run_program(words, actions, environment);
    free(words);
    if (ending < 0)
        return fail(error, "%s: cannot run it: %s; install it", job->items[0], strerror(errno));
    *status = WIFEXITED(ending) ? WEXITSTATUS(ending) : SIGNAL_STATUS + WTERMSIG(ending);
    return true;
}

bool job_run_with(const struct workshop *workshop, const word_list *job,
                  const struct redirection *streams, int *status, struct bough_error *error)
{
    for (size_t i = 0; workshop->is_verbose && i < job->count; i++)
        fprintf(stderr, i == 0 ? " \"%s\"%s" : " %s%s", job->items[i],
                i + 1 < job->count ? "" : "\n");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (streams->input)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, streams->input, O_RDONLY, 0);
    if (streams->errors)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, streams->errors,
                                         O_WRONLY | O_CREAT | O_TRUNC, 0600);
    bool ran = spawn(job, &actions, environ, status, error);
    posix_spawn_file_actions_destroy(&actions);
    return ran;
}

bool job_run(const struct workshop *workshop, const word_list *job, int *status,
             struct bough_error *error)
{
    return job_run_with(workshop, job, &(struct redirection){0}, status, error);
}

/* Each word is in double quotes, with a backslash before some characters. Works in place. */
static char *read_job(char *next, struct workshop *workshop, word_list *job)
{
    while (next[0] == ' ' && next[1] == '"') {
        char *word = next += 2, *end = word;
        for (; *next && *next != '"'; next++) {
            next += next[0] == '\\' && next[1];
            *end++ = *next;
        }
        next += *next != '\0';
        *end = '\0';
        *array_push(job) = intern_string(&workshop->strings, word);
    }
    return next;
}

static void read_plan(char *next, struct workshop *workshop, struct job_list *plan)
{
    while (*next) {
        bool is_job = next[0] == ' ' && next[1] == '"';
        if (is_job)
            next = read_job(next, workshop, array_push(&plan->jobs));
        int length = (int)strcspn(next, "\n");
        const char *line = workshop_text(workshop, "%.*s", length, next);
        next += length + (next[length] != '\0');
        if (is_job || strcmp(line, " (in-process)") == 0)
            continue;
        if (strncmp(line, "Target: ", strlen("Target: ")) == 0)
            plan->target = line + strlen("Target: ");
        bool is_error = strstr(line, "error: ");
        plan->has_errors |= is_error;
        job_add(is_error || strstr(line, "warning: ") || strstr(line, "note: ") ? &plan->messages
                                                                                : &plan->banner,
                line, NULL);
    }
}

/* As clang would decide it, were its standard error not a file while it plans. */
static bool wants_colour(void)
{
    const char *terminal = getenv("TERM"), *refusal = getenv("NO_COLOR");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0 &&
           !(refusal && *refusal);
}

bool job_list_make(struct job_list *plan, struct workshop *workshop, const word_list *command,
                   struct bough_error *error)
{
    *plan = (struct job_list){0};
    word_list question = {0}, environment = {0};
    job_add(&question, command->items[0], "-###", NULL);
    if (wants_colour())
        job_add(&question, "-fcolor-diagnostics", NULL);
    for (size_t i = 1; i < command->count; i++)
        job_add(&question, command->items[i], NULL);
    job_add(&environment, workshop_text(workshop, "TMPDIR=%s", workshop->folder), NULL);
    for (char **entry = environ; *entry; entry++)
        job_add(&environment, *entry, NULL);
    *array_push(&environment) = NULL;

    const char *path = workshop_file(workshop, "plan");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, path, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    int status;
    bool ran = spawn(&question, &actions, (char **)environment.items, &status, error);
    posix_spawn_file_actions_destroy(&actions);
    free(question.items);
    free(environment.items);

    FILE *file = ran ? fopen(path, "re") : NULL;
    char *text = NULL;
    size_t capacity = 0;
    if (file && getdelim(&text, &capacity, '\0', file) > 0)
        read_plan(text, workshop, plan);
    plan->has_errors |= status != 0;
    if (file)
        fclose(file);
    free(text);
    return ran;
}

void job_list_free(struct job_list *plan)
{
    for (size_t i = 0; i < plan->jobs.count; i++)
        free(plan->jobs.items[i].items);
    free(plan->jobs.items);
    free(plan->messages.items);
    free(plan->banner.items);
    *plan = (struct job_list){0};
}
