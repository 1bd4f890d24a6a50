"""Putting a query's rows, or their change, into the view's table."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import pyarrow.parquet as pq
from msgspec import Struct
from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation

from headrace.analyzer.functions.table import call
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import Column
from headrace.lake import definition as keys
from headrace.lake.data_files import DataFile
from headrace.lake.definition import Definition
from headrace.plans import expressions as e
from headrace.plans import relations as r
from headrace.plans.types import SIZED_TYPE, relaxed, relaxed_schema
from headrace.query.typed_plans import columns_for, positions, schema_of
from headrace.query.versions import CHANGE_TYPE
from headrace.query.writing.conform import conformed, numbered, positions_by_name
from headrace.query.writing.table_write import TableWrite
from headrace.views.algebra import MergedAggregate, Stored, ids
from headrace.views.circuit import Circuit
from headrace.views.comparing import difference, is_plain
from headrace.views.model import Obstacle, View
from headrace.views.weights import ZERO, Delta, net, new_weight, repeated, total, weighing
from headrace.views.workbench import Kept, Match, Workbench

#: Given the write, the rows that were computed, and whether they are the whole view.
Check = Callable[[TableWrite, Relation, bool], None]

_FEW_ROWS = 100_000
#: Up to this many rows, writing them all again is quicker than deriving which of them changed.
RENEWABLE_ROWS = 40_000


class Disagreement(Exception):
    """The view does not hold a row that its change takes out, as when a function was not deterministic after all."""


class Counts(Struct, frozen=True):
    inserted: int = 0
    deleted: int = 0


class Target:
    """The view's table, for rows of the query's `schema`. Each method adds to the write's transaction."""

    def __init__(self, write: TableWrite, view: View, schema: t.StructType, check: Check | None) -> None:
        self._write = write
        self._view = view
        self._schema = schema
        self._check = check
        self._bench = Workbench(write)
        self._plans = self._bench.plans
        self._columns = columns_for(write.definition.schema)

    def relation(self, rows: o.Operator, outputs: o.Columns) -> Relation:
        """Of the query's columns, whose own names may repeat."""
        return self._plans.relation(rows, outputs, positions(outputs))

    def overwrite(self, rows: Relation) -> Counts:
        transaction = self._write.transaction
        added = self._stage(numbered(self._conformed(rows), self._write.definition), is_whole=True)
        transaction.add(added)
        transaction.remove(transaction.files)
        return Counts(transaction.rows_in(added), transaction.rows_in(transaction.files))

    @property
    def is_renewable(self) -> bool:
        """Whether it is small and plain, and nothing needs to be shown just the rows that changed."""
        transaction, definition = self._write.transaction, self._write.definition
        if self._check or definition.is_on(keys.CHANGE_FEED) or definition.partition_by:
            return False
        return is_plain(definition.schema) and transaction.rows_in(transaction.files) <= RENEWABLE_ROWS

    def renew(self, rows: Relation) -> Counts:
        """As `overwrite`, but the files stay unless a row goes, and only rows that differ are counted."""
        write, former = self._write, self._write.transaction.files
        whole = self._stage(self._conformed(rows))
        old, new = ([file.location(write.table.path) for file in files] for files in (former, whole))
        came, deleted = difference(old, new, relaxed_schema(write.definition.schema))
        if deleted:
            write.transaction.add(whole)
            write.transaction.remove(former)
        elif came:
            (folder := write.new_folder()).mkdir(parents=True)
            pq.write_table(came, staged := folder / "new.parquet", store_schema=False)
            write.transaction.add(write.take_in([staged]))
        return Counts(len(came), deleted)

    def apply(self, delta: Delta, outputs: o.Columns) -> Counts:
        """`outputs` are the delta's columns for the query's."""
        write, columns, weight = self._write, self._columns, new_weight()
        if not delta.has_deletes:
            return self._append(self._stage(self._conformed(self.relation(delta.rows, outputs))))
        rows = self._conformed(self.relation(delta.rows, (*outputs, delta.weight)), weight)
        change = self._bench.netted(Delta(self._plans.operator(rows, (*columns, weight)), weight, True), columns)
        if self._check and change.counts[0]:
            self._check(write, self._named(_side(change, ">")), False)
        if change and self._view.keep:
            rows = self._kept(self._plans.relation(change.rows, change.columns))
            change = self._bench.keep(self._plans.operator(rows, change.columns), change.columns)
        counts = Counts(*change.counts)
        if not counts.deleted:
            return self._append(write.stage(self._named(_side(change, ">"))) if counts.inserted else [])
        match, rows_in = Match(change, columns, of_deletes=True), write.transaction.rows_in
        removed = self._bench.files_with(write.transaction.files, self._rows, match)
        former, wanted = self._rows(removed), rows_in(removed) - counts.deleted + counts.inserted
        added = self._rewrite(
            o.Union(((match.outside(former), columns), (_side(change, ">"), columns)), columns), wanted
        )
        if rows_in(added) < wanted:
            added += write.write_files(self._named(self._surviving(match.among(former), change)))
        if rows_in(added) != wanted:
            raise Disagreement
        return self._exchange(removed, added, (_side(change, "<"), _side(change, ">")), counts)

    def replace(self, touched: Kept, rows: Relation, key_columns: Sequence[str]) -> Counts:
        """Puts `rows` in the place of those that have the touched keys, in the table's `key_columns`."""
        write, rows_in, by_name = self._write, self._write.transaction.rows_in, {c.name: c for c in self._columns}
        match, new = Match(touched, tuple(by_name[name] for name in key_columns)), self._stage(self._conformed(rows))
        removed = self._bench.files_with(write.transaction.files, self._rows, match)
        former = self._rows(removed)
        copied = self._rewrite(match.outside(former), rows_in(removed)) if removed and key_columns else []
        if not (deleted := rows_in(removed) - rows_in(copied)):
            return self._append(new)
        counts = Counts(rows_in(new), deleted)
        return self._exchange(removed, [*copied, *new], (match.among(former), self._rows(new)), counts)

    def _surviving(self, matched: o.Operator, change: Kept) -> o.Operator:
        """Of rows that the change deletes, the duplicates that stay."""
        weight = change.columns[-1]
        deletes = Delta(o.Filter(change.rows, (call("<", weight.ref, ZERO),)), weight, True)
        both = total([weighing(matched, 1), deletes], self._columns)
        assert both is not None
        rows, weight = net(both.rows, self._columns, both.weight)
        return repeated(o.Filter(rows, (call(">", weight.ref, ZERO),)), weight).rows

    def _rows(self, files: Sequence[DataFile]) -> o.Operator:
        return self._plans.table(self._write.table.path, self._write.definition, files, self._columns)

    def _named(self, rows: o.Operator) -> Relation:
        return self._plans.relation(rows, self._columns)

    def _rewrite(self, rows: o.Operator, count: int) -> list[DataFile]:
        """Few rows go into one file, so that refreshes do not scatter a small view."""
        return self._write.checked(self._write.write_files(self._named(rows), together=count <= _FEW_ROWS))

    def _append(self, files: Sequence[DataFile]) -> Counts:
        self._write.transaction.add(files)
        return Counts(self._write.transaction.rows_in(files))

    def _exchange(
        self,
        removed: Sequence[DataFile],
        added: Sequence[DataFile],
        rows: tuple[o.Operator, o.Operator],
        counts: Counts,
    ) -> Counts:
        """`rows` are those that really go and come."""
        write = self._write
        if write.records_changes(removed, counts.inserted + counts.deleted):
            feed = {"delete": self._named(rows[0]), "insert": self._named(rows[1])}
            parts = [r.with_columns(side, {CHANGE_TYPE.name: e.literal(change)}) for change, side in feed.items()]
            write.transaction.change_files += write.write_files(r.union(parts), change_data=True)
        write.transaction.add(added)
        write.transaction.remove(removed)
        return counts

    def _stage(self, rows: Relation, *, is_whole: bool = False) -> list[DataFile]:
        """The rows are written once unless some are to be left out."""
        write = self._write
        files = write.write_files(rows if self._check else self._kept(rows))
        if self._check and (files or is_whole):
            self._check(write, write.rows(files), is_whole)
            if self._view.keep and files:
                files = write.write_files(self._kept(write.rows(files)))
        return write.checked(files)

    def _kept(self, rows: Relation) -> Relation:
        return r.where(rows, self._view.keep) if self._view.keep else rows

    def _conformed(self, rows: Relation, weight: Column | None = None) -> Relation:
        """The `weight` follows the query's columns, and then the table's."""
        definition, extra = self._write.definition, schema_of((weight,), [weight.name]).fields if weight else []
        fed = _positions(self._view, self._schema, definition)
        schema, carried = t.StructType([*self._schema, *extra]), {field.name: len(self._schema) for field in extra}
        return conformed(rows, schema, definition, fed, structs_by_name=not self._view.by_position, carried=carried)


