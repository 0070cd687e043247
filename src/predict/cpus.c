#include "predict/cpus.h"

#include <stddef.h>
#include <strings.h>

// clang-format off
const struct cpu cpus[] = {
    {.name = "default",
     .predictor = {4, {5, 14, 38, 100}, 12, 10, 32},
     .target_buffers = {{1024, 0}, {8192, 2}}, .instruction_kibibytes = 32,
     .width = 5, .window = 320, .scheduler = 96, .penalty = 17,
     .units = {4, 3, 2, 1, 3, 2, 2},
     .caches = {{32, 8, 5}, {1024, 16, 14}, {8192, 16, 50}}, .memory_latency = 300,
     .tlb_entries = 2048, .page_walk = 40},
    {.name = "skylake",
     .predictor = {3, {11, 29, 93}, 11, 9, 16},
     .target_buffers = {{128, 0}, {4096, 1}}, .instruction_kibibytes = 32,
     .width = 4, .window = 224, .scheduler = 97, .penalty = 14,
     .units = {4, 2, 1, 1, 3, 2, 2},
     .caches = {{32, 8, 4}, {1024, 16, 14}, {32768, 16, 70}}, .memory_latency = 300,
     .tlb_entries = 1536, .page_walk = 40},
    {.name = "golden-cove",
     .predictor = {4, {18, 34, 66, 194}, 11, 10, 20},
     .target_buffers = {{128, 0}, {12288, 1}}, .instruction_kibibytes = 32,
     .width = 6, .window = 512, .scheduler = 97, .penalty = 14,
     .units = {5, 3, 2, 1, 3, 2, 2},
     .caches = {{48, 12, 5}, {2048, 16, 16}, {32768, 16, 90}}, .memory_latency = 350,
     .tlb_entries = 2048, .page_walk = 40},
    {.name = "zen3",
     .predictor = {4, {5, 14, 38, 100}, 12, 9, 32},
     .target_buffers = {{1024, 0}, {6656, 3}}, .instruction_kibibytes = 32,
     .width = 6, .window = 256, .scheduler = 96, .penalty = 13,
     .units = {4, 3, 2, 1, 4, 2, 2},
     .caches = {{32, 8, 4}, {512, 8, 12}, {32768, 16, 46}}, .memory_latency = 350,
     .tlb_entries = 2048, .page_walk = 40},
    {.name = "zen4",
     .predictor = {4, {5, 14, 38, 100}, 12, 10, 32},
     .target_buffers = {{1536, 0}, {7168, 3}}, .instruction_kibibytes = 32,
     .width = 6, .window = 320, .scheduler = 96, .penalty = 13,
     .units = {4, 3, 2, 1, 4, 2, 2},
     .caches = {{32, 8, 4}, {1024, 8, 14}, {32768, 16, 50}}, .memory_latency = 350,
     .tlb_entries = 3072, .page_walk = 40},
    {0},
};
// clang-format on

const struct cpu *cpu_named(const char *name)
{
    for (const struct cpu *cpu = cpus; cpu->name; cpu++)
        if (strcasecmp(cpu->name, name) == 0)
            return cpu;
    return NULL;
}
