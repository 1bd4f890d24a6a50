"""Reads of Parquet files and Delta versions, ready for the engine."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pyspark.sql import types as t
from pyspark.sql.connect.proto import DataType, Relation

from headrace.engine.connection import Engine
from headrace.errors import HeadraceError
from headrace.lake.column_mapping import mapping_mode, physical, unmapped
from headrace.lake.data_files import DataFile
from headrace.lake.definition import COMMENT, Definition, stored_columns
from headrace.lake.features import TYPE_CHANGES
from headrace.lake.layouts import Scan, alike
from headrace.lake.properties import DELETION_VECTORS
from headrace.plans import relations
from headrace.plans.expressions import Expression, aliased, as_column, call, cast, column, field_of, literal
from headrace.plans.types import contains_type, filter_metadata, is_char, relaxed, relaxed_schema
from headrace.query import marks
from headrace.query.delta_scans import excerpt_rows, misread_by_sail, plain_copy, spark_tells_apart, without_deleted
from headrace.storage.operations import existing
from headrace.storage.paths import AnyPath

_MOST_SCANS = 16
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
    schema = t.StructType([*definition.schema.fields, *extra])
    places = present(table, files := list(files))
    if not engine.is_embedded and files and mapping_mode(definition) == "name":
        stored = physical(definition)
        rows = file_rows(engine, table, stored, files, *extra)
        names = (*stored.schema.names, *(field.name for field in extra))
        renamed = (aliased(_as(field, column(name)), field.name) for name, field in zip(names, schema, strict=True))
        return with_char_types(marks.prepared(relations.select(rows, renamed), relaxed_schema(schema)), schema)
    needs_delta = _needing_delta(engine, definition, places)
    is_misread = misread_by_sail(definition)
    groups: dict[tuple[tuple[str, str | None], ...], list[DataFile]] = defaultdict(list)
    excerpts: dict[bool, dict[DataFile, AnyPath]] = defaultdict(dict)
    reads: list[Relation] = []
    for file, count in Counter(files).items():
        if count > 1:  # As when RESTORE has brought a file back twice.
            reads += [file_rows(engine, table, definition, [file], *extra)] * count
        elif needs_delta(file) and engine.is_embedded and is_misread(file, places[file]):
            folder, copies = plain_copy(engine, table, definition, file, *extra)
            schema_now = filter_metadata(definition.schema, lambda key: key != TYPE_CHANGES)
            reads.append(file_rows(engine, folder, unmapped(replace(definition, schema=schema_now)), copies, *extra))
        elif needs_delta(file):
            excerpts[file.holds_partition_columns][file] = places[file]
        else:
            groups[() if file.holds_partition_columns else tuple(file.partition.items())].append(file)
    for some in excerpts.values():
        rows = excerpt_rows(engine, table, definition, some, *extra)
        variants = [field.name for field in schema if field.dataType == t.VariantType() and engine.is_embedded]
        reads.append(_under(rows, stored_columns(schema).names, schema, variants))
    for partition, members in (groups if groups or reads else {(): []}).items():
        values = {name: _partition_value(text, definition.column(name).dataType) for name, text in partition}
        reads += (relations.with_columns(rows, values) for rows in _scans(engine, table, members, places, schema))
    return with_char_types(relations.union(reads), schema)


def _needing_delta(
    engine: Engine, definition: Definition, places: Mapping[DataFile, AnyPath]
) -> Callable[[DataFile], bool]:
    """Tells the files that the engine's Parquet reader would get wrong, or need too many scans for."""
    if not places or mapping_mode(definition):
        return lambda _: True
    if not engine.is_embedded:
        hiding = [place for file, place in places.items() if file.vector]
        is_told_apart = spark_tells_apart(engine, definition, hiding)
        return lambda file: file.vector is not None and not is_told_apart
    is_widened = f'"{TYPE_CHANGES}"' in definition.schema.json()
    # Each of another program's partitions takes a scan of its own. An excerpt is one, but has whole files fetched.
    partitions = {tuple(file.partition.values()) for file in places if not file.holds_partition_columns}
    may_fetch = isinstance(next(iter(places.values())), Path) or definition.is_on(DELETION_VECTORS)
    are_many = len(partitions) > _MOST_SCANS and may_fetch and not contains_type(definition.schema, t.VariantType)
    return lambda file: bool(file.vector) or is_widened or (are_many and not file.holds_partition_columns)


