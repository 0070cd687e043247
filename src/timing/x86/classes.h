#ifndef BOUGH_TIMING_X86_CLASSES_H
#define BOUGH_TIMING_X86_CLASSES_H

#include "timing/x86/instructions.h"

#include <Zydis/Zydis.h>

enum instruction_class class_of(const ZydisDecodedInstruction *decoded,
                                const ZydisDecodedOperand *operands);

#endif
