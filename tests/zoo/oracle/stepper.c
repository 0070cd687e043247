/* Single-step oracle: the conditional branches a single-threaded program executes in its main
 * executable.
 *
 *   stepper [-s [-g]] [-v] [-o FILE] [--] PROGRAM [ARGS...]
 *
 * Prints "address<TAB>executed<TAB>taken" for each branch that ran, sorted by ELF virtual address.
 *   -s  print the ordered stream "address<TAB>T|N" instead
 *   -g  also print the branches of all other code below 4 GiB, where a fixed program can put what
 * it generates -v  report the number of steps on stderr -o  write to FILE; without it rows go to
 * stdout and the program's stdout goes to stderr Exits with the program's status (128+n for signal
 * n), or 125 if the oracle itself fails.
 *
 * Conditional branches are jcc, jrcxz/jecxz and loop/loope/loopne; rep prefixes and xbegin are not.
 * Each outcome is computed from the flags and %rcx, then checked against where the CPU went.
 * ASLR is off. Forked children are not followed; threads and execve are errors. Programs that
 * handle SIGTRAP or use popf can be disturbed by single-stepping.
 */
#include <Zydis/Zydis.h>
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FAILED = 125 };

struct image {
    uint64_t bias, low, high;
}; /* [low, high) spans the executable segments, as ELF addresses */
struct branch {
    bool taken;
    uint64_t next;
};
struct count {
    uint64_t executed, taken;
};

static int open_proc(pid_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        err(FAILED, "%s", path);
    return fd;
}

static struct image find_image(pid_t pid)
{
    struct image image = {0, UINT64_MAX, 0};
    int exe = open_proc(pid, "exe"), auxv = open_proc(pid, "auxv");
    Elf64_Ehdr header;
    if (read(exe, &header, sizeof header) != sizeof header || header.e_machine != EM_X86_64)
        errx(FAILED, "not an x86-64 ELF executable");
    for (int i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        if (pread(exe, &segment, sizeof segment, header.e_phoff + i * sizeof segment) !=
            sizeof segment)
            errx(FAILED, "truncated program headers");
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
            continue;
        if (segment.p_vaddr < image.low)
            image.low = segment.p_vaddr;
        if (segment.p_vaddr + segment.p_memsz > image.high)
            image.high = segment.p_vaddr + segment.p_memsz;
    }
    if (image.low >= image.high)
        errx(FAILED, "no executable segment");
    for (Elf64_auxv_t entry; read(auxv, &entry, sizeof entry) == sizeof entry;)
        if (entry.a_type == AT_ENTRY)
            image.bias = entry.a_un.a_val - header.e_entry;
    close(exe);
    close(auxv);
    return image;
}

/* 1 if the instruction will branch, 0 if not, -1 if it is not a conditional branch. */
static int outcome(const ZydisDecodedInstruction *insn, const struct user_regs_struct *regs)
{
    uint64_t flags = regs->eflags,
             counter = insn->address_width == 32 ? (uint32_t)regs->rcx : regs->rcx;
    bool cf = flags & 1, pf = flags & 4, zf = flags & 0x40, sf = flags & 0x80, of = flags & 0x800;
    switch (insn->mnemonic) {
    case ZYDIS_MNEMONIC_JO:
        return of;
    case ZYDIS_MNEMONIC_JNO:
        return !of;
    case ZYDIS_MNEMONIC_JB:
        return cf;
    case ZYDIS_MNEMONIC_JNB:
        return !cf;
    case ZYDIS_MNEMONIC_JZ:
        return zf;
    case ZYDIS_MNEMONIC_JNZ:
        return !zf;
    case ZYDIS_MNEMONIC_JBE:
        return cf || zf;
    case ZYDIS_MNEMONIC_JNBE:
        return !cf && !zf;
    case ZYDIS_MNEMONIC_JS:
        return sf;
    case ZYDIS_MNEMONIC_JNS:
        return !sf;
    case ZYDIS_MNEMONIC_JP:
        return pf;
    case ZYDIS_MNEMONIC_JNP:
        return !pf;
    case ZYDIS_MNEMONIC_JL:
        return sf != of;
    case ZYDIS_MNEMONIC_JNL:
        return sf == of;
    case ZYDIS_MNEMONIC_JLE:
        return zf || sf != of;
    case ZYDIS_MNEMONIC_JNLE:
        return !zf && sf == of;
    case ZYDIS_MNEMONIC_JECXZ:
    case ZYDIS_MNEMONIC_JRCXZ:
        return counter == 0;
    case ZYDIS_MNEMONIC_LOOP:
        return counter != 1;
    case ZYDIS_MNEMONIC_LOOPE:
        return counter != 1 && zf;
    case ZYDIS_MNEMONIC_LOOPNE:
        return counter != 1 && !zf;
    default:
        return -1;
    }
}

