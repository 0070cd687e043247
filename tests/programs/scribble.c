/* scribble SEED [ring|slots|log]: overwrites a part of the recorder's channel with noise, as a wild
 * pointer might. */
#include "../../src/engine/protocol.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void spoil_ring(uint32_t *words)
{
    for (int i = 0; i < 20000; i++)
        words[random() % (LARGE_SLOT_SIZE / 4)] =
            random() % 2 ? random() % 3000 : FIRST_ESCAPE + random() % 9;
}

static void spoil_slots(struct channel *channel)
{
    for (int i = 0; i < 12; i++) {
        uint32_t *words = (uint32_t *)&channel->slots[random() % 2 * LARGE_SLOT_COUNT];
        words[random() % 12] = random() >> random() % 32;
    }
}

/* Old records are announced again, with a few bytes changed. */
static void spoil_log(struct slot *slot, uint8_t *log)
{
    for (int i = 0; i < 300; i++)
        log[random() % LOG_SIZE] = random();
    uint32_t size = 0, end = slot->produced % LOG_SIZE;
    for (; size < end && end + size < LOG_SIZE; size++)
        log[end + size] = log[size];
    slot->produced += size;
}

int main(int argc, char **argv)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512];
    uintptr_t start = 0;
    while (argc >= 2 && !start && fgets(line, sizeof line, maps)) {
        char *rest;
        uintptr_t from = strtoull(line, &rest, 16), to = strtoull(rest + 1, NULL, 16);
        if (strstr(line, "/SYSV") && to - from > 64 << 20)
            start = from;
    }
    fclose(maps);
    if (!start)
        return 2;
    srandom(strtoul(argv[1], NULL, 10));
    struct channel *channel = (struct channel *)start;
    const char *part = argc > 2 ? argv[2] : "ring";
    if (strcmp(part, "slots") == 0)
        spoil_slots(channel);
    else if (strcmp(part, "log") == 0)
        spoil_log(&channel->slots[LARGE_SLOT_COUNT],
                  (uint8_t *)start + slot_offset(LARGE_SLOT_COUNT));
    else
        spoil_ring((uint32_t *)(start + slot_offset(0)));
    puts("done");
    return 0;
}
