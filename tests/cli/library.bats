# The examples of libbough, and what the library exports.
load common

@test "what the example writer writes, the example reader and bough both read" {
    write_trace loop.bough
    [ "$(read_trace loop.bough)" = "999 of 1000 taken" ]
    [ "$(write_trace | read_trace)" = "999 of 1000 taken" ]
    bough info loop.bough | grep '^instructions  *5,000$'
    refuses 2 absent.bough read_trace absent.bough
}

@test "the library exports only its public names" {
    nm -D --defined-only "$BUILD/libbough.so" | awk '$2 == "T" { print $3 }' >names
    grep -x bough_reader_open names
    run -1 grep -v '^bough_' names
}
