/* The layout of a ChampSim record, which stands for one instruction. */
#ifndef BOUGH_FORMATS_CHAMPSIM_H
#define BOUGH_FORMATS_CHAMPSIM_H

enum {
    CHAMPSIM_RECORD_SIZE = 64,
    CHAMPSIM_IS_BRANCH = 8, /* Offsets. The registers read follow those written. */
    CHAMPSIM_IS_TAKEN = 9,
    CHAMPSIM_WRITTEN = 10,
    CHAMPSIM_WRITTEN_COUNT = 2,
    CHAMPSIM_READ_COUNT = 4,
};

enum { CHAMPSIM_SP = 6, CHAMPSIM_FLAGS = 25, CHAMPSIM_IP = 26 };

#endif
