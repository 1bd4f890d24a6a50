"""Data skipping: the files that may hold a row of some kind, by their partition values and statistics alone.

    FileIndex(files, definition).matching(all_of([among(("id",), keys), Between(("day",), low=first)]))

A column is named by its path, and values are as `statistics.comparable` gives them.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types as t

from headrace.lake.column_mapping import physical_name
from headrace.lake.data_files import DataFile
from headrace.lake.definition import Definition
from headrace.lake.statistics import Bounds, kind_of
from headrace.plans.names import Name
from headrace.plans.types import find_field

#: Of more values than this, only the least and the greatest are compared with a file's bounds.
MOST_VALUES = 100_000


@dataclass(frozen=True)
class Between:
    """Not NULL, and within these ends. None is no end."""

    column: Name
    low: Any = None
    high: Any = None
    excludes_low: bool = False
    excludes_high: bool = False


@dataclass(frozen=True)
class OneOf:
    column: Name
    #: Ascending, without NULL or NaN.
    values: Sequence[Any]


@dataclass(frozen=True)
class IsNull:
    column: Name


@dataclass(frozen=True)
class AllOf:
    parts: tuple[Condition, ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple[Condition, ...]


Condition = Between | OneOf | IsNull | AllOf | AnyOf
ANY_ROW, NO_ROW = AllOf(()), AnyOf(())


def all_of(parts: Iterable[Condition]) -> Condition:
    return AllOf(tuple(part for part in parts if part != ANY_ROW))


def any_of(parts: Iterable[Condition]) -> Condition:
    return ANY_ROW if ANY_ROW in (found := tuple(parts)) else AnyOf(found)


def among(column: Name, values: pa.Array | pa.ChunkedArray) -> Condition:
    """The column has one of these values, of its own type. NULL matches NULL."""
    if pa.types.is_floating(values.type) or pa.types.is_nested(values.type) or pa.types.is_null(values.type):
        return ANY_ROW
    known = pc.unique(values).drop_null()
    if len(known) > MOST_VALUES:
        low, high = as_comparable(pa.array(pc.min_max(known).values()))
        found: Condition = Between(column, low, high)
    else:
        found = OneOf(column, sorted(as_comparable(known)))
    return AnyOf((found, IsNull(column))) if values.null_count else found


def as_comparable(values: pa.Array | pa.ChunkedArray) -> list[Any]:
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp("us", values.type.tz)).cast(pa.int64())
    return list((values.cast(pa.int32()) if pa.types.is_date32(values.type) else values).to_pylist())


class FileIndex:
    """Some files of a table. It keeps the bounds of each column that it is asked about."""

    def __init__(self, files: Sequence[DataFile], definition: Definition) -> None:
        self.files, self.definition = files, definition
        self._columns: dict[Name, tuple[str, list[Bounds]] | None] = {}

    def matching(self, condition: Condition) -> list[DataFile]:
        """At least the files with a row that meets the condition, in their order."""
        return [self.files[place] for place in self._places(condition, range(len(self.files)))]

    def _places(self, condition: Condition, places: Sequence[int]) -> Sequence[int]:
        if isinstance(condition, AllOf):
            for part in condition.parts:
                places = self._places(part, places)
            return places
        if isinstance(condition, AnyOf):
            return sorted(set[int]().union(*(self._places(part, places) for part in condition.parts)))
        if not places or (column := self._column(condition.column)) is None:
            return places
        kind, bounds = column
        if isinstance(condition, IsNull):
            return [place for place in places if bounds[place].may_have_null]
        if isinstance(condition, Between):
            # NaN is greater than any number, and bounds may leave it out.
            takes_nan = kind == "float" and condition.high is None
            return _overlapping(Between(condition.column) if takes_nan else condition, bounds, places)
        if not (values := condition.values):
            return ()
        places = _overlapping(Between(condition.column, values[0], values[-1]), bounds, places)
        return [place for place in places if _holds_any(bounds[place], values)]

    def _column(self, path: Name) -> tuple[str, list[Bounds]] | None:
        if path not in self._columns:
            data_type: t.DataType = self.definition.schema
            stored: Name = ()
            for name in path:
                if not isinstance(data_type, t.StructType) or not (field := _field(data_type, name)):
                    return None
                data_type, stored = field.dataType, (*stored, physical_name(field, self.definition))
            if not (kind := kind_of(data_type)):
                return None
            key = stored, kind, len(path) == 1 and field is not None and field.name in self.definition.partition_by
            self._columns[path] = kind, [file.bounds(key) for file in self.files]
        return self._columns[path]


def _field(struct: t.StructType, name: str) -> t.StructField | None:
    return struct[name] if name in struct.names else find_field(struct, name)


def _overlapping(wanted: Between, bounds: Sequence[Bounds], places: Sequence[int]) -> Sequence[int]:
    if (low := wanted.low) is not None:
        takes = not wanted.excludes_low
        places = [at for at in places if (top := bounds[at].high) is None or top > low or (takes and top == low)]
    if (high := wanted.high) is not None:
        takes = not wanted.excludes_high
        places = [at for at in places if (least := bounds[at].low) is None or least < high or (takes and least == high)]
    return [at for at in places if bounds[at].may_have_value]


def _holds_any(bounds: Bounds, values: Sequence[Any]) -> bool:
    """Of bounds that overlap the range of the values."""
    return bounds.low is None or bounds.high is None or values[bisect_left(values, bounds.low)] <= bounds.high
