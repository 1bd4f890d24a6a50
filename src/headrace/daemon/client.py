"""Having a daemon run this process's command, and standing in for that command until it ends."""

from __future__ import annotations

import io
import marshal
import os
import signal
import socket
import sys
from collections.abc import Iterable
from contextlib import ExitStack, suppress

from headrace.daemon import DECLINED, RUN, STARTED
from headrace.daemon.context import confinement, socket_name
from headrace.daemon.sockets import SocketFolder

#: Any other signal that ends this process closes the lifeline, and so kills the command.
FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGWINCH, signal.SIGTSTP, signal.SIGCONT)


def run_in_daemon(words: list[str], context: str) -> int | None:
    """Gives the command's exit status, or dies of the signal that the command died of. None if no daemon ran it."""
    # The command's process has our stdin, stdout and stderr, and no other descriptor.
    if None in (sys.stdin, sys.stdout, sys.stderr) or any(
        "/dev/fd/" in word or "/proc/self/" in word for word in words
    ):
        return None
    with ExitStack() as resources:
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, ())
        try:
            connection, answers, pid = _reach_process(context, resources)
            signal.pthread_sigmask(signal.SIG_BLOCK, FORWARDED)  # They wait until it is clear who runs the command.
            _submit(connection, _request(words, context, blocked), resources)
            if answers.readline() != STARTED:
                return None
            _forward_signals(pid, resources)
        except (OSError, ValueError):
            return None
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        ending = answers.readline()
    if ending == DECLINED:
        return None
    code = int(ending or -signal.SIGKILL)  # Without an answer, both the command and its daemon were killed.
    if code < 0:
        with suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    return code if code >= 0 else 128 - code


def _reach_process(context: str, resources: ExitStack) -> tuple[socket.socket, io.BufferedReader, int]:
    """Gives the connection to the process that the daemon has forked, its answers, and its id."""
    folder, name = resources.enter_context(SocketFolder()), socket_name(context)
    connection = resources.enter_context(folder.connect(name))
    answers = resources.enter_context(connection.makefile("rb"))
    connection.sendall(RUN)
    try:
        pid = int(answers.readline())
    except TimeoutError:  # It hangs, and must not hold up the next command too.
        folder.remove(name)
        raise
    if confinement(pid) != confinement(os.getpid()):
        raise PermissionError("The daemon is confined otherwise.")
    connection.settimeout(None)
    return connection, answers, pid


def _submit(connection: socket.socket, request: dict[str, object], resources: ExitStack) -> None:
    lifeline, own_end = os.pipe()
    resources.callback(os.close, own_end)
    with ExitStack() as sent:
        sent.callback(os.close, lifeline)
        sent.callback(os.close, folder := os.open(".", os.O_PATH))
        socket.send_fds(connection, [b"+"], [0, 1, 2, folder, lifeline])
    connection.sendall(marshal.dumps(request))
    connection.shutdown(socket.SHUT_WR)


def _request(words: list[str], context: str, blocked: Iterable[int]) -> dict[str, object]:
    os.umask(umask := os.umask(0o077))
    streams = [stream for stream in (sys.stdin, sys.stdout, sys.stderr) if isinstance(stream, io.TextIOWrapper)]
    return {
        "context": context,
        "program": sys.argv[0],
        "words": words,
        "environment": dict(os.environ),
        "umask": umask,
        "ignored": [number for number in range(1, signal.NSIG) if signal.getsignal(number) is signal.SIG_IGN],
        "blocked": [int(number) for number in blocked],
        "streams": [(each.encoding, each.errors, each.line_buffering, each.write_through) for each in streams],
    }


def _forward_signals(pid: int, resources: ExitStack) -> None:
    """To the command's process group, as a terminal would send them."""

    def forward(number: int, _frame: object) -> None:
        with suppress(ProcessLookupError):
            # Linux ignores Ctrl-Z's signal in a process group that no shell looks after.
            os.killpg(pid, signal.SIGSTOP if number == signal.SIGTSTP else number)
        if number == signal.SIGTSTP:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
            signal.signal(number, forward)
            forward(signal.SIGCONT, None)

    for number in FORWARDED:
        if signal.getsignal(number) != signal.SIG_IGN:
            resources.callback(signal.signal, number, signal.signal(number, forward))
