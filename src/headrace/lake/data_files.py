"""A Delta table's Parquet files, as its log describes them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

import pyarrow.parquet as pq

from headrace.errors import unsupported
from headrace.lake import statistics
from headrace.lake.column_mapping import partition_columns
from headrace.lake.definition import Definition
from headrace.lake.deletion_vectors import DeletionVector, bitmap
from headrace.lake.statistics import Bounds
from headrace.plans.names import Name
from headrace.storage.copies import on_disk
from headrace.storage.operations import settle
from headrace.storage.paths import AnyPath, StorePath

if TYPE_CHECKING:
    from pyroaring import BitMap64

OURS = "rows-"
CHANGES_FOLDER = "_change_data"
#: What other programs note of a file, and expect to find again when it is added anew or removed.
_CARRIED = ("baseRowId", "defaultRowCommitVersion", "tags", "clusteringProvider")


@dataclass(frozen=True)
class DataFile:
    """The rows of a Parquet file that its deletion vector leaves. Under another vector it is another file."""

    #: As in the log: URL-encoded and, as a rule, relative to the table.
    path: str
    size: int = field(default=0, compare=False)
    #: By the columns' physical names.
    partition: Mapping[str, str | None] = field(default_factory=dict, compare=False)
    #: Delta's `stats`, as JSON.
    stats: str = field(default="", compare=False)
    vector: DeletionVector | None = None
    #: In milliseconds; 0 until it is committed.
    modified: int = field(default=0, compare=False)
    carried: Mapping[str, Any] = field(default_factory=dict, compare=False)
    _bounds: dict[object, Bounds] = field(default_factory=dict, compare=False, init=False, repr=False)

    @staticmethod
    def of_action(action: Mapping[str, Any]) -> DataFile:
        return DataFile(
            action["path"],
            action.get("size") or 0,
            # Delta's protocol has an empty string stand for NULL, in a column of any type.
            {name: value or None for name, value in (action.get("partitionValues") or {}).items()},
            action.get("stats") or "",
            DeletionVector.of_action(action),
            action.get("modificationTime") or 0,
            {key: action[key] for key in _CARRIED if action.get(key) is not None},
        )

    @property
    def holds_partition_columns(self) -> bool:
        """Other writers leave them out of the file; we keep them, so that any set of files reads in one scan."""
        return self.path.rpartition("/")[2].startswith(OURS)

    def location(self, table: AnyPath) -> AnyPath:
        return _location(self.path, table)

    def vector_location(self, table: AnyPath) -> AnyPath | None:
        return _location(path, table) if self.vector and (path := self.vector.path) else None

    @cached_property
    def known_rows(self) -> int | None:
        """As `rows`, if the log tells."""
        count = statistics.count_in(self.stats)
        return None if count is None else count - self._deleted_count

    def rows(self, table: AnyPath) -> int:
        """Without those that are deleted."""
        if self.known_rows is not None:
            return self.known_rows
        return int(pq.read_metadata(on_disk(self.location(table))).num_rows) - self._deleted_count

    def stored_rows(self, table: AnyPath) -> int:
        return self.rows(table) + self._deleted_count

    @property
    def _deleted_count(self) -> int:
        return self.vector.cardinality if self.vector else 0

    def deleted(self, table: AnyPath) -> BitMap64:
        """The positions of the rows that no longer count."""
        return self.vector.positions(self.vector_location(table)) if self.vector else bitmap()

    def without(self, positions: BitMap64, table: AnyPath) -> DataFile:
        """With the rows at these positions deleted too, by a vector that is not yet saved."""
        vector = DeletionVector.of_positions(self.deleted(table) | positions)
        return replace(self, vector=vector, stats=statistics.widened(self.stats, self.stored_rows(table)))

    def only(self, positions: BitMap64, table: AnyPath) -> DataFile:
        """For reading the rows at these positions, deleted or not."""
        count = self.stored_rows(table)
        vector = DeletionVector.of_positions(positions.flip(0, count)) if len(positions) < count else None
        return replace(self, vector=vector, stats=statistics.count_only(count))

    def bounds(self, column: tuple[Name, str, bool]) -> Bounds:
        """`column` is its physical path, its `statistics.kind_of`, and whether it is a partition column."""
        if (found := self._bounds.get(column)) is None:
            path, kind, is_partition = column
            if not is_partition:
                found = statistics.bounds_in(self.stats, path, kind, is_ours=self.holds_partition_columns)
            elif path[0] in self.partition:
                found = statistics.partition_bounds(self.partition[path[0]], kind)
            found = self._bounds[column] = found or Bounds()
        return found


def _location(path: str, table: AnyPath) -> AnyPath:
    address = urlsplit(path)
    if address.path.startswith("/") and (address.netloc or isinstance(table, StorePath)):
        raise unsupported(f"a Delta table whose log names a file in another place ({path})")
    return table / unquote(address.path)


def adopt(staged: Path, table: AnyPath, path: str, definition: Definition) -> DataFile | None:
    """Moves a Parquet file of one partition's rows to `path` in the table's folder. None if it has no rows."""
    with pq.ParquetFile(staged) as parquet:
        if not parquet.metadata.num_rows:
            return None
        stats = statistics.of_footer(parquet.metadata, definition)
        partition = {}
        if names := list(partition_columns(definition)):
            first = next(parquet.iter_batches(batch_size=1, columns=names)).to_pylist()[0]
            partition = {name: partition_text(first[name]) for name in names}
    return DataFile(path, settle(staged, table / path), partition, stats)


def partition_text(value: object) -> str | None:
    """A partition value as Delta's protocol spells it."""
    match value:
        case None | "":
            return None
        case bool():
            return str(value).lower()
        case datetime() if value.tzinfo:
            return value.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"
        case datetime():
            return value.isoformat(" ", timespec="microseconds")
        case bytes():
            return value.decode(errors="replace")
        case Decimal():
            return f"{value:f}"
        case float():
            return json.dumps(value)
    return str(value)


@lru_cache(maxsize=4096)
def in_our_spelling(text: str | None, kind: str | None) -> str | None:
    """Another program's partition value, so that it equals ours for the same partition."""
    try:
        return text and partition_text(statistics.partition_value(text, kind))
    except (ValueError, ArithmeticError):
        return text
