"""Finds the rows that are equal, also under a collation."""

from __future__ import annotations

from collections.abc import Iterable

from pyspark.sql import types as t

from headrace.analyzer.functions.comparison_keys import key_of
from headrace.analyzer.naming import spelled
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import Column, Expr
from headrace.analyzer.session import needs_spark
from headrace.errors import HeadraceError
from headrace.plans.collations import has_collation
from headrace.plans.types import contains_type


def with_keys(rows: o.Operator, columns: Iterable[Column]) -> tuple[o.Operator, o.Columns]:
    """With a column for the key of each. One without a collation is its own key."""
    columns = tuple(columns)
    if unequal := [column for column in columns if contains_type(column.type, (t.MapType, t.VariantType))]:
        message = f"Rows cannot be compared by `{unequal[0].name}`, which holds a map or a VARIANT."
        raise HeadraceError("UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE", message)
    return o.computed(rows, (key_of(column.ref) for column in columns))


def distinct(rows: o.Operator, columns: Iterable[Column]) -> o.Operator:
    """Of the rows that a collation makes equal, any one stays."""
    columns = tuple({column.id: column for column in columns}.values())
    keyed, keys = with_keys(rows, columns)
    return o.Aggregate(rows, columns, purpose="distinct") if keyed is rows else o.Deduplicate(keyed, keys, columns)


def refuse_collated(value: Expr, feature: str) -> Expr:
    if has_collation(value.type):
        raise needs_spark(f'{feature} of "{spelled(value)}", which has a collation,')
    return value
