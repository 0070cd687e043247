/* A shell makes the command that it starts the leader of a process group, and that command is
 * bough. The program would have been, so the guest knows bough's group by the program's pid. Then
 * setpgid(0, 0) keeps it in its job, as it does natively, and with it the terminal. */
#include "engine/channel.h"
#include "engine/syscalls.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

static bool leads_job(void)
{
    return channel->job.group != 0 && channel_shares_pids();
}

static long to_real(long group)
{
    return leads_job() && group == channel->job.program ? channel->job.group : group;
}

static long to_guest(long group)
{
    return leads_job() && group == channel->job.group ? channel->job.program : group;
}

/* Where a negative pid stands for a group. */
static long call_with_signed_pid(struct system_call *call, size_t argument)
{
    long pid = (int)call->arguments[argument];
    if (pid < 0)
        call->arguments[argument] = (uint64_t)-to_real(-pid);
    return pass_to_kernel(call);
}

/* A session has the id of its leader's group. */
long emulate_get_group(struct system_call *call)
{
    return to_guest(pass_to_kernel(call));
}

long emulate_setpgid(struct system_call *call)
{
    if (!leads_job())
        return pass_to_kernel(call);
    long pid = (int)call->arguments[0], group = (int)call->arguments[1];
    pid = pid ? pid : sys(SYS_getpid);
    if (pid == channel->job.program && channel->job.leads_session && group >= 0)
        return -EPERM;
    call->arguments[1] = (uint64_t)to_real(group ? group : pid);
    return pass_to_kernel(call);
}

long emulate_setsid(struct system_call *call)
{
    return leads_job() && sys(SYS_getpid) == channel->job.program ? -EPERM : pass_to_kernel(call);
}

/* SIGKILL for the whole job would take the recorder too, as `timeout -s KILL` sends it. */
long emulate_kill(struct system_call *call)
{
    long pid = (int)call->arguments[0];
    if (pid <= 0 && (int)call->arguments[1] == SIGKILL && leads_job() &&
        (pid ? to_real(-pid) : sys(SYS_getpgrp)) == channel->job.group && channel_have_job_killed())
        return 0;
    return call_with_signed_pid(call, 0);
}

long emulate_wait4(struct system_call *call)
{
    return call_with_signed_pid(call, 0);
}

long emulate_fcntl(struct system_call *call)
{
    return (int)call->arguments[1] == F_SETOWN ? call_with_signed_pid(call, 2)
                                               : pass_to_kernel(call);
}

/* waitid, getpriority and setpriority take a kind of id and then the id. */
long emulate_call_on_id(struct system_call *call)
{
    if ((int)call->arguments[0] == (call->number == SYS_waitid ? (int)P_PGID : (int)PRIO_PGRP))
        call->arguments[1] = (uint64_t)to_real((int)call->arguments[1]);
    return pass_to_kernel(call);
}

long emulate_terminal_group(struct system_call *call)
{
    uint64_t address = call->arguments[2];
    bool sets = (uint32_t)call->arguments[1] == TIOCSPGRP;
    int group = 0;
    if (sets && !read_guest(&group, address, sizeof group))
        return pass_to_kernel(call);
    group = (int)to_real(group);
    call->arguments[2] = (uint64_t)&group;
    long result = pass_to_kernel(call);
    group = (int)to_guest(group);
    return result == 0 && !sets && !write_guest(address, &group, sizeof group) ? -EFAULT : result;
}
