#ifndef BOUGH_RECORD_GENERATED_NAMES_H
#define BOUGH_RECORD_GENERATED_NAMES_H

#include "record/recorder.h"

/* Stores the names that the recorded processes gave their generated code. Where an address was used
 * again, the last name holds. */
void name_generated_code(struct recorder *recorder);

#endif
