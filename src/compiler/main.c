/* bough-compiler COMMAND WORD...: what `bough cc`, `bough c++` and `bough rewrite` become. */
#include "base/say.h"
#include "compiler/driver.h"
#include "compiler/rewrite.h"
#include "formats/guard.h"

enum { EXIT_BAD_INPUT = 2 };

static bool take_files(const word_list *words, struct rewriting *files, struct bough_error *error)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        if ((strcmp(word, "-o") == 0 || strcmp(word, "--output") == 0) && i + 1 < words->count)
            files->output = words->items[++i];
        else if (word[0] == '-' && word[1])
            return fail(error, "'%s' is not an option of rewrite, or lacks its value", word);
        else if (files->input)
            return fail(error, "rewrite reads one file, but '%s' is a second", word);
        else
            files->input = word;
    }
    return (files->input && files->output) ||
           fail(error, "name the bitcode to read, and with -o the file to write");
}

static bool rewrite(const struct rewriting *files, const struct settings *settings,
                    struct bough_error *error)
{
    return guard_input(files->input, "the bitcode being read", error) &&
           (!settings->profile || guard_input(settings->profile, "the profile", error)) &&
           guard_output(files->output, OUTPUT_OTHER, error) &&
           rewrite_bitcode(files, settings, error);
}

static int run(const char *command, char **words, struct settings *settings)
{
    struct bough_error error;
    struct rewriting files = {0};
    bool rewrites = strcmp(command, "rewrite") == 0;
    if (!settings_parse(settings, words, &error) ||
        (rewrites && !take_files(&settings->rest, &files, &error))) {
        say("%s; see 'bough %s --help'", error.message, command);
        return EXIT_BAD_INPUT;
    }
    int status = EXIT_SUCCESS;
    if (rewrites ? rewrite(&files, settings, &error)
                 : drive_clang(strcmp(command, "c++") == 0, settings, &status, &error))
        return status;
    say("%s", error.message);
    return EXIT_BAD_INPUT;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        say("this program is run by 'bough cc', 'bough c++' and 'bough rewrite'");
        return EXIT_BAD_INPUT;
    }
    struct settings settings;
    int status = run(argv[1], argv + 2, &settings);
    settings_free(&settings);
    return status;
}
