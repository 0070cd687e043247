#include "engine/stocked_modules.h"

#include "engine/cache.h"

#include <sys/mman.h>

static struct stocked_modules modules;

void expect_modules(const struct stocked_modules *stocked)
{
    for (modules.count = 0; modules.count < stocked->count; modules.count++) {
        struct stocked_module *module = &modules.list[modules.count];
        *module = stocked->list[modules.count];
        module->awaits_code = module->code_end != 0;
        module->keeps_place = !module->image.is_fixed &&
                              try_reserve_at((void *)module->image.low,
                                             module->image.high - module->image.low, PROT_NONE);
    }
}

uint64_t place_for_module(int fd)
{
    struct file_identity file =
        modules.count > 0 ? identity_of_descriptor(fd) : (struct file_identity){0};
    for (struct stocked_module *module = modules.list; module < modules.list + modules.count;
         module++)
        if (module->keeps_place && files_are_same(&module->file, &file)) {
            module->keeps_place = false;
            sys(SYS_munmap, module->image.low, module->image.high - module->image.low);
            return module->image.low;
        }
    return 0;
}

uint32_t stocked_mapping(const struct file_identity *file, uint64_t bias)
{
    for (const struct stocked_module *module = modules.list; module < modules.list + modules.count;
         module++)
        if (module->image.bias == bias && files_are_same(&module->file, file))
            return module->image.mapping;
    return 0;
}

void stocked_modules_see(const struct region *changed)
{
    for (struct stocked_module *module = modules.list; module < modules.list + modules.count;
         module++) {
        if (changed->start >= module->image.high || changed->end <= module->image.low)
            continue;
        module->keeps_place = false;
        if (!module->awaits_code || !(changed->flags & REGION_EXECUTABLE) ||
            changed->start >= module->code_end || changed->end <= module->code_start)
            continue;
        module->awaits_code = false;
        if (all_code_may_change || !region_allows_leaps(changed) ||
            changed->mapping != module->image.mapping || changed->start > module->code_start ||
            changed->end < module->code_end)
            cache_retire_range(module->code_start, module->code_end);
    }
}
