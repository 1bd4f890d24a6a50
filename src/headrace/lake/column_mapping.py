"""Tables whose files and log know a column by a physical name and an id, which outlast its name.

Only other programs make such tables. In ours, `delta.columnMapping.mode` is merely declared.
"""

from __future__ import annotations

from pyspark.sql import types as t

from headrace.lake.definition import Definition
from headrace.lake.properties import COLUMN_MAPPING

PHYSICAL_NAME, COLUMN_ID = "delta.columnMapping.physicalName", "delta.columnMapping.id"


def is_mapped(definition: Definition) -> bool:
    return definition.properties.get(COLUMN_MAPPING, "none").lower() != "none"


def physical_name(field: t.StructField, definition: Definition) -> str:
    """Of a column, or of a field inside one."""
    return str(field.metadata.get(PHYSICAL_NAME, field.name)) if is_mapped(definition) else field.name


def partition_columns(definition: Definition) -> dict[str, t.StructField]:
    """In their order, by the keys of a file's partition values."""
    return {physical_name(column, definition): column for column in map(definition.column, definition.partition_by)}
