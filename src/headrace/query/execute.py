"""From a plan as the user or we built it to its schema or its rows."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation
from sqlglot import exp

from headrace.lake.definition import stored_columns
from headrace.plans import relations, walk
from headrace.plans.expressions import aliased, as_column, call, column, literal
from headrace.query import marks
from headrace.query.analysis import Analysis
from headrace.query.binding import bind
from headrace.query.cached_frames import use_cached_frames
from headrace.query.context import QueryContext
from headrace.query.resolve import Resolver
from headrace.query.scans import parquet_rows


def prepare(relation: Relation, context: QueryContext, resolver: Resolver | None = None) -> Relation:
    """The plan as the engine can run it. It can be part of another plan, and is then left as it is."""
    if marks.is_prepared(relation):
        return relation
    resolver = resolver or Resolver()
    return Analysis(context, schema_only=resolver.shape_only).prepared(resolved(relation, context, resolver))


def schema_of(relation: Relation, context: QueryContext) -> t.StructType:
    if marks.is_prepared(relation):
        return Analysis(context, schema_only=True).schema(relation)
    bound = bind(relation, context)
    shape_only = not any(map(_has_columns_from_rows, walk.subtree(bound))) or walk.is_streaming(bound)
    return Analysis(context, schema_only=shape_only).schema(
        _from_bound(bound, context, Resolver(shape_only=shape_only))
    )


def _has_columns_from_rows(node: Relation) -> bool:
    is_pivot = node.aggregate.HasField("pivot") and not node.aggregate.pivot.values
    return is_pivot or node.WhichOneof("rel_type") in ("crosstab", "transpose")


def resolved(relation: Relation, context: QueryContext, resolver: Resolver) -> Relation:
    """With the steps as they are written, and each read one that the engine can do."""
    return _from_bound(bind(relation, context), context, resolver)


def _from_bound(bound: Relation, context: QueryContext, resolver: Resolver) -> Relation:
    if context.caches.frames or context.caches.checkpoints:
        use_cached_frames(bound, context, resolver, store)
    return marks.resolved(resolver.resolve(bound, context))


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
    return materialise_parts(relation, context, folder or context.scratch.new_folder(), count=1)[0]


def materialise_parts(relation: Relation, context: QueryContext, folder: Path, count: int) -> list[Relation]:
    """As `materialise`. For several parts, a last column gives each row's, from 0, and is not among the result's."""
    prepared = prepare(relation, context)
    schema = schema_of(prepared, context)
    positions = [f"_c{index}" for index in range(len(schema))]
    renamed, by = relations.renamed(prepared, positions), [positions.pop()] if count > 1 else []
    stored = stored_columns(
        t.StructType([t.StructField(p, f.dataType) for p, f in zip(positions, schema, strict=False)])
    )
    values = [aliased(literal(0), "_row"), *map(column, [*stored.names, *by])]
    files = context.engine.write_parquet(relations.select(renamed, values[bool(stored.names) :]), folder, by)
    parts: list[list[Path]] = [[] for _ in range(count)]
    for file in files:
        parts[int(file.parent.name.partition("=")[2]) if by else 0].append(file)
    held = stored or t.StructType([t.StructField("_row", t.IntegerType())])
    restored = [column(position) if position in stored.names else literal(None) for position in positions]
    named = list(map(as_column, restored, schema))
    return [marks.resolved(relations.select(parquet_rows(context.engine, own, held), named)) for own in parts]
