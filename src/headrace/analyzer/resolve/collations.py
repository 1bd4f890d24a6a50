"""Operators over columns that have a collation."""

from __future__ import annotations

from collections.abc import Iterable

from headrace.analyzer.functions.collation_keys import key_of
from headrace.analyzer.naming import spelled
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import Column, Expr
from headrace.analyzer.session import needs_spark
from headrace.plans.collations import has_collation


def with_keys(rows: o.Operator, columns: Iterable[Column]) -> tuple[o.Operator, o.Columns]:
    """With a column for the key of each. One without a collation is its own key."""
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
