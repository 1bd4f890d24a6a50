"""AUTO CDC: keeps a table as the latest state (SCD type 1) or the history (type 2) of keyed changes."""

from headrace.streams.cdc.changes import apply_changes
from headrace.streams.cdc.memory import take_over
from headrace.streams.cdc.snapshots import apply_snapshot, snapshot_version
from headrace.streams.cdc.spec import ALL, Applied, Columns, Spec
from headrace.streams.cdc.target import target_schema

__all__ = [
    "ALL",
    "Applied",
    "Columns",
    "Spec",
    "apply_changes",
    "apply_snapshot",
    "snapshot_version",
    "take_over",
    "target_schema",
]
