"""Subqueries in expressions become joins, with SQL's rules for NULL."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct
from pyspark.sql import types as t

from headrace.analyzer.functions.collections import field_of
from headrace.analyzer.functions.table import Call, apply, call, combined
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import SUBQUERY, Column, Expr, column_for, literal
from headrace.analyzer.resolve.decorrelation import joined_totals, semi_joined
from headrace.analyzer.resolve.scopes import Scope
from headrace.analyzer.session import Session
from headrace.analyzer.types.kinds import BOOLEAN
from headrace.errors import HeadraceError
from headrace.plans.collations import has_collation

_TOO_MANY = "More than one row returned by a subquery used as an expression."


class Subquery(Struct, frozen=True, eq=False):
    rows: o.Operator
    #: Its result, as IN compares it.
    values: tuple[Expr, ...]
    #: The outer columns that it names.
    correlated: tuple[Column, ...]
    #: The same, as often as it names each. They are part of its column's name.
    mentions: tuple[Column, ...] = ()


def resolve_subquery(node: Expr, sought: list[Expr], scope: Scope) -> Expr:
    """An expression that names the correlated columns after what IN looks for, so that grouping can replace them."""
    environment = scope.environment.inside(scope)
    frame = environment.resolve(node.value)
    assert environment.outer is not None
    outer = environment.outer
    correlated = tuple({column.id: column for column in outer.mentions}.values())
    operands = [outer.aggregates.get(column.id, column.ref) for column in correlated]
    values = [column.ref for column in frame.columns]
    if node.op == "scalar" and len(values) != 1:
        message = f"A subquery that gives one value must have one column, not {len(values)}."
        raise HeadraceError("INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN", message)
    if node.op == "in_query":
        scope.session.check_followed("in", [])
        sought, values = _comparable(Call(scope.session, "in", sought), values)
    kind, nullable = (values[0].type, True) if node.op == "scalar" else (BOOLEAN, node.op == "in_query")
    subquery = Subquery(frame.rows, tuple(values), correlated, tuple(outer.mentions))
    shown = Expr(node.op, tuple(sought), subquery)
    return Expr(node.op, (*sought, *operands), subquery, kind, nullable, SUBQUERY, shown)


def _comparable(site: Call, values: list[Expr]) -> tuple[list[Expr], list[Expr]]:
    sought = list(site.args)
    if len(sought) == 1 < len(values) and isinstance(struct := sought[0].type, t.StructType):
        sought = [field_of(sought[0], field) for field in struct.fields]
    if len(sought) != len(values):
        raise site.mismatch("IN_SUBQUERY_LENGTH_MISMATCH", f"{len(sought)} values are sought in {len(values)} columns")
    pairs = [
        site.apply("==", *pair).args
        if any(has_collation(value.type) for value in pair)
        else site.unified(pair, kind="IN_SUBQUERY_DATA_TYPE_MISMATCH")
        for pair in zip(sought, values, strict=True)
    ]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def filtered(rows: o.Operator, conditions: Sequence[Expr], session: Session) -> o.Operator:
    """Those without a subquery come first, unless one could fail on a row that an earlier one removes."""
    first: list[Expr] = []
    later: list[Expr] = []
    for condition in conditions:
        waits = condition.traits & SUBQUERY or (later and condition.can_fail and not _joins(condition))
        (later if waits else first).append(condition)
    rows = o.filtered(rows, first)
    for condition in later:
        is_negated = condition.op == "not"
        test = condition.args[0] if is_negated else condition
        is_plain = not any(arg.traits & SUBQUERY for arg in test.args)
        has_no_null = test.op == "in_query" and not any(v.nullable for v in (*_sought(test), *test.value.values))
        if is_plain and (test.op == "exists_query" or (test.op == "in_query" and (has_no_null or not is_negated))):
            rows, inner, sought = _prepared(rows, test)
            matching = o.filtered(inner, _equal(test.value.values, sought, session))
            rows = semi_joined(rows, matching, "anti" if is_negated else "semi")
        else:
            rows, (condition,) = joined(rows, [condition], session)
            rows = o.Filter(rows, (condition,))
    return rows


def _joins(condition: Expr) -> bool:
    """Whether it may be the key of a join, which would otherwise pair all rows."""
    return condition.op == "==" and all(arg.refs for arg in condition.args)


def joined(rows: o.Operator, values: Sequence[Expr], session: Session) -> tuple[o.Operator, list[Expr]]:
    """The rows with what the values' subqueries give, and the values over those columns."""
    done: dict[int, Expr] = {}

    def replaced(part: Expr) -> Expr | None:
        nonlocal rows
        if not part.traits & SUBQUERY:
            return part
        if not part.own & SUBQUERY:
            return None
        if part.key not in done:
            test = part.having(*(arg.rewritten(replaced) for arg in part.args))
            rows, done[part.key] = _value(*_prepared(rows, test), test, session)
        return done[part.key]

    values = [value.rewritten(replaced) for value in values]
    return rows, values


