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

# The rest each hold '0x1004 T,0x2000 N' and what else they can.
micro_ops_trace() {
    printf '%s\n' '1 1000 -1 5 45 - - L 0 9000 1004 0 MOV LOAD' '2 1000 45 3 44 W - - 0 0 1004 0 CMP SUB' \
        '1 1004 -1 -1 -1 R T - 62 0 1006 2000 J JMP_IMM' '1 2000 -1 -1 -1 R N - 62 0 2002 2040 J JMP_IMM' \
        '1 2002 -1 -1 -1 - T - 9 0 2007 3000 CALL JMP_IMM'
}

cbp2014_trace() {
    word 0x1000 && bytes 00 00
    word $((0x2000 << 32 | 0x1004)) && bytes 06 01
    word $((0x2040 << 32 | 0x2000)) && bytes 06 00
    word $((0x3000 << 32 | 0x2002)) && bytes 03 01
}

ucsd_binary_trace() {
    bytes 00 00 00 09 00 00 10 04 01 00 00 20 00 00 00 00 10 04 01 00 00 20 00 00
}

# The first conditional is of the older kind, whose direction is not stored, and a signal follows it.
drmemtrace_trace() {
    entry() { bytes "$(printf %02x "$1")" 00 "$(printf %02x "$2")" 00 && word "$3"; }
    entry 25 0 3 && entry 22 4 7 && entry 10 4 0x1000 && entry 0 8 0x9000 && entry 29 4 0x1000
    entry 13 2 0x1004 && entry 28 0 0x2000 && entry 10 1 0x5000 && entry 28 1 0x5001
    entry 49 2 0x2000 && entry 28 29 0x3000 && entry 15 2 0x2002 && entry 26 0 0
}
