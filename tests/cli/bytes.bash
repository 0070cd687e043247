# Binary traces, written by hand.

# bytes HEX...: writes them. word NUMBER: writes 64 bits, the low byte first.
bytes() {
    local byte
    for byte; do printf '%b' "\\x$byte"; done
}

word() {
    local shift
    for shift in 0 8 16 24 32 40 48 56; do bytes "$(printf %02x $((($1 >> shift) & 255)))"; done
}

# A load, a conditional, a call and a store.
cbp2025_trace() {
    word 0x100 && bytes 01 && word 0x9000 && bytes 08 00 01 05 01 20 && word 1 && word 2
    word 0x104 && bytes 03 00 00 00
    word 0x108 && bytes 09 01 && word 0x200 && bytes 00 01 1e && word 0x10c
    word 0x200 && bytes 02 && word 0x9000 && bytes 08 00 00 00 00
}
