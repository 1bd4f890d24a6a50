"""The files of one try at a table's next version, and clearing away those that no commit took.

A try has a name, which is in those of its files, and leaves it in `_staging` until it has cleared up after itself. It
can only ever make the one version. So once anybody has made that version, the commit tells which of the try's files
count, whether its writer was killed, lost a race or never heard the store's answer. A try on a disk also holds a file
lock on its note, and is left alone for as long as its process lives.

A write that lost a race and goes on moves its files to a retry, which can make any one of a run of versions. Whoever
clears away the first try then finds none of them, or has taken one first and so makes the move fail.
"""

from __future__ import annotations

import errno
import fcntl
import itertools
import os
import re
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from headrace.errors import HeadraceError
from headrace.lake import deletion_vectors, log
from headrace.lake.data_files import CHANGES_FOLDER, OURS, DataFile
from headrace.storage.operations import entries, for_each, remove_drafts, remove_tree
from headrace.storage.paths import AnyPath

_STAGING, _ANNOUNCED = "_staging", "announced"
_NOTE = re.compile(r"(retry-)?([0-9]+)-(.+)")
#: How many versions a retry can choose from. Moving files in a store is slow, so it should be needed only once.
_RETRY_VERSIONS = 100
_MOST_MAKINGS = 100
_SHARED_DIGITS = 20
#: A store has no file locks, so there a try of this age or less may be that of a live writer in another home.
_LIVE_SECONDS = 3600


class Attempt:
    """`new_scratch` gives a temporary path on this machine."""

    def __init__(
        self, table: AnyPath, version: int, new_scratch: Callable[[], Path], *, is_retry: bool = False
    ) -> None:
        self._table, self._version = table, version
        self._last = version + (_RETRY_VERSIONS - 1) * is_retry
        self._name = uuid.uuid4().hex
        self._note = table / _STAGING / f"{'retry-' * is_retry}{version}-{self._name}"
        self._held: int | None = None
        self._new_scratch = new_scratch
        self._folder: Path | None = None
        self._numbers = itertools.count()
        self._paths: list[str] = []

    @property
    def is_overtaken(self) -> bool:
        """Whether its version has been made, and another writer may since have cleared its files away."""
        if self._folder is None or not log.commit_stamp(self._table, self._last):
            return False
        return self._held is None or self.has_lost_folder

    @property
    def has_lost_folder(self) -> bool:
        """Whether a writer that does not see our file lock has cleared away what `new_folder` gave."""
        try:
            return self._held is not None and not os.path.samestat(os.fstat(self._held), Path(str(self._note)).stat())
        except FileNotFoundError:
            return True

    def has_made(self, file: DataFile) -> bool:
        return f"{OURS}{self._name}-" in file.path

    def can_make(self, version: int) -> bool:
        return self._version <= version <= self._last

    def new_folder(self) -> Path:
        """A path on this machine that lasts until `end`, and on the table's disk if it has one."""
        return self._begin() / uuid.uuid4().hex

    def new_path(self, tag: str, *, change_data: bool = False) -> str:
        """For a file of the table, relative to its folder. `tag` is that of its layout, if known."""
        name = "-".join(filter(None, (OURS + self._name, f"{next(self._numbers):05}", tag)))
        return self._noted(f"{CHANGES_FOLDER}/" * change_data + f"{name}.parquet")

    def new_vectors_name(self) -> uuid.UUID:
        """For a file of deletion vectors, which Delta names by a UUID. Its first part is that of the try's name."""
        name = uuid.UUID(f"{self._name[:_SHARED_DIGITS]}{next(self._numbers):0{32 - _SHARED_DIGITS}x}")
        self._noted(deletion_vectors.file_name(name))
        return name

    def _noted(self, path: str) -> str:
        if not self._paths:
            self._begin()
            if not isinstance(self._note, Path):
                self._note.touch()
        self._paths.append(path)
        return path

    def end(self, committed: Iterable[str] | None, *, is_alone: Callable[[], bool]) -> None:
        """`committed` has the files that its commit took, or is None if it is unknown whether that has landed.

        The writer `is_alone` if all others of the table wait for its lock. What a failure here leaves, a later try
        clears away.
        """
        with suppress(HeadraceError, OSError, ValueError):
            if self._folder and self._folder != self._note:
                remove_tree(self._folder)
            if committed is None and isinstance(self._table, Path):  # Only in a store can a commit be on its way.
                committed = _taken(self._table, self._version, self._last)
            if committed is not None:
                _remove(self._table, set(self._paths).difference(committed))
                if self._paths or isinstance(self._note, Path):
                    _discard(self._note)
            _sweep(self._table, is_alone)
        if self._held is not None:
            os.close(self._held)
            self._held = None

    def _begin(self) -> Path:
        if self._folder is None:
            self._held = _make_held(self._note) if isinstance(self._note, Path) else None
            self._folder = self._note if isinstance(self._note, Path) else self._new_scratch()
        return self._folder


