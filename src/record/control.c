#include "record/control.h"

#include <bough/reader.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { WAITING_CLIENTS = 64 };

/* A request is one byte. Its answer is a string, which is empty for success. */
static int socket_for(const struct stat *trace, int flags, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "bough-control/%jx/%jx",
             (uintmax_t)trace->st_dev, (uintmax_t)trace->st_ino);
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
}

static bool is_own_user(int socket)
{
    struct ucred peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0 || geteuid() == 0);
}

static bool explain_silence(const char *trace, struct bough_error *error)
{
    struct bough_reader *reader = bough_reader_open(trace, "bough", BOUGH_OPEN_PARTIAL, error);
    if (!reader)
        return false;
    const struct bough_summary *summary = bough_reader_summary(reader);
    error_set(error, "%s: %s", trace,
              summary->is_growing
                  ? "its recorder is out of reach; run this on its machine, in its container"
              : summary->cut_short
                  ? "its recorder has died; what it wrote can be read with --partial"
                  : "no recording is writing it; that one has finished");
    bough_reader_close(reader);
    return false;
}

bool control_send(const char *trace, enum control_request request, struct bough_error *error)
{
    struct stat status;
    if (stat(trace, &status) != 0)
        return fail(error,
                    "%s: no such recording: %s; name the trace that `bough record` is writing",
                    trace, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s: no such recording; only one to a regular file can be steered",
                    trace);
    struct sockaddr_un address;
    char answer[256] = "", byte = (char)request;
    int fd = socket_for(&status, 0, &address);
    bool is_connected = connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    bool is_foreign = is_connected && status.st_uid != geteuid() && geteuid() != 0;
    bool is_answered = is_connected && !is_foreign && is_own_user(fd) &&
                       send(fd, &byte, 1, MSG_NOSIGNAL) == 1 &&
                       recv(fd, answer, sizeof answer - 1, 0) > 0;
    close(fd);
    if (is_foreign)
        return fail(error, "%s: another user is recording it; run this as that user", trace);
    if (!is_answered)
        return explain_silence(trace, error);
    return !*answer || fail(error, "%s: %s", trace, answer);
}

/* Readers test for this lock, which ends with the recorder however it ends. */
static void lock_trace(int fd, short type)
{
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = type});
}

void control_open(struct control *control, int trace_fd)
{
    struct stat status;
    if (fstat(trace_fd, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    lock_trace(trace_fd, F_WRLCK);
    struct sockaddr_un address;
    control->listener = socket_for(&status, SOCK_NONBLOCK, &address);
    control->is_open = bind(control->listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                       listen(control->listener, WAITING_CLIENTS) == 0;
    if (!control->is_open)
        close(control->listener);
}

static bool may_steer(int client)
{
    struct ucred peer;
    return getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0);
}

bool control_receive(struct control *control)
{
    if (!control->is_open || control->request != CONTROL_NONE)
        return false;
    int client = accept4(control->listener, NULL, NULL, SOCK_CLOEXEC);
    if (client < 0)
        return false;
    char byte = 0;
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 2},
               sizeof(struct timeval));
    if (may_steer(client))
        while (recv(client, &byte, 1, 0) < 0 && errno == EINTR)
            continue;
    if (byte < CONTROL_START || byte > CONTROL_FINISH) {
        close(client);
        return false;
    }
    control->client = client;
    control->request = (enum control_request)byte;
    return true;
}

void control_answer(struct control *control, const char *refusal)
{
    if (control->request == CONTROL_NONE)
        return;
    refusal = refusal ? refusal : "";
    send(control->client, refusal, strlen(refusal) + 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    close(control->client);
    control->request = CONTROL_NONE;
}

void control_close(struct control *control, int trace_fd)
{
    lock_trace(trace_fd, F_UNLCK);
    if (control->is_open)
        close(control->listener);
    control->is_open = false;
}
