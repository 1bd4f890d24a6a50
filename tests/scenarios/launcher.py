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

from headrace.cli import COMMANDS, main
from headrace.jobs.processes import Workers
from headrace.worker.server import ForkServer

IMPORTED_ON_DEMAND = (
    *(f"cli.{name}" for name in ("app", *COMMANDS)),
    *("project.read_bundle", "project.read_settings", "jobs.channels", "jobs.task_process", "state.database"),
    *("notebooks.checks", "pipelines.checks", "pipelines.standalone", "worker.pipeline"),
)


class ForkedServer:
    """The tasks' fork server, itself forked rather than spawned, with the part of `Popen` that `Workers` uses."""

    def __init__(self, requests):
        self._status = None
        self.pid = os.fork()
        if self.pid == 0:
            try:
                os.setsid()
                for standard in (0, 1):
                    os.dup2(os.open(os.devnull, os.O_RDWR), standard)
                os.closerange(3, requests.fileno())
                os.closerange(requests.fileno() + 1, 256)
                ForkServer(requests).serve()
            finally:
                os._exit(1)

    def poll(self, options=os.WNOHANG):
        if self._status is None and (ended := os.waitpid(self.pid, options))[0]:
            self._status = ended[1]
        return self._status

    def wait(self):
        return self.poll(0)

    def kill(self):
        if self.poll() is None:
            os.kill(self.pid, signal.SIGKILL)


def fork_server(workers):
    workers._requests, far_end = socket.socketpair()
    with far_end:
        workers._server = ForkedServer(far_end)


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
        status = main(request["arguments"])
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
    for module in IMPORTED_ON_DEMAND:
        importlib.import_module(f"headrace.{module}")
    Workers._start_server = fork_server
    gc.freeze()
    serve(socket.socket(fileno=int(sys.argv[1])))
