/* Instructions that are newer than the decoder. Extensions add them where the encoding is regular
 * and nothing branches: under VEX and EVEX prefixes, and in a few of the old opcode maps. There the
 * bytes alone tell enough to copy one, and the processor decides whether it runs. */
#ifndef BOUGH_ENGINE_X86_UNKNOWN_H
#define BOUGH_ENGINE_X86_UNKNOWN_H

#include "engine/x86/decode.h"

/* Elsewhere the form is FORM_INVALID; or FORM_UNSUPPORTED if this processor might run it. */
struct shape shape_of_unknown(const uint8_t *bytes, size_t available);

#endif
