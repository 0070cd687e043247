#include "record/x86/features.h"

#include "base/memory.h"
#include "base/text.h"

#include <cpuid.h>

enum { EAX, EBX, ECX, EDX, NO_LEVEL = 5 };
#define EXTENDED 0x80000000u

/* Those of the psABI's levels, and others by which libraries choose their code. */
static const struct feature {
    const char *name;
    uint32_t leaf;
    uint8_t word, bit, level;
} features[] = {
    // clang-format off
    {"fpu", 1, EDX, 0, 1}, {"tsc", 1, EDX, 4, 1}, {"cx8", 1, EDX, 8, 1}, {"cmov", 1, EDX, 15, 1},
    {"clflush", 1, EDX, 19, 1}, {"mmx", 1, EDX, 23, 1}, {"fxsr", 1, EDX, 24, 1}, {"sse", 1, EDX, 25, 1},
    {"sse2", 1, EDX, 26, 1}, {"syscall", EXTENDED + 1, EDX, 11, 1}, {"nx", EXTENDED + 1, EDX, 20, 1},
    {"lm", EXTENDED + 1, EDX, 29, 1},
    {"sse3", 1, ECX, 0, 2}, {"ssse3", 1, ECX, 9, 2}, {"cx16", 1, ECX, 13, 2}, {"sse4_1", 1, ECX, 19, 2},
    {"sse4_2", 1, ECX, 20, 2}, {"popcnt", 1, ECX, 23, 2}, {"lahf", EXTENDED + 1, ECX, 0, 2},
    {"fma", 1, ECX, 12, 3}, {"movbe", 1, ECX, 22, 3}, {"xsave", 1, ECX, 26, 3}, {"osxsave", 1, ECX, 27, 3},
    {"avx", 1, ECX, 28, 3}, {"f16c", 1, ECX, 29, 3}, {"bmi1", 7, EBX, 3, 3}, {"avx2", 7, EBX, 5, 3},
    {"bmi2", 7, EBX, 8, 3}, {"lzcnt", EXTENDED + 1, ECX, 5, 3},
    {"avx512f", 7, EBX, 16, 4}, {"avx512dq", 7, EBX, 17, 4}, {"avx512cd", 7, EBX, 28, 4},
    {"avx512bw", 7, EBX, 30, 4}, {"avx512vl", 7, EBX, 31, 4},
    {"pclmulqdq", 1, ECX, 1, NO_LEVEL}, {"aes", 1, ECX, 25, NO_LEVEL}, {"rdrand", 1, ECX, 30, NO_LEVEL},
    {"erms", 7, EBX, 9, NO_LEVEL}, {"rtm", 7, EBX, 11, NO_LEVEL}, {"adx", 7, EBX, 19, NO_LEVEL},
    {"avx512ifma", 7, EBX, 21, NO_LEVEL}, {"sha", 7, EBX, 29, NO_LEVEL}, {"avx512vbmi", 7, ECX, 1, NO_LEVEL},
    {"avx512vbmi2", 7, ECX, 6, NO_LEVEL}, {"gfni", 7, ECX, 8, NO_LEVEL}, {"vaes", 7, ECX, 9, NO_LEVEL},
    {"vpclmulqdq", 7, ECX, 10, NO_LEVEL}, {"avx512vnni", 7, ECX, 11, NO_LEVEL}, {"fsrm", 7, EDX, 4, NO_LEVEL},
    {"amx", 7, EDX, 24, NO_LEVEL},
    // clang-format on
};

/* Libraries also go by the vendor, the model and the caches: here GenuineIntel, family 6 model 60,
 * and 32 KiB, 32 KiB, 256 KiB and 8 MiB. */
static const struct cpuid_answer plain_answers[] = {
    {.leaf = 0, .words = {0xd, signature_INTEL_ebx, signature_INTEL_ecx, signature_INTEL_edx}},
    {.leaf = 1, .words = {0x306c3, 0x10800}},
    {.leaf = 2, .words = {0xff01}},
    {.leaf = 4, .has_subleaf = true, .subleaf = 0, .words = {0x121, 0x1c0003f, 63}},
    {.leaf = 4, .has_subleaf = true, .subleaf = 1, .words = {0x122, 0x1c0003f, 63}},
    {.leaf = 4, .has_subleaf = true, .subleaf = 2, .words = {0x143, 0x1c0003f, 511}},
    {.leaf = 4, .has_subleaf = true, .subleaf = 3, .words = {0x163, 0x3c0003f, 8191}},
    {.leaf = 7, .has_subleaf = true},
    {.leaf = 0xd, .has_subleaf = true, .subleaf = 1},
    {.leaf = EXTENDED, .words = {EXTENDED + 1}},
    {.leaf = EXTENDED + 1},
};

_Static_assert(COUNT_OF(plain_answers) <= MAX_CPUID_ANSWERS, "they fit in the channel");

int feature_level_named(const char *name)
{
    static const char *const names[] = {"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return (int)i + 1;
    return 0;
}

/* A virtual machine takes long over each cpuid, so the last answer is kept. */
static bool has_feature(const struct feature *feature)
{
    static struct cpuid_answer answers[3];
    struct cpuid_answer *answer = &answers[feature->leaf == 1 ? 0 : feature->leaf == 7 ? 1 : 2];
    if (answer->leaf == 0)
        __get_cpuid_count(answer->leaf = feature->leaf, 0, &answer->words[EAX], &answer->words[EBX],
                          &answer->words[ECX], &answer->words[EDX]);
    return answer->words[feature->word] >> feature->bit & 1;
}

bool fix_features(struct fixed_cpu *cpu, int level, struct bough_error *error)
{
    cpu->count = COUNT_OF(plain_answers);
    memcpy(cpu->answers, plain_answers, sizeof plain_answers);
    for (const struct feature *feature = features; feature->level <= level; feature++) {
        if (!has_feature(feature))
            return fail(error, "--features: this processor lacks %s; choose a lower level",
                        feature->name);
        for (size_t i = 0; i < cpu->count; i++)
            if (cpu->answers[i].leaf == feature->leaf)
                cpu->answers[i].words[feature->word] |= 1u << feature->bit;
    }
    return true;
}

char *feature_names(int level)
{
    struct draft names;
    FILE *out = draft_begin(&names);
    const char *space = "";
    for (const struct feature *feature = features; feature < features + COUNT_OF(features);
         feature++) {
        if (level ? feature->level <= level : has_feature(feature)) {
            fprintf(out, "%s%s", space, feature->name);
            space = " ";
        }
    }
    return draft_finish(&names);
}
