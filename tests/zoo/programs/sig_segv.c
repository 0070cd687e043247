/* SIGSEGV on a store, an indirect call and a code fetch: exact RIP and registers; resuming from an
 * edited context. */
#include "zoo.h"

long store(void *page), call_through(void *page), call_to(void *page);
extern char store_fault[], store_resume[], call_fault[], call_resume[], fetch_resume[];
asm(".text\n"
    "store: push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
    "  .set n, 1\n"
    "  .irp r, r8, r9, r10, r11, r12, r13, r14, r15, rsi, rbp, rbx, rdx, rax, rcx\n"
    "  mov $n, %\\r\n"
    "  .set n, n + 1\n"
    "  .endr\n"
    "  stc\n"
    "store_fault: mov %rax, 8(%rdi)\n"
    "store_resume: adc %r15, %rax\n"
    "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret\n"
    "call_through: mov %rsp, %rdx; mov $5, %eax; mov $6, %ecx\n"
    "call_fault: call *16(%rdi)\n"
    "call_resume: ret\n"
    "call_to: mov %rsp, %rdx; call *%rdi\n"
    "fetch_resume: ret\n");

static unsigned char *page;
static volatile enum { SKIP_STORE, RETRY_STORE, CALL, FETCH } mode;

static void handler(int sig, siginfo_t *info, void *uc)
{
    CHECK(info->si_code == SEGV_ACCERR && REG(uc, RDI) == (greg_t)page);
    if (mode == CALL) {
        CHECK(REG(uc, RIP) == (greg_t)call_fault && info->si_addr == page + 16);
        CHECK(REG(uc, RSP) == REG(uc, RDX) && REG(uc, RAX) == 5 && REG(uc, RCX) == 6);
        REG(uc, RIP) = (greg_t)call_resume;
        return;
    }
    if (mode == FETCH) {
        CHECK(REG(uc, RIP) == (greg_t)page && info->si_addr == page);
        CHECK(REG(uc, RSP) == REG(uc, RDX) - 8 && *(char **)REG(uc, RSP) == fetch_resume);
        REG(uc, RSP) += 8;
        REG(uc, RIP) = (greg_t)fetch_resume;
        REG(uc, RAX) = 9;
        return;
    }
    static const int order[] = {REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14,
                                REG_R15, REG_RSI, REG_RBP, REG_RBX, REG_RDX, REG_RAX, REG_RCX};
    CHECK(REG(uc, RIP) == (greg_t)store_fault && info->si_addr == page + 8 && (REG(uc, EFL) & 1));
    for (int i = 0; i < 14; i++)
        CHECK(((ucontext_t *)uc)->uc_mcontext.gregs[order[i]] == i + 1);
    if (mode == RETRY_STORE) {
        mprotect(page, 4096, PROT_READ | PROT_WRITE);
    } else {
        REG(uc, RIP) = (greg_t)store_resume;
        REG(uc, RAX) = 1000;
        REG(uc, R15) = 200;
        REG(uc, EFL) &= ~1;
    }
}

int main(void)
{
    page = map_pages(1, PROT_NONE);
    on_signal(SIGSEGV, handler, 0);
    for (int i = 0; i < 100; i++) {
        mprotect(page, 4096, PROT_NONE);
        mode = SKIP_STORE;
        CHECK(store(page) == 1200);
        mode = CALL;
        CHECK(call_through(page) == 5);
        mode = RETRY_STORE;
        CHECK(store(page) == 13 + 8 + 1 && page[8] == 13);
        mode = FETCH; /* readable now, but not executable */
        CHECK(call_to(page) == 9);
    }
    puts("400 faults ok");
    return 0;
}
