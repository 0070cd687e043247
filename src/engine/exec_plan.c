#include "engine/exec_plan.h"

#include "engine/channel.h"
#include "engine/elf_file.h"
#include "engine/syscalls.h"

#include <fcntl.h>
#include <unistd.h>

enum { GET_MDWE = 66, MDWE_REFUSES_NEW_CODE = 1 };

static bool is_engine(const struct stat *status)
{
    return status->st_dev == channel->engine_device && status->st_ino == channel->engine_inode;
}

/* Whether someone has it open for writing. The kernel finds that out before it reads the arguments,
 * which are bad here so that it goes no further. */
static bool is_busy(int folder, const char *path)
{
    return (folder == AT_FDCWD ? sys(SYS_execve, path, -1, -1)
                               : sys(SYS_execveat, folder, path, -1, -1, 0)) == -ETXTBSY;
}

static enum untraced_reason open_executable(int folder, const char *path, int flags, int *fd)
{
    struct stat status = {0};
    if (sys(SYS_newfstatat, folder, path, &status, flags) != 0 || !S_ISREG(status.st_mode))
        return UNTRACED_FOREIGN;
    if (is_engine(&status) &&
        !texts_equal(last_part(path), ENGINE_NAME)) /* A link to /proc/self/exe. */
        path = own_executable();
    /* Kernels before 5.8 can only answer for the real user. */
    long access = sys(SYS_faccessat2, folder, path, X_OK, AT_EACCESS);
    if ((access == -ENOSYS ? sys(SYS_faccessat, folder, path, X_OK) : access) != 0 ||
        is_busy(folder, path))
        return UNTRACED_FOREIGN;
    *fd = (int)sys(SYS_openat, folder, path, O_RDONLY);
    return *fd < 0 ? UNTRACED_UNREADABLE : TRACED;
}

static bool is_privileged(int fd)
{
    struct stat status = {0};
    sys(SYS_fstat, fd, &status);
    return status.st_mode & S_ISUID || (status.st_mode & S_ISGID && status.st_mode & S_IXGRP) ||
           sys(SYS_fgetxattr, fd, "security.capability", NULL, 0) > 0;
}

static enum untraced_reason check_elf(int fd)
{
    struct elf_file elf;
    if (!elf_read(fd, &elf))
        return UNTRACED_FOREIGN;
    if (is_privileged(fd))
        return UNTRACED_PRIVILEGED;
    /* The next engine's loader needs a descriptor too. */
    long spare = sys(SYS_fcntl, fd, F_DUPFD_CLOEXEC, 0);
    if (is_error(spare))
        return UNTRACED_ENGINE_FAILED;
    sys(SYS_close, spare);
    const Elf64_Phdr *segment = elf_segment(&elf, PT_INTERP);
    if (!segment)
        return TRACED;
    char path[PAGE];
    int interpreter;
    if (!elf_read_interpreter(fd, segment, path))
        return UNTRACED_FOREIGN;
    enum untraced_reason reason = open_executable(AT_FDCWD, path, 0, &interpreter);
    if (reason != TRACED)
        return reason;
    reason = elf_read(interpreter, &elf) ? TRACED : UNTRACED_FOREIGN;
    sys(SYS_close, interpreter);
    return reason;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* Splits "#!INTERPRETER [ARGUMENT]" in place, as the kernel does. Returns the interpreter. */
static const char *add_script_words(struct exec_plan *plan, char *line)
{
    char *end = line;
    while (*end && *end != '\n')
        end++;
    if (end >= line + SCRIPT_LINE_SIZE - 1)
        return NULL;
    while (is_blank(end[-1]))
        end--;
    *end = '\0';
    char *interpreter = line + 2;
    while (is_blank(*interpreter))
        interpreter++;
    char *argument = interpreter;
    while (*argument && !is_blank(*argument))
        argument++;
    while (is_blank(*argument))
        *argument++ = '\0';
    if (plan->word_count == 0)
        plan->words[plan->word_count++] = plan->name;
    if (*argument)
        plan->words[plan->word_count++] = argument;
    return plan->words[plan->word_count++] = interpreter;
}

static bool engine_is_reachable(void)
{
    struct stat status = {0};
    return sys(SYS_newfstatat, AT_FDCWD, channel->engine_path, &status, 0) == 0 &&
           is_engine(&status) && sys(SYS_access, channel->engine_path, X_OK) == 0 &&
           sys(SYS_getuid) == sys(SYS_geteuid) && sys(SYS_getgid) == sys(SYS_getegid) &&
           channel_is_reachable();
}

/* Follows scripts to their interpreters, and leaves the last file open if it can be loaded. */
static enum untraced_reason follow(struct exec_plan *plan, int folder, const char *path, int flags,
                                   bool script_can_reopen)
{
    for (size_t depth = 0; depth <= MAX_SCRIPT_DEPTH; depth++) {
        char buffer[PAGE];
        path = past_exe_link(folder, path, buffer);
        enum untraced_reason reason = open_executable(folder, path, flags, &plan->fd);
        if (reason != TRACED)
            return reason;
        char *line = plan->lines[depth];
        clear_bytes(line, sizeof plan->lines[depth]);
        sys(SYS_pread64, plan->fd, line, SCRIPT_LINE_SIZE, 0);
        bool is_script = after_prefix(line, "#!");
        reason = is_script ? UNTRACED_FOREIGN : check_elf(plan->fd);
        if (reason != TRACED)
            sys(SYS_close, plan->fd);
        if (!is_script || !script_can_reopen || depth == MAX_SCRIPT_DEPTH ||
            !(path = add_script_words(plan, line)))
            return reason;
        folder = AT_FDCWD;
        flags = 0;
    }
    return UNTRACED_FOREIGN;
}

enum untraced_reason plan_exec(struct exec_plan *plan, int folder, const char *path, int flags)
{
    bool by_descriptor = folder != AT_FDCWD && path[0] != '/';
    char *end = plan->name;
    if (by_descriptor)
        end = append_text(append_number(append_text(end, "/dev/fd/"), (uint32_t)folder),
                          *path ? "/" : "");
    append_text(end, path);
    plan->word_count = 0;
    if (flags & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW))
        return UNTRACED_FOREIGN;
    if (!engine_is_reachable())
        return UNTRACED_OUT_OF_REACH;
    if (sys(SYS_prctl, GET_MDWE) == MDWE_REFUSES_NEW_CODE)
        return UNTRACED_RESTRICTED;

    char link[48];
    if (by_descriptor && !*path && flags & AT_EMPTY_PATH) {
        append_number(append_text(link, "/proc/thread-self/fd/"), (uint32_t)folder);
        path = link;
        flags = 0;
    }
    return follow(plan, folder, path, flags & AT_SYMLINK_NOFOLLOW,
                  !by_descriptor || !(sys(SYS_fcntl, folder, F_GETFD) & FD_CLOEXEC));
}
