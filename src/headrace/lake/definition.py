"""A Delta table apart from its rows, and how Delta spells the rules on its columns."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from pyspark.sql import types as t

from headrace.errors import HeadraceError
from headrace.plans.collations import has_collated_keys, has_collation
from headrace.plans.names import quote
from headrace.plans.types import SIZED_TYPE, contains_type, find_field

# Keys of a column's metadata.
COMMENT = "comment"
DEFAULT = "CURRENT_DEFAULT"
GENERATED = "delta.generationExpression"
INVARIANT = "delta.invariants"
IDENTITY_START = "delta.identity.start"
IDENTITY_STEP = "delta.identity.step"
IDENTITY_MARK = "delta.identity.highWaterMark"
IDENTITY_EXPLICIT = "delta.identity.allowExplicitInsert"

# Keys of a table's properties.
CHECK_PREFIX = "delta.constraints."
CHANGE_FEED = "delta.enableChangeDataFeed"
APPEND_ONLY = "delta.appendOnly"
_CLUSTERING = "clusteringColumns"

CHANGE_COLUMNS = ("_change_type", "_commit_version", "_commit_timestamp")
_UNSTORABLE = (t.NullType, t.DayTimeIntervalType, t.YearMonthIntervalType, t.CalendarIntervalType, t.TimeType)
_NOT_FOR_PARTITIONS = (t.NullType, t.StructType, t.ArrayType, t.MapType, t.VariantType, t.BinaryType)


@dataclass(frozen=True)
class Definition:
    schema: t.StructType
    partition_by: tuple[str, ...] = ()
    properties: Mapping[str, str] = field(default_factory=dict)
    comment: str | None = None

    @property
    def checks(self) -> dict[str, str]:
        """Constraint name to SQL."""
        return {k.removeprefix(CHECK_PREFIX): sql for k, sql in self.properties.items() if k.startswith(CHECK_PREFIX)}

    @property
    def invariants(self) -> list[str]:
        """The SQL of the checks that columns and their fields carry in their metadata."""
        return list(_invariants(self.schema))

    @property
    def cluster_by(self) -> tuple[str, ...]:
        return tuple(".".join(path) for path in json.loads(self.properties.get(_CLUSTERING, "[]")))

    def is_on(self, key: str) -> bool:
        return self.properties.get(key, "").lower() == "true"

    def column(self, name: str) -> t.StructField:
        if found := find_field(self.schema, name):
            return found
        shown, columns = quote(name), ", ".join(map(quote, self.schema.names))
        message = f"The table has no column {shown}. Its columns are {columns}."
        raise HeadraceError("UNRESOLVED_COLUMN.WITH_SUGGESTION", message, {"objectName": shown, "proposal": columns})

    def with_properties(self, changes: Mapping[str, str | None]) -> Definition:
        """None removes a key."""
        merged = {**self.properties, **changes}
        return replace(self, properties={key: value for key, value in merged.items() if value is not None})

    def with_column(self, column: t.StructField) -> Definition:
        """The column of that name replaced."""
        fields = [column if old.name == column.name else old for old in self.schema.fields]
        return replace(self, schema=t.StructType(fields))

    def partitioned(self, names: tuple[str, ...]) -> Definition:
        return replace(self, partition_by=tuple(self.column(name).name for name in names))

    def clustered(self, names: tuple[str, ...]) -> Definition:
        paths = [[self.column(first).name, *rest] for first, *rest in (name.split(".") for name in names)]
        return self.with_properties({_CLUSTERING: json.dumps(paths, separators=(",", ":")) if paths else None})

    def check(self) -> None:
        """Raises unless Delta can hold such a table."""
        stored = stored_columns(self.schema).names
        if self.schema.fields and not stored:
            raise HeadraceError("DELTA_EMPTY_DATA", "A table needs at least one column that has a type.")
        check_distinct_names(self.schema)
        for column in self.schema.fields:
            if column.name in stored and contains_type(column.dataType, _UNSTORABLE):
                message = f"Delta cannot store {quote(column.name)}, of type {column.dataType.simpleString()}. Cast it."
                raise HeadraceError("DELTA_UNSUPPORTED_DATA_TYPES", message)
            if has_collated_keys(column.dataType):
                message = f"Delta cannot store {quote(column.name)}: a map's keys cannot have a collation."
                raise HeadraceError("DELTA_UNSUPPORTED_DATA_TYPES", message)
            is_unfit = isinstance(column.dataType, _NOT_FOR_PARTITIONS) or has_collation(column.dataType)
            if column.name in self.partition_by and is_unfit:
                message = (
                    f"{quote(column.name)}, of type {column.dataType.simpleString()}, cannot be a partition column."
                )
                raise HeadraceError("DELTA_INVALID_PARTITION_COLUMN_TYPE", message)
            if column.name.lower() in CHANGE_COLUMNS and self.is_on(CHANGE_FEED):
                message = f"The column name {quote(column.name)} is reserved in a table with a change data feed."
                raise HeadraceError("RESERVED_CDC_COLUMNS_ON_WRITE", message)
        if self.partition_by and len(self.partition_by) == len(self.schema.fields):
            raise HeadraceError(
                "DELTA_CANNOT_USE_ALL_COLUMNS_FOR_PARTITION", "Not every column can be a partition column."
            )
        if self.partition_by and self.cluster_by:
            message = "A table is partitioned or clustered, not both."
            raise HeadraceError("SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED", message)


def _invariants(struct: t.StructType) -> Iterator[str]:
    for column in struct.fields:
        if INVARIANT in column.metadata:
            try:
                yield str(json.loads(column.metadata[INVARIANT])["expression"]["expression"])
            except (ValueError, LookupError, TypeError):
                form = '{"expression": {"expression": "<SQL>"}}'
                message = f"The {INVARIANT} of {quote(column.name)} cannot be checked. It must have the form {form}."
                raise HeadraceError("DELTA_UNRECOGNIZED_INVARIANT", message) from None
        if isinstance(column.dataType, t.StructType):
            yield from _invariants(column.dataType)


def stored_columns(schema: t.StructType) -> t.StructType:
    """A column of bare NULLs is in the schema only: Parquet has no type for it."""
    return t.StructType([column for column in schema.fields if column.dataType != t.NullType()])


def check_distinct_names(data_type: t.DataType) -> None:
    match data_type:
        case t.StructType():
            seen: set[str] = set()
            for column in data_type.fields:
                if column.name.lower() in seen:
                    shown = quote(column.name.lower())
                    message = f"There is more than one column {shown}. Rename or drop one."
                    raise HeadraceError("COLUMN_ALREADY_EXISTS", message, {"columnName": shown})
                seen.add(column.name.lower())
                check_distinct_names(column.dataType)
        case t.ArrayType():
            check_distinct_names(data_type.elementType)
        case t.MapType():
            check_distinct_names(data_type.keyType)
            check_distinct_names(data_type.valueType)


def with_metadata(column: t.StructField, changes: Mapping[str, object]) -> t.StructField:
    """None removes a key."""
    metadata = {key: value for key, value in {**column.metadata, **changes}.items() if value is not None}
    return t.StructField(column.name, column.dataType, column.nullable, metadata)


def declared_type(column: t.StructField) -> str:
    """As DESCRIBE shows it, with the length of a VARCHAR."""
    return str(column.metadata.get(SIZED_TYPE) or column.dataType.simpleString())
