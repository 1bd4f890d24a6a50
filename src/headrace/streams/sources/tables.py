"""Which Delta table a streaming read means, and whether it may be streamed."""

from __future__ import annotations

from collections.abc import Mapping

from pyspark.sql.connect.proto import Read

from headrace.errors import HeadraceError, unsupported
from headrace.lake.entries import Family, Kind
from headrace.plans.names import split_name
from headrace.query import marks
from headrace.query.context import QueryContext
from headrace.query.file_reads import paths_of
from headrace.query.policies import has_policies
from headrace.query.tables import Table, find_table, table_of


def streamed_table(context: QueryContext, read: Read) -> tuple[Table, Mapping[str, str]]:
    """With the read's options."""
    if read.HasField("named_table"):
        named = read.named_table
        written = split_name(named.options.get(marks.WRITTEN_NAME, named.unparsed_identifier))
        entry = context.catalog.get(Family.TABLE, split_name(named.unparsed_identifier), written)
        if entry.kind == Kind.VIEW:
            raise unsupported(f"streaming from the stored view {entry.dotted}", "Stream from the table beneath it.")
        if has_policies(entry):
            raise unsupported(f"streaming from {entry.dotted}, which has a row filter or a column mask")
        return table_of(context, entry, "SELECT"), dict(named.options)
    source = read.data_source
    if len(paths := paths_of(source)) != 1:
        raise HeadraceError("DELTA_MULTIPLE_LOAD_PATHS", "A Delta table is loaded from exactly one path.")
    if source.schema:
        raise HeadraceError("DELTA_UNSUPPORTED_SCHEMA_DURING_READ", "A Delta table is read with its own schema.")
    path = paths[0] if "/" in paths[0] else f"./{paths[0]}"
    return find_table(context, ("delta", path), "SELECT"), dict(source.options)
