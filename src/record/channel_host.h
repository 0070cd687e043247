/* The recorder's end of the channel that engine/protocol.h lays out. Recorded programs can write
 * anything to it at any time, so a value is read once and checked before it is used. */
#ifndef BOUGH_RECORD_CHANNEL_HOST_H
#define BOUGH_RECORD_CHANNEL_HOST_H

#include "base/error.h"
#include "engine/protocol.h"

/* The one that host_open makes. */
enum { FIRST_RING = 0 };

struct channel_host {
    struct channel *channel;
    int id;
    char *engine;
    bool held[SLOT_COUNT]; /* By a stream or a space. */
};

bool host_open(struct channel_host *host, struct bough_error *error);
/* From now on the engines neither wait for the recorder nor follow an exec. */
void host_stop(struct channel_host *host);
void host_close(struct channel_host *host);

/* False if the engine cannot have claimed such a slot. */
bool host_hold_slot(struct channel_host *host, uint32_t slot);
/* A ring must be all zeros again. */
void host_free_slot(struct channel_host *host, uint32_t slot);
void host_consume(struct channel_host *host, uint32_t slot, uint32_t consumed);
/* Sleeps unless the doorbell has rung since it read `doorbell`. */
void host_wait(struct channel_host *host, uint32_t doorbell, long milliseconds);

static inline uint8_t *host_slot_memory(const struct channel_host *host, uint32_t slot)
{
    return (uint8_t *)host->channel + slot_offset(slot);
}

#endif
