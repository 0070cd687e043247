#include "record/code_image.h"

void code_image_add(struct code_image *image, uint64_t pc, const uint8_t *bytes, size_t size)
{
    while (size > 0) {
        size_t offset = pc % TILE_SIZE, part = MIN(size, TILE_SIZE - offset);
        uint64_t address = pc - offset;
        uint32_t index = intern(&image->addresses, &address, sizeof address, NULL);
        struct tile *tile = &array_extend(&image->tiles, index + 1)[index];
        memcpy(tile->bytes + offset, bytes, part);
        tile->present |= UINT64_MAX >> (TILE_SIZE - part) << offset;
        pc += part;
        bytes += part;
        size -= part;
    }
    image->has_changed = true;
}

struct placed_tile {
    uint64_t address;
    const struct tile *tile;
};

static int by_address(const void *a, const void *b)
{
    const struct placed_tile *x = a, *y = b;
    return (x->address > y->address) - (x->address < y->address);
}

static void copy_tile(struct placed_tile placed, struct code *code)
{
    for (size_t start = 0, end; start < TILE_SIZE; start = end + 1) {
        for (end = start; end < TILE_SIZE && placed.tile->present >> end & 1;)
            end++;
        /* The very last address has no end that a range could name. */
        if (end > start && placed.address + end != 0)
            code_add_bytes(code, placed.address + start, placed.tile->bytes + start, end - start);
    }
}

void code_image_copy(struct code_image *image, struct code *code)
{
    struct placed_tile *order = allocate(image->tiles.count, sizeof *order);
    for (uint32_t i = 0; i < image->tiles.count; i++)
        order[i] =
            (struct placed_tile){.address = *(const uint64_t *)interner_key(&image->addresses, i),
                                 .tile = &image->tiles.items[i]};
    qsort(order, image->tiles.count, sizeof *order, by_address);
    for (size_t i = 0; i < image->tiles.count; i++)
        copy_tile(order[i], code);
    free(order);
    image->has_changed = false;
}

void code_image_free(struct code_image *image)
{
    interner_free(&image->addresses);
    free(image->tiles.items);
}
