"""ORDER BY, LIMIT and OFFSET."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from pyspark.sql.connect import proto
from pyspark.sql.connect.proto import Expression, Relation
from sqlglot import exp

from headrace.plans import relations
from headrace.plans.lowering.scope import NotLowered, only

T = TypeVar("T")


def sorted_by(rows: Relation, order: exp.Order, keys: Sequence[Expression]) -> Relation:
    """By `keys`, in the directions of `order`."""
    kind = Expression.SortOrder
    orders = [
        kind(
            child=key,
            direction=kind.SORT_DIRECTION_DESCENDING if written.args.get("desc") else kind.SORT_DIRECTION_ASCENDING,
            null_ordering=kind.SORT_NULLS_FIRST if written.args.get("nulls_first") else kind.SORT_NULLS_LAST,
        )
        for key, written in zip(keys, order.expressions, strict=True)
    ]
    return Relation(sort=proto.Sort(input=rows, order=orders, is_global=True))


def limited(rows: Relation, query: exp.Expr) -> Relation:
    if offset := query.args.get("offset"):
        rows = Relation(offset=proto.Offset(input=rows, offset=_count(offset)))
    return relations.limit(rows, _count(limit)) if (limit := query.args.get("limit")) else rows


def at_position(ordinal: exp.Expr, items: Sequence[T]) -> T:
    """What `GROUP BY 2` or `ORDER BY 2` means."""
    if not 1 <= (position := int(ordinal.to_py())) <= len(items):
        raise NotLowered("position")
    return items[position - 1]


def _count(clause: exp.Expr) -> int:
    only(clause, ("expression",))
    if not clause.expression.is_int:
        raise NotLowered(clause.key)
    return int(clause.expression.to_py())
