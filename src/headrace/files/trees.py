"""Parsed JSON or XML, as Python values, turned into typed columns, a column at a time."""

from __future__ import annotations

import base64
import binascii
import json
import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import Any

import msgspec
import pyarrow as pa
from pyspark.sql import types as t

from headrace.errors import unsupported
from headrace.files.schemas import arrow_type, refuse_repeats
from headrace.files.values import failed_rows


class Number(str):
    """A number as it was written, so that no digit is lost before its column's type is known."""

    __slots__ = ()


class Whole(Number):
    __slots__ = ()


class RepeatedKeys(dict[str, Any]):
    """An object in which a key's last value counts, but whose text keeps them all."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


@dataclass
class Column:
    values: pa.Array
    #: By position, what got no place in `values`.
    leftovers: dict[int, Any] = field(default_factory=dict)
    #: The positions whose whole value did not fit.
    failed: set[int] = field(default_factory=set)


class Trees(ABC):
    """The walk over structs, arrays and maps. A format says what its leaves are."""

    def __init__(self, *, rescuing: bool, matches_case: bool) -> None:
        self._rescuing = rescuing
        self.matches_case = matches_case
        self.saw_unknown = False

    @abstractmethod
    def leaves(self, values: Sequence[Any], kind: t.DataType) -> pa.Array:
        """NULL where a value does not fit."""

    def shaped(self, values: Sequence[Any], kind: t.DataType) -> Sequence[Any]:
        """The values as a column of this type sees them."""
        return values

    def fields(self, records: Sequence[dict[str, Any]], kind: t.StructType) -> tuple[list[pa.Array], dict[int, Any]]:
        """A column for each field, and by position what the records leave over."""
        known = set(kind.names)
        if not self.matches_case:
            spelled = {name.lower(): name for name in known}
            records = [each if each.keys() <= known else _respelled(each, spelled) for each in records]
            for record in () if self._rescuing else (each for each in records if not each.keys() <= known):
                refuse_repeats((key for key in record if key.lower() in spelled), "a record")
        leftovers: dict[int, dict[str, Any]] = defaultdict(dict)
        columns = []
        for each in kind:
            name = each.name
            column = self.convert([record.get(name) for record in records], each.dataType)
            columns.append(column.values)
            for position, value in column.leftovers.items():
                leftovers[position][name] = value
        if not known.issuperset(chain.from_iterable(records)):
            self.saw_unknown = True
            for position, record in enumerate(records if self._rescuing else []):
                if unknown := {key: value for key, value in record.items() if key not in known and value is not None}:
                    leftovers[position].update(unknown)
        return columns, dict(leftovers)

    def convert(self, values: Sequence[Any], kind: t.DataType) -> Column:
        values = self.shaped(values, kind)
        if not isinstance(kind, t.StructType | t.ArrayType | t.MapType):
            converted = self.leaves(values, kind)
            if converted.null_count == 0 or converted.null_count == values.count(None):
                return Column(converted)
            failed = failed_rows(pa.array([value is not None or None for value in values], pa.bool_()), converted)
            return Column(converted, {position: values[position] for position in failed}, set(failed))
        if isinstance(kind, t.MapType) and kind.keyType != t.StringType():
            raise unsupported(f"reading {kind.simpleString()} from text", "Declare the map's keys as strings.")
        shape = list if isinstance(kind, t.ArrayType) else dict
        empty: object = shape()
        fitting: list[Any] = [value if isinstance(value, shape) else empty for value in values]
        wrong = {i for i, value in enumerate(values) if value is not None and fitting[i] is empty}
        if isinstance(kind, t.StructType):
            children, leftovers = self.fields(fitting, kind)
            mask = pa.array([value is empty for value in fitting], pa.bool_())
            built = pa.StructArray.from_arrays(children, fields=list(arrow_type(kind)), mask=mask)
        else:
            built, leftovers = self._collections(fitting, kind, empty, wrong)
        return Column(built, leftovers | {position: values[position] for position in wrong}, wrong)

    def _collections(
        self, values: list[Any], kind: t.ArrayType | t.MapType, empty: object, wrong: set[int]
    ) -> tuple[pa.Array, dict[int, Any]]:
        """One element that does not fit makes its whole array or map `wrong`."""
        offsets = [0, *accumulate(map(len, values))]
        if isinstance(kind, t.ArrayType):
            parts = [self.convert(list(chain.from_iterable(values)), kind.elementType)]
        else:
            items = list(chain.from_iterable(value.values() for value in values))
            parts = [Column(strings(list(chain.from_iterable(values)))), self.convert(items, kind.valueType)]
        leftovers: dict[int, Any] = {}
        inner = parts[-1]
        for position, value in enumerate(values if inner.leftovers else []):
            span = range(offsets[position], offsets[position + 1])
            if not inner.failed.isdisjoint(span):
                wrong.add(position)
            elif any(index in inner.leftovers for index in span):
                left = [inner.leftovers.get(index) for index in span]
                pairs = zip(value, left, strict=True)
                leftovers[position] = left if isinstance(value, list) else {k: v for k, v in pairs if v is not None}
        mask = pa.array([value is empty for value in values], pa.bool_())
        maker = pa.ListArray if isinstance(kind, t.ArrayType) else pa.MapArray
        arrays = [part.values for part in parts]
        built = maker.from_arrays(pa.array(offsets, pa.int32()), *arrays, type=arrow_type(kind), mask=mask)
        if wrong:
            built = built.take(pa.array([None if i in wrong else i for i in range(len(values))], pa.int32()))
        return built, leftovers


def _respelled(record: dict[str, Any], spelled: dict[str, str]) -> dict[str, Any]:
    """Keys in the schema's case. A second spelling of a key keeps its own, and so is left over."""
    renamed: dict[str, Any] = {}
    for key, value in record.items():
        name = spelled.get(key.lower(), key)
        renamed[key if name != key and (name in record or name in renamed) else name] = value
    return renamed


def strings(texts: Sequence[str | None]) -> pa.Array:
    try:
        return pa.array(texts, pa.string())
    except UnicodeEncodeError:  # JSON can escape half a surrogate pair, which Java too writes as `?`
        return pa.array([text and text.encode(errors="replace") for text in texts], pa.string())


def from_base64(text: str) -> bytes | None:
    try:
        return base64.b64decode(text, validate=True)
    except (binascii.Error, ValueError):
        return None


def compact_json(value: Any) -> str:
    """JSON without spaces, in which numbers keep their digits."""
    if type(value) is dict and _FLAT.issuperset(map(type, value.values())):
        with suppress(UnicodeEncodeError, TypeError):
            return _encode_flat(value).decode()
    if isinstance(value, Number):
        return str(value) if value[-1].isdigit() else f'"{value}"'
    if isinstance(value, dict):
        pairs = value.pairs if isinstance(value, RepeatedKeys) else value.items()
        return "{" + ",".join(f"{_quoted(str(key))}:{compact_json(item)}" for key, item in pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(compact_json, value)) + "]"
    return _quoted(value) if not isinstance(value, float) or math.isfinite(value) else f'"{_quoted(value)}"'


def _as_text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


_quoted = json.JSONEncoder(ensure_ascii=False, default=_as_text).encode
_FLAT = frozenset({str, Number, Whole, bool})
_encode_flat = msgspec.json.Encoder(enc_hook=lambda number: msgspec.Raw(compact_json(number))).encode
