"""Spark data types: from DDL text, to DDL text, and their nullable form."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from pyspark.sql import types as t
from sqlglot import exp

from headrace.errors import HeadraceError, NeedsSpark, unsupported
from headrace.plans.collations import BINARY, collation_named
from headrace.plans.cursor import Cursor
from headrace.plans.dialect import to_sql
from headrace.plans.names import quote

_D = exp.DType
_SIMPLE: dict[exp.DType, t.DataType] = {
    _D.BOOLEAN: t.BooleanType(),
    _D.TINYINT: t.ByteType(),
    _D.SMALLINT: t.ShortType(),
    _D.INT: t.IntegerType(),
    _D.BIGINT: t.LongType(),
    _D.FLOAT: t.FloatType(),
    _D.DOUBLE: t.DoubleType(),
    _D.TEXT: t.StringType(),
    _D.BINARY: t.BinaryType(),
    _D.DATE: t.DateType(),
    _D.TIMESTAMP: t.TimestampType(),
    _D.TIMESTAMPTZ: t.TimestampType(),
    _D.TIMESTAMPLTZ: t.TimestampType(),
    _D.TIMESTAMPNTZ: t.TimestampNTZType(),
    _D.VARIANT: t.VariantType(),
    _D.NULL: t.NullType(),
}
#: The key of a string column's metadata that says that it is declared as CHAR(n) or VARCHAR(n).
SIZED_TYPE = "__CHAR_VARCHAR_TYPE_STRING"
_INTERVAL_FIELDS: dict[Callable[[int, int], t.DataType], tuple[str, ...]] = {
    t.YearMonthIntervalType: ("YEAR", "MONTH"),
    t.DayTimeIntervalType: ("DAY", "HOUR", "MINUTE", "SECOND"),
}
_MAX_PRECISION = 38
_SIZE = re.compile("[0-9]{1,10}")


def parse_type(ddl: str) -> t.DataType:
    cursor = Cursor(ddl)
    found = spark_type(cursor.data_type())
    cursor.expect_end()
    return found


def parse_schema(ddl: str) -> t.StructType:
    """From `a INT, b STRING NOT NULL COMMENT 'x'` or `STRUCT<a: INT>`."""
    found = parse_type(ddl if Cursor(ddl).at("STRUCT <") else f"STRUCT<{ddl}\n>")
    assert isinstance(found, t.StructType)
    return found


def parse_type_or_schema(ddl: str) -> t.DataType:
    try:
        return parse_type(ddl)
    except HeadraceError:
        return parse_schema(ddl)


def declared_schema(text: str) -> t.StructType | None:
    """A reader's schema, which the client sends as JSON or DDL."""
    if not text:
        return None
    return t.StructType.fromJson(json.loads(text)) if text.startswith("{") else parse_schema(text)


def spark_type(node: exp.DataType) -> t.DataType:
    """CHAR and VARCHAR keep their length; `relaxed` makes them strings."""
    parts = node.expressions
    sizes = [int(part.name) for part in parts if isinstance(part, exp.DataTypeParam) and _SIZE.fullmatch(part.name)]
    if collation := node.args.get("collate"):
        return collated(spark_type(exp.DataType(this=node.this, expressions=[p.copy() for p in parts])), collation.name)
    match node.this:
        case kind if kind in _SIMPLE and not parts:
            return _SIMPLE[kind]
        case _D.DECIMAL if len(sizes) == len(parts) <= 2 and max(sizes, default=0) <= _MAX_PRECISION:
            return t.DecimalType(*sizes)
        case _D.VARCHAR | _D.CHAR if len(sizes) == 1:
            return (t.VarcharType if node.this == _D.VARCHAR else t.CharType)(sizes[0])
        case _D.ARRAY if len(parts) == 1:
            return t.ArrayType(spark_type(parts[0]))
        case _D.MAP if len(parts) == 2:
            return t.MapType(spark_type(parts[0]), spark_type(parts[1]))
        case _D.STRUCT if all(isinstance(part, exp.ColumnDef) and part.kind for part in parts):
            return t.StructType([_struct_field(part) for part in parts])
        case exp.Interval(unit=exp.Expr() as unit):
            ends = [end.name.upper() for end in ((unit.this, unit.expression) if unit.expression else (unit, unit))]
            for interval, fields in _INTERVAL_FIELDS.items():
                if set(ends) <= set(fields) and fields.index(ends[0]) <= fields.index(ends[1]):
                    return interval(*map(fields.index, ends))
    if node.this in (_D.GEOMETRY, _D.GEOGRAPHY, _D.INTERVAL):
        raise NeedsSpark(f"the type {to_sql(node)}")
    name = to_sql(node)
    raise HeadraceError("UNSUPPORTED_DATATYPE", f'Unsupported data type "{name}".', {"typeName": f'"{name}"'})


