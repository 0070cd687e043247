// libstdc++'s regular expressions: counts the matches of several in a text.
#include "input.h"

#include <regex>

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): the patterns are valid.
{
    Input input = read_input(argc, argv);
    for (const char *pattern :
         {"[A-Z][a-z]+ [a-z]+ing", "(copy|work|licen[sc]e)s?\\b", "\\d+\\.\\s+\\w+"}) {
        std::regex expression(pattern);
        long matches = 0;
        for (long round = 0; round < input.rounds; round++)
            matches += std::distance(
                std::sregex_iterator(input.text.begin(), input.text.end(), expression),
                std::sregex_iterator());
        printf("%ld\n", matches);
    }
}
