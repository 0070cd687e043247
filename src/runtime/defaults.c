/* A weak reference takes nothing out of a static library. So programs are linked with strong
 * references to the routines, and with this file last, for those that nothing defines. */
#include "runtime/routines.h"
#include "runtime/runtime.h"

#include <bough/routines.h>

void __bough_absent(void)
{
}

#define DEFINE_ABSENT(name)                                                                        \
    __asm__(".weak _bt_" #name "\n.hidden _bt_" #name "\n.set _bt_" #name ", __bough_absent");
BOUGH_EACH_ROUTINE(DEFINE_ABSENT)

static __attribute__((destructor(101))) void end_program(void)
{
    complain_if_idle();
}
