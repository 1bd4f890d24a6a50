"""What AUTO CDC remembers beside its table, in a folder that readers of the table never look at.

A marker in the table's commit names the record that goes with it, so the two land together.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from headrace.query.writing.table_write import TableWrite
from headrace.streams.durable import damaged, read_json, write_json
from headrace.streams.row_files import RowFiles

MARKER = "headrace.cdc"

_FOLDER = "_cdc"


@dataclass
class Memory:
    #: The choices that the table's rows depend on, which later batches must share.
    rules: dict[str, Any] = field(default_factory=dict)
    #: The table's columns that events have carried, each with how it is treated.
    columns: dict[str, str] = field(default_factory=dict)
    events: dict[str, int] = field(default_factory=dict)
    #: How many events there were when all were last pruned.
    pruned_to: int = 0
    truncates: dict[str, int] = field(default_factory=dict)
    #: The last snapshot's version: the name of its type, and its text.
    version: tuple[str, str] | None = None


def recalled(table: Path, number: int | None) -> Memory:
    if number is None:
        return Memory()
    file = _record(table, number)
    try:
        return msgspec.convert(read_json(file), Memory)
    except msgspec.ValidationError:
        raise damaged(file) from None


def recall(write: TableWrite) -> Memory:
    return recalled(write.table.path, write.transaction.marker(MARKER))


def remember(write: TableWrite, memory: Memory) -> None:
    """From the write's commit on."""
    table, number = write.table.path, next_version(write)
    committed = write.snapshot.marker(MARKER) if write.snapshot else None
    write_json(_record(table, number), msgspec.to_builtins(memory))
    write.transaction.mark(MARKER, number)
    needed = {_record(table, known) for known in (number, committed) if known is not None}
    for file in set((table / _FOLDER).glob("*.json")) - needed:
        file.unlink()
    before = recalled(table, committed) if _record(table, committed or 0).exists() else Memory()
    event_files(write).sweep([*memory.events, *memory.truncates, *before.events, *before.truncates])


def forget(write: TableWrite) -> None:
    """For the commit that empties the table."""
    if write.transaction.marker(MARKER) is not None:
        remember(write, Memory())


def event_files(write: TableWrite) -> RowFiles:
    return RowFiles(write.context, write.table.path / _FOLDER / "events")


def next_version(write: TableWrite) -> int:
    return write.snapshot.version + 1 if write.snapshot else 0


def _record(table: Path, number: int) -> Path:
    return table / _FOLDER / f"{number}.json"
