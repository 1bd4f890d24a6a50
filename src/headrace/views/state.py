"""The files of a view's stored operators.

They lie in a folder of the table that Delta's readers and VACUUM pass over. A file is never changed, and counts only
while the record of the last refresh lists it, so state and rows move on together or not at all.
"""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path

import pyarrow.parquet as pq

from headrace.lake.data_files import DataFile
from headrace.lake.statistics import count_only
from headrace.storage.fencing import Confirm, remove_unused
from headrace.storage.operations import entries, existing, settle
from headrace.storage.paths import AnyPath
from headrace.views.record import Record

_FOLDER = "_view_state"

State = dict[str, tuple[DataFile, ...]]


def recent_of(name: str) -> str:
    """Under this name, an aggregate of many groups keeps those that changed lately. They replace the others."""
    return f"{name}.recent"


def operators_in(state: State) -> set[str]:
    return {name.partition(".")[0] for name in state}


def state_in(record: Record) -> State:
    return {
        name: tuple(DataFile(path, size, stats=count_only(rows)) for path, (size, rows) in files.items())
        for name, files in record.state.items()
    }


def listed(state: State) -> dict[str, dict[str, tuple[int, int]]]:
    return {name: {f.path: (f.size, f.known_rows or 0) for f in files} for name, files in state.items()}


def is_intact(state: State, table: AnyPath) -> bool:
    return all(existing([file.location(table) for files in state.values() for file in files]))


def adopt(staged: Iterable[Path], table: AnyPath) -> tuple[DataFile, ...]:
    files = []
    for file in staged:
        path, rows = f"{_FOLDER}/{uuid.uuid4().hex}.parquet", pq.read_metadata(file).num_rows
        files.append(DataFile(path, settle(file, table / path), stats=count_only(rows)))
    return tuple(files)


def sweep(state: Mapping[str, Iterable[DataFile]], table: AnyPath, confirm: Confirm) -> None:
    """Removes every other file, such as those of a refresh that was killed."""
    wanted = {file.location(table) for files in state.values() for file in files}
    remove_unused(set(entries(table / _FOLDER, "*.parquet")) - wanted, confirm)
