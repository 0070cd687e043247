/* The layout of SBBT 1.0.0, MBPlib's format. */
#ifndef BOUGH_FORMATS_SBBT_H
#define BOUGH_FORMATS_SBBT_H

#define SBBT_MAGIC "SBBT\n\1\0\0"

enum {
    SBBT_NAME_SIZE = 5, /* The magic number, less its version. */
    SBBT_MAGIC_SIZE = 8,
    SBBT_HEADER_SIZE = 24,
    SBBT_RECORD_SIZE = 16,
    SBBT_ADDRESS_SHIFT = 12,
    SBBT_MAX_DISTANCE = (1 << SBBT_ADDRESS_SHIFT) - 1,
    SBBT_TAKEN_BIT = 11,
};

#endif
