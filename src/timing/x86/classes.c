#include "timing/x86/classes.h"

#include "base/memory.h"

#include <fnmatch.h>

/* Patterns for Intel's mnemonics, without the "v" of their AVX forms. The first that fits holds. */
struct rule {
    enum instruction_class class;
    const char *patterns;
};

static const struct rule integer_rules[] = {
    {CLASS_NOTHING, "nop endbr* zeroupper zeroall"},
    {CLASS_PREFETCH, "prefetch*"},
    {CLASS_MOVE, "mov push pop leave"},
    {CLASS_SELECT, "cmov*"},
    {CLASS_BRANCH, "j* call ret loop*"},
    {CLASS_COUNT_BITS, "popcnt lzcnt tzcnt bs[fr]"},
    {CLASS_WIDE_MULTIPLY, "mul mulx"},
    {CLASS_MULTIPLY, "imul crc32 pdep pext sh[lr]d"},
    {CLASS_DIVIDE, "div idiv"},
    {CLASS_LOCKED, "?fence"},
    {CLASS_MICROCODE, "syscall cpuid rdtsc* rdrand rdseed pause xsave* xrstor* fxsave* fxrstor* "
                      "xgetbv fsin* fcos fp?tan fpatan fyl2x* f2xm1 fprem* fn*env fldenv"},
    {CLASS_DOUBLE_DIVIDE, "fdiv* fidiv* fsqrt"},
    {CLASS_CONVERT, "fadd* fsub* fmul* fi* frndint"},
};

static const struct rule vector_rules[] = {
    {CLASS_GATHER, "*gather* *scatter*"},
    {CLASS_MOVE, "mov[au]p? movdq[au]* movnt* lddqu"},
    {CLASS_DOUBLE_ROOT, "sqrt?d"},
    {CLASS_DOUBLE_DIVIDE, "div?d sqrt?s"},
    {CLASS_FLOAT_DIVIDE, "div?s"},
    {CLASS_FLOAT_MULTIPLY, "mul[sp]? fmadd* fmsub* fnm* rcp* rsqrt* aes* pclmul* sha* gf2*"},
    {CLASS_FLOAT_ADD, "add[sp]? sub[sp]? addsub* min[sp]? max[sp]? cmp[sp]? round* rndscale*"},
    {CLASS_CONVERT, "cvt* hadd* hsub* dpp? *comis? pcmp?str?"},
    {CLASS_VECTOR_MULTIPLY, "pmul* pmadd* psad* pdp* mpsadbw phminposuw"},
    {CLASS_CROSS_LANES, "perm[dqwbt2]* permp? permi2* *extr* *insr* insert[fi]* *movmsk* ptest* "
                        "phadd* phsub* *compress* *expand* kmov* kortest*"},
    {CLASS_SHUFFLE, "*shuf* *unpck* pack* palignr permil* *broadcast* pmov[sz]x* ps[lr]ldq "
                    "mov[hl]* insertps mov*dup"},
};

static bool fits(const char *patterns, const char *mnemonic)
{
    char pattern[24];
    while (*patterns) {
        size_t length = strcspn(patterns, " ");
        *(char *)mempcpy(pattern, patterns, MIN(length, sizeof pattern - 1)) = '\0';
        if (fnmatch(pattern, mnemonic, 0) == 0)
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

static enum instruction_class class_by_name(ZydisMnemonic mnemonic, bool is_vector)
{
    /* A class plus 1. Any thread would store the same. */
    static _Atomic uint8_t known[2][ZYDIS_MNEMONIC_MAX_VALUE + 1];
    if (known[is_vector][mnemonic])
        return known[is_vector][mnemonic] - 1;
    const char *name = ZydisMnemonicGetString(mnemonic);
    const struct rule *rule = is_vector ? vector_rules : integer_rules;
    const struct rule *end = rule + (is_vector ? COUNT_OF(vector_rules) : COUNT_OF(integer_rules));
    while (rule < end && !fits(rule->patterns, name + (*name == 'v')))
        rule++;
    enum instruction_class class = rule < end  ? rule->class
                                   : is_vector ? CLASS_VECTOR
                                               : CLASS_INTEGER;
    known[is_vector][mnemonic] = (uint8_t)(class + 1);
    return class;
}

struct operand_kinds {
    bool vector, integer, memory, immediate;
    bool one_source; /* Its last two operands are one register. */
};

static struct operand_kinds kinds_of(const ZydisDecodedInstruction *decoded,
                                     const ZydisDecodedOperand *operands)
{
    struct operand_kinds kinds = {0};
    size_t count = decoded->operand_count_visible;
    for (size_t i = 0; i < count; i++) {
        kinds.memory |= operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY;
        kinds.immediate |= operands[i].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
        if (operands[i].type != ZYDIS_OPERAND_TYPE_REGISTER)
            continue;
        ZydisRegisterClass class = ZydisRegisterGetClass(operands[i].reg.value);
        kinds.integer |= class >= ZYDIS_REGCLASS_GPR8 && class <= ZYDIS_REGCLASS_GPR64;
        kinds.vector |= (class >= ZYDIS_REGCLASS_MMX && class <= ZYDIS_REGCLASS_ZMM) ||
                        class == ZYDIS_REGCLASS_MASK;
    }
    kinds.one_source = count >= 2 && !kinds.memory && !kinds.immediate &&
                       operands[count - 1].reg.value == operands[count - 2].reg.value;
    return kinds;
}

static bool clears(ZydisMnemonic mnemonic)
{
    const char *name = ZydisMnemonicGetString(mnemonic);
    return fits("xor sub pxor* xorp? psub[bwdq] pcmpeq? pcmpgt?", name + (*name == 'v'));
}

/* Those that, with memory, are plain loads and stores. */
static bool only_moves(ZydisMnemonic mnemonic)
{
    const char *name = ZydisMnemonicGetString(mnemonic);
    return fits("mov[sz]x* mov[dq] movs[sd] broadcast* pbroadcast[dq] movddup",
                name + (*name == 'v'));
}

enum instruction_class class_of(const ZydisDecodedInstruction *decoded,
                                const ZydisDecodedOperand *operands)
{
    struct operand_kinds kinds = kinds_of(decoded, operands);
    ZydisMnemonic mnemonic = decoded->mnemonic;
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
        (mnemonic == ZYDIS_MNEMONIC_XCHG && kinds.memory))
        return CLASS_LOCKED;
    if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP)
        return decoded->attributes &
                       (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)
                   ? CLASS_STRING
                   : CLASS_INTEGER;
    if (kinds.one_source && operands[0].size >= 32 && clears(mnemonic))
        return CLASS_NOTHING;
    enum instruction_class class = class_by_name(mnemonic, kinds.vector);
    bool is_simple = class == CLASS_INTEGER || class == CLASS_VECTOR || class == CLASS_SHUFFLE;
    if (is_simple && kinds.memory && only_moves(mnemonic))
        return CLASS_MOVE;
    if (is_simple && kinds.vector && kinds.integer)
        return CLASS_CROSS_LANES;
    if (mnemonic == ZYDIS_MNEMONIC_MOV && (operands[0].size < 32 || kinds.immediate) &&
        operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
        return CLASS_INTEGER;
    if (class == CLASS_MULTIPLY && decoded->operand_count_visible == 1)
        return CLASS_WIDE_MULTIPLY;
    return class == CLASS_DIVIDE && decoded->operand_width == 64 ? CLASS_WIDE_DIVIDE : class;
}
