/* The recorder's part in --within: it tells the engines where the functions begin. */
#ifndef BOUGH_RECORD_WITHIN_H
#define BOUGH_RECORD_WITHIN_H

#include "record/recorder.h"

/* Puts a module's entries in the channel, if it has not yet. */
struct entry_list entries_of_module(struct recorder *recorder, uint32_t index);
/* Warns of each glob whose functions were never entered, and says why. Call it before the modules'
 * symbolizers are closed. */
void warn_of_unentered_functions(struct recorder *recorder);

#endif
