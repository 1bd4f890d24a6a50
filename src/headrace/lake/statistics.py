"""The statistics that the log keeps of a file's columns: writing ours, and how far anybody's can be trusted.

Values are compared as the analyzer holds literals: a date as days and a timestamp as microseconds.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec
import pyarrow.parquet as pq
from pyspark.sql import types as t

from headrace.lake.column_mapping import physical_name
from headrace.lake.definition import Definition
from headrace.lake.features import property_of
from headrace.plans.names import Name, lowered, split_name

_DEFAULT_COLUMNS = 32
#: A footer's own bounds are cut at 64 bytes, and are then no longer values of the column.
_MOST_BYTES, _CUT_CHARACTERS = 60, 48
#: What Delta's releases have put after the cut maximum of a string, and what is left of half a character.
_TIE_BREAKERS = "\x7f\ufffd\U0010ffff?"
_LAST_CHARACTER = "\U0010ffff"
_MILLISECOND, _MINUTE = 1000, 60 * 10**6
#: Some writers put a decimal through a double, and a float's shortest digits stand for another double.
_ROUNDING = {"decimal": 1e-12, "float": 1e-6}
_EPOCH = datetime.fromtimestamp(0, UTC)
_KINDS: tuple[tuple[Any, str], ...] = (
    *((t.IntegralType, "integer"), (t.DecimalType, "decimal"), (t.FloatType | t.DoubleType, "float")),
    *((t.DateType, "date"), (t.TimestampType, "timestamp"), (t.TimestampNTZType, "timestamp_ntz")),
    (t.BooleanType, "boolean"),
)


class Bounds(NamedTuple):
    """No value of a file's column is outside them, except NaN. None is no bound."""

    low: Any = None
    high: Any = None
    may_have_null: bool = True
    may_have_value: bool = True


class _Count(msgspec.Struct):
    numRecords: int | None = None


class _Statistics(_Count):
    minValues: dict[str, Any] | None = None
    maxValues: dict[str, Any] | None = None
    nullCount: dict[str, Any] | None = None


_decode_count, _decode = msgspec.json.Decoder(_Count).decode, msgspec.json.Decoder(_Statistics).decode


def kind_of(data_type: t.DataType) -> str | None:
    """None for a type that has no bounds. Those of a string hold in binary order alone."""
    if data_type == t.StringType() or isinstance(data_type, t.CharType | t.VarcharType):
        return "string"
    return next((kind for types, kind in _KINDS if isinstance(data_type, types)), None)


def comparable(value: Any) -> Any:
    """A Python value as bounds hold it."""
    if isinstance(value, datetime):
        return ((value if value.tzinfo else value.replace(tzinfo=UTC)) - _EPOCH) // timedelta(microseconds=1)
    return (value - _EPOCH.date()).days if isinstance(value, date) else value


def above_prefix(prefix: str) -> str | None:
    """A string that is greater than all that begin so, if there is one."""
    if not (prefix := prefix.rstrip(_LAST_CHARACTER)):
        return None
    return prefix[:-1] + ("\ue000" if prefix[-1] == "\ud7ff" else chr(ord(prefix[-1]) + 1))


def count_only(rows: int) -> str:
    return f'{{"numRecords":{rows}}}'


def count_in(stats: str) -> int | None:
    """Of the rows in the Parquet file, with those that a deletion vector hides."""
    try:
        return _decode_count(stats).numRecords
    except msgspec.DecodeError:
        return None


def widened(stats: str, rows: int) -> str:
    """For a file that has so many rows and is given a deletion vector, after which a bound need not be a value."""
    kept: dict[str, Any] = {}
    with suppress(msgspec.DecodeError):
        kept = msgspec.json.decode(stats, type=dict[str, msgspec.Raw])
    return msgspec.json.encode({**kept, "numRecords": rows, "tightBounds": False}).decode()


def bounds_in(stats: str, path: Name, kind: str, *, is_ours: bool) -> Bounds:
    """`path` has physical names. What is missing or makes no sense bounds nothing."""
    try:
        found = _decode(stats)
    except msgspec.DecodeError:
        return Bounds()
    low, high, nulls = (_at(values, path) for values in (found.minValues, found.maxValues, found.nullCount))
    # Nothing tells whether another program has cut it. One that counts our files anew leaves a tie-breaker.
    if kind == "string" and isinstance(high, str) and (not is_ours or high.endswith(tuple(_TIE_BREAKERS))):
        high = above_prefix(high.rstrip(_TIE_BREAKERS))
    # Under a deletion vector, a count of NULLs tells something only if it is none or all.
    return Bounds(_bound(low, kind, -1), _bound(high, kind, 1), nulls != 0, nulls is None or nulls != found.numRecords)


def partition_value(text: str, kind: str | None) -> Any:
    """Raises ValueError or ArithmeticError for what Python cannot hold. A timestamp that names no zone is in UTC."""
    match kind:
        case "integer" | "decimal" | "float":
            return {"integer": int, "decimal": Decimal, "float": float}[kind](text)
        case "boolean":
            return bool(("false", "true").index(text.lower()))
        case "date":
            return date.fromisoformat(text)
        case "timestamp" | "timestamp_ntz":
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=None if kind == "timestamp_ntz" else moment.tzinfo or UTC)
    return text


def partition_bounds(text: str | None, kind: str) -> Bounds:
    if text is None:
        return Bounds(may_have_value=False)
    with suppress(ValueError, ArithmeticError):
        value = comparable(partition_value(text, kind))
        if kind == "float":
            return Bounds(_bound(value, kind, -1), _bound(value, kind, 1), False)
        return Bounds(value, value, False)
    return Bounds()


def _at(values: Any, path: Name) -> Any:
    for name in path:
        values = values.get(name) if isinstance(values, dict) else None
    return values


