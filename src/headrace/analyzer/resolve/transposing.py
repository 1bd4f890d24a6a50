"""`transpose`. As in Spark, the rows are collected while the query is analyzed, since they name its columns."""

from __future__ import annotations

import pyarrow as pa
from pyspark.sql import types as t

from headrace.analyzer.functions.comparison_keys import key_of
from headrace.analyzer.functions.table import Call, call
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan import unresolved as u
from headrace.analyzer.plan.expressions import sort_key
from headrace.analyzer.resolve.expressions import resolve_all
from headrace.analyzer.resolve.frames import Frame
from headrace.analyzer.resolve.scopes import Scope
from headrace.analyzer.resolve.sources import scan
from headrace.analyzer.types.kinds import CONTAINERS, STRING, VOID
from headrace.analyzer.types.widening import common_type
from headrace.errors import HeadraceError
from headrace.plans import relations
from headrace.plans.types import relaxed


def transpose(node: u.Transpose, source: Frame, scope: Scope) -> Frame:
    session, site = scope.session, Call(scope.session, "cast", ())
    given = resolve_all(node.index, scope) or [column.ref for column in source.columns[:1]]
    if len(given) != 1 or (index := given[0]).has(*CONTAINERS):
        raise HeadraceError("TRANSPOSE_INVALID_INDEX_COLUMN", "The index is one column of an atomic type.")
    others = [column for column in source.columns if column.ref.key != index.key]
    kind = common_type((column.type for column in others), True, promotes_strings=False) if others else STRING
    if kind is None or (isinstance(kind, t.DecimalType) and {column.type for column in others} - {kind, VOID}):
        raise HeadraceError("TRANSPOSE_NO_LEAST_COMMON_TYPE", "The columns other than the index need a common type.")
    values = [key_of(index), site.written_cast(index, STRING), *(site.cast(column.ref, kind) for column in others)]
    rows, (key, *columns) = o.computed(o.Filter(source.rows, (call("isnotnull", index),)), values)
    most = int(session.setting("spark.sql.transposeMaxValues") or 500)
    names = [column.having(name=f"c{at}") for at, column in enumerate(columns)]
    labels, *cells = session.collect(
        o.Query(o.Limit(o.Sort(rows, (sort_key(key.ref),)), most + 1), tuple(names))
    ).columns
    if len(labels) > most:
        message = f"There are more than {most} rows to transpose. Raise `spark.sql.transposeMaxValues`."
        raise HeadraceError("TRANSPOSE_EXCEED_ROW_LIMIT", message)
    fields = [
        t.StructField("key", STRING, False),
        *(t.StructField(label, relaxed(kind)) for label in labels.to_pylist()),
    ]
    stacked = pa.chunked_array([chunk.cast(cells[0].type) for one in cells for chunk in one.chunks] or [[]])
    turned = [stacked.take(pa.array(range(at, len(stacked), len(labels)), pa.int64())) for at in range(len(labels))]
    positions = [f"c{at}" for at in range(len(fields))]
    table = pa.table([pa.array([column.name for column in others], pa.string()), *turned], positions)
    stored = t.StructType([t.StructField(name, field.dataType) for name, field in zip(positions, fields, strict=True)])
    local = relations.local(table, stored) if others else relations.empty(stored)
    return scan(u.Source(local, t.StructType(fields)), scope.environment)
