"""AUTO CDC as it is declared, in the terms of `streams.cdc`."""

from __future__ import annotations

from datetime import date, datetime

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Expression

from headrace.pipelines.declarations import Changes, Value
from headrace.pipelines.graph import ResolvedFlow
from headrace.pipelines.queries import Workbench
from headrace.plans.statements.pipelines import Columns
from headrace.query.context import QueryContext
from headrace.streams import cdc

_VERSIONS = ((int, t.LongType()), (str, t.StringType()), (datetime, t.TimestampType()), (date, t.DateType()))


def cdc_spec(bench: Workbench, changes: Changes) -> cdc.Spec:
    def expression(value: Value) -> Expression | None:
        return None if value is None else bench.expression(value)

    return cdc.Spec(
        keys=changes.keys,
        sequence_by=expression(changes.sequence_by),
        scd_type=changes.scd_type,
        deletes=expression(changes.deletes),
        truncates=expression(changes.truncates),
        columns=_columns(changes.columns),
        tracked=_columns(changes.tracked),
        ignore_nulls=_columns(changes.ignore_nulls) if changes.ignore_nulls else None,
        columns_to_update=expression(changes.columns_to_update),
    )


def target_schema(bench: Workbench, context: QueryContext, flow: ResolvedFlow) -> t.StructType:
    assert flow.flow.changes is not None and flow.schema is not None
    version_type = next((found for kind, found in _VERSIONS if isinstance(flow.built.version, kind)), t.TimestampType())
    is_snapshot = flow.flow.changes.sequence_by is None
    return cdc.target_schema(
        context, flow.schema, cdc_spec(bench, flow.flow.changes), version_type if is_snapshot else None
    )


def _columns(columns: Columns) -> cdc.Columns:
    return cdc.Columns(columns.names, excepted=columns.excepted)
