"""The files that an UPDATE, DELETE or MERGE may change, as far as the log tells."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from pyspark.sql.connect.proto import Relation

from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import NONDETERMINISTIC, SPARK_ONLY
from headrace.errors import HeadraceError
from headrace.lake.data_files import DataFile
from headrace.lake.skipping import FileIndex
from headrace.plans import relations as r
from headrace.plans.expressions import Expression, not_true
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


@dataclass(frozen=True)
class Candidates:
    files: Sequence[DataFile]
    #: The columns that choose the rows. None unless the same rows are known to be chosen each time.
    columns: Collection[str] | None = None


def taken_rows(rows: Relation, clauses: Sequence[Clause], source: Source | None) -> Iterator[Relation]:
    """Between them, these have every one of the target's rows that a clause could take or a source row match."""
    if source:
        yield r.join(rows, source.rows, source.condition, "LEFT_SEMI")
    for clause in clauses:
        if source is None or clause.match == "NOT MATCHED BY SOURCE":
            yield rows if clause.condition is None else r.where(rows, clause.condition)


def candidates(
    write: TableWrite, files: Sequence[DataFile], alias: str, clauses: Sequence[Clause], source: Source | None
) -> Candidates:
    """Of these files, at least those with one of the `taken_rows`."""
    context, schema = write.context, write.definition.schema
    if context.settings.is_off(SKIPPING):
        return Candidates(files)
    read, found = TableRead(write.table.path, FileIndex(files, write.definition)), set[int]()
    engine, used, names = Analysis(context, schema_only=False), set[int](), dict[int, str]()
    is_random = False

    def note(scan: o.Scan, conditions: Conditions) -> o.Operator:
        found.update(map(id, chosen_files(read, scan.columns, conditions, engine)))
        names.update((column.id, column.name) for column in scan.columns)
        return scan

    scans = Scans(note, lambda message: message.read.data_source.format == _TARGET, keys_by=lambda: engine, always=True)
    target = with_char_types(r.source(_TARGET, [], schema=relaxed_schema(schema)), schema)
    for rows in taken_rows(r.alias(write.visible(target), alias), clauses, source):
        try:
            query = Survey(context).plan_of(resolved(rows, context, Resolver()))
        except HeadraceError:  # The statement itself reports it.
            return Candidates(files)
        if query is None or not scans.are_in(query.rows):
            return Candidates(files)
        scans.visited(query.rows)
        for each in o.subtree(query.rows):
            used |= o.uses_of(each)
            is_random |= any(value.traits & (NONDETERMINISTIC | SPARK_ONLY) for value in o.expressions_of(each))
    columns = None if is_random else {name for own, name in names.items() if own in used}
    return Candidates([file for file in files if id(file) in found], columns)


def wholly_deleted(write: TableWrite, found: Candidates, alias: str, condition: Expression) -> list[DataFile]:
    """Of a DELETE's candidates, those that cannot have a row which stays."""
    if found.columns is None or write.is_guarded:
        return []
    staying = candidates(write, found.files, alias, [Clause("MATCHED", "DELETE", not_true(condition))], None)
    kept = set(staying.files)
    return [file for file in found.files if file not in kept]
