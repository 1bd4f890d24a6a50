"""A process forked from the daemon becomes its caller's command."""

from __future__ import annotations

import atexit
import fcntl
import io
import marshal
import multiprocessing.process
import os
import select
import signal
import socket
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from headrace.daemon import DECLINED, REQUEST_DESCRIPTORS, STARTED, terminal
from headrace.daemon.context import is_startup_variable
from headrace.daemon.imports import Imports
from headrace.daemon.sockets import peer_pid

#: Takes the command's words, and gives the exit status.
Main = Callable[[list[str]], int]


def become_command(
    connection: socket.socket, daemon: socket.socket, context: str, imports: Imports, main: Main
) -> NoReturn:
    """The daemon sends a byte once it has found the imports current."""
    connection.sendall(b"%d\n" % os.getpid())
    _, descriptors, _, _ = socket.recv_fds(connection, 1, REQUEST_DESCRIPTORS)
    if len(descriptors) != REQUEST_DESCRIPTORS:
        os._exit(0)
    *standard, folder, lifeline = descriptors
    with connection.makefile("rb") as reader:
        request = marshal.loads(reader.read())
    if request["context"] != context:
        os._exit(0)
    if unforeseen := [
        name for name in imports.variables_read & request["environment"].keys() if not is_startup_variable(name)
    ]:
        print(f"A command runs without the daemon, whose imports would have read {unforeseen}.", file=sys.stderr)
        os._exit(0)
    caller = peer_pid(connection)
    _die_with(lifeline)
    _take_process_state(request, folder, caller)
    os.environ.update(imports.variables_set)
    with daemon:
        if not daemon.recv(1):
            os._exit(0)
    _take_streams(standard, request["streams"])
    connection.sendall(STARTED)
    terminal.callers.append(caller)
    ending = _run(lambda: main(request["words"]))
    # As the caller sees it, the command has ended. Freeing this process's memory need not hold it up.
    for descriptor in (0, 1, 2, lifeline):
        os.close(descriptor)
    connection.sendall(ending)
    os._exit(0)


def _die_with(lifeline: int) -> None:
    """The kernel does it, so that it also works on a stopped or busy process, and once the daemon is gone."""
    os.set_inheritable(lifeline, False)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([lifeline], [], [], 0)[0]:
        os._exit(1)


def _take_process_state(request: dict[str, Any], folder: int, caller: int) -> None:
    import psutil

    os.fchdir(folder)
    os.close(folder)
    os.umask(request["umask"])
    os.environ.clear()
    os.environ.update(request["environment"])
    sys.argv = [request["program"], *request["words"]]
    if (disk_priority := psutil.Process(caller).ionice()) != psutil.Process().ionice():
        psutil.Process().ionice(*disk_priority)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in request["ignored"]:
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, request["blocked"])
    # What modules noted when they were imported.
    time.tzset()
    tempfile.tempdir = None
    vars(multiprocessing.process)["ORIGINAL_DIR"] = str(Path.cwd())
    multiprocessing.current_process().authkey = os.urandom(32)
    if generator := sys.modules.get("numpy.random"):
        generator.seed()


def _take_streams(descriptors: list[int], settings: list[tuple[str, str, bool, bool]]) -> None:
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(descriptors[number], number)
        os.close(descriptors[number])
        encoding, errors, by_line, unbuffered = settings[number]
        binary = open(number, "wb" if number else "rb", 0 if number and unbuffered else -1, closefd=False)  # noqa: SIM115
        stream = io.TextIOWrapper(binary, encoding, errors, "\n", by_line, unbuffered)
        vars(sys).update({name: stream, f"__{name}__": stream})


def _run(main: Callable[[], int]) -> bytes:
    """Ends as the interpreter would. Gives the last answer."""
    try:
        code = main()
    except terminal.HandedBack:
        return DECLINED
    except BaseException:
        traceback.print_exc()
        code = 1
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    return b"%d\n" % code
