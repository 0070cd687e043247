/* The recorder's part in sharing translations (engine/stock.h). It learns which blocks each
 * program's runs have had to translate, and orders a stock of them once that would have paid. */
#ifndef BOUGH_RECORD_STOCKS_H
#define BOUGH_RECORD_STOCKS_H

#include "base/interner.h"
#include "engine/protocol.h"

struct recorder;
struct space;

struct program {
    uint32_t runs;
    ARRAY(uint8_t) wanted; /* A bit for each number of a block or superblock. */
    /* In blocks, a superblock's members included. The last is by the runs that have ended since the
     * last order. */
    size_t wanted_count, ordered_count, translated;
    bool awaits_stock;
};

struct stock {
    uint32_t program;
    int fd;              /* -1 once a later one has replaced it. */
    struct space *model; /* Its definitions, once it has been made. */
};

struct stocks {
    struct interner keys;
    ARRAY(struct program) programs; /* By key. */
    size_t stocked_programs;
    ARRAY(struct stock) list; /* As in the channel. */
};

/* False if it cannot be. */
bool stocks_take_record(struct recorder *recorder, struct space *space,
                        const struct stock_record *record);
/* For a space that has ended. */
void stocks_learn(struct recorder *recorder, const struct space *space);
void stocks_free(struct stocks *stocks);

#endif
