#include "engine/regions.h"
#include "engine/syscalls.h"

#include <fcntl.h>

char guest_executable[PAGE];

/* Long enough for "/proc/PID/task/TID/exe". */
enum { LONGEST_SPELLING = 48 };

static bool names_own_file(const char *path, const char *name)
{
    const char *process = after_prefix(path, "/proc/");
    if (!process)
        return false;
    const char *rest = after_prefix(process, "self");
    rest = rest ? rest : after_prefix(process, "thread-self");
    if (!rest) {
        rest = process;
        if ((long)take_number(&rest) != sys(SYS_getpid))
            return false;
    }
    const char *task = after_prefix(rest, "/task/");
    if (task && take_number(&task) != 0)
        rest = task;
    return texts_equal(rest, name);
}

bool names_own_executable(const char *path)
{
    return names_own_file(path, "/exe");
}

static bool is_own_file(uint64_t address, const char *name)
{
    char path[LONGEST_SPELLING];
    return address && read_guest_text(path, address, sizeof path) > 0 && names_own_file(path, name);
}

long call_with_path(struct system_call *call, int path_argument)
{
    if (is_own_file(call->arguments[path_argument], "/exe"))
        call->arguments[path_argument] = (uint64_t)guest_executable;
    return pass_to_kernel(call);
}

long emulate_open(struct system_call *call, int path_argument)
{
    uint64_t flags = call->arguments[path_argument + 1];
    if ((flags & O_ACCMODE) != O_RDONLY && is_own_file(call->arguments[path_argument], "/mem")) {
        engine_lock();
        if (!all_code_may_change)
            regions_discard_content(0, UINT64_MAX);
        all_code_may_change = true;
        engine_unlock();
    }
    return flags & O_NOFOLLOW ? pass_to_kernel(call) : call_with_path(call, path_argument);
}

long emulate_readlink(struct system_call *call, int path_argument)
{
    const uint64_t *arguments = &call->arguments[path_argument];
    if (!is_own_file(arguments[0], "/exe") || (int)arguments[2] <= 0)
        return pass_to_kernel(call);
    size_t length = MIN(text_length(guest_executable), (uint32_t)arguments[2]);
    return write_guest(arguments[1], guest_executable, length) ? (long)length : -EFAULT;
}