def _bound(value: Any, kind: str, outwards: int) -> Any:
    """Moved `outwards` by as much as its writer may have rounded it."""
    match kind, value:
        case "boolean", bool():
            return value
        case _, bool():
            return None
        case ("integer", int()) | ("string", str()):
            return value
        case "decimal" | "float", int() | float():
            return value + outwards * (abs(value) * _ROUNDING[kind] + 1e-44) if math.isfinite(value) else None
        case "date", str():
            with suppress(ValueError):
                return comparable(date.fromisoformat(value))
        case "timestamp" | "timestamp_ntz", str():
            with suppress(ValueError, OverflowError):
                moment = datetime.fromisoformat(value)
                if (moment.tzinfo is None) == (kind == "timestamp_ntz"):
                    # Timestamps are cut to milliseconds, and Spark has cut the offsets of old dates to minutes.
                    return comparable(moment) + outwards * (_MINUTE if moment.utcoffset() else _MILLISECOND)
    return None


def of_footer(footer: pq.FileMetaData, definition: Definition) -> str:
    """Delta's `stats` of a file of the table."""
    stats: dict[str, Any] = {"numRecords": footer.num_rows, "minValues": {}, "maxValues": {}, "nullCount": {}}
    leaves = {footer.schema.column(index).path: index for index in range(footer.num_columns)}
    if len(leaves) < footer.num_columns:  # A name with a dot cannot be told from a struct's field.
        return count_only(footer.num_rows)
    groups = [footer.row_group(index) for index in range(footer.num_row_groups)]
    for path, data_type in _indexed(definition):
        if (leaf := leaves.get(".".join(path))) is None:
            continue
        chunks = [(group.num_rows, group.column(leaf).statistics) for group in groups]
        if not all(chunk is not None and chunk.has_null_count for _, chunk in chunks):
            continue
        _put(stats["nullCount"], path, sum(chunk.null_count for _, chunk in chunks))
        if bounds := _written_bounds([chunk for rows, chunk in chunks if chunk.null_count < rows], data_type):
            _put(stats["minValues"], path, bounds[0])
            _put(stats["maxValues"], path, bounds[1])
    return msgspec.json.encode(stats).decode()


def _indexed(definition: Definition) -> list[tuple[Name, t.DataType]]:
    """The physical paths of the columns and fields that get statistics, as the table's properties choose them."""

    def leaves(struct: t.StructType, shown: Name, stored: Name) -> Iterator[tuple[Name, Name, t.DataType]]:
        for field in struct.fields:
            paths = (*shown, field.name.lower()), (*stored, physical_name(field, definition))
            if isinstance(field.dataType, t.StructType):
                yield from leaves(field.dataType, *paths)
            elif shown or field.name not in definition.partition_by:
                yield *paths, field.dataType

    listed = list(filter(None, map(str.strip, property_of(definition, "delta.dataSkippingStatsColumns").split(","))))
    count = 0 if listed else int(property_of(definition, "delta.dataSkippingNumIndexedCols") or _DEFAULT_COLUMNS)
    chosen = [lowered(split_name(name)) for name in (*listed, *definition.cluster_by)]
    return [
        (stored, data_type)
        for place, (shown, stored, data_type) in enumerate(leaves(definition.schema, (), ()))
        if place < count or count < 0 or any(shown[: len(path)] == path for path in chosen)
    ]


def _put(values: dict[str, Any], path: Name, value: object) -> None:
    for name in path[:-1]:
        values = values.setdefault(name, {})
    values[path[-1]] = value


def _written_bounds(chunks: list[pq.Statistics], data_type: t.DataType) -> tuple[object, object] | None:
    """A float has none: a footer's omit NaN, which Spark takes for the greatest value."""
    kind = kind_of(data_type)
    if kind in (None, "float", "boolean") or not chunks or not all(chunk.has_min_max for chunk in chunks):
        return None
    try:
        if isinstance(data_type, t.TimestampType | t.TimestampNTZType):
            return _moments(chunks, "Z" * (kind == "timestamp"))
        low, high = min(chunk.min for chunk in chunks), max(chunk.max for chunk in chunks)
    except (OverflowError, ValueError):  # A date outside Python's years, or a string that is not UTF-8.
        return None
    if isinstance(low, Decimal):
        return msgspec.Raw(f"{low:f}"), msgspec.Raw(f"{high:f}")
    if isinstance(low, str):
        low = low[:_CUT_CHARACTERS] if len(low.encode()) > _MOST_BYTES else low
        high = above_prefix(high[:_CUT_CHARACTERS]) if len(high.encode()) > _MOST_BYTES else high
    return (low, high) if high is not None and isinstance(low, int | str | date) else None


def _moments(chunks: list[pq.Statistics], zone: str) -> tuple[str, str] | None:
    """In milliseconds, as Delta has them. The greatest is rounded up, so that it holds for any reader."""
    if not all("timeUnit=microseconds" in str(chunk.logical_type) for chunk in chunks):
        return None
    low, high = min(chunk.min_raw for chunk in chunks), max(chunk.max_raw for chunk in chunks)
    start = _EPOCH.replace(tzinfo=None)
    moments = (start + timedelta(milliseconds=count) for count in (low // _MILLISECOND, -(-high // _MILLISECOND)))
    first, last = (moment.isoformat(timespec="milliseconds") + zone for moment in moments)
    return first, last


def of_parsed(parsed: Mapping[str, Any]) -> str:
    """Delta's `stats` from a checkpoint's `stats_parsed`."""

    def known(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: known(part) for key, part in value.items() if not isinstance(part, bytes | None)}
        return msgspec.Raw(f"{value:f}") if isinstance(value, Decimal) else value

    return msgspec.json.encode(known(parsed)).decode()
