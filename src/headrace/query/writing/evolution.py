"""Whether rows fit a table's schema, and how the schema grows to hold them."""

from __future__ import annotations

from dataclasses import replace

from pyspark.sql import types as t

from headrace.errors import HeadraceError
from headrace.lake.definition import COMMENT, INVARIANT, Definition, check_distinct_names
from headrace.plans.collations import with_collation
from headrace.plans.names import quoted
from headrace.plans.types import find_field, relaxed

#: Parquet stores these alike, so Delta lets each pass for, or grow into, a later one.
_SMALL_INTEGERS = (t.ByteType(), t.ShortType(), t.IntegerType())


def table_schema(schema: t.StructType) -> t.StructType:
    """A result's schema as that of a table made from it: nullable throughout, with only comments and invariants."""
    found = relaxed(schema, lambda metadata: {key: metadata[key] for key in (COMMENT, INVARIANT) if key in metadata})
    assert isinstance(found, t.StructType)
    return found


def lacks_fields(given: t.DataType, own: t.DataType) -> bool:
    """Whether some struct in `own` has a field that values of type `given` do not."""
    match given, own:
        case t.StructType(), t.StructType():
            pairs = [(find_field(given, field.name), field) for field in own.fields]
            return any(found is None or lacks_fields(found.dataType, field.dataType) for found, field in pairs)
        case t.ArrayType(), t.ArrayType():
            return lacks_fields(given.elementType, own.elementType)
        case t.MapType(), t.MapType():
            return lacks_fields(given.keyType, own.keyType) or lacks_fields(given.valueType, own.valueType)
    return False


def fitted(definition: Definition, schema: t.StructType, *, may_grow: bool, casts: bool) -> Definition:
    """The definition under which rows of `schema` can be written by name.

    Without `casts`, as in a DataFrame's write, a column's type must be the table's.
    """
    check_distinct_names(schema)
    added: list[tuple[str, ...]] = []

    def merged(table: t.DataType, rows: t.DataType, path: tuple[str, ...]) -> t.DataType:
        match table, rows:
            case t.StructType(), t.StructType():
                new = [field for field in rows.fields if not find_field(table, field.name)]
                added.extend((*path, field.name) for field in new)
                return t.StructType([*(merged_field(field, rows, path) for field in table.fields), *new])
            case t.ArrayType(), t.ArrayType():
                return t.ArrayType(merged(table.elementType, rows.elementType, path), table.containsNull)
            case t.MapType(), t.MapType():
                key, value = merged(table.keyType, rows.keyType, path), merged(table.valueType, rows.valueType, path)
                return t.MapType(key, value, table.valueContainsNull)
        if table == t.NullType():
            return rows
        if casts or with_collation(rows) in (with_collation(table), t.NullType()):
            return table
        if table == t.LongType() and rows in _SMALL_INTEGERS:
            return table
        if table in _SMALL_INTEGERS and rows in _SMALL_INTEGERS:
            wider = max(table, rows, key=_SMALL_INTEGERS.index)
            if may_grow or wider == table:
                return wider
        name = ".".join(path)
        message = (
            f"Failed to merge fields '{name}' and '{name}': the table has {table.simpleString()} and the rows have "
            f"{rows.simpleString()}. Cast the column, or overwrite the table with the option overwriteSchema."
        )
        raise HeadraceError("DELTA_FAILED_TO_MERGE_FIELDS", message, {"currentField": name, "updateField": name})

    def merged_field(field: t.StructField, rows: t.StructType, path: tuple[str, ...]) -> t.StructField:
        given = find_field(rows, field.name)
        data_type = merged(field.dataType, given.dataType, (*path, field.name)) if given else field.dataType
        return t.StructField(field.name, data_type, field.nullable, field.metadata)

    grown = merged(definition.schema, table_schema(schema), ())
    if added and not may_grow:
        message = (
            f"A schema mismatch detected when writing to the Delta table: it has no column "
            f"{', '.join(map(quoted, added))}. To add columns, set the option mergeSchema to true."
        )
        raise HeadraceError("DELTA_METADATA_MISMATCH", message)
    assert isinstance(grown, t.StructType)
    return replace(definition, schema=grown)
