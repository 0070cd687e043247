// The C++ programs take a file and a number of rounds.
#ifndef BENCH_INPUT_H
#define BENCH_INPUT_H

#include <cstdio>
#include <cstdlib>
#include <string>

struct Input {
    std::string text;
    long rounds;
};

inline Input read_input(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[1], "r") : nullptr;
    if (!file) {
        fprintf(stderr, "usage: %s FILE ROUNDS\n", argv[0]);
        exit(2);
    }
    Input input = {"", strtol(argv[2], nullptr, 10)};
    char block[4096];
    while (size_t size = fread(block, 1, sizeof block, file))
        input.text.append(block, size);
    fclose(file);
    return input;
}

#endif
