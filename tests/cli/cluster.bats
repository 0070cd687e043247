# The example that spreads a sweep through GNU parallel or Slurm.
load common
load simulator

# A one-node cluster of its own, on loopback.
start_slurm() {
    export SLURM_CONF=$PWD/slurm.conf
    mkdir state spool
    read -ra ports < <(/usr/bin/python3 -c 'import socket
print(*(free.getsockname()[1] for free in [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]))')
    cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=${ports[0]}
SlurmdPort=${ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$PWD/munge.socket
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
END
    mungekey --keyfile munge.key
    munged --foreground --force --key-file "$PWD/munge.key" --socket "$PWD/munge.socket" --pid-file "$PWD/munged.pid" \
        --seed-file "$PWD/munge.seed" &>munged.log 3>&- &
    daemons=("$!")
    await test -S munge.socket
    for daemon in slurmctld slurmd; do
        $daemon -D &>$daemon.log 3>&- &
        daemons=("$!" "${daemons[@]}")
    done
    is_idle() { [ "$(sinfo --noheader --format %T)" = idle ]; }
    await is_idle
}

# A daemon that is asked to stop saves its state, into a folder that is about to be removed.
teardown() {
    for pid in "${daemons[@]}"; do
        pkill -KILL -P "$pid" || true
        kill -KILL "$pid" || true
        wait "$pid" || true
    done
}

# survives_a_kill RUNNER
survives_a_kill() {
    noisy_trace 3000 >'a $(trace) {}'
    noisy_trace 5000 >second
    sweep=(-p 'gshare:bits=4..8,history=2/4' -p tage 'a $(trace) {}' second)
    bough sim --format csv "${sweep[@]}" >expected

    # While `second` is a pipe, the one shard that reads it waits there.
    mv second real && mkfifo second
    "$ROOT/examples/cluster/sweep" "$1" 'the parts' 2 "${sweep[@]}" >joined 2>errors 3>&- &
    await test -e 'the parts/1.csv'
    await pkill -KILL -f "^$BUILD/bough sim .* --shard 2/2 "
    wait $! && false
    grep -F 'shard 2 did not finish' errors
    [ ! -s joined ]

    mv real second
    first=$(stat -c %i 'the parts/1.csv')
    "$ROOT/examples/cluster/sweep" "$1" 'the parts' 2 "${sweep[@]}" | cmp expected -
    [ "$(stat -c %i 'the parts/1.csv')" = "$first" ]
    "$ROOT/examples/cluster/sweep" "$1" many 7 "${sweep[@]}" | cmp expected -
    refuses 2 'holds another sweep' "$ROOT/examples/cluster/sweep" "$1" many 7 -p gshare second
}

@test "shards join to the unsharded result through GNU parallel, also after one is killed" {
    export HOME=$PWD
    survives_a_kill parallel
}

@test "and through Slurm" {
    [[ -x $(command -v slurmd) && $EUID -eq 0 ]] || skip "needs root, and scripts/install-packages slurm"
    start_slurm
    survives_a_kill slurm
}
