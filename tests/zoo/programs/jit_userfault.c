/* Code pages that another thread fills when they are first run, and whose unmapping it hears of. */
#include "zoo.h"
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sys/ioctl.h>

enum { PAGES = 6 };

static int fd;
static unsigned char *code;
static _Alignas(4096) unsigned char source[PAGES * 4096];
static volatile int served;

static void *serve(void *unused)
{
    for (struct uffd_msg message; read(fd, &message, sizeof message) == sizeof message;) {
        if (message.event == UFFD_EVENT_UNMAP)
            break;
        uintptr_t page = message.arg.pagefault.address & -(uintptr_t)4096;
        struct uffdio_copy copy = {
            .dst = page, .src = (uintptr_t)source + (page - (uintptr_t)code), .len = 4096};
        served++;
        CHECK(ioctl(fd, UFFDIO_COPY, &copy) == 0);
    }
    return NULL;
}

int main(void)
{
    fd = (int)syscall(SYS_userfaultfd, 0);
    if (fd < 0)
        return SKIP;
    code = map_pages(PAGES, PROT_READ | PROT_EXEC);
    struct uffdio_register range = {
        {(uintptr_t)code, sizeof source}, UFFDIO_REGISTER_MODE_MISSING, 0};
    CHECK(ioctl(fd, UFFDIO_API, &(struct uffdio_api){UFFD_API, UFFD_FEATURE_EVENT_UNMAP, 0}) == 0);
    CHECK(ioctl(fd, UFFDIO_REGISTER, &range) == 0);
    /* At a page's start, just before its end, and across two. */
    const size_t places[] = {0, 2 * 4096 - 6, 4 * 4096 - 3};
    for (int i = 0; i < 3; i++)
        put_constant(source + places[i], i + 10);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, serve, NULL) == 0);
    for (int i = 0; i < 3; i++)
        CHECK(call_code(code + places[i]) == i + 10);
    CHECK(served == 4 && munmap(code, sizeof source) == 0 && pthread_join(thread, NULL) == 0);
    puts("filled");
    return 0;
}
