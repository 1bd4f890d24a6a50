"""Rows with a weight, which says how many times each came, or went if it is negative."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from headrace.analyzer.functions.table import call
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import CastMode, Column, Expr, column_for, literal, new_id
from headrace.analyzer.types.casts import cast
from headrace.analyzer.types.kinds import FLOATING, INT, LONG

ZERO = literal(0, LONG)


class Delta(Struct, frozen=True):
    """The weight is 1 or -1. A row may both come and go, unless the delta `is_net`."""

    rows: o.Operator
    weight: Column
    has_deletes: bool
    is_net: bool = False
    #: Rows only go, so no step that takes each row by itself makes two of them cancel.
    only_deletes: bool = False


def new_weight() -> Column:
    return Column(new_id(), "__headrace_weight", LONG)


def weighing(rows: o.Operator, weight: int | Expr) -> Delta:
    value = weight if isinstance(weight, Expr) else literal(weight, LONG)
    return Delta(o.Compute(rows, ((column := new_weight(), value),)), column, weight != 1)


def sign_of(is_gone: Expr) -> Expr:
    return call("when", is_gone, literal(-1, LONG), literal(1, LONG))


def total(deltas: Sequence[Delta | None], columns: o.Columns) -> Delta | None:
    """Of deltas that each have these columns."""
    parts = [delta for delta in deltas if delta]
    return united([(delta, columns) for delta in parts], columns) if len(parts) > 1 else next(iter(parts), None)


def united(arms: Sequence[tuple[Delta, o.Columns]], columns: o.Columns) -> Delta:
    inputs = tuple((delta.rows, (*own, delta.weight)) for delta, own in arms)
    weight = new_weight()
    return Delta(o.Union(inputs, (*columns, weight)), weight, any(delta.has_deletes for delta, _ in arms))


def net(rows: o.Operator, columns: o.Columns, weight: Column) -> tuple[o.Operator, Column]:
    """Each distinct row once, with the sum of its weights, unless that is 0.

    Grouping takes -0.0 for 0.0, though they print differently, so the sign of a zero is a key of its own.
    """
    floats = [column for column in columns if isinstance(column.type, FLOATING)]
    tests = (call("==", call("to_json", call("array", column.ref)), "[-0.0]") for column in floats)
    is_zero = [call("==", column.ref, literal(0.0, column.type)) for column in floats]
    rows, signs = o.computed(rows, (call("when", zero, test) for zero, test in zip(is_zero, tests, strict=True)))
    summed = new_weight()
    rows = o.Aggregate(rows, (*columns, *signs), ((summed, call("sum", weight.ref)),))
    rows = o.Filter(rows, (call("!=", summed.ref, ZERO),))
    if not floats:
        return rows, summed
    signed = (call("when", sign.ref, literal(-0.0, c.type), c.ref) for c, sign in zip(floats, signs, strict=True))
    rows, own = o.computed(rows, signed)
    stand_ins = dict(zip((column.id for column in floats), own, strict=True))
    given = (*(stand_ins.get(column.id, column) for column in columns), summed)
    return o.Union(((rows, given),), (*columns, summed)), summed


def repeated(rows: o.Operator, weight: Column) -> Delta:
    """Each row as many times as its weight says."""
    copies = call("explode", call("array_repeat", 0, cast(call("abs", weight.ref), INT, CastMode(True))))
    return weighing(o.Generate(rows, copies, (column_for(literal(0)),)), sign_of(call("<", weight.ref, ZERO)))
