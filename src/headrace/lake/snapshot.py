"""A Delta table at one version."""

from __future__ import annotations

import itertools
import threading
from bisect import bisect_right
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from urllib.parse import unquote

from headrace.errors import HeadraceError
from headrace.lake import log
from headrace.lake.data_files import DataFile
from headrace.lake.features import Protocol
from headrace.lake.foreign_features import with_clustering
from headrace.lake.replay import LogState
from headrace.lake.skipping import FileIndex
from headrace.storage.durability import note_read
from headrace.storage.paths import AnyPath, StorePath

_MOST_KEPT = 32
#: A snapshot that is further behind than this is read anew, from a checkpoint.
_MOST_COMMITS_BEHIND = 20
#: The snapshot last found in each folder, with its commit's stamp; the folder that was asked for longest ago first.
_kept: dict[AnyPath, tuple[Snapshot, log.Stamp | None]] = {}
_keeping = threading.Lock()


class Snapshot:
    """Never changes, so that threads and sessions can share it."""

    def __init__(self, path: AnyPath, version: int | None = None, *, state: LogState | None = None) -> None:
        check_table_path(path)
        self.path = path
        self._state = state = state or LogState.read(path, version)
        note_read(log.log_folder(path))
        self.protocol = Protocol.of_action(state.protocol)
        self.protocol.check_readable()
        self.version, self.domains = state.version, state.domains
        self.definition = with_clustering(state.definition, state.domains)
        #: Changes when the table is dropped and made again, not when it is replaced.
        self.id = str(state.metadata["id"])
        self.created: int = state.metadata.get("createdTime") or 0

    @cached_property
    def files(self) -> tuple[DataFile, ...]:
        """Oldest first."""
        return tuple(sorted(self._state.files.values(), key=attrgetter("modified")))

    def files_in_fixed_order(self) -> tuple[DataFile, ...]:
        """Oldest first, and in the same order however the log is checkpointed later."""
        return tuple(sorted(self.files, key=attrgetter("modified", "path")))

    @cached_property
    def index(self) -> FileIndex:
        return FileIndex(self.files, self.definition)

    def marker(self, writer: str) -> int | None:
        """The last number that `writer` committed with, as Delta's `txn` action records it."""
        return self._state.markers.get(writer)

    def at(self, version: int) -> Snapshot:
        if not log.commit_stamp(self.path, version):
            known = log.versions(self.path)
            message = f"The table has no version {version}. Its versions are {known[0]} to {known[-1]}."
            raise HeadraceError("DELTA_VERSION_NOT_FOUND", message)
        return self if version == self.version else Snapshot(self.path, version)

    def version_at(self, moment: datetime) -> int | None:
        """The last version committed at or before `moment`; None if the first is later."""
        known = [version for version in log.versions(self.path) if version <= self.version]
        count = bisect_right(known, moment, key=lambda version: log.read_commit(self.path, version).timestamp)
        return known[count - 1] if count else None

    def _caught_up(self, stamp: log.Stamp) -> tuple[Snapshot, log.Stamp | None] | None:
        """The latest version and its stamp, unless the table was replaced since or has moved far on.

        Versions have no gaps, and a log is cleaned from its oldest end.
        """
        stamps = (log.commit_stamp(self.path, version) for version in itertools.count(self.version + 1))
        later = list(itertools.islice(itertools.takewhile(bool, stamps), _MOST_COMMITS_BEHIND))
        if len(later) == _MOST_COMMITS_BEHIND:
            return None
        try:
            commits = [log.read_commit(self.path, self.version + 1 + step) for step in range(len(later))]
        except (HeadraceError, ValueError):
            return None
        if log.commit_stamp(self.path, self.version) != stamp:
            return None
        return (Snapshot(self.path, state=self._state.after(commits)), later[-1]) if commits else (self, stamp)


def find_snapshot(path: AnyPath) -> Snapshot | None:
    """The latest version of the Delta table in that folder, if there is one.

    Opening a table lists its whole log, so a snapshot is kept, and only the commits since are read.
    """
    with _keeping:
        snapshot, stamp = _kept.get(path, (None, None))
    found = snapshot._caught_up(stamp) if snapshot and stamp and _store(snapshot.path) is _store(path) else None
    if not found and (log.commit_stamp(path, 0) or any(log.log_folder(path).glob("[0-9]*"))):
        found = (snapshot := Snapshot(path)), log.commit_stamp(path, snapshot.version)
    with _keeping:
        _kept.pop(path, None)
        if not found:
            return None
        _kept[path] = found
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
    return found[0]


def forget_snapshots() -> None:
    """The next `find_snapshot` of any table reads its log anew."""
    with _keeping:
        _kept.clear()


def _store(path: AnyPath) -> object:
    """Settings that were read anew may hold other keys for the same place."""
    return path.store if isinstance(path, StorePath) else None


def check_table_path(path: AnyPath) -> None:
    """`deltalake` would read another folder than this one, or crash."""
    text = str(path if isinstance(path, Path) else path.store.home)
    if unquote(text) != text or any(character in text for character in "[]"):
        message = (
            f"A Delta table cannot be kept in {text}: the path holds square brackets or a %-escape. Rename the folder."
        )
        raise HeadraceError("INVALID_TABLE_PATH", message)
