"""Tables whose files and log know a column by a physical name and an id, which outlast its name.

Only other programs make such tables. In ours, `delta.columnMapping.mode` is merely declared.
"""

from __future__ import annotations

import itertools
import uuid
from collections.abc import Callable
from dataclasses import replace

from pyspark.sql import types as t

from headrace.lake.column_names import nested_fields
from headrace.lake.definition import Definition, with_metadata
from headrace.lake.properties import COLUMN_MAPPING, MAX_COLUMN_ID
from headrace.plans.names import Name, lowered
from headrace.plans.types import filter_metadata

PHYSICAL_NAME, COLUMN_ID = "delta.columnMapping.physicalName", "delta.columnMapping.id"


def mapping_mode(definition: Definition) -> str | None:
    """`name` or `id`."""
    mode = definition.properties.get(COLUMN_MAPPING, "none").lower()
    return mode if mode != "none" and any(PHYSICAL_NAME in field.metadata for field in definition.schema) else None


def physical_name(field: t.StructField, definition: Definition) -> str:
    """Of a column, or of a field inside one."""
    is_mapped = PHYSICAL_NAME in field.metadata and mapping_mode(definition)
    return str(field.metadata[PHYSICAL_NAME]) if is_mapped else field.name


def partition_columns(definition: Definition) -> dict[str, t.StructField]:
    """In their order, by the keys of a file's partition values."""
    return {physical_name(column, definition): column for column in map(definition.column, definition.partition_by)}


def physical_paths(definition: Definition) -> dict[Name, Name]:
    """Of each column and field, by its path."""
    found: dict[Name, Name] = {(): ()}
    for path, field in nested_fields(definition.schema):
        parent = next(path[:end] for end in range(len(path) - 1, -1, -1) if path[:end] in found)
        found[path] = (*found[parent], *path[len(parent) : -1], physical_name(field, definition))
    return found


def unmapped(definition: Definition) -> Definition:
    """For files that have the columns under their own names."""
    schema = filter_metadata(definition.schema, lambda key: key not in (PHYSICAL_NAME, COLUMN_ID))
    return replace(definition, schema=schema).with_properties({COLUMN_MAPPING: None})


def physical(definition: Definition) -> Definition:
    """The table without column mapping that has the same files."""
    schema = _changed(definition.schema, lambda _, f: t.StructField(physical_name(f, definition), f.dataType))
    return Definition(schema, tuple(partition_columns(definition)))


def with_mapping(definition: Definition, before: Definition) -> Definition:
    """A mapped table's next definition. A field without a physical name takes that of its namesake, or a new one."""
    known = {lowered(path): field.metadata for path, field in nested_fields(before.schema)}
    own = {field.metadata.get(COLUMN_ID) for _, field in nested_fields(definition.schema)}
    used = (metadata.get(COLUMN_ID, 0) for metadata in known.values())
    ids = itertools.count(max((int(before.properties.get(MAX_COLUMN_ID, 0)), *used)) + 1)

    def mapped(path: Name, field: t.StructField) -> t.StructField:
        if PHYSICAL_NAME in field.metadata:
            return field
        if (former := known.get(lowered(path))) and former[COLUMN_ID] not in own:
            return with_metadata(field, {key: former[key] for key in (COLUMN_ID, PHYSICAL_NAME)})
        return with_metadata(field, {COLUMN_ID: next(ids), PHYSICAL_NAME: f"col-{uuid.uuid4()}"})

    definition = replace(definition, schema=_changed(definition.schema, mapped))
    mode = before.properties[COLUMN_MAPPING]
    return definition.with_properties({COLUMN_MAPPING: mode, MAX_COLUMN_ID: str(next(ids) - 1)})


def _changed(schema: t.StructType, change: Callable[[Name, t.StructField], t.StructField]) -> t.StructType:
    def inside(kind: t.DataType, path: Name) -> t.DataType:
        match kind:
            case t.StructType():
                return _changed(kind, lambda rest, field: change((*path, *rest), field))
            case t.ArrayType():
                return t.ArrayType(inside(kind.elementType, (*path, "element")), kind.containsNull)
            case t.MapType():
                key, value = inside(kind.keyType, (*path, "key")), inside(kind.valueType, (*path, "value"))
                return t.MapType(key, value, kind.valueContainsNull)
        return kind

    fields = (change((field.name,), field) for field in schema)
    return t.StructType(
        [
            t.StructField(new.name, inside(new.dataType, (old.name,)), new.nullable, new.metadata)
            for old, new in zip(schema, fields, strict=True)
        ]
    )
