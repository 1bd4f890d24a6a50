"""Reads of Parquet files and Delta versions, ready for the engine."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from pyspark.sql import types as t
from pyspark.sql.connect.proto import DataType, Relation

from headrace.engine.connection import Engine
from headrace.errors import HeadraceError, unsupported
from headrace.lake.data_files import DataFile
from headrace.lake.definition import COMMENT, Definition, stored_columns
from headrace.lake.layouts import Scan, alike
from headrace.lake.snapshot import Snapshot
from headrace.plans import relations
from headrace.plans.expressions import Expression, aliased, as_column, cast, column, literal
from headrace.plans.types import filter_metadata, is_char, relaxed, relaxed_schema
from headrace.query import marks
from headrace.storage.operations import existing
from headrace.storage.paths import AnyPath

_ZONE = re.compile(r"(Z|:.*[+-][0-9:]+)$")


def parquet_rows(engine: Engine, files: Sequence[AnyPath], schema: t.StructType) -> Relation:
    """A column that a file lacks is NULL."""
    schema = relaxed_schema(schema)
    if not files:
        return marks.resolved(relations.empty(schema))
    stored = stored_columns(schema)
    # Sail names a column as the file does.
    rows = relations.renamed(relations.source("parquet", map(engine.location, files), schema=stored), stored.names)
    if stored != schema:
        rows = relations.select(
            rows, [column(n) if n in stored.names else aliased(literal(None), n) for n in schema.names]
        )
    return marks.resolved(rows)


def file_rows(
    engine: Engine, table: AnyPath, definition: Definition, files: Iterable[DataFile], *extra: t.StructField
) -> Relation:
    """The rows in some of a table's files, under the table's columns and then `extra`."""
    if definition.properties.get("delta.columnMapping.mode", "none") != "none":
        raise unsupported("following the changes of a Delta table that another program gave column mapping")
    schema = t.StructType([*definition.schema.fields, *extra])
    groups: dict[tuple[tuple[str, str | None], ...], list[AnyPath]] = defaultdict(list)
    places = present(table, files := list(files))
    for file in files:
        groups[() if file.holds_partition_columns else tuple(file.partition.items())].append(places[file])
    scans = [
        (partition, scan)
        for partition, paths in (groups or {(): []}).items()
        for scan in (alike(paths, schema) if engine.is_embedded else [Scan(paths, schema)])
    ]
    reads: list[Relation] = []
    for partition, scan in scans:
        rows = _scanned(engine, scan, schema)
        values = {name: _partition_value(text, definition.column(name).dataType) for name, text in partition}
        reads.append(relations.with_columns(rows, values))
    return with_char_types(relations.union(reads), schema)


def _scanned(engine: Engine, scan: Scan, schema: t.StructType) -> Relation:
    """Under the types of `schema`. The casts are marked as prepared: they convert what is stored, as Spark's do not."""
    if scan.inferred:
        rows = marks.resolved(relations.source("parquet", map(engine.location, scan.files)))
        values = (aliased(_as(f, column(f.name) if f.name in scan.inferred else literal(None)), f.name) for f in schema)
        return marks.prepared(relations.select(rows, values), relaxed_schema(schema))
    rows = parquet_rows(engine, scan.files, scan.schema)
    widened = [wanted for wanted, own in zip(schema, scan.schema, strict=True) if wanted.dataType != own.dataType]
    casts = {field.name: _as(field, column(field.name)) for field in widened}
    return marks.prepared(relations.with_columns(rows, casts), relaxed_schema(schema)) if casts else rows


def _as(field: t.StructField, value: Expression) -> Expression:
    converted = cast(value, relaxed(field.dataType))
    _with_empty_metadata(converted.cast.type)
    return converted


def _with_empty_metadata(data_type: DataType) -> None:
    """As the fields of a scan have. Sail breaks on a union of unions unless their types are exactly the same."""
    for field in data_type.struct.fields:
        field.metadata = "{}"
        _with_empty_metadata(field.data_type)
    if data_type.HasField("array"):
        _with_empty_metadata(data_type.array.element_type)
    if data_type.HasField("map"):
        _with_empty_metadata(data_type.map.key_type)
        _with_empty_metadata(data_type.map.value_type)


def _partition_value(text: str | None, data_type: t.DataType) -> Expression:
    """A timestamp that names no zone is in UTC, as `deltalake` has it for a snapshot's files."""
    if text and data_type == t.TimestampType() and not _ZONE.search(text):
        text += "Z"
    return cast(literal(text), data_type)


def present(table: AnyPath, files: Iterable[DataFile]) -> dict[DataFile, AnyPath]:
    """Each with its place. Raises if one is gone, which Sail would pass over in silence."""
    files = list(files)
    places = existing([file.location(table) for file in files])
    if missing := next((file for file, place in zip(files, places, strict=True) if place is None), None):
        message = f"The table's file {missing.path} is gone. VACUUM removes the files of old versions."
        raise HeadraceError("FAILED_READ_FILE.FILE_NOT_EXIST", message)
    return dict(zip(files, filter(None, places), strict=True))


def version_rows(engine: Engine, snapshot: Snapshot) -> Relation:
    """Only a table with features that we do not write needs the engine to read Delta."""
    if not snapshot.protocol.foreign_features(snapshot.definition):
        return file_rows(engine, snapshot.path, snapshot.definition, snapshot.files)
    options = {"versionAsOf": str(snapshot.version)}
    rows = marks.resolved(relations.source("delta", [engine.location(snapshot.local_folder)], options))
    return with_char_types(rows, snapshot.definition.schema)


def no_rows(schema: t.StructType) -> Relation:
    """Stands for a table where only its shape matters."""
    # Sail cannot read the numbers that column mapping keeps in the metadata.
    return with_char_types(marks.resolved(relations.empty(filter_metadata(schema, lambda key: key == COMMENT))), schema)


def with_char_types(rows: Relation, schema: t.StructType) -> Relation:
    if any(map(is_char, schema)):
        rows = relations.select(rows, (as_column(column(field.name), field) for field in schema))
    return marks.resolved(rows)
