"""The fork server of a command that has the tasks' imports already, as one in the daemon has."""

from __future__ import annotations

import os
import signal
import socket
import sys
import traceback
from collections.abc import Container

from headrace.worker.server import ForkServer


class ForkedServer:
    """A `jobs.processes.Server`. Make it before this process has started a thread or used a library."""

    def __init__(self, requests: socket.socket, hidden: Container[str] = ()) -> None:
        """Tasks find the `hidden` packages not yet imported, so that they can install or bring another version."""
        self._status: int | None = None
        self._pid = os.fork()
        if self._pid == 0:
            try:
                _detach(requests)
                for name in [name for name in sys.modules if name.partition(".")[0] in hidden]:
                    del sys.modules[name]
                ForkServer(requests).serve()
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(1)

    def poll(self) -> int | None:
        if self._status is None and (ended := os.waitpid(self._pid, os.WNOHANG))[0]:
            self._status = os.waitstatus_to_exitcode(ended[1])
        return self._status

    def kill(self) -> None:
        if self.poll() is None:
            os.kill(self._pid, signal.SIGKILL)


def _detach(requests: socket.socket) -> None:
    """Leaves what a spawned server has: a session of its own, stderr and its requests."""
    os.setsid()
    for standard in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    sys.stdin = sys.__stdin__ = open(0, encoding="utf-8", closefd=False)  # type: ignore[misc]  # noqa: SIM115
    os.closerange(3, requests.fileno())
    os.closerange(requests.fileno() + 1, 256)
