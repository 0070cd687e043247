"""jobs.py CASE [PREFIX...]: checks one kind of job control, with PREFIX before the job's command."""

import os
import pty
import select
import signal
import subprocess
import sys
import time

CASE, PREFIX = sys.argv[1], sys.argv[2:]


def until(condition):
    deadline = time.time() + 30
    while not condition():
        assert time.time() < deadline
        time.sleep(0.01)


def state(pid):
    with open(f"/proc/{pid}/stat") as file:
        return file.read().rsplit(") ", 1)[1][0]


def job(script):
    """Starts a shell script as a group's leader. Returns the job and the script's own pid."""
    process = subprocess.Popen([*PREFIX, "sh", "-c", "echo $$; " + script], stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, preexec_fn=os.setpgrp)
    return process, int(process.stdout.readline())


def stop_signal(process):
    status = os.waitpid(process.pid, os.WUNTRACED)[1]
    assert os.WIFSTOPPED(status)
    return os.WSTOPSIG(status)


class Terminal:
    def __init__(self, *words):
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            for number in signal.SIGINT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU:
                signal.signal(number, signal.SIG_DFL)
            os.execvpe(words[0], words, {**os.environ, "PS1": "READY> ", "TERM": "dumb", "HISTFILE": ""})

    def type(self, keys, expected):
        os.write(self.fd, keys.encode())
        seen = b""
        while expected.encode() not in seen:
            assert select.select([self.fd], [], [], 30)[0], seen
            seen += os.read(self.fd, 1)

    def status(self):
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def stops_itself():
    for name in "TSTP", "STOP":
        for send in os.kill, os.killpg:
            process, _ = job(f"kill -{name} $$; exit 3")
            assert stop_signal(process) == getattr(signal, "SIG" + name)
            send(process.pid, signal.SIGCONT)
            assert process.wait() == 3


def is_stopped():
    for number in signal.SIGTSTP, signal.SIGSTOP:
        for send in os.kill, os.killpg:
            process, pid = job("read _; exit 3")
            send(process.pid, number)
            assert stop_signal(process) == number
            until(lambda: state(pid) == "T")
            send(process.pid, signal.SIGCONT)
            process.stdin.close()
            assert process.wait() == 3


def is_killed_while_stopped():
    process, pid = job("kill -STOP $$")
    stop_signal(process)
    os.kill(pid, signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL


def ignores_stops():
    process, _ = job("trap '' TSTP; echo; read _; exit 3")
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGTSTP)
    process.stdin.close()
    assert os.waitstatus_to_exitcode(os.waitpid(process.pid, os.WUNTRACED)[1]) == 3


def makes_a_group():
    terminal = Terminal(*PREFIX, "timeout", "60", "sh", "-c", "read line; echo got $line; read _")
    terminal.type("it\n", "got it")
    terminal.type("\x03", "")
    assert terminal.status() in (-signal.SIGINT, 128 + signal.SIGINT)


def kills_its_group():
    process, _ = job("exec timeout -s KILL 0.1 sleep 60")
    assert process.wait() == -signal.SIGKILL


def runs_under_a_shell():
    shell = Terminal("bash", "--norc", "-i")
    shell.type("", "READY> ")
    shell.type(" ".join(PREFIX) + " env PS1='IN''NER> ' bash --norc -i\n", "INNER> ")
    shell.type("sh -c 'echo $((6 * 7)); exec cat'\n", "42")
    shell.type("\x1a", "Stopped")
    # A plain wait returns at once for a job that is stopped, and so may not yet have died.
    shell.type("kill -KILL %1; wait -f %1; suspend\n", "READY> ")
    shell.type("fg\n", "INNER> ")
    shell.type("exit 5\n", "READY> ")
    shell.type("exit\n", "")
    assert shell.status() == 5


signal.signal(signal.SIGTSTP, signal.SIG_DFL)
globals()[CASE]()
