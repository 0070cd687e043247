/* Instructions that Zydis 4.0 does not know. Each has to do what it does natively, which is to
 * raise SIGILL, at its own address, on a processor that lacks it. */
#include "zoo.h"

#define INSTRUCTION(bytes)                                                                         \
    {                                                                                              \
        bytes, sizeof(bytes) - 1                                                                   \
    }

static const struct {
    const char *bytes;
    size_t size;
} instructions[] = {
    INSTRUCTION("\xc4\xe2\xed\xb4\xd9"),                 /* vpmadd52luq, under VEX */
    INSTRUCTION("\xc4\xe2\x6f\x50\xd9"),                 /* vpdpbssd */
    INSTRUCTION("\xc4\xe2\x6f\x50\x1d\x00\x01\x00\x00"), /* the same, RIP-relative */
    INSTRUCTION("\xc4\xe2\x6f\xcb\xd9"),                 /* vsha512rnds2 */
    INSTRUCTION("\xc4\xe3\x69\xde\xd9\x01"),             /* vsm3rnds2, with an immediate */
    INSTRUCTION("\xc4\xc2\x79\xe6\x0b"),                 /* cmpbexadd, through r11 */
    INSTRUCTION("\x0f\x38\xfc\x44\x27\x08"),             /* aadd, with a SIB byte */
    INSTRUCTION("\x0f\x01\xc6"),                         /* wrmsrns */
    INSTRUCTION("\xd5\x48\x01\xc0"),                     /* add %r16, %rax */
    INSTRUCTION("\x06"),                                 /* invalid in 64-bit code */
};

static const unsigned char *instruction;
static size_t size;

static void on_refusal(int sig, siginfo_t *info, void *uc)
{
    CHECK(REG(uc, RIP) == (greg_t)instruction && REG(uc, R11) == REG(uc, RDI));
    printf("signal %d; ", sig);
    REG(uc, RIP) += (greg_t)size;
}

int main(void)
{
    static _Alignas(64) int data[16];
    on_signal(SIGILL, on_refusal, 0);
    on_signal(SIGSEGV, on_refusal, 0);
    for (size_t i = 0; i < sizeof instructions / sizeof *instructions; i++) {
        unsigned char *code = map_pages(1, PROT_READ | PROT_WRITE);
        instruction = mempcpy(code, "\x49\x89\xfb\x6a\x05\x58\x31\xc9", 8); /* r11 = rdi, eax = 5 */
        size = instructions[i].size;
        put_constant(mempcpy(code + 8, instructions[i].bytes, size), 42);
        CHECK(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);
        CHECK(((int (*)(int *))code)(data) == 42);
        printf("%zu leaves %d %d\n", i, data[0], data[2]);
    }
    return 0;
}
