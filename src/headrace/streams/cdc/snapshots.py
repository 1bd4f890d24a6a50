"""Applies a whole snapshot of the source: what differs from the table's current rows is the change."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from typing import Any

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation

from headrace.errors import HeadraceError
from headrace.lake.snapshot import Snapshot
from headrace.plans import expressions as e
from headrace.plans import relations as r
from headrace.plans.literals import value_sql
from headrace.plans.names import lowered
from headrace.plans.types import relaxed
from headrace.query.execute import collect, count_of, prepare, schema_of
from headrace.query.writing.table_write import TableWrite
from headrace.streams.cdc import target
from headrace.streams.cdc.memory import MARKER, Memory, recall, recalled, remember
from headrace.streams.cdc.spec import END, START, Applied, Spec
from headrace.streams.row_files import Slices, matching

Version = int | str | date | datetime

_ERROR = "APPLY_CHANGES_FROM_SNAPSHOT_ERROR"
_KINDS: dict[str, tuple[t.DataType, Callable[[str], Any]]] = {
    "int": (t.LongType(), int),
    "str": (t.StringType(), str),
    "date": (t.DateType(), date.fromisoformat),
    "datetime": (t.TimestampType(), datetime.fromisoformat),
}


def snapshot_version(table: Snapshot | None) -> Version | None:
    """That of the last snapshot that the table took."""
    return _version_of(recalled(table.path, table.marker(MARKER))) if table else None


def apply_snapshot(write: TableWrite, rows: Relation, spec: Spec, version: Version | None = None) -> Applied:
    """Adds the change to the write's transaction. Without a version, the present time is one."""
    context, memory = write.context, recall(write)
    if version is None:  # `time.time` goes on where a test has stopped the clock.
        version = datetime.fromtimestamp(time.time(), UTC)
    kind = _check_version(version, memory)
    rows = prepare(rows, context)
    schema = target.target_schema(context, schema_of(rows, context), spec, _KINDS[kind][0])
    target.define(write, schema)
    rules = {"changes from": "snapshots", "the keys": sorted(set(lowered(spec.keys))), "SCD type": spec.scd_type}
    target.check_rules(write, memory, rules)
    keys = [write.definition.column(key).name for key in dict.fromkeys(lowered(spec.keys))]
    names = [write.definition.column(name).name for name in schema.names[: -2 if spec.scd_type == 2 else None]]
    new, files = write.keep(target.as_stored(write, rows, names, {})), target.live_files(write)
    columns, current = schema_of(new, context).fields, write.rows(files)
    if spec.scd_type == 2:
        current = r.where(current, e.call("isnull", e.column(END)))
    count = max(count_of(new, context), write.transaction.rows_in(files))
    slices, found = Slices(context, count, keys, write.new_folder), []
    for ours, theirs in zip(slices.of(new), slices.of(current), strict=True):
        _check_unique(write, ours, keys)
        if spec.scd_type == 2:
            changed = _history(write, ours, theirs, columns, keys, spec, version)
        else:
            put = target.differing(ours, theirs, columns)
            changed = target.effects(names, put, matching(theirs, ours, keys, "LEFT_ANTI"))
        found.append(changed)
    applied = target.apply_effects(write, found, [*keys, *[START] * (spec.scd_type == 2)], files)
    memory.version = (kind, str(version))
    remember(write, memory)
    return applied


def _history(
    write: TableWrite,
    new: Relation,
    current: Relation,
    columns: Sequence[t.StructField],
    keys: Sequence[str],
    spec: Spec,
    version: Version,
) -> Relation:
    """Versions that open, versions that close, and open ones whose untracked columns change."""
    period = relaxed(write.definition.column(START).dataType)
    now, never = e.cast(e.written(value_sql(version)), period), e.null(period)
    tracked = [column for column in columns if column.name in keys or spec.tracked.has(column.name)]
    opened = r.with_columns(target.differing(new, current, tracked), {START: now, END: never})
    closed = r.with_columns(target.differing(current, new, tracked), {END: now})
    names = [*(column.name for column in columns), START, END]
    parts = [target.effects(names, opened), target.effects(names, closed)]
    if len(tracked) < len(columns):
        amended = matching(target.differing(new, current, columns), opened, keys, "LEFT_ANTI")
        starts = r.select(current, [*(e.aliased(e.column(k), f"__headrace_key_{k}") for k in keys), e.column(START)])
        same = e.all_of(e.call("<=>", e.column(key), e.column(f"__headrace_key_{key}")) for key in keys)
        parts.append(target.effects(names, r.with_columns(r.join(amended, starts, same), {END: never})))
    return r.union(parts)


def _check_unique(write: TableWrite, rows: Relation, keys: Sequence[str]) -> None:
    times = "__headrace_times"
    counted = r.aggregate(rows, map(e.column, keys), [e.aliased(e.call("count", e.literal(1)), times)])
    repeated = r.limit(r.where(counted, e.call(">", e.column(times), e.literal(1))), 1)
    for row in collect(repeated, write.context).to_pylist():
        key = ", ".join(f"{name}: {row[name]}" for name in keys)
        message = f"The snapshot for {write.table.shown} has {row[times]} rows for the key ({key}). Keep one of them."
        raise HeadraceError(f"{_ERROR}.DUPLICATE_KEY_VIOLATION", message)


def _check_version(version: Any, memory: Memory) -> str:
    """Gives the name of its kind."""
    kind = next((cls.__name__ for cls in type(version).__mro__ if cls.__name__ in _KINDS), None)
    if kind is None or (memory.version and memory.version[0] != kind):
        wanted = memory.version[0] if memory.version else "int, str, date or datetime"
        message = f"The snapshot's version {version!r} is a {type(version).__name__}, and must be {wanted}."
        raise HeadraceError(f"{_ERROR}.UNSUPPORTED_SNAPSHOT_VERSION_TYPE", message)
    last: Any = _version_of(memory)
    if last is not None and (version.timestamp() <= last.timestamp() if kind == "datetime" else version <= last):
        message = f"The snapshot's version {version} is not after the last one, {last}."
        raise HeadraceError(f"{_ERROR}.OUT_OF_ORDER_SNAPSHOT_VERSION", message)
    return kind


def _version_of(memory: Memory) -> Version | None:
    return _KINDS[memory.version[0]][1](memory.version[1]) if memory.version else None
