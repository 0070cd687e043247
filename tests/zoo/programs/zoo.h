/* Self-check macros shared by the C, C++ and assembly programs. */
#ifndef ZOO_H
#define ZOO_H

#define SKIP 77 /* exit status: this machine cannot run the program */

#ifndef __ASSEMBLER__
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define NOINLINE __attribute__((noipa))
#define CHECK(cond) ((cond) ? (void)0 : zoo_fail(__LINE__, #cond))
#define REG(context, name) (((ucontext_t *)(context))->uc_mcontext.gregs[REG_##name])

static inline __attribute__((noreturn)) void zoo_fail(int line, const char *text)
{
    char message[256];
    snprintf(message, sizeof message, "FAIL line %d: %s\n", line, text);
    ssize_t ignored = write(1, message, strlen(message));
    (void)ignored;
    _exit(1);
}

static inline void on_signal(int sig, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | flags;
    CHECK(sigaction(sig, &action, NULL) == 0);
}

/* Raises SIGALRM periodically; 0 stops it. */
static inline void alarm_every(long microseconds)
{
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

/* The child's exit status, or minus the signal that killed it. */
static inline int reap(pid_t child)
{
    int status;
    CHECK(child > 0);
    while (waitpid(child, &status, 0) != child)
        CHECK(errno == EINTR);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static inline unsigned char *map_pages(size_t pages, int protection)
{
    void *p = mmap(NULL, pages * 4096, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(p != MAP_FAILED);
    return (unsigned char *)p;
}

/* Writes a function of six bytes that returns `value`. */
static inline void put_constant(unsigned char *code, int value)
{
    code[0] = 0xb8;
    memcpy(code + 1, &value, sizeof value);
    code[5] = 0xc3;
}

static inline int call_code(const void *code)
{
    __asm__ volatile("" : : "r"(code) : "memory");
    return ((int (*)(void))code)();
}

#else
/* clang-format off */
/* Fails unless condition code cc holds. Changes neither flags nor registers. */
#define EXPECT(cc) j##cc 999f; mov $__LINE__, %esi; jmp zoo_fail; 999:
/* Prints the text and exits 0. */
#define PASS(text) .pushsection .rodata; 998: .asciz text; .popsection; lea 998b(%rip), %rdi; jmp zoo_pass

    .section .note.GNU-stack, "", @progbits
    .section .rodata
zoo_format:
    .asciz "FAIL line %d\n"
    .text
zoo_fail:
    cld
    and $-16, %rsp
    lea zoo_format(%rip), %rdi
    xor %eax, %eax
    call printf@PLT
    mov $1, %edi
    call exit@PLT
zoo_pass:
    and $-16, %rsp
    call puts@PLT
    xor %edi, %edi
    call exit@PLT
/* clang-format on */
#endif
#endif
