// RapidJSON: parses a file, checking its encoding, and prints it.
#include "input.h"

#include <rapidjson/prettywriter.h>
#include <rapidjson/reader.h>

int main(int argc, char **argv)
{
    Input input = read_input(argc, argv);
    size_t sum = 0;
    for (long round = 0; round < input.rounds; round++) {
        rapidjson::StringStream source(input.text.c_str());
        rapidjson::StringBuffer text;
        rapidjson::PrettyWriter<rapidjson::StringBuffer> writer(text);
        if (!rapidjson::Reader().Parse<rapidjson::kParseValidateEncodingFlag>(source, writer))
            return 1;
        sum += std::hash<std::string_view>()(text.GetString());
    }
    printf("%zu\n", sum);
}
