/* hot_paths WHAT: runs a loop until the engine has re-formed it, and then does something unusual
 * inside it. Each prints a sum that depends on every round. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

enum { ROUNDS = 1 << 20, RARELY = 50021, PAGE = 4096, TRAP_FLAG = 0x100, MARK = 0x1234 };

/* Each round calls `callees[round % RARELY == 0]` through memory and loads from `cells[the same]`.
 * The carry flag crosses the call and its return, and rcx and r11 hold MARK throughout. It sets
 * `flags` before each rare round. */
uint64_t circle(void (*const *callees)(void), const uint64_t *const *cells, uint64_t flags);
void usual(void), unusual(void), redirecting(void), circle_load(void), circle_start(void),
    circle_end(void);
__asm__(".text\n"
        "circle: push %rbx; push %rbp; mov $0x1234, %ecx; mov %rcx, %r11\n"
        "  xor %eax, %eax; mov $1 << 18, %r8d; mov $50021, %r9d\n"
        "circle_start: xor %ebx, %ebx; dec %r9d; jz 2f\n"
        "1: bt $0, %r8d; call *(%rdi,%rbx,8)\n"
        "  adc $0, %rax; mov (%rsi,%rbx,8), %rbp\n"
        "circle_load: add (%rbp), %rax; add %r11, %rax\n"
        "  test $3, %r8b; jnz 3f; add %rcx, %rax\n"
        "3: dec %r8d; jnz circle_start\n"
        "  jmp circle_end\n"
        "2: inc %ebx; mov $50021, %r9d; pushf; or %rdx, (%rsp); popf; jmp 1b\n"
        "usual: lea 3(%rax), %rax; ret\n"
        "unusual: adc $7, %rax; ret\n"
        /* It returns past the adc, which has four bytes. */
        "redirecting: lea (,%rbx,4), %rbp; add %rbp, (%rsp); ret\n"
        "circle_end: pop %rbp; pop %rbx; ret\n");

static const uint64_t cell = 5;
static volatile uint64_t handled;

static void check(int condition)
{
    if (!condition)
        abort();
}

static greg_t *checked_registers(void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (registers[REG_RIP] >= (greg_t)circle_start && registers[REG_RIP] < (greg_t)circle_end)
        check(registers[REG_RCX] == MARK && registers[REG_R11] == MARK);
    return registers;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    greg_t *registers = checked_registers(context);
    if (number == SIGSEGV) {
        check(registers[REG_RIP] == (greg_t)circle_load && !info->si_addr);
        registers[REG_RBP] = (greg_t)&cell;
        handled++;
    } else if (number == SIGTRAP) {
        handled += (uint64_t)(registers[REG_RIP] - (greg_t)circle_start);
        if (registers[REG_R9] < RARELY - 5)
            registers[REG_EFL] &= ~TRAP_FLAG;
    }
}

static uint32_t (*generated)(void);
static _Atomic uint32_t version, seen;

/* Once it has seen a version, it must never run an older one. */
static void *call_generated(void *unused)
{
    for (uint32_t wanted = 0; wanted < 20;) {
        for (int i = 0; i < ROUNDS; i++) {
            wanted = version;
            check(generated() >= wanted);
        }
        seen = wanted + 1;
    }
    return unused;
}

static uint64_t patch_under_a_thread(void)
{
    uint8_t *code = mmap(NULL, 64 * (size_t)PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    static const uint8_t start[] = {0x90, 0x90, 0x90, 0xb8, 0,
                                    0,    0,    0,    0xc3}; /* mov eax, an aligned word; ret */
    generated = (uint32_t(*)(void))memcpy(code, start, sizeof start);
    pthread_t thread;
    pthread_create(&thread, NULL, call_generated, NULL);
    for (uint32_t next = 1; next <= 20; next++) {
        while (seen < next)
            ;
        *(volatile uint32_t *)(code + 4) = next;
        version = next;
    }
    pthread_join(thread, NULL);
    return generated();
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";
    void (*callees[])(void) = {usual, usual};
    const uint64_t *cells[] = {&cell, strcmp(what, "fault") == 0 ? NULL : &cell};
    static const int numbers[] = {SIGSEGV, SIGTRAP, SIGALRM};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaction(numbers[i],
                  &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, NULL);
    if (strcmp(what, "target") == 0 || strcmp(what, "storm") == 0)
        callees[1] = unusual;
    if (strcmp(what, "return") == 0)
        callees[0] = callees[1] = redirecting;
    if (strcmp(what, "storm") == 0)
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    uint64_t sum = strcmp(what, "patch") == 0 ? patch_under_a_thread() : 0;
    for (int i = 0; i < (strcmp(what, "storm") == 0 ? 160 : 1); i++)
        sum += circle(callees, cells, strcmp(what, "step") == 0 ? TRAP_FLAG : 0);
    printf("%lu %lu\n", sum, handled);
    return 0;
}
