"""What changed in a table between two versions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from headrace.lake import log
from headrace.lake.data_files import DataFile
from headrace.lake.schema_changes import COLUMN_OPERATIONS
from headrace.storage.operations import for_each
from headrace.storage.paths import AnyPath


@dataclass(frozen=True)
class Change:
    """One commit's effect on the rows: those of `added` came and those of `removed` went.

    A file whose deletion vector changes is in both. Compaction has neither, and nor has renaming, dropping
    or widening a column.
    """

    version: int
    timestamp: datetime
    operation: str
    added: tuple[DataFile, ...]
    removed: tuple[DataFile, ...]
    #: Only the rows that really changed, with `_change_type`, where the writer recorded them for a change feed.
    change_files: tuple[DataFile, ...]
    #: The schema, partitioning or properties changed too.
    redefined: bool


def changes(table: AnyPath, first: int, last: int) -> list[Change]:
    """One for each version from `first` to `last`, both included."""
    return for_each(table, lambda version: _change(log.read_commit(table, version)), range(first, last + 1))


def narrowed(
    table: AnyPath, added: Iterable[DataFile], removed: Iterable[DataFile]
) -> tuple[tuple[DataFile, ...], tuple[DataFile, ...]]:
    """The same change. Of a file that comes and goes under two deletion vectors, only the rows that differ do."""
    came, went = list[DataFile](), list(removed)
    places = {file.path: place for place, file in enumerate(went)}
    unchanged = set()
    for new in added:
        if (place := places.pop(new.path, None)) is None or new.vector == went[place].vector:
            came.append(new)
            continue
        before, after = went[place].deleted(table), new.deleted(table)
        came += [new.only(before - after, table)] if before - after else []
        if after - before:
            went[place] = new.only(after - before, table)
        else:
            unchanged.add(place)
    return tuple(came), tuple(file for place, file in enumerate(went) if place not in unchanged)


def _change(commit: log.Commit) -> Change:
    def files(kind: str) -> tuple[DataFile, ...]:
        actions = [action for action in commit.of_kind(kind) if action["dataChange"] or kind == "cdc"]
        return tuple(map(DataFile.of_action, actions))

    operation, redefined = commit.info.get("operation", ""), bool(commit.of_kind("metaData"))
    if operation in COLUMN_OPERATIONS:  # Earlier releases marked the rewritten files as changes of data.
        return Change(commit.version, commit.timestamp, operation, (), (), (), redefined)
    return Change(commit.version, commit.timestamp, operation, files("add"), files("remove"), files("cdc"), redefined)
