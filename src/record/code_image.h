/* The bytes of the code that has run, gathered as the engine translates it. Where code was
 * rewritten, the last bytes stand. */
#ifndef BOUGH_RECORD_CODE_IMAGE_H
#define BOUGH_RECORD_CODE_IMAGE_H

#include "trace/code.h"

enum { TILE_SIZE = 64 };

struct tile {
    uint64_t present; /* A bit for each byte. */
    uint8_t bytes[TILE_SIZE];
};

/* Zeroed, it is empty. */
struct code_image {
    struct interner addresses; /* Of the tiles. */
    ARRAY(struct tile) tiles;
    bool has_changed; /* Since the last code_image_copy. */
};

void code_image_add(struct code_image *image, uint64_t pc, const uint8_t *bytes, size_t size);
/* `code` must be empty. */
void code_image_copy(struct code_image *image, struct code *code);
void code_image_free(struct code_image *image);

#endif
