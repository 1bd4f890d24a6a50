"""Takes `WITH (options)` and WATERMARK out of SQL, for the reads that they are about."""

from __future__ import annotations

from collections.abc import Callable

from pyspark.sql.connect import proto
from pyspark.sql.connect.proto import Relation
from sqlglot import exp

from headrace.errors import unsupported
from headrace.plans import relations
from headrace.plans.expressions import written
from headrace.plans.names import quote
from headrace.plans.source_clauses import SourceClauses


def take_clauses(tree: exp.Expr, is_cte: Callable[[exp.Table], bool]) -> dict[int, SourceClauses]:
    """Options become their table's `hints`. Gives the clauses that hold a watermark, by the `id` of their table."""
    watermarks = {}
    for clauses in list(tree.find_all(SourceClauses)):
        table = source = clauses.this
        while isinstance(table, exp.Subquery | exp.Stream):
            table = table.this
        if not isinstance(table, exp.Table) or is_cte(table):
            raise unsupported("WATERMARK or WITH after a subquery", "Write it after the table inside.")
        if clauses.args.get("options") and isinstance(table.this, exp.Func):
            raise unsupported("WITH after a table function", "Give the options as its arguments.")
        clauses.replace(source)
        table.set("hints", [*(table.args.get("hints") or ()), *(clauses.args.get("options") or ())])
        if clauses.args.get("time"):
            watermarks[id(table)] = clauses
    return watermarks


def watermarked(read: Relation, clauses: SourceClauses) -> Relation:
    time, intervals = clauses.args["time"], clauses.args["delay"].find_all(exp.Interval)
    if not isinstance(time, exp.Column):
        if not time.alias:
            raise unsupported("a WATERMARK on an expression without a name", "Write `expression AS name`.")
        read = relations.with_columns(read, {time.alias: written(time.unalias())})
    delay = " ".join(f"{interval.name} {interval.text('unit')}" for interval in intervals)
    node = proto.WithWatermark(input=read, event_time=quote(time.alias_or_name), delay_threshold=delay)
    return Relation(with_watermark=node)
