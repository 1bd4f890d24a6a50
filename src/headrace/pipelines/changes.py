"""AUTO CDC as it is declared, in the terms of `streams.cdc`."""

from __future__ import annotations

from pyspark.sql.connect.proto import Expression

from headrace.pipelines.declarations import Changes, Value
from headrace.pipelines.queries import Workbench
from headrace.plans.statements.pipelines import Columns
from headrace.streams import cdc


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
        ignore_nulls=changes.ignore_nulls and _columns(changes.ignore_nulls),
        columns_to_update=expression(changes.columns_to_update),
    )


def _columns(columns: Columns) -> cdc.Columns:
    return cdc.Columns(columns.names, excepted=columns.excepted)
