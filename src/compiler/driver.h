/* Stands in for clang's driver. Clang says which jobs a command needs, so every option means what
 * it always does; each job that generates code is then split around bough's own passes. */
#ifndef BOUGH_COMPILER_DRIVER_H
#define BOUGH_COMPILER_DRIVER_H

#include "compiler/settings/settings.h"

/* Sets *status to what clang's would be. Fails only for reasons of bough's own. */
bool drive_clang(bool is_cxx, const struct settings *settings, int *status,
                 struct bough_error *error);

#endif
