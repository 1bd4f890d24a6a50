"""The files that an UPDATE, DELETE or MERGE may change, as far as the log tells."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyspark.sql.connect.proto import Relation

from headrace.analyzer.plan import operators as o
from headrace.errors import HeadraceError
from headrace.lake.data_files import DataFile
from headrace.lake.skipping import FileIndex
from headrace.plans import relations as r
from headrace.plans.types import relaxed_schema
from headrace.query.analysis import Analysis, Survey
from headrace.query.execute import resolved
from headrace.query.resolve import Resolver
from headrace.query.scans import with_char_types
from headrace.query.skipping import SKIPPING, Conditions, Scans, chosen_files
from headrace.query.table_reads import TableRead
from headrace.query.writing.clauses import Clause, Source
from headrace.query.writing.table_write import TableWrite

_TARGET = "headrace_target"


def taken_rows(rows: Relation, clauses: Sequence[Clause], source: Source | None) -> Iterator[Relation]:
    """Between them, these have every one of the target's rows that a clause could take or a source row match."""
    if source:
        yield r.join(rows, source.rows, source.condition, "LEFT_SEMI")
    for clause in clauses:
        if source is None or clause.match == "NOT MATCHED BY SOURCE":
            yield rows if clause.condition is None else r.where(rows, clause.condition)


def candidates(
    write: TableWrite, files: Sequence[DataFile], alias: str, clauses: Sequence[Clause], source: Source | None
) -> Sequence[DataFile]:
    """Of these files, at least those with one of the `taken_rows`."""
    context, schema = write.context, write.definition.schema
    if context.settings.is_off(SKIPPING):
        return files
    read, found = TableRead(write.table.path, FileIndex(files, write.definition)), set[int]()
    engine = Analysis(context, schema_only=False)

    def note(scan: o.Scan, conditions: Conditions) -> o.Operator:
        found.update(map(id, chosen_files(read, scan.columns, conditions, engine)))
        return scan

    scans = Scans(note, lambda message: message.read.data_source.format == _TARGET, keys_by=engine)
    target = with_char_types(r.source(_TARGET, [], schema=relaxed_schema(schema)), schema)
    for rows in taken_rows(r.alias(write.visible(target), alias), clauses, source):
        try:
            query = Survey(context).plan_of(resolved(rows, context, Resolver()))
        except HeadraceError:  # The statement itself reports it.
            return files
        if query is None or not scans.are_in(query.rows):
            return files
        scans.visited(query.rows)
    return [file for file in files if id(file) in found]
