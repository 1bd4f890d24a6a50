"""Avro container files, read by fastavro and typed as Spark types them."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import fastavro
import pyarrow as pa
from fastavro.schema import SchemaParseException
from pyspark.sql import types as t

from headrace.errors import unsupported
from headrace.files.formats.typed import TypedFiles
from headrace.files.model import SourceFile
from headrace.files.opening import Damaged, open_bytes
from headrace.files.schemas import arrow_type, as_struct, struct_of

_BATCH_ROWS = 20_000
_TYPES: dict[str, t.DataType] = {
    "null": t.NullType(),
    "boolean": t.BooleanType(),
    "int": t.IntegerType(),
    "long": t.LongType(),
    "float": t.FloatType(),
    "double": t.DoubleType(),
    "string": t.StringType(),
    "enum": t.StringType(),
    "bytes": t.BinaryType(),
    "fixed": t.BinaryType(),
}
_LOGICAL_TYPES: dict[str, t.DataType] = {
    "date": t.DateType(),
    "timestamp-millis": t.TimestampType(),
    "timestamp-micros": t.TimestampType(),
    "local-timestamp-millis": t.TimestampNTZType(),
    "local-timestamp-micros": t.TimestampNTZType(),
}


@dataclass(frozen=True)
class _Typed:
    """A Spark type, and how a value from fastavro becomes one that Arrow takes for it, where it is not already."""

    kind: t.DataType
    adapt: Callable[[Any], Any] | None = None

    def __call__(self, value: Any) -> Any:
        return value if value is None or self.adapt is None else self.adapt(value)


class AvroFiles(TypedFiles):
    def columns_of(self, file: SourceFile) -> t.StructType:
        with self._open(file) as (_, typed):
            return as_struct(typed.kind)

    def batches(self, file: SourceFile, wanted: set[str] | None) -> Iterator[pa.RecordBatch]:
        with self._open(file) as (records, typed):
            while batch := list(islice(records, _BATCH_ROWS)):
                yield pa.RecordBatch.from_struct_array(pa.array(map(typed, batch), arrow_type(typed.kind)))

    @contextmanager
    def _open(self, file: SourceFile) -> Iterator[tuple[Iterator[Any], _Typed]]:
        with open_bytes(self.settings, file) as stream:
            try:
                records = fastavro.reader(stream)
                typed = _Translation(self.settings.shown(file)).of(records.writer_schema)
                if not isinstance(typed.kind, t.StructType):
                    raise Damaged("Its values are not records.")
                yield records, typed
            except (ValueError, EOFError, IndexError, SchemaParseException, zlib.error) as error:
                raise Damaged(f"It is not a whole Avro file: {error}") from error


class _Translation:
    def __init__(self, shown: str) -> None:
        self._shown = shown
        self._named: dict[str, _Typed] = {}

    def of(self, schema: Any) -> _Typed:
        if isinstance(schema, list):
            return self._union([self.of(member) for member in schema if member != "null"])
        if isinstance(schema, dict):
            typed = self._complex(schema)
            if "name" in schema:
                self._named[schema["name"]] = typed
            return typed
        if schema in _TYPES:
            return _Typed(_TYPES[schema])
        if schema not in self._named:
            raise unsupported(f"the recursive Avro record {schema} ({self._shown})")
        return self._named[schema]

    def _complex(self, schema: dict[str, Any]) -> _Typed:
        match schema.get("logicalType"), schema["type"]:
            case "decimal", "bytes" | "fixed" if schema["precision"] <= 38:
                return _Typed(t.DecimalType(schema["precision"], schema.get("scale", 0)))
            case logical, "int" | "long" if logical in _LOGICAL_TYPES:
                return _Typed(_LOGICAL_TYPES[logical])
            case "uuid", "string":
                return _Typed(t.StringType(), str)
            case "time-millis" | "time-micros" | "decimal" as logical, _:
                raise unsupported(f"this Avro {logical} column ({self._shown})")
            case _, "record":
                fields = {field["name"]: self.of(field["type"]) for field in schema["fields"]}
                adapted = {name: typed for name, typed in fields.items() if typed.adapt}
                kind = struct_of((name, typed.kind) for name, typed in fields.items())
                return _Typed(kind, (lambda row: row | {k: f(row[k]) for k, f in adapted.items()}) if adapted else None)
            case _, "array":
                item = self.of(schema["items"])
                return _Typed(t.ArrayType(item.kind), item.adapt and (lambda items: list(map(item, items))))
            case _, "map":
                item = self.of(schema["values"])
                adapt = item.adapt and (lambda items: {key: item(value) for key, value in items.items()})
                return _Typed(t.MapType(t.StringType(), item.kind), adapt)
        return self.of(schema["type"])

    def _union(self, members: list[_Typed]) -> _Typed:
        """A union of several types is a struct with a `memberN` for each, of which one is set."""
        kinds = [member.kind for member in members]
        if len(members) <= 1:
            return members[0] if members else _Typed(t.NullType())
        for narrow, wide in ((t.IntegerType(), t.LongType()), (t.FloatType(), t.DoubleType())):
            if set(kinds) == {narrow, wide}:
                return _Typed(wide)
        classes = [_PYTHON.get(type(kind)) for kind in kinds]
        if None in classes or len(set(classes)) < len(classes) or any(member.adapt for member in members):
            shown = ", ".join(kind.simpleString() for kind in kinds)
            raise unsupported(f"an Avro union of {shown} ({self._shown})")
        names = {each: f"member{index}" for index, each in enumerate(classes)}
        return _Typed(struct_of(zip(names.values(), kinds, strict=True)), lambda value: {names[type(value)]: value})


#: What fastavro gives for a type, by which a union's member is told.
_PYTHON: dict[type, type] = {
    t.BooleanType: bool,
    t.IntegerType: int,
    t.LongType: int,
    t.FloatType: float,
    t.DoubleType: float,
    t.StringType: str,
    t.BinaryType: bytes,
    t.ArrayType: list,
    t.MapType: dict,
    t.StructType: dict,
}
