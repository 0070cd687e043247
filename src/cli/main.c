#include "cli/command.h"
#include "cli/messages.h"

#include <string.h>

static int print_overview(void)
{
    puts("Usage: bough COMMAND [OPTION...] [TRACE]\n"
         "Records, analyses and simulates programs' branches.\n\n"
         "Commands:");
    for (const struct command *const *command = commands; *command; command++)
        printf("  %-13s%s\n", (*command)->name, (*command)->summary);
    puts("\nExamples:\n"
         "  bough run -- ./app input.txt   record a program and report on its branches\n"
         "  bough phases                   look further into the trace that it left\n\n"
         "'bough COMMAND --help' describes a command; 'bough --version' gives the version.");
    return finish_output();
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_message("no command given; 'bough --help' lists them");
        return EXIT_BAD_INPUT;
    }
    const char *word = argv[1];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        return print_overview();
    if (strcmp(word, "--version") == 0) {
        puts("bough " BOUGH_VERSION);
        return finish_output();
    }
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp(word, (*command)->name) == 0)
            return run_command(*command, argc - 1, argv + 1);
    print_message("'%s' is not a command; 'bough --help' lists them", word);
    return EXIT_BAD_INPUT;
}