def collated(kind: t.DataType, collation: str) -> t.DataType:
    """The type that `kind COLLATE collation` declares."""
    if (name := collation_named(collation).name) == BINARY:
        return kind
    if not isinstance(kind, t.StringType):
        raise unsupported(f"a collation on the type {type_sql(kind)}", "Declare it as STRING.")
    return t.StringType(name)


def _struct_field(column: exp.ColumnDef) -> t.StructField:
    assert column.kind is not None
    rules = [constraint.kind for constraint in column.constraints]
    not_null = any(isinstance(rule, exp.NotNullColumnConstraint) and not rule.args.get("allow_null") for rule in rules)
    comments = [rule.name for rule in rules if isinstance(rule, exp.CommentColumnConstraint)]
    kind = spark_type(column.kind)
    for rule in rules:
        kind = collated(kind, rule.this.name) if isinstance(rule, exp.CollateColumnConstraint) else kind
    metadata = {"comment": comments[-1]} if comments else {}
    return t.StructField(column.name, kind, not not_null, metadata)


def type_sql(data_type: t.DataType, spell: Callable[[str], str] = quote) -> str:
    """DDL that parses back to the type, whatever its fields are called. `spell` writes a field's name."""
    match data_type:
        case t.StructType():
            fields = (f"{spell(field.name)}: {type_sql(field.dataType, spell)}" for field in data_type.fields)
            return f"STRUCT<{', '.join(fields)}>"
        case t.ArrayType():
            return f"ARRAY<{type_sql(data_type.elementType, spell)}>"
        case t.MapType():
            return f"MAP<{type_sql(data_type.keyType, spell)}, {type_sql(data_type.valueType, spell)}>"
        case t.StringType() if data_type.collation != BINARY:
            return f"STRING COLLATE {data_type.collation}"
    return data_type.simpleString().upper()


def relaxed(data_type: t.DataType, keep: Callable[[dict[str, Any]], dict[str, Any]] = lambda _: {}) -> t.DataType:
    """The type with everything nullable, plain strings, and only the field metadata that `keep` returns."""
    match data_type:
        case t.StructType():
            fields = data_type.fields
            return t.StructType(
                [t.StructField(f.name, relaxed(f.dataType, keep), True, keep(f.metadata)) for f in fields]
            )
        case t.ArrayType():
            return t.ArrayType(relaxed(data_type.elementType, keep))
        case t.MapType():
            return t.MapType(relaxed(data_type.keyType, keep), relaxed(data_type.valueType, keep))
        case t.VarcharType() | t.CharType():
            return t.StringType()
    return data_type


def relaxed_schema(schema: t.StructType) -> t.StructType:
    return t.StructType([t.StructField(field.name, relaxed(field.dataType)) for field in schema.fields])


def filter_metadata(schema: t.StructType, keeps: Callable[[str], bool]) -> t.StructType:
    """The same schema with only the chosen keys in its fields' metadata, at any depth."""

    def filtered(kind: t.DataType) -> t.DataType:
        match kind:
            case t.StructType():
                return filter_metadata(kind, keeps)
            case t.ArrayType():
                return t.ArrayType(filtered(kind.elementType), kind.containsNull)
            case t.MapType():
                return t.MapType(filtered(kind.keyType), filtered(kind.valueType), kind.valueContainsNull)
        return kind

    kept = ((field, {key: value for key, value in field.metadata.items() if keeps(key)}) for field in schema.fields)
    return t.StructType([t.StructField(f.name, filtered(f.dataType), f.nullable, metadata) for f, metadata in kept])


def is_char(field: t.StructField) -> bool:
    return str(field.metadata.get(SIZED_TYPE)).startswith("char(")


def find_field(schema: t.StructType, name: str) -> t.StructField | None:
    """The field of that name, in any case."""
    names = schema.names
    if name not in names:  # The exact spelling is found many times faster, which counts in a wide table.
        names, name = list(map(str.lower, names)), name.lower()
    return schema.fields[names.index(name)] if name in names else None


def contains_type(data_type: t.DataType, kind: type[t.DataType] | tuple[type[t.DataType], ...]) -> bool:
    match data_type:
        case _ if isinstance(data_type, kind):
            return True
        case t.StructType():
            return any(contains_type(field.dataType, kind) for field in data_type.fields)
        case t.ArrayType():
            return contains_type(data_type.elementType, kind)
        case t.MapType():
            return contains_type(data_type.keyType, kind) or contains_type(data_type.valueType, kind)
    return False
