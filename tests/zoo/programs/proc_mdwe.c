/* Both ways in which systemd's MemoryDenyWriteExecute forbids writable code, and then an exec. */
#include "zoo.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

static int forbid_by_filter(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, PROT_WRITE | PROT_EXEC),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PROT_WRITE | PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){7, rules});
}

int main(void)
{
    for (int way = 0; way < 2; way++) {
        pid_t child = fork();
        if (child == 0) {
            if ((way ? forbid_by_filter() : prctl(65 /* PR_SET_MDWE */, 1, 0, 0, 0)) == 0)
                execlp("echo", "echo", "the child ran", NULL);
            _exit(SKIP);
        }
        int status = reap(child);
        if (status != 0)
            return status;
    }
    return 0;
}
