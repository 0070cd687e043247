// RapidJSON: parses a file, checking its encoding, and prints it.
#include "input.h"

#include <rapidjson/document.h>
#include <rapidjson/prettywriter.h>

int main(int argc, char **argv)
{
    Input input = read_input(argc, argv);
    size_t sum = 0;
    for (long round = 0; round < input.rounds; round++) {
        rapidjson::Document document;
        if (document.Parse<rapidjson::kParseValidateEncodingFlag>(input.text.c_str())
                .HasParseError())
            return 1;
        rapidjson::StringBuffer text;
        rapidjson::PrettyWriter<rapidjson::StringBuffer> writer(text);
        document.Accept(writer);
        sum += std::hash<std::string_view>()(text.GetString());
    }
    printf("%zu\n", sum);
}
