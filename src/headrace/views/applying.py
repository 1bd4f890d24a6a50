"""Putting a query's rows, or their change, into the view's table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import pyarrow.compute as pc
from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation

from headrace.lake import definition as keys
from headrace.lake.data_files import DataFile
from headrace.lake.definition import Definition
from headrace.plans import expressions as e
from headrace.plans import relations as r
from headrace.plans.types import relaxed, relaxed_schema
from headrace.query import marks
from headrace.query.versions import CHANGE_TYPE
from headrace.query.writing.conform import conformed, numbered, positions_by_name
from headrace.query.writing.table_write import TableWrite
from headrace.views.algebra import Aggregate, Columns, Stored, pick
from headrace.views.circuit import Circuit
from headrace.views.deltas import Delta
from headrace.views.model import Obstacle, View
from headrace.views.workbench import (
    WEIGHT,
    Match,
    Workbench,
    having_weight,
    net,
    one_by_one,
    repeated,
    weighing,
    weighted,
)

#: Given the write, the rows that were computed, and whether they are the whole view.
Check = Callable[[TableWrite, Relation, bool], None]


class Disagreement(Exception):
    """The view does not hold a row that its change takes out, as when a function was not deterministic after all."""


@dataclass(frozen=True)
class Counts:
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
        self._columns = tuple(write.definition.schema.names)

    def overwrite(self, rows: Relation) -> Counts:
        transaction = self._write.transaction
        added = self._stage(numbered(self._conformed(rows), self._write.definition), is_whole=True)
        transaction.add(added)
        transaction.remove(transaction.files)
        return Counts(transaction.rows_in(added), transaction.rows_in(transaction.files))

    def apply(self, delta: Delta) -> Counts:
        """`delta` has the query's columns, then the weight."""
        write, columns = self._write, self._columns
        rows = self._conformed(delta.rows, carried={WEIGHT: len(self._schema)})
        if not delta.has_deletes:
            return self._finish(self._stage(pick(rows, columns)))
        if not (change := self._bench.netted(rows, relaxed_schema(write.definition.schema))):
            return Counts()
        inserts = pick(r.where(one_by_one(change), having_weight(">")), columns) if change.weights[1] > 0 else None
        if change.weights[0] > 0:
            return self._finish(self._stage(inserts) if inserts else [])
        deletes = self._kept(r.where(change.rows, having_weight("<")))
        if self._view.keep:
            change = self._bench.keep(deletes, change.schema)
        weights = change.values(WEIGHT) if change else None
        if not weights or not (expected := -pc.sum(pc.filter(weights, pc.less(weights, 0)), min_count=0).as_py()):
            return self._finish(self._stage(inserts) if inserts else [])
        match = Match(change, columns, having_weight("<"))
        added = self._stage(inserts) if inserts else []
        removed = self._bench.files_with(write.transaction.files, write.rows, match)
        copied = write.write_files(marks.bound(match.outside(write.rows(removed)))) if removed else []
        rows_in = write.transaction.rows_in
        if rows_in(removed) - rows_in(copied) > expected:  # Only some of a row's duplicates go.
            left = net(r.union([weighing(match.among(write.rows(removed)), columns, 1), deletes]), columns)
            copied += write.write_files(pick(repeated(r.where(left, having_weight(">")), columns), columns))
        if rows_in(removed) - rows_in(copied) != expected:
            raise Disagreement
        return self._finish(added, removed, copied, pick(repeated(deletes, columns), columns))

    def replace(self, touched: Match, rows: Relation, key_columns: Columns) -> Counts:
        """Puts `rows` in the place of those that have the touched keys, in the table's `key_columns`."""
        write = self._write
        match = replace(touched, columns=key_columns, own=touched.columns)
        added = self._stage(self._conformed(rows))
        removed = (
            self._bench.files_with(write.transaction.files, write.rows, match)
            if key_columns
            else write.transaction.files
        )
        copied = write.write_files(marks.bound(match.outside(write.rows(removed)))) if removed and key_columns else []
        if write.transaction.rows_in(copied) == write.transaction.rows_in(removed):
            return self._finish(added)
        return self._finish(added, removed, copied, match.among(write.rows(removed)))

    def _finish(
        self,
        added: Sequence[DataFile],
        removed: Sequence[DataFile] = (),
        copied: Sequence[DataFile] = (),
        deleted: Relation | None = None,
    ) -> Counts:
        write, transaction = self._write, self._write.transaction
        if deleted and write.definition.is_on(keys.CHANGE_FEED):
            feed = {"delete": deleted, "insert": write.rows(added)}
            parts = [r.with_columns(rows, {CHANGE_TYPE.name: e.literal(change)}) for change, rows in feed.items()]
            transaction.change_files += write.write_files(r.union(parts), change_data=True)
        transaction.add([*copied, *added])
        transaction.remove(removed)
        return Counts(transaction.rows_in(added), transaction.rows_in(removed) - transaction.rows_in(copied))

    def _stage(self, rows: Relation, *, is_whole: bool = False) -> list[DataFile]:
        if self._check:
            kept = self._bench.keep(rows, relaxed_schema(self._write.definition.schema))
            if kept or is_whole:
                self._check(self._write, kept.rows, is_whole)
            rows = kept.rows
        return self._write.stage(self._kept(rows))

    def _kept(self, rows: Relation) -> Relation:
        return r.where(rows, self._view.keep) if self._view.keep else rows

    def _conformed(self, rows: Relation, carried: dict[str, int] | None = None) -> Relation:
        definition, schema = self._write.definition, weighted(self._schema) if carried else self._schema
        positions = _positions(self._view, self._schema, definition)
        return conformed(
            rows, schema, definition, positions, structs_by_name=not self._view.by_position, carried=carried
        )


def visible_keys(view: View, circuit: Circuit, definition: Definition) -> Columns | None:
    """The table's columns that hold the keys of the topmost operator, if the table can serve as its stored rows."""
    root = circuit.root
    if not isinstance(root, Stored) or (isinstance(root.keyed, Aggregate) and root.keyed.size):
        return None
    unaltered = {}
    for name, position in _positions(view, circuit.schema, definition).items():
        column = definition.column(name)
        is_altered = keys.SIZED_TYPE in column.metadata or (
            name in definition.partition_by and column.dataType == t.StringType()
        )
        if relaxed(column.dataType) == circuit.schema[position].dataType and not is_altered:
            unaltered[circuit.outputs[position]] = name
    return tuple(unaltered[key] for key in root.keyed.keys) if set(root.keyed.keys) <= unaltered.keys() else None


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
