"""Finding the files of a table that no version worth keeping needs."""

from __future__ import annotations

import time

from headrace.lake import log
from headrace.lake.data_files import CHANGES_FOLDER, DataFile
from headrace.lake.deletion_vectors import FILE_PREFIX
from headrace.lake.properties import RETENTION, checked_value, interval_seconds
from headrace.lake.snapshot import Snapshot
from headrace.storage.paths import AnyPath, parts_below


def retention_hours(snapshot: Snapshot) -> float:
    text = checked_value(RETENTION, snapshot.definition.properties.get(RETENTION, "7 days"))
    return (interval_seconds(text) or 0) / 3600


def expired_files(snapshot: Snapshot, hours: float) -> list[AnyPath]:
    """Files of rows or deletion vectors that the latest version lacks, last written or removed over `hours` ago."""
    table, limit = snapshot.path, time.time() - hours * 3600
    kept = list(snapshot.files)
    for version in reversed(log.versions(table)):
        commit = log.read_commit(table, version)
        if hours and commit.timestamp.timestamp() > limit:
            kept += map(DataFile.of_action, commit.of_kind("remove"))
        else:
            break
    needed = {place for file in kept for place in (file.location(table), file.vector_location(table))}
    patterns = ("*.parquet", f"{FILE_PREFIX}*.bin")
    found: list[AnyPath] = [path for pattern in patterns for path in table.rglob(pattern) if path not in needed]
    found = [path for path in found if not _is_hidden(parts_below(path, table)) and path.stat().st_mtime <= limit]
    return sorted(found, key=str)


def _is_hidden(parts: tuple[str, ...]) -> bool:
    return any(part.startswith(("_", ".")) and part != CHANGES_FOLDER and "=" not in part for part in parts)
