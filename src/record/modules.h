/* The files that a recording's code came from, shared by all its processes. */
#ifndef BOUGH_RECORD_MODULES_H
#define BOUGH_RECORD_MODULES_H

#include "engine/protocol.h"
#include "symbols/symbolizer.h"
#include "trace/code.h"

struct module {
    struct file_identity file;
    uint64_t base;
    struct symbolizer *symbolizer; /* NULL if the file had gone or changed. */
    int fd;                        /* The symbolizer's. */
    bool has_entries;              /* They have been looked for. */
    struct entry_list entries;
};

/* Indexes are the trace's. */
struct modules {
    struct encoder *encoder;
    ARRAY(struct module) list;
    struct interner identities, bases;
};

uint32_t modules_add(struct modules *modules, const struct mapping_record *record);
uint32_t modules_add_generated(struct modules *modules);
/* Has a module answer to the last part of a path that led to it, as well as to its file's name. */
void modules_add_alias(struct modules *modules, uint32_t index, const char *path);
bool modules_match(const struct modules *modules, uint32_t index, const struct globs *globs);
/* Stores the source position of every site in the trace, and of every one in `accesses`; and adds
 * its lines to `code`. */
void modules_locate_sites(struct modules *modules, struct catalog *accesses, struct code *code);
void modules_free(struct modules *modules);

#endif
