/* Read-only code patched through /proc/self/mem; a seccomp trap; and a child under ptrace. */
#include "zoo.h"
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

int constant(void);
__asm__(".text\nconstant: mov $1, %eax; ret\n");

static void on_forbidden(int sig, siginfo_t *info, void *uc)
{
    CHECK(info->si_syscall == SYS_getppid && info->si_call_addr == (void *)REG(uc, RIP));
    REG(uc, RAX) = 4242;
}

static void check_debugged_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
            _exit(SKIP);
        execl("/bin/true", "true", NULL);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    if (!WIFSTOPPED(status))
        exit(SKIP);
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", child);
    CHECK(readlink(link, path, sizeof path - 1) > 0 && strcmp(basename(path), "true") == 0);
    CHECK(ptrace(PTRACE_CONT, child, NULL, NULL) == 0 && reap(child) == 0);
}

int main(void)
{
    CHECK(constant() == 1);
    int fd = open("/proc/self/mem", O_RDWR);
    for (int value = 2; value < 5; value++) {
        if (pwrite(fd, &value, 1, (off_t)constant + 1) != 1)
            return SKIP;
        CHECK(constant() == value);
    }
    check_debugged_child();

    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    on_signal(SIGSYS, on_forbidden, 0);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) != 0)
        return SKIP;
    CHECK(getppid() == 4242);
    puts("patched");
    return 0;
}
