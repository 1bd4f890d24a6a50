"""A process that has imported all of Headrace, and forks once per call of `headrace`, so a call starts in milliseconds.

A request is one byte that carries four descriptors: a control socket, and the call's stdin, stdout and stderr. On the
control socket comes a line of JSON; the call answers with its process id and later its exit status, a line each.
"""

import gc
import importlib
import json
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress

from headrace.cli import COMMANDS
from headrace.cli.preloading import preload, run_preloaded


def become_call(control, *standard):
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number, descriptor in enumerate(standard):
        os.dup2(descriptor, number)
        os.close(descriptor)
    with open(control, "rb", closefd=False) as reader:
        request = json.loads(reader.readline())
    os.write(control, b"%d\n" % os.getpid())
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    try:
        status = run_preloaded(request["arguments"])
    except BaseException:
        traceback.print_exc()
        status = 70
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os.write(control, b"%d\n" % status)


def serve(requests):
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        if os.fork() == 0:
            try:
                requests.close()
                become_call(*descriptors)
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)


if __name__ == "__main__":
    preload()
    for name in COMMANDS:
        importlib.import_module(f"headrace.cli.{name}")
    gc.freeze()
    serve(socket.socket(fileno=int(sys.argv[1])))