def announce(table: AnyPath, version: int) -> None:
    """Before a commit that makes records beside the log count, if it could land after its writer's lock has ended."""
    note = _announcement(table, version)
    note.mkdir(parents=True, exist_ok=True) if isinstance(note, Path) else note.write_bytes(b"")


def withdraw(table: AnyPath, version: int) -> None:
    """Once the announced version has been made."""
    with suppress(HeadraceError, FileNotFoundError):
        _discard(_announcement(table, version))


def may_yet_land(table: AnyPath, version: int) -> bool:
    """Of a version that has not been made: whether an announced commit may be on its way."""
    note = _announcement(table, version)
    return note.is_dir() if isinstance(note, Path) else note.is_file()


def _announcement(table: AnyPath, version: int) -> AnyPath:
    """It is cleared away like a try without files."""
    return table / _STAGING / f"{version}-{_ANNOUNCED}"


def _make_held(note: Path) -> int:
    """Makes the folder and locks it. Until it is locked, another writer may clear it or `_staging` away."""
    for _ in range(_MOST_MAKINGS):
        with suppress(FileNotFoundError, FileExistsError), ExitStack() as undo:
            note.mkdir(parents=True, exist_ok=True)
            undo.callback(os.close, held := os.open(note, os.O_RDONLY))
            with suppress(OSError):  # A file system without locks.
                fcntl.flock(held, fcntl.LOCK_SH)
            if os.path.samestat(os.fstat(held), note.stat()):
                undo.pop_all()
                return held
    raise OSError(errno.ENOENT, "The folder for a write's files cannot be made", str(note))


@contextmanager
def _claiming(note: AnyPath, is_alone: bool) -> Iterator[bool]:
    """Gives whether the try can be cleared away, which it cannot while its writer may be at work."""
    with ExitStack() as stack:
        is_free = True
        try:
            if isinstance(note, Path):
                stack.callback(os.close, held := os.open(note, os.O_RDONLY))
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
            elif not is_alone:
                is_free = note.listed_stat().st_mtime < time.time() - _LIVE_SECONDS
        except OSError as error:
            is_free = not isinstance(error, BlockingIOError | FileNotFoundError)
        yield is_free


def _taken(table: AnyPath, first: int, last: int) -> set[str]:
    """The paths of the files that these versions added, as far as they have been made."""
    made = itertools.takewhile(lambda version: log.commit_stamp(table, version), range(first, last + 1))
    commits = (log.read_commit(table, version) for version in made)
    actions = (action for commit in commits for kind in ("add", "cdc") for action in commit.of_kind(kind))
    return paths_of(map(DataFile.of_action, actions))


def paths_of(files: Iterable[DataFile]) -> set[str]:
    """With those of their deletion vectors."""
    return {path for file in files for path in (file.path, file.vector and file.vector.path) if path}


def _files_of(table: AnyPath, name: str) -> set[str]:
    """The paths of what the try of that name has left."""
    vectors = f"{deletion_vectors.FILE_PREFIX}{name[:8]}-{name[8:12]}-{name[12:16]}-{name[16:_SHARED_DIGITS]}-*"
    patterns = (("", f"{OURS}{name}-*"), (f"{CHANGES_FOLDER}/", f"{OURS}{name}-*"), ("", vectors))
    return {folder + file.name for folder, pattern in patterns for file in (table / folder).glob(pattern)}


def _sweep(table: AnyPath, is_still_alone: Callable[[], bool]) -> None:
    notes = entries(table / _STAGING, "*-*")
    is_alone = bool(notes) and is_still_alone()  # Asked after the listing, which thus has no try of a later writer.
    for note in notes:
        if not (parts := _NOTE.fullmatch(note.name)):
            continue
        first, name = int(parts[2]), parts[3]
        last = first + (_RETRY_VERSIONS - 1) * bool(parts[1])
        with _claiming(note, is_alone or name == _ANNOUNCED) as is_free:
            if is_free and log.commit_stamp(table, last):
                # Without its commit, which another program may have pruned, nothing tells which files count.
                if log.commit_stamp(table, first):
                    _remove(table, _files_of(table, name) - _taken(table, first, last))
                for version in range(first, last + 1):
                    remove_drafts(log.log_folder(table), log.commit_name(version))
                _discard(note)
            elif is_free and is_alone and isinstance(note, Path):
                for staged in entries(note):
                    remove_tree(staged)
    if isinstance(table, Path):
        (table / _STAGING).rmdir()


def _remove(table: AnyPath, paths: Iterable[str]) -> None:
    for_each(table, lambda path: (table / path).unlink(missing_ok=True), paths)


def _discard(note: AnyPath) -> None:
    remove_tree(note) if isinstance(note, Path) else note.unlink()
