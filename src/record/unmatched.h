#ifndef BOUGH_RECORD_UNMATCHED_H
#define BOUGH_RECORD_UNMATCHED_H

#include "record/recorder.h"

/* Warns of each glob that named nothing that ran, with the names that are near it. Call it while
 * the modules' files are open. */
void warn_of_unmatched_globs(struct recorder *recorder);

#endif
