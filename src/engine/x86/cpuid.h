/* cpuid under --features. */
#ifndef BOUGH_ENGINE_X86_CPUID_H
#define BOUGH_ENGINE_X86_CPUID_H

#include "engine/thread.h"

void emulate_cpuid(struct thread *thread);

#endif
