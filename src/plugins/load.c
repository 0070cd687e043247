#include "base/output.h"
#include "base/scratch.h"
#include "plugins/build.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

bool names_plugin(const char *name)
{
    return strpbrk(name, "./") || access(name, F_OK) == 0;
}

void *plugin_load_copy(const file_image *object, struct bough_error *error)
{
    struct output copy = {0};
    copy.fd = open_scratch_file(&copy.path, error);
    if (copy.fd < 0)
        return NULL;
    void *library = NULL;
    if (output_write(&copy, object->items, object->count, error) &&
        !(library = dlopen(copy.path, RTLD_NOW | RTLD_LOCAL)))
        error_set(error, "cannot load it: %s", dlerror());
    unlink(copy.path);
    output_close(&copy);
    return library;
}
