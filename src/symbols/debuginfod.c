/* The library is loaded on demand: with curl and TLS it would slow every start of bough. */
#include "symbols/debuginfod.h"

#include "base/say.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool was_loaded, has_warned;
static debuginfod_client *client;
static __typeof__(debuginfod_find_debuginfo) *find_debuginfo;
static __typeof__(debuginfod_find_source) *find_source;

static void load(void)
{
    was_loaded = true;
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !servers[strspn(servers, " ")])
        return;
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        say("warning: DEBUGINFOD_URLS is not used: %s; install libdebuginfod1", dlerror());
        return;
    }
    __typeof__(debuginfod_begin) *begin = dlsym(library, "debuginfod_begin");
    find_debuginfo = dlsym(library, "debuginfod_find_debuginfo");
    find_source = dlsym(library, "debuginfod_find_source");
    client = begin && find_debuginfo && find_source ? begin() : NULL;
}

/* A NULL path asks for the debug file. */
static int fetch(const char *build_id, const char *path)
{
    /* A trace could hold anything in its place, and it becomes part of a URL and a path. */
    if (!*build_id || build_id[strspn(build_id, "0123456789abcdef")])
        return -1;
    const unsigned char *id = (const unsigned char *)build_id; /* With length 0, it is text. */
    pthread_mutex_lock(&lock);
    if (!was_loaded)
        load();
    int fd = !client ? -ENOENT
             : path  ? find_source(client, id, 0, path, NULL)
                     : find_debuginfo(client, id, 0, NULL);
    if (fd < 0 && fd != -ENOENT && !has_warned) {
        say("warning: debuginfod: %s; check DEBUGINFOD_URLS", strerror(-fd));
        has_warned = true;
    }
    pthread_mutex_unlock(&lock);
    return fd < 0 ? -1 : fd;
}

int fetch_debug_file(const char *build_id)
{
    return fetch(build_id, NULL);
}

int fetch_source_file(const char *build_id, const char *path)
{
    return *path == '/' ? fetch(build_id, path) : -1;
}
