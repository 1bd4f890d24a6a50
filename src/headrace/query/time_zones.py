"""A stored view or SQL function keeps the time zone that it was made in, as on Spark. A query runs in only one."""

from __future__ import annotations

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation

from headrace.analyzer.functions.predicates import COMPARISONS
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import Expr
from headrace.errors import HeadraceError
from headrace.plans.types import contains_type
from headrace.query.analysis import Analysis
from headrace.query.context import QueryContext
from headrace.query.execute import resolved
from headrace.query.resolve import Resolver

#: These take a timestamp as an instant, or only pass it on.
_OF_INSTANTS = {
    *COMPARISONS,
    *("column", "variable", "lambda", "item", "sort", "over", "in", "isnull", "isnotnull", "when", "coalesce"),
    *("least", "greatest", "min", "max", "min_by", "max_by", "first", "last", "lag", "lead", "count", "collect_list"),
    *("named_struct", "array", "explode", "current_timestamp", "now", "unix_seconds", "unix_millis", "unix_micros"),
    *("timestamp_seconds", "timestamp_millis", "timestamp_micros"),
}
_OF_THE_ZONE = {"current_date", "current_timezone", "localtimestamp", "from_unixtime", "unix_timestamp"}


def zone_if_it_matters(query: Relation, context: QueryContext) -> str | None:
    """The session's time zone, unless the query gives the same in any."""
    try:
        plan = Analysis(context, schema_only=True).analyzed(resolved(query, context, Resolver(shape_only=True)))
    except HeadraceError:  # Only Spark can analyze it.
        return context.settings.time_zone
    parts = (part for rows in o.subtree(plan.rows) for value in o.expressions_of(rows) for part in value.parts())
    return context.settings.time_zone if any(map(_goes_by_zone, parts)) else None


def _goes_by_zone(part: Expr) -> bool:
    if part.op in _OF_INSTANTS or part.is_null:
        return False
    return part.op in _OF_THE_ZONE or any(contains_type(each.type, t.TimestampType) for each in (part, *part.args))
