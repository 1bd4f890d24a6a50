"""The column names that Delta allows only in a table with column mapping."""

from __future__ import annotations

from collections.abc import Iterator

from pyspark.sql import types as t

from headrace.errors import HeadraceError
from headrace.lake.definition import Definition
from headrace.lake.features import has_column_mapping
from headrace.lake.properties import COLUMN_MAPPING
from headrace.plans.names import Name, quoted

_SPECIAL = frozenset(" ,;{}()\n\t=")


def check_column_names(definition: Definition, before: Definition | None = None) -> None:
    """A name that the table had `before` passes, so that no table becomes unwritable."""
    special = list(special_names(definition.schema))
    if not special or has_column_mapping(definition):
        return
    known = {path[-1].lower() for path in special_names(before.schema)} if before else set()
    if new := [path for path in special if path[-1].lower() not in known]:
        shown = ", ".join(map(quoted, new))
        message = (
            f"Found invalid character(s) among ' ,;{{}}()\\n\\t=' in the column names {shown}. Rename them, or set "
            f"the table property '{COLUMN_MAPPING}' to 'name'."
        )
        if all(len(path) == 1 and path[0] in definition.partition_by for path in new):
            raise HeadraceError("DELTA_INVALID_PARTITION_COLUMN_NAME", message)
        raise HeadraceError("DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES", message, {"invalidColumnNames": shown})


def special_names(data_type: t.DataType) -> Iterator[Name]:
    """The paths of the columns and fields whose names need column mapping."""
    return (path for path, field in nested_fields(data_type) if not _SPECIAL.isdisjoint(field.name))


def nested_fields(data_type: t.DataType, parent: Name = ()) -> Iterator[tuple[Name, t.StructField]]:
    """At any depth, parents first."""
    match data_type:
        case t.StructType():
            for field in data_type.fields:
                yield (*parent, field.name), field
                yield from nested_fields(field.dataType, (*parent, field.name))
        case t.ArrayType():
            yield from nested_fields(data_type.elementType, (*parent, "element"))
        case t.MapType():
            yield from nested_fields(data_type.keyType, (*parent, "key"))
            yield from nested_fields(data_type.valueType, (*parent, "value"))
