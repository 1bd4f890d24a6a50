"""How a source has changed since a refresh, as far as its log tells without reading a row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from pyspark.sql.types import StructType

from headrace.errors import HeadraceError
from headrace.lake import log
from headrace.lake.changes import Change, changes
from headrace.lake.data_files import DataFile
from headrace.lake.snapshot import Snapshot
from headrace.plans.types import relaxed_schema
from headrace.views.digests import digest
from headrace.views.model import Obstacle, Reason
from headrace.views.record import SourceMark
from headrace.views.sources import Source

#: Delta's metrics for the rows that a commit took out or altered, as opposed to copied.
_ROWS_LOST = ("numDeletedRows", "numUpdatedRows", "numTargetRowsDeleted", "numTargetRowsUpdated")


@dataclass(frozen=True)
class SourceChange:
    """The rows of `added` came and those of `removed` went; many may be in both."""

    added: tuple[DataFile, ...] = ()
    removed: tuple[DataFile, ...] = ()
    #: For the cost rule: the table's size then and now, and how many of its former rows are deleted or updated.
    rows_before: int = 0
    rows_after: int = 0
    rows_lost: int = 0
    #: The files of the version that the view holds.
    former_files: Callable[[], tuple[DataFile, ...]] = tuple

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)


def mark_of(source: Source) -> SourceMark:
    if source.snapshot is None:
        return SourceMark(stamp=source.stamp)
    return SourceMark(stamp=source.stamp, version=source.snapshot.version, columns=columns_digest(source.schema()))


def columns_digest(schema: StructType) -> str:
    return digest(relaxed_schema(schema).json())


def change_since(source: Source, then: SourceMark | None) -> SourceChange:
    """Raises the obstacle if it changed in a way that cannot be followed."""
    now, snapshot = mark_of(source), source.snapshot
    if snapshot is None:
        if now != then:
            raise Obstacle(f"{source.shown} has changed, and keeps no log of how.", Reason.INPUT_NOT_IN_DELTA)
        return SourceChange()
    if then and then.columns != now.columns:
        raise Obstacle(f"The columns of {source.shown} have changed.", Reason.DATA_SCHEMA_CHANGED)
    if not then or then.stamp != now.stamp or then.version is None or then.version > snapshot.version:
        raise Obstacle(f"{source.shown} was dropped and made again.", Reason.CHANGE_SET_MISSING)
    version = then.version
    try:
        commits = changes(snapshot.path, version + 1, snapshot.version)
    except HeadraceError as error:
        raise Obstacle(f"{source.shown}: {error.message}", Reason.CDF_UNAVAILABLE) from None
    balance: Counter[DataFile] = Counter()
    for commit in commits:
        balance.update(commit.added)
        balance.subtract(commit.removed)
    added, removed = tuple((+balance).elements()), tuple((-balance).elements())
    if (added or removed) and (foreign := snapshot.protocol.foreign_features(snapshot.definition)):
        detail = f"{source.shown} uses {', '.join(foreign)}, so its files do not tell its changes."
        raise Obstacle(detail, Reason.CDF_UNAVAILABLE)
    if not all(file.location(snapshot.path).exists() for file in (*added, *removed)):
        detail = f"VACUUM has removed files of {source.shown} that the view has yet to see."
        raise Obstacle(detail, Reason.DATA_FILE_MISSING)
    after, came, went = (sum(f.rows(snapshot.path) for f in files) for files in (snapshot.files, added, removed))
    lost = min(went, sum(_rows_lost(snapshot, commit, went) for commit in commits if commit.removed))
    return SourceChange(added, removed, after - came + went, after, lost, cache(lambda: snapshot.at(version).files))


def _rows_lost(snapshot: Snapshot, commit: Change, otherwise: int) -> int:
    metrics = log.read_commit(snapshot.path, commit.version).info.get("operationMetrics") or {}
    counts = [int(metrics[name]) for name in _ROWS_LOST if name in metrics]
    if counts:
        return sum(counts)
    is_there = all(file.location(snapshot.path).exists() for file in commit.removed)
    return sum(file.rows(snapshot.path) for file in commit.removed) if is_there else otherwise
