"""Starting, listing and stopping daemons."""

from __future__ import annotations

import errno
import fcntl
import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from headrace.daemon import STATUS, STOP
from headrace.daemon.context import socket_name, startup_variables
from headrace.daemon.sockets import SocketFolder, folder_path, peer_pid

#: Each context has a daemon of its own, and some, such as that of `unshare`, never come again.
MOST_DAEMONS = 4
_PRIVATE = 0o700


@dataclass(frozen=True)
class Status:
    pid: int
    python: str
    commands_served: int
    commands_running: int
    idle_seconds: int


def start_daemon(command: Sequence[str], context: str, environment: dict[str, str]) -> None:
    """Unless there is one for the context. Returns at once; a command that comes early waits at the socket.

    `command` gets the descriptors of the folder and of the listening socket as its last arguments.
    """
    name = socket_name(context)
    with suppress(OSError), _made_folder() as folder, socket.socket(socket.AF_UNIX) as listener:
        with SocketFolder() as lock:
            fcntl.flock(lock.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if folder.is_listening(name):
                return
            _make_room(folder)
            listener.bind(folder.path(name))
            listener.listen(socket.SOMAXCONN)
        descriptors = [folder.descriptor, listener.fileno()]
        with Path(folder.path("log")).open("w") as log:
            daemon = subprocess.Popen(
                [*command, *map(str, descriptors)],
                pass_fds=descriptors,
                env=startup_variables(environment),
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        daemon.returncode = 0  # Nobody waits for it, and Python need not warn of that.


def why_no_folder() -> str | None:
    try:
        _made_folder().close()
    except OSError as error:
        return f"{folder_path()} cannot be used: {error.strerror}"
    return None


def statuses() -> dict[str, Status]:
    """Of the user's daemons that answer, by the name of the socket."""
    found = {}
    for folder, name in _sockets():
        with suppress(OSError, ValueError), folder.connect(name) as connection, connection.makefile() as answer:
            connection.sendall(STATUS)
            found[name] = Status(**json.loads(answer.readline()))
    return found


def stop_daemons() -> int:
    """Gives their number, once they have stopped. Commands that are under way go on."""
    stopped = 0
    for folder, name in _sockets():
        try:
            connection = folder.connect(name)
        except OSError:
            folder.remove(name)
            continue
        with connection, suppress(ConnectionError):
            stopped += 1
            connection.sendall(STOP)
            try:
                connection.recv(1)
            except TimeoutError:
                _kill_listener(connection)
                folder.remove(name)
    return stopped


def _kill_listener(connection: socket.socket) -> None:
    """Until a daemon has started, the kernel names the command that made its socket, whose id may be reused by now."""
    with suppress(OSError):
        if b"headrace.cli.daemon_main" in Path(f"/proc/{(pid := peer_pid(connection))}/cmdline").read_bytes():
            os.kill(pid, signal.SIGKILL)


def _sockets() -> Iterator[tuple[SocketFolder, str]]:
    if sys.platform == "linux":
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError), SocketFolder() as folder:
            yield from ((folder, name) for name in folder.names())


def _made_folder() -> SocketFolder:
    path = Path(folder_path())
    nearest = next(folder for folder in (path, *path.parents) if folder.exists())
    if nearest.stat().st_uid not in (0, os.geteuid()):  # Under sudo, it would become root's in the user's own cache.
        raise PermissionError(errno.EACCES, f"{nearest} is another user's")
    for folder in (path.parent, path):
        folder.mkdir(_PRIVATE, parents=True, exist_ok=True)
    return SocketFolder()


def _make_room(folder: SocketFolder) -> None:
    """Removes the sockets of dead daemons, and then of those that were used longest ago."""
    names = folder.names()
    live = sorted(filter(folder.is_listening, names), key=lambda name: -Path(folder.path(name)).stat().st_mtime_ns)
    for name in set(names) - set(live[: MOST_DAEMONS - 1]):
        folder.remove(name)
