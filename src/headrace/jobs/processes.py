"""The fork server from which each task gets a process of its own."""

from __future__ import annotations

import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol, Self

if TYPE_CHECKING:  # The command line starts the server before it imports anything else.
    from headrace.events import Event
    from headrace.jobs.assignment import Assignment, Outcome
    from headrace.jobs.task_process import TaskProcess

#: -P keeps the user's files from shadowing modules. On Databricks, text files are UTF-8 whatever the locale is here.
WORKER_COMMAND = (sys.executable, "-P", "-X", "utf8", "-m", "headrace.worker")


class Server(Protocol):
    """The fork server's process, as `Popen` shows one."""

    def poll(self) -> int | None: ...
    def kill(self) -> None: ...


#: Takes the socket from which the server is to read its requests.
StartServer = Callable[[socket.socket], Server]


class Workers:
    """Entering starts the server without waiting for it; leaving kills what still runs. Safe to share by threads."""

    def __init__(self, module: str = WORKER_COMMAND[-1], first_server: StartServer | None = None) -> None:
        """A server that has died is always replaced by a new interpreter, as this process has threads by then."""
        self._module = module
        self._first_server = first_server or self._spawn
        self._lock = threading.Lock()
        self._tasks: list[TaskProcess] = []

    def __enter__(self) -> Self:
        self._start_server(self._first_server)
        return self

    def __exit__(self, *exception: object) -> None:
        for task in self._tasks:
            task.kill()
        # The system counts a process's time and memory as its parent's only if that waits. Nobody counts the daemon's.
        spawned = self._server if isinstance(self._server, subprocess.Popen) else None
        for task in self._tasks:
            if spawned or not task.is_exiting:
                task.wait()
        self._server.kill()
        if spawned:
            spawned.wait()
        self._requests.close()

    def start(
        self, assignment: Assignment, on_event: Callable[[Event], None], on_end: Callable[[Outcome], None]
    ) -> TaskProcess:
        """Returns at once. The callbacks come on another thread, with secrets redacted; `on_end` comes last, once."""
        from headrace.jobs.redaction import Redactor
        from headrace.jobs.task_process import TaskProcess

        redactor = Redactor.of({**assignment.secrets, "": {key: key for key in assignment.home.secrets}})
        with self._lock:
            if self._server.poll() is not None:
                self._requests.close()
                self._start_server(self._spawn)
            task = TaskProcess(self._requests, assignment, redactor, on_event, on_end)
            self._tasks = [*(earlier for earlier in self._tasks if not earlier.has_ended), task]
        return task

    def _start_server(self, start: StartServer) -> None:
        self._requests, far_end = socket.socketpair()
        with far_end:
            self._server = start(far_end)

    def _spawn(self, requests: socket.socket) -> Server:
        # A session of its own keeps Ctrl-C for the orchestrator.
        return subprocess.Popen(
            [*WORKER_COMMAND[:-1], self._module, "serve", str(requests.fileno())],
            pass_fds=[requests.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
