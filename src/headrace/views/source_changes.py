"""How a source has changed since a refresh, as far as its log tells without reading a row."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from msgspec import Struct
from pyspark.sql.types import StructType

from headrace.errors import HeadraceError
from headrace.lake import log
from headrace.lake.changes import Change, changes, narrowed
from headrace.lake.data_files import DataFile
from headrace.lake.snapshot import Snapshot
from headrace.plans.types import relaxed_schema
from headrace.views.digests import digest
from headrace.views.model import Obstacle, Reason, Technique
from headrace.views.record import SourceMark
from headrace.views.sources import Source

FEW_ROWS = 1000

#: Delta's metrics for the rows that a commit took out or altered, as opposed to copied.
_ROWS_LOST = ("numDeletedRows", "numUpdatedRows", "numTargetRowsDeleted", "numTargetRowsUpdated")
#: The same, as `deltalake` spells them.
_ROWS_LOST_TOO = ("num_deleted_rows", "num_updated_rows", "num_target_rows_deleted", "num_target_rows_updated")


class SourceChange(Struct, frozen=True):
    """The rows of `added` came and those of `removed` went; many may be in both. Those of `feed` say which they did."""

    added: tuple[DataFile, ...] = ()
    removed: tuple[DataFile, ...] = ()
    feed: tuple[DataFile, ...] = ()
    #: For the cost rule: the table's size now, how much it grew, and how many former rows were deleted or updated.
    size: Callable[[], int] = int
    growth: int = 0
    rows_lost: int = 0
    #: Files that hold the rows which the view has seen.
    former_files: Callable[[], tuple[DataFile, ...]] = tuple

    def __bool__(self) -> bool:
        return bool(self.added or self.loses_rows)

    @property
    def loses_rows(self) -> bool:
        return bool(self.removed or self.feed)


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
    try:
        commits = changes(snapshot.path, then.version + 1, snapshot.version)
    except HeadraceError as error:
        raise Obstacle(f"{source.shown}: {error.message}", Reason.CDF_UNAVAILABLE) from None
    # A column that was dropped and added again has lost its values, though no commit changed a row.
    if any(columns != now.columns for commit in commits if commit.redefined for columns in _columns(snapshot, commit)):
        raise Obstacle(f"The columns of {source.shown} have changed.", Reason.DATA_SCHEMA_CHANGED)
    return _change(source.shown, snapshot, then.version, commits)


def _change(shown: str, snapshot: Snapshot, since: int, commits: list[Change]) -> SourceChange:
    def rows(files: Iterable[DataFile]) -> int:
        return sum(file.rows(snapshot.path) for file in files)

    came, went = _balance(commits)
    if not came and not went:
        return SourceChange(size=lambda: rows(snapshot.files))
    if snapshot.definition.partition_by and not all(file.partition or file.holds_partition_columns for file in went):
        raise Obstacle(f"The log of {shown} does not say which partitions lost rows.", Reason.CDF_UNAVAILABLE)
    if not _are_there(snapshot, (*came, *went)):
        raise Obstacle(f"VACUUM has removed files of {shown} that the view has yet to see.", Reason.DATA_FILE_MISSING)

    def former_files() -> tuple[DataFile, ...]:
        others = set(snapshot.files) - set(came)
        is_compacted = len(others) + len(came) != len(snapshot.files)
        return snapshot.at(since).files if is_compacted else (*(f for f in snapshot.files if f in others), *went)

    feed = tuple(file for commit in commits for file in commit.change_files)
    added, removed = _balance([commit for commit in commits if not commit.change_files])
    if not _are_there(snapshot, (*feed, *added, *removed)):
        added, removed, feed = came, went, ()
    added, removed = narrowed(snapshot.path, added, removed)
    lost = min(rows(went), sum(_rows_lost(snapshot, commit, rows(went)) for commit in commits if commit.removed))
    growth = rows(came) - rows(went)
    return SourceChange(added, removed, feed, lambda: rows(snapshot.files), growth, lost, cache(former_files))


def _balance(commits: Iterable[Change]) -> tuple[tuple[DataFile, ...], tuple[DataFile, ...]]:
    """The files that came and those that went, without those that did both."""
    balance: Counter[DataFile] = Counter()
    for commit in commits:
        balance.update(commit.added)
        balance.subtract(commit.removed)
    return tuple((+balance).elements()), tuple((-balance).elements())


def _are_there(snapshot: Snapshot, files: Iterable[DataFile]) -> bool:
    places = (place for file in files for place in (file.location(snapshot.path), file.vector_location(snapshot.path)))
    return all(place.exists() for place in places if place)


def _columns(snapshot: Snapshot, commit: Change) -> Iterator[str]:
    for metadata in log.read_commit(snapshot.path, commit.version).of_kind("metaData"):
        yield columns_digest(StructType.fromJson(json.loads(metadata["schemaString"])))


def _rows_lost(snapshot: Snapshot, commit: Change, otherwise: int) -> int:
    info = log.read_commit(snapshot.path, commit.version).info
    metrics, technique = info.get("operationMetrics") or {}, (info.get("operationParameters") or {}).get("technique")
    if counts := [int(metrics[name]) for name in (*_ROWS_LOST, *_ROWS_LOST_TOO) if name in metrics]:
        # One new row may touch most groups of a small aggregate. A view over it still takes just its changes.
        is_passed_on = technique not in (None, Technique.COMPLETE_RECOMPUTE) and sum(counts) <= FEW_ROWS
        return 0 if is_passed_on else sum(counts)
    return (
        sum(file.rows(snapshot.path) for file in commit.removed) if _are_there(snapshot, commit.removed) else otherwise
    )
