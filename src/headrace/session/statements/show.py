"""SHOW and LIST, with Databricks' columns."""

from __future__ import annotations

from datetime import UTC, datetime

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation

from headrace.errors import HeadraceError
from headrace.lake import log
from headrace.lake.column_mapping import partition_columns
from headrace.lake.entries import Entry, Family, Kind
from headrace.lake.features import shown_properties
from headrace.lake.volumes import local_path
from headrace.plans import relations
from headrace.plans.names import Name, like
from headrace.plans.statements.inspection import ListFiles, ShowCurrentSchema, ShowObjects, ShowTable
from headrace.query import access
from headrace.query.context import QueryContext
from headrace.query.policies import has_policies
from headrace.query.tables import find_entry, find_table
from headrace.query.temporaries import GLOBAL_TEMP
from headrace.session.statements.describe import shape_of
from headrace.session.statements.dispatch import entry_named, run
from headrace.session.statements.table_sql import create_statement
from headrace.storage.operations import entries

_DETAIL = """format STRING, id STRING, name STRING, description STRING, location STRING, createdAt TIMESTAMP,
    lastModified TIMESTAMP, partitionColumns ARRAY<STRING>, clusteringColumns ARRAY<STRING>, numFiles BIGINT,
    sizeInBytes BIGINT, properties MAP<STRING, STRING>, minReaderVersion INT, minWriterVersion INT,
    tableFeatures ARRAY<STRING>"""


def listed(context: QueryContext, family: Family, parent: Name, pattern: str | None = None) -> list[Entry]:
    if parent:
        access.require(
            context.identity, entry_named(context, "catalog" if len(parent) == 1 else "schema", parent), "BROWSE"
        )
    entries = context.catalog.list(family, parent)
    return [entry for entry in entries if like(pattern, entry.name[-1]) and access.is_visible(context.identity, entry)]


def temporary_views_in(context: QueryContext, schema: Name) -> list[Name]:
    return sorted(name for name in context.temporary.views if len(name) == 1 or schema[-1] == GLOBAL_TEMP)


@run.register
def _show_objects(statement: ShowObjects, context: QueryContext) -> Relation:
    kind, pattern = statement.kind, statement.pattern
    if kind == "catalog":
        return relations.rows("catalog STRING", [entry.name for entry in listed(context, Family.CATALOG, (), pattern)])
    parent = context.complete(statement.parent or (), 1 if kind == "schema" else 2)
    family = Family.TABLE if kind == "view" else Family(kind)
    entries = [] if parent[-1] == GLOBAL_TEMP else listed(context, family, parent, pattern)
    temporary = [(".".join(n[:-1]), n[-1], True) for n in temporary_views_in(context, parent) if like(pattern, n[-1])]
    match kind:
        case "schema":
            return relations.rows("databaseName STRING", [entry.name[1:] for entry in entries])
        case "volume":
            return relations.rows("database STRING, volume_name STRING", [entry.name[1:] for entry in entries])
        case "function":
            return relations.rows("function STRING", [(entry.dotted,) for entry in entries])
        case "table":
            stored = [(*entry.name[1:], False) for entry in entries]
            return relations.rows("database STRING, tableName STRING, isTemporary BOOLEAN", [*stored, *temporary])
    views = [
        (*e.name[1:], False, e.kind != Kind.VIEW) for e in entries if e.kind in (Kind.VIEW, Kind.MATERIALIZED_VIEW)
    ]
    columns = "namespace STRING, viewName STRING, isTemporary BOOLEAN, isMaterialized BOOLEAN"
    return relations.rows(columns, [*views, *((*view, False) for view in temporary)])


@run.register
def _show_current(_: ShowCurrentSchema, context: QueryContext) -> Relation:
    return relations.rows("catalog STRING, namespace STRING", [context.namespace])


@run.register
def _show_table(statement: ShowTable, context: QueryContext) -> Relation:
    name = statement.name
    if statement.aspect == "DETAIL":
        return _detail(name, context)
    if statement.aspect == "PARTITIONS":
        return _partitions(name, context)
    shape = shape_of(context, name)
    if statement.aspect == "COLUMNS":
        return relations.rows("col_name STRING", [(column,) for column in shape.schema.names])
    if statement.aspect == "CREATE TABLE":
        return relations.rows("createtab_stmt STRING", [(create_statement(find_entry(context, name), shape),)])
    properties = shown_properties(shape)
    if (key := statement.key) is not None:
        properties = {key: properties.get(key, f"Table {'.'.join(name)} does not have property: {key}")}
    return relations.rows("key STRING, value STRING", properties.items())


@run.register
def _list_files(statement: ListFiles, context: QueryContext) -> Relation:
    place, rows = local_path(context.home, statement.path), []
    access.require_path(context.identity, place, "READ VOLUME")
    if not place.exists():
        raise HeadraceError("PATH_NOT_FOUND", f"Path does not exist: {statement.path}.", {"path": statement.path})
    for child in entries(place)[: statement.limit] if place.is_dir() else [place]:
        name, facts = child.name + "/" * child.is_dir(), child.stat()
        path = statement.path if child is place else f"{statement.path.rstrip('/')}/{name}"
        rows.append((path, name, 0 if child.is_dir() else facts.st_size, int(facts.st_mtime * 1000)))
    return relations.rows("path STRING, name STRING, size BIGINT, modification_time BIGINT", rows)


def _partitions(name: Name, context: QueryContext) -> Relation:
    table = find_table(context, name, "SELECT")
    snapshot = table.latest()
    columns = snapshot.definition.partition_by
    if not columns:
        raise HeadraceError("DELTA_SHOW_PARTITION_IN_NON_PARTITIONED_TABLE", f"{table.shown} is not partitioned.")
    if table.entry and has_policies(table.entry):  # They do not apply to the log's values.
        access.require(context.identity, table.entry, "MANAGE")
    values = {tuple(map(file.partition.get, partition_columns(snapshot.definition))) for file in snapshot.files}
    schema = t.StructType([t.StructField(column, t.StringType()) for column in columns])
    return relations.rows(schema, sorted(values, key=lambda row: [value or "" for value in row]))


def _detail(name: Name, context: QueryContext) -> Relation:
    table = find_table(context, name, "SELECT")
    snapshot = table.latest()
    definition, protocol = snapshot.definition, snapshot.protocol
    row = (
        *("delta", snapshot.id, table.entry and table.entry.dotted, definition.comment, str(table.path)),
        *(
            datetime.fromtimestamp(snapshot.created / 1000, UTC),
            log.read_commit(table.path, snapshot.version).timestamp,
        ),
        *(list(definition.partition_by), list(definition.cluster_by)),
        *(len(snapshot.files), sum(file.size for file in snapshot.files), list(shown_properties(definition).items())),
        *(protocol.reader, protocol.writer, sorted(protocol.features)),
    )
    return relations.rows(_DETAIL, [row])
