"""From a plan as the user or we built it to its schema or its rows."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation
from sqlglot import exp

from headrace.lake.definition import stored_columns
from headrace.plans import relations
from headrace.plans.expressions import aliased, call, column, literal
from headrace.query import marks
from headrace.query.binding import bind
from headrace.query.cached_frames import use_cached_frames
from headrace.query.context import QueryContext
from headrace.query.mends import mend
from headrace.query.resolve import Resolver
from headrace.query.scans import parquet_rows


def prepare(relation: Relation, context: QueryContext, resolver: Resolver | None = None) -> Relation:
    """The plan as the engine can run it. It can be part of another plan, and is then left as it is."""
    resolver, bound = resolver or Resolver(), bind(relation, context)
    if context.cached_frames or context.checkpoints:
        use_cached_frames(bound, context, resolver, store)
    return mend(resolver.resolve(bound, context), context, shape_only=resolver.shape_only)


def schema_of(relation: Relation, context: QueryContext) -> t.StructType:
    return context.engine.schema(prepare(relation, context, Resolver(shape_only=True)))


def collect(relation: Relation, context: QueryContext) -> pa.Table:
    if relation.local_relation.data:
        return pa.ipc.open_stream(relation.local_relation.data).read_all()
    return context.engine.collect(prepare(relation, context))


def count_of(relation: Relation, context: QueryContext) -> int:
    return int(collect(relations.aggregate(relation, [], [call("count", literal(1))]), context)[0][0].as_py())


def evaluate(value: exp.Expr, context: QueryContext) -> Any:
    """The Python value of an expression that needs no row."""
    return collect(relations.sql(exp.Select(expressions=[value])), context)[0][0].as_py()


def store(relation: Relation, context: QueryContext, resolver: Resolver) -> Relation:
    return materialise(prepare(relation, context, resolver), context)


def materialise(relation: Relation, context: QueryContext, folder: Path | None = None) -> Relation:
    """The same rows, computed once and kept in a new folder, by default until the session ends."""
    prepared = prepare(relation, context)
    schema = context.engine.schema(prepared)
    positions = [f"_c{index}" for index in range(len(schema))]
    stored = stored_columns(
        t.StructType([t.StructField(p, f.dataType) for p, f in zip(positions, schema, strict=True)])
    )
    values = [aliased(literal(0), "_row"), *map(column, stored.names)]
    rows = relations.select(relations.renamed(prepared, positions), values[bool(stored.names) :])
    files = context.engine.write_parquet(rows, folder or context.scratch.new_folder())
    read = parquet_rows(context.engine, files, stored or t.StructType([t.StructField("_row", t.IntegerType())]))
    restored = [column(position) if position in stored.names else literal(None) for position in positions]
    return marks.resolved(relations.select(read, map(aliased, restored, schema.names)))
