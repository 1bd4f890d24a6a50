"""Typed plans for streams and views, which take a query apart and put new plans together from its operators."""

from __future__ import annotations

from collections.abc import Sequence

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation

from headrace import analyzer
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import Column, new_id
from headrace.engine.auto import AutoEngine
from headrace.lake.data_files import DataFile
from headrace.lake.definition import Definition
from headrace.lake.skipping import FileIndex
from headrace.plans.types import relaxed
from headrace.query import marks
from headrace.query.analysis import Analysis
from headrace.query.context import QueryContext
from headrace.query.execute import prepare, resolved
from headrace.query.resolve import Resolver
from headrace.query.skipping import Conditions, Scans
from headrace.query.table_reads import TableRead, read_of, table_scan
from headrace.storage.paths import AnyPath


class TypedPlans(Analysis):
    """On either engine."""

    def __init__(self, context: QueryContext, *, schema_only: bool = False) -> None:
        super().__init__(context, schema_only=schema_only, asks_spark=True)

    @property
    def has_spark(self) -> bool:
        engine = self._context.engine
        return not engine.is_embedded or (isinstance(engine, AutoEngine) and engine.can_fall_back())

    def operator(self, rows: Relation, columns: o.Columns) -> o.Operator:
        """The relation as a part of a typed plan. Its columns become these, by position."""
        if not self._context.engine.is_embedded:
            return o.Scan(prepare(rows, self._context), columns)
        rows = rows if marks.is_resolved(rows) else resolved(rows, self._context, Resolver())
        query = self.analyzed(rows)
        return o.Compute(query.rows, tuple((new, own.ref) for new, own in zip(columns, query.columns, strict=True)))

    def table(
        self, table: AnyPath, definition: Definition, files: Sequence[DataFile], columns: o.Columns
    ) -> o.Operator:
        """Some files of a table, of which those are skipped that the conditions above rule out.

        `columns` stand for the table's, and then name any more that the files have.
        """
        more = columns[len(definition.schema) :]
        extra = schema_of(more, [column.name for column in more]).fields
        return table_scan(TableRead(table, FileIndex(files, definition), extra), columns)

    def unskipped(self, rows: o.Operator, files: Sequence[DataFile]) -> list[DataFile]:
        """Of the files that the plan reads, all but those which it would skip."""
        skipped, wanted = set[DataFile](), set[DataFile]()

        def note(scan: o.Scan, conditions: Conditions) -> o.Operator:
            skipped.update((read := read_of(scan)).index.files)
            wanted.update(self._chosen(read, scan, conditions))
            return scan

        Scans(note).visited(rows)
        return [file for file in files if file in wanted or file not in skipped]

    def relation(self, rows: o.Operator, columns: o.Columns, names: Sequence[str] = ()) -> Relation:
        """The prepared plan of these columns, by default under their own names."""
        named = (
            tuple(column.having(name=name) for column, name in zip(columns, names, strict=True)) if names else columns
        )
        query = o.Query(rows, named)
        return marks.prepared(self.emitted(query), analyzer.schema_of(query))


def columns_for(schema: t.StructType) -> o.Columns:
    return tuple(Column(new_id(), field.name, relaxed(field.dataType)) for field in schema)


def positions(columns: o.Columns, prefix: str = "_c") -> list[str]:
    """Names for columns in a file, where their own may repeat."""
    return [f"{prefix}{position}" for position in range(len(columns))]


def schema_of(columns: o.Columns, names: Sequence[str] = ()) -> t.StructType:
    """Every value may be NULL. By default the columns are named by their `positions`."""
    pairs = zip(names or positions(columns), columns, strict=True)
    return t.StructType([t.StructField(name, relaxed(column.type)) for name, column in pairs])
