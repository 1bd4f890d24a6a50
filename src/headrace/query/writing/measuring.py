"""What a commit did to its table's rows, from what the write already knows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from headrace.lake.transaction import Transaction

_WRITTEN = ("numTargetRowsInserted", "numTargetRowsUpdated", "numUpdatedRows")
_DELETED = ("numTargetRowsDeleted", "numDeletedRows")
_LOADS = ("WRITE", "MERGE", "UPDATE", "DELETE", "COPY INTO", "STREAMING UPDATE", "AS SELECT", "FULL REFRESH")


class RowCounts(NamedTuple):
    #: Inserted or updated.
    written: int
    deleted: int


def is_load(operation: str) -> bool:
    """Whether it brings a table's rows up to date, even when it finds nothing to change."""
    return operation.endswith(_LOADS)


def row_counts(transaction: Transaction, metrics: Mapping[str, int], copied: int = 0) -> RowCounts:
    """`copied` rows only moved to new files. It counts where the metrics say nothing of rows."""
    if metrics.keys() & {*_WRITTEN, *_DELETED}:
        return RowCounts(sum(metrics.get(key, 0) for key in _WRITTEN), sum(metrics.get(key, 0) for key in _DELETED))
    # A file without statistics, which another program wrote, is not opened for this.
    removed = sum(file.known_rows or 0 for file in transaction.removed)
    return RowCounts(transaction.rows_in(transaction.added) - copied, max(removed - copied, 0))