def _side(change: Kept, comparison: str) -> o.Operator:
    """The rows that came, or those that went."""
    delta = change.delta
    return o.Filter(delta.rows, (call(comparison, delta.weight.ref, ZERO),))


def visible_keys(view: View, circuit: Circuit, definition: Definition) -> tuple[str, ...] | None:
    """The table's columns that hold the keys of the topmost operator, if the table can serve as its stored rows."""
    root = circuit.root
    if not isinstance(root, Stored) or isinstance(root.keyed, MergedAggregate):
        return None
    unaltered = {}
    for name, position in _positions(view, circuit.schema, definition).items():
        column = definition.column(name)
        is_altered = SIZED_TYPE in column.metadata or (
            name in definition.partition_by and column.dataType == t.StringType()
        )
        if relaxed(column.dataType) == circuit.schema[position].dataType and not is_altered:
            unaltered[circuit.origin_of(position)] = name
    return tuple(unaltered[key.id] for key in root.keyed.keys) if ids(root.keyed.keys) <= unaltered.keys() else None


def kept_apart(view: View, circuit: Circuit, definition: Definition) -> list[Stored]:
    """The stored operators that need files of their own."""
    return circuit.stored if visible_keys(view, circuit, definition) is None else circuit.stored[:-1]


def check_repeatable(view: View, schema: t.StructType, definition: Definition) -> None:
    """Raises the obstacle if the table gives the same row of the query other values each time."""
    fed = _positions(view, schema, definition)
    for column in definition.schema.fields:
        if keys.IDENTITY_START in column.metadata or (keys.DEFAULT in column.metadata and column.name not in fed):
            raise Obstacle(f"The column {column.name} is filled by the table, with an identity or a default.")


def _positions(view: View, schema: t.StructType, definition: Definition) -> dict[str, int]:
    if not view.by_position:
        return positions_by_name(schema, definition)
    return dict(zip(definition.schema.names, range(len(schema)), strict=False))
