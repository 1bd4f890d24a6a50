"""Which Delta table a streaming read means, and whether it may be streamed."""

from __future__ import annotations

from collections.abc import Mapping

from pyspark.sql.connect.proto import Read, Relation

from headrace.errors import HeadraceError, unsupported
from headrace.lake.entries import Family, Kind
from headrace.lake.system_tables import SCHEMA
from headrace.plans import relations, walk
from headrace.plans.names import split_name
from headrace.query import access, marks
from headrace.query.binding import bind
from headrace.query.context import QueryContext
from headrace.query.execute import schema_of
from headrace.query.file_reads import paths_of
from headrace.query.options import Options
from headrace.query.stored_queries import stored_query, with_stored_types
from headrace.query.tables import Table, find_table, table_of


def streamed_view(context: QueryContext, read: Read) -> Relation | None:
    """If the read names a stored view: its bound query, with every table read as a stream under the same options."""
    name = split_name(read.named_table.unparsed_identifier)
    entry = context.catalog.find(Family.TABLE, name) if name[-1] else None
    if entry is None or entry.kind != Kind.VIEW:
        return None
    access.require(context.identity, entry, "SELECT")
    if entry.name[:2] == SCHEMA:
        raise unsupported(f"streaming from {entry.dotted}", "Read it as a batch.")
    given = {key: value for key, value in read.named_table.options.items() if not key.startswith("headrace.")}
    if any(map(Options(given).flag, ("readChangeFeed", "readChangeData"))):
        raise unsupported(f"the change feed of the view {entry.dotted}")
    context.check_time_zone(entry)
    owner = context.as_owner_of(entry)
    rows = bind(stored_query(entry), owner)
    schema = schema_of(rows, owner)  # Raises for a view that is defined by itself.
    rows = with_stored_types(entry, rows, lambda: schema)
    for node in walk.reads(rows):
        node.read.is_streaming = True
        (node.read.named_table if node.read.HasField("named_table") else node.read.data_source).options.update(given)
        marks.read_as(node, entry.owner)
    return relations.barrier(rows)


def streamed_table(context: QueryContext, read: Read) -> tuple[Table, Mapping[str, str]]:
    """With the read's options."""
    if read.HasField("named_table"):
        named = read.named_table
        written = split_name(named.options.get(marks.WRITTEN_NAME, named.unparsed_identifier))
        entry = context.catalog.get(Family.TABLE, split_name(named.unparsed_identifier), written)
        return table_of(context, entry, "SELECT"), dict(named.options)
    source = read.data_source
    if len(paths := paths_of(source)) != 1:
        raise HeadraceError("DELTA_MULTIPLE_LOAD_PATHS", "A Delta table is loaded from exactly one path.")
    if source.schema:
        raise HeadraceError("DELTA_UNSUPPORTED_SCHEMA_DURING_READ", "A Delta table is read with its own schema.")
    path = paths[0] if "/" in paths[0] else f"./{paths[0]}"
    return find_table(context, ("delta", path), "SELECT"), dict(source.options)