/* If the next instruction is a conditional branch, says what it will do. */
static bool predict(const ZydisDecoder *decoder, int memory, const struct user_regs_struct *regs,
                    struct branch *branch)
{
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    ZydisDecodedInstruction insn;
    ssize_t size = pread(memory, bytes, sizeof bytes, regs->rip);
    if (size <= 0 || ZYAN_FAILED(ZydisDecoderDecodeInstruction(decoder, NULL, bytes, size, &insn)))
        return false;
    int taken = outcome(&insn, regs);
    if (taken < 0)
        return false;
    *branch =
        (struct branch){taken, regs->rip + insn.length + (taken ? insn.raw.imm[0].value.s : 0)};
    return true;
}

static pid_t launch(char **command, bool stdout_to_stderr)
{
    pid_t pid = fork();
    if (pid < 0)
        err(FAILED, "fork");
    if (pid == 0) {
        if (stdout_to_stderr)
            dup2(2, 1);
        if (personality(ADDR_NO_RANDOMIZE) != -1 && ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execvp(command[0], command);
        warn("cannot run %s", command[0]);
        _exit(FAILED);
    }
    int status;
    if (waitpid(pid, &status, 0) != pid || !WIFSTOPPED(status))
        exit(FAILED);
    if (ptrace(PTRACE_SETOPTIONS, pid, NULL,
               (long)(PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC)))
        err(FAILED, "PTRACE_SETOPTIONS");
    return pid;
}

static void get_regs(pid_t pid, struct user_regs_struct *regs)
{
    if (ptrace(PTRACE_GETREGS, pid, NULL, regs))
        err(FAILED, "PTRACE_GETREGS");
}

int main(int argc, char **argv)
{
    bool stream = false, generated = false, verbose = false, bad_usage = false;
    FILE *out = stdout;
    for (int option; (option = getopt(argc, argv, "+sgvo:")) != -1;)
        if (option == 's')
            stream = true;
        else if (option == 'g')
            generated = true;
        else if (option == 'v')
            verbose = true;
        else if (option != 'o')
            bad_usage = true;
        else if (!(out = fopen(optarg, "we")))
            err(FAILED, "%s", optarg);
    if (bad_usage || optind == argc)
        errx(FAILED, "usage: stepper [-s [-g]] [-v] [-o FILE] [--] PROGRAM [ARGS...]");

    pid_t pid = launch(argv + optind, out == stdout);
    struct image image = find_image(pid);
    int memory = open_proc(pid, "mem");
    struct count *counts = calloc(image.high - image.low, sizeof *counts);
    if (!counts)
        err(FAILED, "calloc");
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);

    struct user_regs_struct regs;
    uint64_t steps = 0;
    long deliver = 0;
    int status;
    for (get_regs(pid, &regs);; steps++) {
        uint64_t address = regs.rip - image.bias;
        struct branch branch = {0};
        bool is_in_image = address >= image.low && address < image.high;
        bool is_branch = (is_in_image || (generated && regs.rip >> 32 == 0)) &&
                         predict(&decoder, memory, &regs, &branch);

        if (ptrace(PTRACE_SINGLESTEP, pid, NULL, deliver) || waitpid(pid, &status, 0) != pid)
            err(FAILED, "PTRACE_SINGLESTEP");
        if (!WIFSTOPPED(status))
            break;
        if (status >> 16)
            errx(FAILED, "the program %s",
                 status >> 16 == PTRACE_EVENT_EXEC ? "called execve" : "started a thread");
        get_regs(pid, &regs);

        /* SIGTRAP codes that stepping causes: TRAP_TRACE after an instruction, TRAP_BRKPT after
         * a system call, SIGTRAP on entry to a handler. Only the first can mean a branch ran. */
        siginfo_t info;
        deliver = 0;
        if (ptrace(PTRACE_GETSIGINFO, pid, NULL, &info))
            continue; /* group stop */
        if (info.si_signo != SIGTRAP ||
            (info.si_code != TRAP_TRACE && info.si_code != TRAP_BRKPT && info.si_code != SIGTRAP))
            deliver = info.si_signo;
        if (deliver || !is_branch || info.si_code != TRAP_TRACE)
            continue;

        if (regs.rip != branch.next)
            errx(FAILED, "the branch at 0x%" PRIx64 " did not go where its condition says",
                 address);
        if (is_in_image) {
            counts[address - image.low].executed++;
            counts[address - image.low].taken += branch.taken;
        }
        if (stream)
            fprintf(out, "0x%" PRIx64 "\t%c\n", address, branch.taken ? 'T' : 'N');
    }

    for (uint64_t i = 0; !stream && i < image.high - image.low; i++)
        if (counts[i].executed)
            fprintf(out, "0x%" PRIx64 "\t%" PRIu64 "\t%" PRIu64 "\n", image.low + i,
                    counts[i].executed, counts[i].taken);
    free(counts);
    if (ferror(out) || fclose(out))
        errx(FAILED, "cannot write the output");
    if (verbose)
        fprintf(stderr, "%" PRIu64 " steps\n", steps + 1);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