def _sought(test: Expr) -> tuple[Expr, ...]:
    return test.args[: len(test.args) - len(test.value.correlated)]


def _prepared(rows: o.Operator, test: Expr) -> tuple[o.Operator, o.Operator, list[Expr]]:
    """The outer rows with each sought value as a column, the subquery's rows, and those columns."""
    subquery: Subquery = test.value
    sought = _sought(test)
    moved = zip(subquery.correlated, test.args[len(sought) :], strict=True)
    if copies := tuple((old, new) for old, new in moved if new.refs != {old.id} or new.op != "column"):
        rows = o.Compute(rows, copies)  # Grouping has put other columns in their place.
    rows, columns = o.computed(rows, sought)
    return rows, subquery.rows, [column.ref for column in columns]


def _equal(values: Sequence[Expr], sought: Sequence[Expr], session: Session) -> list[Expr]:
    return [apply(session, "==", value, each) for value, each in zip(values, sought, strict=False)]


def _value(
    rows: o.Operator, inner: o.Operator, sought: list[Expr], test: Expr, session: Session
) -> tuple[o.Operator, Expr]:
    values = test.value.values
    if test.op == "scalar":
        return _scalar(rows, inner, values[0])
    rows, is_found = _exists(rows, o.filtered(inner, _equal(values, sought, session)))
    if test.op == "exists_query":
        return rows, is_found
    if len(sought) == 1:
        rows, (count, known) = _counts(rows, inner, [literal(1), values[0]])
        is_unknown = call(">", count, call("when", call("isnull", sought[0]), literal(0, count.type), known))
    else:
        may_match = (call("coalesce", equal, True) for equal in _equal(values, sought, session))
        rows, is_unknown = _exists(rows, o.Filter(inner, (combined("and", list(may_match)),)))
    return rows, call("or", is_found, call("and", is_unknown, literal(None, BOOLEAN)))


def _counts(rows: o.Operator, inner: o.Operator, values: Sequence[Expr]) -> tuple[o.Operator, list[Expr]]:
    items = tuple((column_for(count), count) for count in (call("count", value) for value in values))
    return joined_totals(rows, o.Aggregate(inner, (), items))[0], [column.ref for column, _ in items]


def _exists(rows: o.Operator, inner: o.Operator) -> tuple[o.Operator, Expr]:
    rows, (count,) = _counts(rows, inner, [literal(1)])
    return rows, call(">", count, literal(0, count.type))


def _scalar(rows: o.Operator, inner: o.Operator, value: Expr) -> tuple[o.Operator, Expr]:
    top = inner
    while isinstance(top, o.Compute | o.Filter | o.Sort):
        top = top.input
    if isinstance(top, o.Aggregate) and not top.keys:
        rows, has_row = joined_totals(rows, inner)
        return rows, value if has_row.op == "literal" else call("when", has_row, value)
    count, only = call("count", 1), call("first", value, False)
    items = ((column_for(count), count), (column_for(only), only))
    rows, _ = joined_totals(rows, o.Aggregate(inner, (), items))
    count, only = (column.ref for column, _ in items)
    failure = call("raise_condition", "SCALAR_SUBQUERY_TOO_MANY_ROWS", _TOO_MANY, count)
    return rows, call("when", call(">", count, literal(1, count.type)), failure, only)
