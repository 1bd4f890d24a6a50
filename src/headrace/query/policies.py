"""Row filters and column masks. They apply to everybody, and a reader needs no privilege on their functions."""

from __future__ import annotations

from dataclasses import replace

from pyspark.sql.connect.proto import Relation
from sqlglot import exp

from headrace.lake.entries import Entry, Policy
from headrace.plans import expressions as e
from headrace.plans import relations
from headrace.plans.cursor import parse_expression
from headrace.plans.expressions import Expression
from headrace.plans.types import parse_type
from headrace.query.binding import bind
from headrace.query.context import QueryContext


def has_policies(entry: Entry | None) -> bool:
    return entry is not None and bool(entry.row_filter or entry.masks)


def guarded(rows: Relation, entry: Entry | None, context: QueryContext) -> Relation:
    """Rows of the table as a reader may see them. Both kinds of policy are given the unmasked values."""
    if entry is None or not has_policies(entry):
        return rows
    if entry.row_filter:
        rows = relations.where(rows, _call(entry.row_filter))
    masks = {
        name: e.cast(_call(mask, exp.column(name, quoted=True)), parse_type(mask.type or "STRING"))
        for name, mask in entry.masks.items()
    }
    # Whoever set the policy was allowed to execute its function.
    return bind(relations.with_columns(rows, masks), replace(context.as_owner_of(entry), authority=None))


def _call(policy: Policy, *first: exp.Expr) -> Expression:
    *parents, name = (exp.to_identifier(part, quoted=True) for part in policy.function)
    call = exp.Anonymous(this=name, expressions=[*first, *map(parse_expression, policy.arguments)])
    return e.written(exp.Dot.build([*parents, call]))
