# Helpers for the tests of `record`.
load common

setup_file() {
    export COUNTED=$BATS_FILE_TMPDIR/counted
    cc -O1 -g -pthread -o "$COUNTED" "$ROOT/tests/programs/counted.c"
}

# fact KEY [TRACE]: a value from `bough info`.
fact() {
    bough info --format json "${@:2}" |
        /usr/bin/python3 -c 'import json, sys; print(json.load(sys.stdin)["summary"][sys.argv[1]])' "$1"
}

# The executed and taken counts of the branch that `counted` takes a third of the time.
thirds() {
    bough branches --format csv --function thirds "$@" | /usr/bin/python3 -c '
import csv, sys
row = min(csv.DictReader(sys.stdin), key=lambda row: int(row["address"], 16))
print(row["executed"], row["taken"])'
}
