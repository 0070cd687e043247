/* A stock is a code cache that all runs of one program start with, mapped copy-on-write from a
 * sealed file. When the recorder has ordered one, the program's next engine makes it from the
 * modules' files, before it has run an instruction of the guest. So nothing that a guest has been
 * able to write to is ever shared. */
#ifndef BOUGH_ENGINE_STOCK_H
#define BOUGH_ENGINE_STOCK_H

#include "engine/thread.h"

/* Sets up the cache for the program in `fd`, which is not yet loaded: from a stock, by making one,
 * or empty. */
void stock_up(struct thread *thread, int fd);

#endif
