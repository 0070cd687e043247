/* What /proc and the file system say of the program. The kernel takes the engine for it. */
#include "engine/channel.h"
#include "engine/elf_file.h"
#include "engine/regions.h"
#include "engine/syscalls.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

char guest_executable[PAGE];
static struct stat executable_status;
/* The link to its first mapping, which follows a file that is renamed or deleted. */
static char mapping_link[64];

void note_executable(int fd)
{
    path_of_descriptor(fd, guest_executable);
    sys(SYS_fstat, fd, &executable_status);
}

void note_executable_mapping(uint64_t start, uint64_t end)
{
    char *text = append_hex(append_text(mapping_link, "/proc/self/map_files/"), start);
    append_hex(append_text(text, "-"), end);
}

static bool is_executable(const struct stat *status)
{
    return status->st_dev == executable_status.st_dev && status->st_ino == executable_status.st_ino;
}

const char *own_executable(void)
{
    struct stat status = {0};
    bool has_moved =
        sys(SYS_newfstatat, AT_FDCWD, guest_executable, &status, 0) != 0 || !is_executable(&status);
    /* Only a privileged process may follow that link. */
    return has_moved && sys(SYS_newfstatat, AT_FDCWD, mapping_link, &status, 0) == 0
               ? mapping_link
               : guest_executable;
}

/* The number in "/proc/NUMBER/NAME" or "/proc/PID/task/NUMBER/NAME", or 0. */
static uint32_t number_in_path(const char *path)
{
    const char *digits = last_part(path);
    if (digits - path < 2)
        return 0;
    for (digits--; digits > path && digits[-1] != '/';)
        digits--;
    return (uint32_t)take_number(&digits);
}

/* The thread whose folder in /proc holds the file at `path`, however that is spelt; or 0. */
static uint32_t thread_of_file(int folder, const char *path)
{
    char real[PAGE];
    int fd = (int)sys(SYS_openat, folder, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return 0;
    path_of_descriptor(fd, real);
    sys(SYS_close, fd);
    return number_in_path(real);
}

static bool is_own_thread(uint32_t tid)
{
    return sys(SYS_tgkill, sys(SYS_getpid), tid, 0) == 0;
}

static bool is_child(uint32_t pid)
{
    return sys(SYS_waitid, P_PID, pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* If `path` is the `exe` link of a recorded process, the name of its program; else NULL. */
static const char *program_named_by(int folder, const char *path, char name[PAGE])
{
    if (!texts_equal(last_part(path), "exe"))
        return NULL;
    if (texts_equal(path, "/proc/self/exe"))
        return guest_executable;
    long length = sys(SYS_readlinkat, folder, path, name, PAGE - 1);
    name[MAX(length, 0)] = '\0';
    if (!texts_equal(last_part(name), ENGINE_NAME))
        return NULL;
    uint32_t tid = thread_of_file(folder, path);
    if (is_own_thread(tid))
        return guest_executable;
    uint32_t slot = channel_slot_of_thread(tid);
    if (slot == SPARE_SLOT) /* A new child has yet to say who it is. */
        return is_child(tid) || !channel_shares_pids() ? guest_executable : NULL;
    copy_bytes(name, channel->executables[slot], PAGE - 1);
    name[PAGE - 1] = '\0';
    return name;
}

const char *past_exe_link(int folder, const char *path, char buffer[PAGE])
{
    const char *program = program_named_by(folder, path, buffer);
    return !program ? path : program == guest_executable ? own_executable() : program;
}

static int folder_of(const struct system_call *call)
{
    return call->rule->has_folder ? (int)call->arguments[call->rule->argument - 1] : AT_FDCWD;
}

static bool read_path(const struct system_call *call, char path[PAGE])
{
    uint64_t address = call->arguments[call->rule->argument];
    return address && read_guest_text(path, address, PAGE) > 0;
}

/* Points the call at the program, if its path is an `exe` link. */
static void redirect(struct system_call *call, char buffer[PAGE])
{
    char path[PAGE];
    const char *real = read_path(call, path) ? past_exe_link(folder_of(call), path, buffer) : path;
    if (real != path)
        call->arguments[call->rule->argument] = (uint64_t)real;
}

long call_with_path(struct system_call *call)
{
    const struct call_rule *rule = call->rule;
    char buffer[PAGE];
    uint64_t flags = call->arguments[rule->flags];
    if (!(flags & rule->follows_unless) && (flags & rule->follows_if) == rule->follows_if)
        redirect(call, buffer);
    return pass_to_kernel(call);
}

long emulate_readlink(struct system_call *call)
{
    const uint64_t *arguments = &call->arguments[call->rule->argument];
    char path[PAGE], name[PAGE];
    const char *program =
        read_path(call, path) ? program_named_by(folder_of(call), path, name) : NULL;
    if (!program || (int)arguments[2] <= 0)
        return pass_to_kernel(call);
    long length =
        program == guest_executable ? sys(SYS_readlinkat, AT_FDCWD, mapping_link, name, PAGE) : 0;
    if (length > 0)
        program = name;
    else
        length = (long)text_length(program);
    length = MIN(length, (int)arguments[2]);
    return write_guest(arguments[1], program, (size_t)length) ? length : -EFAULT;
}

void expect_code_changes(uint32_t tid)
{
    uint32_t slot = channel_slot_of_thread(tid);
    if (is_own_thread(tid) || (slot == SPARE_SLOT && !channel_shares_pids())) {
        engine_lock();
        regions_distrust_all();
        engine_unlock();
    } else {
        channel->slots[slot].code_may_change = true;
    }
}

/* Writing to /proc/PID/mem can change even code that is read-only. */
static void notice_memory_file(int fd, const struct stat *status)
{
    char path[PAGE];
    if (!S_ISREG(status->st_mode) || status->st_size != 0 || major(status->st_dev) != 0)
        return;
    path_of_descriptor(fd, path);
    if (texts_equal(last_part(path), "mem") && number_in_path(path) != 0)
        expect_code_changes(number_in_path(path));
}

static struct open_how how_of(const struct system_call *call)
{
    struct open_how how = {.flags = (uint32_t)call->arguments[call->rule->argument + 1]};
    if (call->number == SYS_creat || call->number == SYS_truncate)
        how.flags = O_WRONLY;
    if (call->number == SYS_openat2 && !read_guest(&how, call->arguments[2], sizeof how))
        how.flags = O_NOFOLLOW;
    return how;
}

long emulate_open(struct system_call *call)
{
    struct open_how how = how_of(call);
    char buffer[PAGE];
    if (!(how.flags & O_NOFOLLOW) && how.resolve == 0)
        redirect(call, buffer);
    if (!(how.flags & (O_ACCMODE | O_TRUNC)) || how.flags & (O_PATH | O_EXCL))
        return pass_to_kernel(call);

    /* The kernel keeps a running program's file from being written. */
    uint64_t path = call->arguments[call->rule->argument];
    struct stat status = {0};
    sys(SYS_newfstatat, folder_of(call), path, &status,
        how.flags & O_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0);
    if (is_executable(&status) && sys(SYS_faccessat, folder_of(call), path, W_OK) == 0)
        return -ETXTBSY;
    long result = pass_to_kernel(call);
    if (result >= 0 && call->number != SYS_truncate)
        notice_memory_file((int)result, &status);
    return result;
}
