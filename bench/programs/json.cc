// nlohmann/json: parses a file, prints it, and throws on its first half.
#include "input.h"

#include <nlohmann/json.hpp>

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): a bad file should end it.
{
    Input input = read_input(argc, argv);
    size_t sum = 0;
    for (long round = 0; round < input.rounds; round++) {
        sum += std::hash<std::string>()(nlohmann::json::parse(input.text).dump(2));
        try {
            sum += nlohmann::json::parse(input.text.substr(0, input.text.size() / 2)).size();
        } catch (const nlohmann::json::parse_error &error) {
            sum += error.byte;
        }
    }
    printf("%zu\n", sum);
}
