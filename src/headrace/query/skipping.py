"""Chooses the files of each table that a query reads, by the conditions that every row of use to it meets.

The conditions stay in the query. A file is left out only if none of its rows could change the result.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Protocol

import pyarrow as pa
from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation

from headrace.analyzer.functions.table import call
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import (
    NONDETERMINISTIC,
    WINDOW,
    Expr,
    column_for,
    conjuncts,
    window_keys,
)
from headrace.errors import HeadraceError
from headrace.lake.column_mapping import partition_columns
from headrace.lake.data_files import DataFile
from headrace.lake.skipping import MOST_VALUES, all_of, as_comparable
from headrace.lake.statistics import kind_of
from headrace.plans import expressions as e
from headrace.plans import relations
from headrace.query.file_conditions import AMONG, WITHIN, FileConditions, constants_in, is_repeatable
from headrace.query.table_reads import TableRead, is_table_read, read_of
from headrace.storage.paths import StorePath

SKIPPING = "spark.databricks.delta.stats.skipping"

Conditions = Sequence[Expr]

#: Fewer files on a disk are opened in less time than a further query takes.
_WORTH_A_QUERY = 8
#: A join's side with this many files is worth a query for the keys of the other, if that has no more than this.
_WORTH_KEYS, _FEW_BYTES, _FEW_PATHS = 32, 1 << 20, 2
_MOST_NODES = 200
_MOST_KEYS = 3


class Evaluator(Protocol):
    time_zone: str

    def analyzed(self, resolved: Relation) -> o.Query: ...

    def collect(self, query: o.Query) -> pa.Table: ...


def chosen_files(read: TableRead, columns: o.Columns, conditions: Conditions, engine: Evaluator) -> Sequence[DataFile]:
    """At least those of the read's files with a row that meets all conditions. `columns` are the read's."""
    files, definition = read.index.files, read.index.definition
    if not conditions:
        return files

    def is_worth_a_query() -> bool:
        return len(files) >= (1 if isinstance(read.table, StorePath) else _WORTH_A_QUERY)

    names = {column.id: name for column, name in zip(columns, definition.schema.names, strict=False)}
    constants = _computed(constants_in(conditions, engine.time_zone), engine) if is_worth_a_query() else {}
    partition_ids = {own for own, name in names.items() if name in definition.partition_by}
    parts, on_partitions, is_exact = [], [], True
    for condition in conditions:
        reader = FileConditions(names, constants, engine.time_zone)
        parts.append(reader.of(condition))
        if condition.refs <= partition_ids and condition.op not in (AMONG, WITHIN) and is_repeatable(condition):
            on_partitions.append(condition)
            is_exact &= reader.is_exact or not condition.refs
    files = read.index.matching(all_of(parts))
    if not is_exact and is_worth_a_query():
        with suppress(HeadraceError):  # The query itself reports a condition that fails, if it gets that far.
            return _in_partitions(read, files, {name: own for own, name in names.items()}, on_partitions, engine)
    return files


def _computed(constants: Sequence[Expr], engine: Evaluator) -> dict[int, Any]:
    items = tuple((column_for(each, f"c{place}"), each) for place, each in enumerate(constants))
    with suppress(HeadraceError):
        if items:
            found = engine.collect(o.Query(o.Compute(o.ONE_ROW, items), tuple(column for column, _ in items)))
            return {each.key: as_comparable(values)[0] for each, values in zip(constants, found.columns, strict=True)}
    return {}


def _in_partitions(
    read: TableRead, files: Sequence[DataFile], ids: dict[str, int], conditions: Conditions, engine: Evaluator
) -> Sequence[DataFile]:
    """The engine computes conditions of any kind on the partition values."""
    columns = partition_columns(read.index.definition)
    if not all(file.partition.keys() >= columns.keys() for file in files):
        return files
    values = [tuple(map(file.partition.get, columns)) for file in files]
    partitions = list(dict.fromkeys(values))
    texts = [t.StructField(f"p{place}", t.StringType()) for place in range(len(columns))]
    schema = t.StructType([t.StructField("number", t.IntegerType()), *texts])
    rows = relations.rows(schema, [(number, *each) for number, each in enumerate(partitions)])
    typed = {
        text.name: e.cast(e.column(text.name), c.dataType) for text, c in zip(texts, columns.values(), strict=True)
    }
    query = engine.analyzed(relations.with_columns(rows, typed))
    number, *own = query.columns
    stand_ins = {ids[column.name]: new.ref for column, new in zip(columns.values(), own, strict=True)}
    wanted = o.filtered(query.rows, [condition.substituted(stand_ins) for condition in conditions])
    kept = {partitions[place] for place in engine.collect(o.Query(wanted, (number,)))[0].to_pylist()}
    return [file for file, partition in zip(files, values, strict=True) if partition in kept]


class Scans:
    """Finds the conditions at each scan that `is_wanted`, and puts what `visit` gives in that scan's place.

    With `keys_by`, the other side of a join is computed for its keys, which count as a condition too: where that side
    is small and this one has many files, or else `always`.
    """

    def __init__(
        self,
        visit: Callable[[o.Scan, Conditions], o.Operator],
        is_wanted: Callable[[Relation], bool] = is_table_read,
        keys_by: Callable[[], Evaluator] | None = None,
        *,
        always: bool = False,
    ) -> None:
        self._visit, self._is_wanted, self._keys_by, self._always = visit, is_wanted, keys_by, always
        self._leads_to_scan: dict[o.Operator, bool] = {}

    def visited(self, rows: o.Operator, conditions: Conditions = ()) -> o.Operator:
        """No row of the operator matters unless it meets the conditions."""
        if not self.are_in(rows):
            return rows
        if isinstance(rows, o.Scan):
            return self._visit(rows, conditions)
        inputs = []
        for each, own in zip(o.inputs_of(rows), self._passed_on(rows, conditions), strict=True):
            inputs.append(self.visited(each, own))
        return o.with_inputs(rows, inputs)

    def are_in(self, rows: o.Operator) -> bool:
        if (found := self._leads_to_scan.get(rows)) is None:
            found = isinstance(rows, o.Scan) and self._is_wanted(rows.message)
            for each in o.inputs_of(rows):
                found = found or self.are_in(each)
            self._leads_to_scan[rows] = found
        return found

    def _passed_on(self, rows: o.Operator, conditions: Conditions) -> Sequence[Conditions]:
        """For each input."""
        if any(value.traits & NONDETERMINISTIC for value in o.expressions_of(rows)):
            return [()] * len(o.inputs_of(rows))  # Which random value a row gets depends on the rows before it.
        match rows:
            case o.Filter():
                return [[*(part for each in rows.conditions for part in conjuncts(each)), *conditions]]
            case o.Sort() | o.Repartition() | o.Barrier():
                return [conditions]
            case o.Compute():
                return [_before(rows, conditions)]
            case o.Generate():
                return [[each for each in conditions if each.refs.isdisjoint(column.id for column in rows.columns)]]
            case o.Aggregate() | o.Deduplicate():
                return [_on_keys(conditions, [key.ref for key in rows.keys])]
            case o.Union():
                pairs = (zip(rows.columns, columns, strict=True) for _, columns in rows.inputs)
                insides = ({outer.id: inner.ref for outer, inner in each} for each in pairs)
                return [[each.substituted(inside) for each in conditions] for inside in insides]
            case o.Join():
                return self._at_sides(rows, conditions)
        return [()] * len(o.inputs_of(rows))

    def _at_sides(self, join: o.Join, above: Conditions) -> list[Conditions]:
        left = o.ids_of(join.left)
        sides = ((join.left, left, ("left", "anti")), (join.right, o.ids_of(join.right) - left, ("right",)))
        own = [part for each in join.conditions for part in conjuncts(each)]
        if join.kind == "full":
            return [(), ()]
        found: list[Conditions] = []
        for (rows, ids, keeping), (other, other_ids, _) in (sides, sides[::-1]):
            # A side whose rows stay without a match is bound only from above. Any other row needs a match, and it
            # may fail the conditions above yet keep the row that it matches from being padded with NULLs.
            if join.kind in keeping:
                found.append([each for each in above if each.refs <= ids])
                continue
            known = [*own, *(each for each in above if join.kind in ("inner", "semi") or each.refs <= other_ids)]
            known += _implied(known, ids)
            if self._keys_by and self.are_in(rows) and self._asks_for_keys(rows, other):
                known += _keys(known, ids, other, other_ids, self._keys_by())
            found.append([each for each in known if each.refs <= ids])
        return found

    def _asks_for_keys(self, rows: o.Operator, other: o.Operator) -> bool:
        return not self.are_in(other) if self._always else _has_many_files(rows) and _is_small(other)


def _has_many_files(rows: o.Operator) -> bool:
    reads = (read_of(each) for each in o.subtree(rows) if isinstance(each, o.Scan) and is_table_read(each.message))
    return any(
        len(read.index.files) >= (_WORTH_A_QUERY if isinstance(read.table, StorePath) else _WORTH_KEYS)
        for read in reads
    )


def _is_small(rows: o.Operator) -> bool:
    def is_small(each: o.Operator) -> bool:
        if not isinstance(each, o.Scan):
            return not isinstance(each, o.Join)
        if is_table_read(message := each.message):
            files = read_of(each).index.files
            return len(files) < _WORTH_KEYS and sum(file.size for file in files) <= _FEW_BYTES
        if message.HasField("range"):
            return abs(message.range.end - message.range.start) <= MOST_VALUES
        return message.HasField("local_relation") or 0 < len(message.read.data_source.paths) <= _FEW_PATHS

    return all(map(is_small, o.subtree(rows)))


def _before(rows: o.Compute, conditions: Conditions) -> Conditions:
    for column, value in reversed(rows.items if conditions else ()):
        if value.traits & WINDOW:
            conditions = [each for each in conditions if column.id not in each.refs]
            for window in (part for part in value.parts() if part.op == "over"):
                conditions = _on_keys(conditions, window_keys(window)[0])
        elif any(column.id in each.refs for each in conditions):
            fitting = (
                each for each in conditions if value.size == 1 or column.id not in each.refs or _fits(each, value)
            )
            conditions = [each.substituted({column.id: value}) for each in fitting]
    return conditions


def _fits(condition: Expr, value: Expr) -> bool:
    return condition.size + value.size <= _MOST_NODES


def _on_keys(conditions: Conditions, keys: Sequence[Expr]) -> Conditions:
    """Those that hold for all rows of a group or for none. Floats that are equal may still differ, as -0.0 does."""
    ids = {key.value.id for key in keys if key.op == "column" and kind_of(key.type) not in (None, "float")}
    return [each for each in conditions if each.refs and each.refs <= ids]


def _equated(conditions: Conditions, ids: set[int]) -> list[tuple[Expr, Expr, str]]:
    """A value of these columns, the value of other columns that it equals, and the comparison."""
    pairs = (
        (args, each.op) for each in conditions if each.op in ("==", "<=>") for args in (each.args, each.args[::-1])
    )
    return [
        (one, other, op)
        for (one, other), op in pairs
        if one.refs and one.refs <= ids and other.refs and other.refs.isdisjoint(ids)
        if kind_of(one.type) not in (None, "float")
    ]


def _implied(conditions: Conditions, ids: set[int]) -> list[Expr]:
    """From `a = b AND b > 5`, also `a > 5`."""
    return [
        each.substituted({other.value.id: one})
        for one, other, _ in _equated(conditions, ids)
        if other.op == "column" and one.type == other.type
        for each in conditions
        if each.refs == other.refs
    ]


def _keys(conditions: Conditions, ids: set[int], other: o.Operator, theirs: set[int], engine: Evaluator) -> list[Expr]:
    """That each key of a join is among those of its `other` side."""
    pairs = [pair for pair in _equated(conditions, ids) if pair[1].refs <= theirs and is_repeatable(pair[1])]
    if not (pairs := pairs[:_MOST_KEYS]) or not all(map(_gives_same_rows, o.subtree(other))):
        return []
    items = tuple((column_for(value, f"k{place}"), value) for place, (_, value, _) in enumerate(pairs))
    own = (each for each in conditions if each.refs and each.refs <= theirs and each.op not in (AMONG, WITHIN))
    other = o.filtered(other, [each for each in own if is_repeatable(each) and not each.can_fail])
    rows, keys = o.Compute(other, items), tuple(column for column, _ in items)
    try:
        found = engine.collect(o.Query(o.Limit(rows, MOST_VALUES + 1), keys))
        kind, values = AMONG, found.columns
        if len(found) > MOST_VALUES:
            totals = [call(total, key.ref) for key in keys for total in ("min", "max")]
            items = tuple((column_for(each, f"t{place}"), each) for place, each in enumerate(totals))
            ends = engine.collect(o.Query(o.Aggregate(rows, (), items), tuple(column for column, _ in items))).columns
            pairs_of_ends = zip(ends[::2], ends[1::2], strict=True)
            kind = WITHIN
            values = [pa.chunked_array([*a.chunks, *b.chunks, pa.nulls(1, a.type)]) for a, b in pairs_of_ends]
    except HeadraceError:
        return []
    return [
        Expr(kind, (one,), each if op == "<=>" else each.drop_null(), t.BooleanType())
        for (one, _, op), each in zip(pairs, values, strict=True)
    ]


def _gives_same_rows(rows: o.Operator) -> bool:
    """Each time that it is computed. Without an order, a limit or a window may not."""
    is_plain = isinstance(rows, o.Scan | o.Constants | o.Compute | o.Filter | o.Union | o.Join | o.Barrier | o.Sort)
    is_distinct = isinstance(rows, o.Aggregate) and not rows.items
    if isinstance(rows, o.Scan) and rows.message.WhichOneof("rel_type") == "read":
        is_plain = is_table_read(rows.message) or rows.message.read.data_source.format == "parquet"
    values = o.expressions_of(rows)
    return (is_plain or is_distinct) and all(is_repeatable(each) and not each.traits & WINDOW for each in values)
