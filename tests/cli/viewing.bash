# Shared by the tests of the commands that view a trace.
load common

CAUSES=$ROOT/tests/programs/causes.cc
export CAUSES

# outcomes ADDRESS BITS: a text trace of one branch.
outcomes() {
    fold -w1 <<<"${2// /}" | sed "s/^/$1 /"
}

# rows FILTER COMMAND ARGUMENT...: the distinct results of a jq filter on each row, a line each.
rows() {
    local filter=$1
    shift
    bough "$@" --format json | jq -r ".rows[] | $filter" | uniq
}

# summary KEY COMMAND ARGUMENT...
summary() {
    local key=$1
    shift
    bough "$@" --format json | jq -r ".summary.$key"
}

# same ACTUAL EXPECTED...: the first holds the others, a line each.
same() {
    local actual=$1
    shift
    diff <(printf '%s\n' "$@") - <<<"$actual"
}

# line_of TEXT FILE
line_of() {
    grep -nF -- "$1" "$2" | head -n 1 | cut -d: -f1
}

# record NAME ARGUMENT...: records ./NAME into NAME.bough.
record() {
    local name=$1
    shift
    bough record -o "$name.bough" -- "./$name" "$@" >/dev/null
}
