"""Making what was written to a disk outlast a loss of power. A store does that itself.

A synced file is lost all the same if its name is: the folder that holds the name must be synced too, and so must each
folder above that is new. Whoever puts a file into place only notes its folder. The noted folders are synced together,
once each, before the process writes its next record (a commit or a checkpoint) that could refer to the file.
"""

from __future__ import annotations

import errno
import fcntl
import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from headrace.storage.paths import AnyPath

#: Some file systems cannot sync a folder, and a folder above the home may be closed to this user.
_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.EBADF, errno.EROFS, errno.EACCES, errno.EPERM)
#: A file system's clock moves in steps of at most this, unless it counts whole seconds.
_TICK_NS, _COARSE_TICK_NS = 20 * 10**6, 2 * 10**9
_MOST_REMEMBERED = 4096

_changed: set[Path] = set()
_read: set[Path] = set()
#: The inode and time of change that each folder had when this process last synced it.
_synced: dict[Path, tuple[int, int]] = {}
_noting, _syncing = threading.Lock(), threading.Lock()


def note_changed(folder: AnyPath) -> None:
    """The next record depends on the names that came into the folder, or left it."""
    _note(folder, _changed)


def note_read(folder: AnyPath) -> None:
    """The next record may depend on a record in the folder, whose writer may have been killed before it synced."""
    _note(folder, _read)


@contextmanager
def publishing(folder: Path) -> Iterator[None]:
    """Around the step that gives a record its name in `folder`, which exists."""
    with _noting:
        _read.discard(folder)
        _changed.add(folder.resolve().parent)
    sync_noted()
    yield
    sync_folder(folder)


def sync_noted() -> None:
    """Returns once all folders that any thread has noted are durable, with the folders above them."""
    with _syncing:
        with _noting:
            changed, read = set(_changed), set(_read)
            _changed.clear()
            _read.clear()
        try:
            for folder in _up_to_mount_points(noted.resolve() for noted in changed | read):
                _sync_if_changed(folder)
        except BaseException:
            with _noting:
                _changed.update(changed)  # Another thread's record may depend on them.
            raise


def sync_file(file: Path) -> None:
    """Its contents, but not its name."""
    _sync(file)


def sync_folder(folder: Path) -> None:
    try:
        _sync(folder)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise


def _note(folder: AnyPath, among: set[Path]) -> None:
    if isinstance(folder, Path):
        with _noting:
            among.add(folder)


def _up_to_mount_points(folders: Iterable[Path]) -> set[Path]:
    found: set[Path] = set()
    for folder in folders:
        while folder not in found:
            found.add(folder)
            with suppress(OSError):
                if folder.stat().st_dev != folder.parent.stat().st_dev:
                    break
            folder = folder.parent
    return found


def _sync_if_changed(folder: Path) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):  # Nothing can depend on a folder that was removed.
        now, found = time.time_ns(), folder.stat()
        if _synced.get(folder) == (stamp := (found.st_ino, found.st_ctime_ns)):
            return
        sync_folder(folder)
        # A second change within the same tick would leave the stamp as it is.
        if now - found.st_ctime_ns > (_TICK_NS if found.st_ctime_ns % 10**9 else _COARSE_TICK_NS):
            if len(_synced) >= _MOST_REMEMBERED:
                _synced.clear()
            _synced[folder] = stamp


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        if full_sync := getattr(fcntl, "F_FULLFSYNC", None):  # On macOS, fsync stops at the drive's own cache.
            with suppress(OSError):
                fcntl.fcntl(descriptor, full_sync)
                return
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
