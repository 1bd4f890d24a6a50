"""After a join by column names, the engine knows the keys only as merged, and `side.*` leaves them out.

In SQL the join gets an ON condition and the merged key is spelled out where it is used. In a DataFrame plan each
side's own key is reached by the id of that side's plan.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from headrace.plans.dialect import to_sql
from headrace.plans.expressions import Expression, written
from headrace.plans.expressions import column as attribute
from headrace.query.mends import frame_terms, sql_terms
from headrace.query.mends.scopes import Column, Scope
from headrace.query.mends.syntax.star_except import spell_out
from headrace.query.mends.terms import Term, call
from headrace.query.mends.values import coercion


def joined_on(join: exp.Join, left: Scope, right: Scope, using: Sequence[str]) -> Scope | None:
    """Rewrites the join and gives its columns, unless a key cannot be found."""
    pairs = [(a[0], b[0]) for name in using if (a := left.find((name,))) and (b := right.find((name,)))]
    if len(pairs) < len(using) or not all(key.qualifier or key.stands_for for pair in pairs for key in pair):
        return None
    equal = [coercion.compared(call("==", _term(first), _term(second))) for first, second in pairs]
    for clause, value in (("on", sql_terms.write(call("and", *equal))), ("using", None), ("method", None)):
        join.set(clause, value)
    merged = [_merged(join.side, first, second) for first, second in pairs]
    keys = {id(key) for pair in pairs for key in pair}
    sides = [*left.columns, *(() if join.kind in ("SEMI", "ANTI") else right.columns)]
    return Scope([*merged, *(replace(c, is_hidden=True) if id(c) in keys else c for c in sides)])


def _term(column: Column) -> Term:
    return column.stands_for or Term("column", value=(column.qualifier, column.name), typed=column.typed)


def _merged(side: str, left: Column, right: Column) -> Column:
    value = _term(right if side == "RIGHT" else left)
    value = coercion.one_of(call("coalesce", value, _term(right))) if side == "FULL" else value
    return Column(left.name, lambda: value.type, stands_for=value)


def by_plan(scope: Scope, using: Sequence[str], plan_id: int) -> Scope:
    """One side of a DataFrame join, whose keys can still be named by their alias afterwards."""
    names = {name.lower() for name in using}

    def reached(column: Column) -> Column:
        if column.name.lower() not in names or not column.qualifier or column.is_hidden:
            return column
        return replace(column, stands_for=replace(frame_terms.read(_of_plan(column.name, plan_id)), typed=column.typed))

    return Scope(lambda: list(map(reached, scope.columns)))


def star_columns(star: Expression, scope: Scope, frames: dict[int, Scope]) -> list[Expression]:
    """`df["*"]`, which the engine lacks, and `side.*`, spelled out; anything else as it is."""
    term = frame_terms.read(star) if star.WhichOneof("expr_type") in ("unresolved_star", "expression_string") else None
    if star.unresolved_star.HasField("plan_id") and (frame := frames.get(plan_id := star.unresolved_star.plan_id)):
        return [_of_plan(column.name, plan_id) for column in frame.visible()]
    if term and term.op == "star" and isinstance(term.source, exp.Expr) and "EXCEPT" in to_sql(term.source):
        select = exp.Select(expressions=[term.source])
        spell_out(select, scope)
        return [written(value) for value in select.expressions]
    if term and term.op == "star" and term.value and any(c.stands_for for c in scope.visible(term.value[-1])):
        return [attribute(term.value[-1], column.name) for column in scope.visible(term.value[-1])]
    return [star]


def _of_plan(name: str, plan_id: int) -> Expression:
    value = attribute(name)
    value.unresolved_attribute.plan_id = plan_id
    return value
