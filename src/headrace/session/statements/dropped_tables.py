"""UNDROP, SHOW TABLES DROPPED and PURGE. A table that the caller may not recover is treated as not there."""

from __future__ import annotations

from contextlib import suppress
from datetime import UTC, datetime

from pyspark.sql.connect.proto import Relation

from headrace.errors import HeadraceError
from headrace.lake import dropped_tables, log
from headrace.lake.dropped_tables import DroppedTable
from headrace.lake.entries import Entry, Family, Kind
from headrace.lake.snapshot import find_snapshot
from headrace.plans import relations
from headrace.plans.names import Name, quoted
from headrace.plans.statements.dropped_tables import (
    OnDroppedTable,
    PurgeTable,
    PurgeTablesDropped,
    ShowTablesDropped,
    Undrop,
)
from headrace.query import access
from headrace.query.context import QueryContext
from headrace.session.statements.describe import owner_of
from headrace.session.statements.dispatch import check_kind, entry_named, run, whole_name

_COLUMNS = """catalogName STRING, schemaName STRING, tableName STRING, tableId STRING, tableType STRING,
    deletedAt STRING, createdAt STRING, updatedAt STRING, createdBy STRING, owner STRING, comment STRING"""


@run.register
def _undrop(statement: Undrop, context: QueryContext) -> None:
    found = _named(statement, "UNDROP", context)
    table = next((table for table in found if access.acts_as(context.identity, table.entry.owner)), found[0])
    entry = table.entry
    if len(context.catalog.parents(entry.name)) < 2:
        message = f"The schema {quoted(entry.name[:2])} was dropped too. Create it again, and then UNDROP the table."
        raise HeadraceError("SCHEMA_NOT_FOUND", message, {"schemaName": quoted(entry.name[:2])})
    if not access.manages_former_schema(context.identity, table):
        access.require_create(context.identity, Family.TABLE, entry.name)
    if entry.kind == Kind.EXTERNAL:  # As for CREATE TABLE.
        privilege = "WRITE VOLUME" if entry.format == "delta" else "READ VOLUME"
        access.require_path(context.identity, context.catalog.folder(entry), privilege)
    context.catalog.undrop(table)


@run.register
def _purge_table(statement: PurgeTable, context: QueryContext) -> Relation:
    return _purge(_named(statement, "PURGE", context), context)


@run.register
def _purge_tables(statement: PurgeTablesDropped, context: QueryContext) -> Relation:
    """The schema or catalog may have been dropped too."""
    if not (found := _recoverable(context, whole_name(context, statement.kind, statement.name)[1])):
        entry_named(context, statement.kind, statement.name)
    return _purge(found, context)


@run.register
def _show(statement: ShowTablesDropped, context: QueryContext) -> Relation:
    schema = entry_named(context, "schema", statement.schema)
    access.require(context.identity, schema, "BROWSE")
    found = _recoverable(context, schema.name)[: statement.limit]
    return relations.rows(_COLUMNS, [_row(table, context) for table in found])


def _recoverable(context: QueryContext, within: Name) -> list[DroppedTable]:
    found = dropped_tables.recoverable(context.catalog.database, within)
    return [table for table in found if access.may_recover(context.identity, table)]


def _named(statement: OnDroppedTable, verb: str, context: QueryContext) -> list[DroppedTable]:
    """At least one; the latest drop first."""
    if statement.id is None:
        found = _recoverable(context, name := context.complete(statement.name))
        shown = quoted(name)
    else:
        every = dropped_tables.recoverable(context.catalog.database)
        found = [
            table for table in every if table.id == statement.id.lower() and access.may_recover(context.identity, table)
        ]
        shown = f"with the id '{statement.id}'"
    if not found:
        message = f"There is no dropped table {shown} that you can recover. SHOW TABLES DROPPED lists those."
        raise HeadraceError("TABLE_OR_VIEW_NOT_FOUND", message, {"relationName": shown})
    if statement.kind == "materialized view":
        found = [table for table in found if table.entry.kind == Kind.MATERIALIZED_VIEW] or found
    check_kind(found[0].entry, verb, statement.kind)
    return found


def _purge(tables: list[DroppedTable], context: QueryContext) -> Relation:
    purged = [(*table.entry.name, table.id) for table in context.catalog.purge(tables)]
    return relations.rows("catalogName STRING, schemaName STRING, tableName STRING, tableId STRING", purged)


def _row(table: DroppedTable, context: QueryContext) -> tuple[str | None, ...]:
    entry, owner = table.entry, owner_of(context, table.entry)
    updated, comment = _last_change(entry, context)
    moments = (table.dropped, entry.created, max(updated, entry.created))
    times = (datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%d AD at %H:%M:%S UTC") for moment in moments)
    return (*entry.name, table.id, entry.kind.value, *times, owner, owner, comment)


def _last_change(entry: Entry, context: QueryContext) -> tuple[float, str | None]:
    """The time of its last commit, and its comment. A table whose log cannot be read is listed all the same."""
    with suppress(HeadraceError, OSError):
        folder = context.catalog.folder(entry)
        if entry.kind == Kind.EXTERNAL:
            access.require_path(context.identity, folder, "READ VOLUME")
        if entry.format == "delta" and (snapshot := find_snapshot(folder)):
            return log.read_commit(folder, snapshot.version).milliseconds / 1000, snapshot.definition.comment
    return entry.created, entry.comment
