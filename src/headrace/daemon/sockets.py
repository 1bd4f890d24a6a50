"""The daemons' sockets, in a folder of the user's cache that nobody else can enter."""

from __future__ import annotations

import errno
import os
import socket
import sys

from headrace.daemon import PATIENCE_SECONDS


def folder_path() -> str:
    """As `storage.user_cache` finds it, whose imports would take a tenth of a quick command's time."""
    caches = os.environ.get("XDG_CACHE_HOME", "").strip()
    caches = caches if os.path.isabs(caches) else os.path.expanduser("~/.cache")
    return os.path.abspath(os.path.join(os.environ.get("HEADRACE_CACHE") or f"{caches}/headrace", "daemon"))


class SocketFolder:
    """Held open, so that it cannot be swapped once it is checked, and so that a socket's path is short enough."""

    def __init__(self, descriptor: int | None = None) -> None:
        self.descriptor = os.open(folder_path(), os.O_RDONLY | os.O_DIRECTORY) if descriptor is None else descriptor
        found = os.fstat(self.descriptor)
        if found.st_uid != os.geteuid() or found.st_mode & 0o077:
            self.close()
            raise PermissionError(errno.EACCES, "it is another user's, or open to others", folder_path())

    def __enter__(self) -> SocketFolder:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        os.close(self.descriptor)

    def path(self, name: str) -> str:
        return f"/proc/self/fd/{self.descriptor}/{name}"

    def names(self) -> list[str]:
        return sorted(name for name in os.listdir(self.descriptor) if name.endswith(".socket"))

    def connect(self, name: str) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.settimeout(PATIENCE_SECONDS)
            connection.connect(self.path(name))
        except BaseException:
            connection.close()
            raise
        return connection

    def is_listening(self, name: str) -> bool:
        try:
            self.connect(name).close()
        except (FileNotFoundError, ConnectionRefusedError):
            return False
        return True

    def remove(self, name: str) -> None:
        """A daemon that has lost its socket leaves."""
        try:  # noqa: SIM105
            os.unlink(self.path(name))
        except FileNotFoundError:
            pass


def peer_pid(connection: socket.socket) -> int:
    """0 if the peer is in a namespace of processes that this one cannot see."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return int.from_bytes(credentials[:4], sys.byteorder)
