"""The rows that expectations dropped, kept in their table's folder.

They are written before the commit that drops them, to a folder named for its version, and count once it has landed.
"""

from __future__ import annotations

import shutil
import uuid
from pathlib import Path

from headrace.errors import HeadraceError
from headrace.lake import log
from headrace.lake.snapshot import Snapshot

#: Beside a dropped row's own columns: the names of the rules that it broke.
BROKEN_RULES = "_failed_expectations"
#: Beside a part's Parquet files: their schema.
SCHEMA_FILE = "schema.json"

_FOLDER = "_quarantine"
#: The commit replaces all of the table's rows, so what was dropped before it no longer counts.
_AFRESH = "afresh"


def open_version(table: Path, version: int, *, afresh: bool) -> Path:
    """An empty folder for the commit that will make `version`. That commit must carry a marker."""
    folder = table / _FOLDER / f"{version:020}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if afresh:
        (folder / _AFRESH).touch()
    return folder


def new_part(folder: Path) -> Path:
    return folder / uuid.uuid4().hex


def begin(table: Path) -> None:
    """Makes the quarantine readable, though it may be empty."""
    (table / _FOLDER).mkdir(exist_ok=True)


def is_kept(table: Path) -> bool:
    return (table / _FOLDER).exists()


def parts(snapshot: Snapshot) -> list[Path]:
    """Oldest first."""
    return [schema.parent for folder in _current(snapshot) for schema in sorted(folder.glob(f"*/{SCHEMA_FILE}"))]


def sweep(snapshot: Snapshot) -> None:
    """Removes what does not count. It must come between a failed commit and the table's next one with a marker."""
    for folder in set(_folders(snapshot)) - set(_current(snapshot)):
        shutil.rmtree(folder)


def _folders(snapshot: Snapshot) -> list[Path]:
    return sorted((snapshot.path / _FOLDER).glob("[0-9]*"))


def _current(snapshot: Snapshot) -> list[Path]:
    folders = [folder for folder in _folders(snapshot) if int(folder.name) <= snapshot.version]
    if folders and not _has_landed(snapshot, int(folders[-1].name)):
        folders.pop()
    start = max((index for index, folder in enumerate(folders) if (folder / _AFRESH).exists()), default=0)
    return folders[start:]


def _has_landed(snapshot: Snapshot, version: int) -> bool:
    """A statement from outside the pipeline may have taken the version after a crash."""
    try:
        return bool(log.read_commit(snapshot.path, version).of_kind("txn"))
    except HeadraceError:
        return True
