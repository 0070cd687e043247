/* Builds the tables of runtime/protocol.h for one module. */
#ifndef BOUGH_COMPILER_TABLES_H
#define BOUGH_COMPILER_TABLES_H

#include "compiler/ir/shape.h"
#include "runtime/protocol.h"

struct tables {
    ARRAY(struct unit_node) nodes;
    ARRAY(struct unit_arc) arcs;
    ARRAY(uint32_t) groups;
    ARRAY(struct unit_site) sites;
    ARRAY(struct unit_function) functions;
    ARRAY(struct unit_frame) frames;
    byte_array bytes;
    struct interner strings, locations, scratch;
    uint32_t slot_count, number_count;
    uint32_t first_slot; /* Of the last function, to which slots given below are relative. */
};

void tables_add_function(struct tables *tables, const struct shape *shape);
/* Takes its position from `instruction`. The target is a slot or UNIT_NONE. */
uint32_t tables_add_site(struct tables *tables, LLVMValueRef instruction, struct unit_site site);
uint32_t tables_add_node(struct tables *tables, enum node_kind kind, uint32_t slot, uint32_t site);
/* A node's arcs must be added one after another. Returns the arc's first path. */
uint32_t tables_add_arc(struct tables *tables, uint32_t node, struct unit_arc arc);
/* Gives a stop its words, once it has all its arcs. Returns the first. */
uint32_t tables_add_words(struct tables *tables, uint32_t node);

/* The header and the tables, as a constant. Frees the tables. */
LLVMValueRef tables_finish(struct tables *tables, LLVMModuleRef module);

#endif
