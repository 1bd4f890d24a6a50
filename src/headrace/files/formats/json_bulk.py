"""DuckDB's JSON reader, for lines that json_shapes has vouched for. It is imported only for large inputs."""

from __future__ import annotations

import glob
import tempfile
from collections.abc import Sequence
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from duckdb.sqltypes import DuckDBPyType
from pyspark.sql import types as t

from headrace.files.lines import joined
from headrace.files.parsed import Copy
from headrace.files.schemas import arrow_type

_NAMES: dict[type, str] = {
    t.BooleanType: "BOOLEAN",
    t.ByteType: "TINYINT",
    t.ShortType: "SMALLINT",
    t.IntegerType: "INTEGER",
    t.LongType: "BIGINT",
    t.FloatType: "FLOAT",
    t.DoubleType: "DOUBLE",
    t.BinaryType: "BLOB",
    t.DateType: "DATE",
    t.TimestampType: "TIMESTAMPTZ",
    t.TimestampNTZType: "TIMESTAMP",
}
_OBJECTIONS = (duckdb.InvalidInputException, duckdb.DataError, duckdb.OperationalError, OSError)
_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "memory_limit": "600MB",
    "temp_directory": "",
    "disabled_optimizers": "statistics_propagation",  # which would write constant columns as NOT NULL
    "autoinstall_known_extensions": False,
}


class BulkReader:
    """Each method gives None when DuckDB objects, as it does to a repeated key or the 30th of February."""

    def __init__(self, threads: int) -> None:
        self._database = duckdb.connect(config={"threads": threads, **_CONFIG})
        self._database.execute("SET GLOBAL TimeZone = 'UTC'")

    def columns(
        self, texts: pa.Array, schema: t.StructType, scratch: Path, unknown: Sequence[str]
    ) -> list[pa.Array] | None:
        """The schema's columns, and then the values of the `unknown` keys as compact JSON."""
        with tempfile.NamedTemporaryFile(dir=scratch, prefix=".") as file, self._database.cursor() as cursor:
            file.write(joined(texts))
            file.flush()
            try:
                table = _read(cursor, file.name, schema, unknown).to_arrow_table()
            except _OBJECTIONS:
                return None
        kinds = [*(arrow_type(field.dataType) for field in schema), *[pa.string()] * len(unknown)]
        return [column.combine_chunks().cast(kind) for column, kind in zip(table.columns, kinds, strict=True)]

    def copy(self, request: Copy) -> int | None:
        with self._database.cursor() as cursor:
            try:
                rows = _read(cursor, request.file.path, request.data)
                rows.project(*(_output(request, field) for field in request.output)).write_parquet(str(request.target))
            except _OBJECTIONS:
                request.target.unlink(missing_ok=True)
                return None
        return int(pq.read_metadata(request.target).num_rows)


def _read(
    cursor: duckdb.DuckDBPyConnection, path: str, schema: t.StructType, unknown: Sequence[str] = ()
) -> duckdb.DuckDBPyRelation:
    """Decimals come through text, since DuckDB would take them through a double."""
    columns = {field.name: str(_type(field.dataType, exact=False)) for field in schema} | dict.fromkeys(unknown, "JSON")
    rows = cursor.read_json(
        glob.escape(path), columns=columns, format="newline_delimited", records="true", hive_partitioning=False
    )
    typed = (_column(field.name).cast(_type(field.dataType)).alias(field.name) for field in schema)
    return rows.project(*typed, *map(_column, unknown))


def _column(name: str) -> duckdb.Expression:
    return duckdb.SQLExpression('"' + name.replace('"', '""') + '"')


def _output(request: Copy, field: t.StructField) -> duckdb.Expression:
    if field.name in request.data.names and field.name not in request.constants:
        return _column(field.name)
    value = request.constants[field.name].as_py() if field.name in request.constants else None
    return _constant(value).cast(_type(field.dataType)).alias(field.name)


def _constant(value: object) -> duckdb.Expression:
    if isinstance(value, dict):
        return duckdb.FunctionExpression("struct_pack", *(_constant(item).alias(key) for key, item in value.items()))
    return duckdb.ConstantExpression(value if value is None or isinstance(value, bytes) else str(value))


def _type(kind: t.DataType, *, exact: bool = True) -> DuckDBPyType:
    match kind:
        case t.StructType():
            return duckdb.struct_type({field.name: _type(field.dataType, exact=exact) for field in kind})
        case t.ArrayType():
            return duckdb.list_type(_type(kind.elementType, exact=exact))
        case t.MapType():
            return duckdb.map_type(_type(kind.keyType), _type(kind.valueType, exact=exact))
        case t.DecimalType() if exact:
            return duckdb.decimal_type(kind.precision, kind.scale)
    return DuckDBPyType(_NAMES.get(type(kind), "VARCHAR"))