def _scans(
    engine: Engine, table: AnyPath, files: Sequence[DataFile], places: Mapping[DataFile, AnyPath], schema: t.StructType
) -> list[Relation]:
    whole = [places[file] for file in files if not file.vector]
    if engine.is_embedded:
        return [_scanned(engine, scan, schema) for scan in alike(whole, schema)]
    if not (hiding := {file: places[file] for file in files if file.vector}):
        return [parquet_rows(engine, whole, schema)]
    stored = relaxed_schema(stored_columns(schema))
    scan = relations.source("parquet", map(engine.location, hiding.values()), schema=stored)
    rows = _under(without_deleted(engine, table, scan, hiding), stored.names, schema)
    return [rows, *[parquet_rows(engine, whole, schema)] * bool(whole)]


def _under(rows: Relation, names: Collection[str], schema: t.StructType, variants: Collection[str] = ()) -> Relation:
    """Rows with columns of these names. The casts are marked as prepared: they convert what is stored.

    The `variants` are given as their parts, which Sail casts to VARIANT only inside a struct.
    """

    def value(field: t.StructField) -> Expression:
        if field.name not in variants:
            return _as(field, column(field.name) if field.name in names else literal(None))
        holder = t.StructField("holder", t.StructType([t.StructField("held", field.dataType)]))
        return field_of(_as(holder, call("named_struct", literal("held"), column(field.name))), "held")

    values = (aliased(value(field), field.name) for field in schema)
    return marks.prepared(relations.select(rows, values), relaxed_schema(schema))


def _scanned(engine: Engine, scan: Scan, schema: t.StructType) -> Relation:
    """Under the types of `schema`. The casts are marked as prepared: they convert what is stored, as Spark's do not."""
    if scan.inferred:
        rows = marks.resolved(relations.source("parquet", map(engine.location, scan.files)))
        return _under(rows, scan.inferred, schema)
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
    """A timestamp that names no zone is in UTC, as `deltalake` has it."""
    if text and data_type == t.TimestampType() and not _ZONE.search(text):
        text += "Z"
    return cast(literal(text), data_type)


def present(table: AnyPath, files: Iterable[DataFile]) -> dict[DataFile, AnyPath]:
    """Each with its place. Raises if one is gone, which Sail would pass over in silence."""
    files = list(files)
    vectors = {file.vector.path: place for file in files if file.vector and (place := file.vector_location(table))}
    places = existing([*(file.location(table) for file in files), *vectors.values()])
    paths = (*(file.path for file in files), *vectors)
    if missing := next((path for path, place in zip(paths, places, strict=True) if place is None), None):
        message = f"The table's file {missing} is gone. VACUUM removes the files of old versions."
        raise HeadraceError("FAILED_READ_FILE.FILE_NOT_EXIST", message)
    return dict(zip(files, filter(None, places), strict=False))


def no_rows(schema: t.StructType) -> Relation:
    """Stands for a table where only its shape matters."""
    # Sail cannot read the numbers that column mapping keeps in the metadata.
    return with_char_types(marks.resolved(relations.empty(filter_metadata(schema, lambda key: key == COMMENT))), schema)


def with_char_types(rows: Relation, schema: t.StructType) -> Relation:
    if any(map(is_char, schema)):
        rows = relations.select(rows, (as_column(column(field.name), field) for field in schema))
    return marks.resolved(rows)
