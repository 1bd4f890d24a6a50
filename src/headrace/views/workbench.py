"""Rows that one refresh computes once and uses several times, and ways of narrowing other rows by them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from msgspec.structs import replace
from pyspark.sql import types as t

from headrace.analyzer.functions.table import call, combined
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import Column, Expr, column_for, literal, new_id
from headrace.analyzer.plan.unresolved import JoinKind
from headrace.lake.data_files import DataFile
from headrace.query.scans import parquet_rows
from headrace.query.typed_plans import TypedPlans, positions, schema_of
from headrace.query.writing.table_write import TableWrite
from headrace.storage.paths import AnyPath
from headrace.views.weights import ZERO, Delta, net, repeated

_FILES_PER_QUERY = 200
#: Up to this many bytes, rewriting every file is quicker than a query to find the ones that matter.
_FEW_BYTES = 1 << 20
_FEW_VALUES = 50
_BOUNDED = (t.IntegralType, t.DateType, t.StringType)
#: Up to this many kept rows, reading a column in this process is quicker than a query, and takes little memory.
_READ_HERE_ROWS = 200_000


class Workbench:
    def __init__(self, write: TableWrite) -> None:
        self.write = write
        self.context = write.context
        self.plans = TypedPlans(write.context)

    def read(self, files: Sequence[AnyPath], columns: o.Columns) -> o.Operator:
        """Files that `keep` wrote."""
        return self.plans.operator(parquet_rows(self.context.engine, files, schema_of(columns)), columns)

    def keep(self, rows: o.Operator, columns: o.Columns) -> Kept:
        stored = {name: c for name, c in zip(positions(columns), columns, strict=True) if c.type != t.NullType()}
        plan = self.plans.relation(rows, tuple(stored.values()), list(stored))
        written = self.context.engine.write_parquet(plan, self.write.new_folder())
        counts = {file: count for file in written if (count := pq.read_metadata(file).num_rows)}
        return Kept(self, tuple(counts), columns, sum(counts.values()))

    def netted(self, delta: Delta, columns: o.Columns) -> Kept:
        """The net change. Its last column is the weight."""
        rows, weight = net(delta.rows, columns, delta.weight)
        return self.keep(rows, (*columns, weight))

    def files_with(
        self, files: Sequence[DataFile], read: Callable[[Sequence[DataFile]], o.Operator], keys: Match
    ) -> list[DataFile]:
        """At least those that hold a matching row."""
        if not keys.columns or len(files) <= 1 or sum(file.size for file in files) <= _FEW_BYTES:
            return list(files)
        if len(files := self.plans.unskipped(keys.among(read(files)), files)) <= 1:
            return files
        reads = [o.computed(read([file]), [*(c.ref for c in keys.columns), literal(n)]) for n, file in enumerate(files)]
        number, found = column_for(literal(0), "file"), list[int]()
        for start in range(0, len(reads), _FILES_PER_QUERY):
            rows = o.Union(tuple(reads[start : start + _FILES_PER_QUERY]), (*keys.columns, number))
            found += self.plans.collect(o.Query(o.Aggregate(keys.among(rows), (number,)), (number,)))[0].to_pylist()
        return [files[position] for position in sorted(found)]


@dataclass(frozen=True)
class Kept:
    """Only files that have rows."""

    bench: Workbench
    files: tuple[Path, ...]
    columns: o.Columns
    count: int

    def __bool__(self) -> bool:
        return bool(self.files)

    @property
    def rows(self) -> o.Operator:
        return self.bench.read(self.files, self.columns)

    def samples(self, position: int) -> pa.ChunkedArray:
        """Every distinct value if they are few. Otherwise more than `_FEW_VALUES`, with the extremes and any NULL."""
        if self.count <= _READ_HERE_ROWS:
            return self._values(position)
        column = self.columns[position]
        distinct = o.Aggregate(o.Filter(self.rows, (call("isnotnull", column.ref),)), (column,))
        some = self.bench.plans.collect(o.Query(o.Limit(distinct, _FEW_VALUES + 1), (column,)))[0]
        low, high, known = self._totals((), *(call(op, column.ref) for op in ("min", "max", "count"))).columns
        found = [*some.cast(low.type).chunks, *low.chunks, *high.chunks]
        return pa.chunked_array([*found, pa.nulls(int(known[0].as_py() < self.count), low.type)])

    def bounds_for(self, conditions: Sequence[Expr]) -> list[Expr]:
        """Conditions on the other side of a join, which each of its rows meets that matches one of these."""
        places = {column.id: at for at, column in enumerate(self.columns)}
        pairs = (pair for each in conditions if each.op == "==" for pair in (each.args, each.args[::-1]))
        equated = [
            (other.value, places[own.value.id])
            for own, other in pairs
            if own.op == other.op == "column" and own.value.id in places and other.value.id not in places
        ]
        return self.bounds(equated)

    def bounds(self, equated: Sequence[tuple[Column, int]]) -> list[Expr]:
        """That each column has a value of the kept one at its position. The engine skips what they rule out."""
        usable = [(column, at) for column, at in equated if isinstance(column.type, _BOUNDED)]
        return [bound for column, at in usable[:3] if (bound := _bound(column, self.samples(at)))]

    @cached_property
    def weights(self) -> dict[int, int]:
        """Of a net change: how many rows have each weight."""
        if self.count > _READ_HERE_ROWS:
            counted = self._totals(self.columns[-1:], call("count", 1))
            return dict(zip(counted[0].to_pylist(), counted[1].to_pylist(), strict=True))
        counted = pc.value_counts(self._values(len(self.columns) - 1)).to_pylist() if self else []
        return {one["values"]: one["counts"] for one in counted}

    @property
    def counts(self) -> tuple[int, int]:
        """Of a net change: how many rows came, and how many went."""
        totals = [weight * rows for weight, rows in self.weights.items()]
        return sum(total for total in totals if total > 0), -sum(total for total in totals if total < 0)

    @property
    def delta(self) -> Delta:
        """Of a net change: its rows, one by one."""
        weight = self.columns[-1]
        delta = Delta(self.rows, weight, True) if self.weights.keys() <= {-1, 1} else repeated(self.rows, weight)
        return replace(delta, has_deletes=bool(self.counts[1]), is_net=True)

    def _values(self, position: int) -> pa.ChunkedArray:
        name = positions(self.columns)[position]
        return pa.concat_tables(pq.ParquetFile(file).read([name]) for file in self.files)[0]

    def _totals(self, keys: o.Columns, *calls: Expr) -> pa.Table:
        items = tuple((column_for(each, f"total_{at}"), each) for at, each in enumerate(calls))
        return self.bench.plans.collect(o.Query(o.Aggregate(self.rows, keys, items), (*keys, *(c for c, _ in items))))


@dataclass(frozen=True)
class Match:
    """Picks out the rows whose `columns` have the values of a kept row's first columns. NULL matches NULL."""

    kept: Kept
    columns: o.Columns
    #: The kept rows are a net change, of which those count that went.
    of_deletes: bool = False

    def among(self, rows: o.Operator) -> o.Operator:
        return self._joined(o.filtered(rows, self._bounds), "semi") if self.columns else rows

    def outside(self, rows: o.Operator) -> o.Operator:
        return self._joined(rows, "anti") if self.columns else o.Limit(rows, 0)

    def _joined(self, rows: o.Operator, kind: JoinKind) -> o.Operator:
        own = tuple(column.having(id=new_id()) for column in self.kept.columns)
        kept = self.kept.bench.read(self.kept.files, own)
        kept = o.filtered(kept, [call("<", own[-1].ref, ZERO)] if self.of_deletes else [])
        return o.Join(
            rows, kept, kind, tuple(call("<=>", a.ref, b.ref) for a, b in zip(self.columns, own, strict=False))
        )

    @cached_property
    def _bounds(self) -> list[Expr]:
        return self.kept.bounds([(column, at) for at, column in enumerate(self.columns)])


def _bound(column: Column, values: pa.ChunkedArray) -> Expr | None:
    known = pc.unique(values).drop_null()
    known = known.cast(pa.int32()) if pa.types.is_date32(known.type) else known  # A date's literal counts days.
    if 0 < len(known) <= _FEW_VALUES:
        try:
            bound = call("in", column.ref, *(literal(value, column.type) for value in known.to_pylist()))
        except UnicodeDecodeError:
            return None
    elif len(known) and pa.types.is_integer(known.type):
        low, high = (literal(value, column.type) for value in pc.min_max(known).as_py().values())
        bound = combined("and", [call(">=", column.ref, low), call("<=", column.ref, high)])
    else:
        return None
    return call("or", bound, call("isnull", column.ref)) if values.null_count else bound
