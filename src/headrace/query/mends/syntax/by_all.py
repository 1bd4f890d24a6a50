"""GROUP BY ALL and ORDER BY ALL."""

from __future__ import annotations

from sqlglot import exp

from headrace.query.mends import sql_terms
from headrace.query.mends.scopes import Scope


def group_by_all(select: exp.Select, rows: Scope) -> None:
    group = select.args.get("group")
    if not group or not group.args.get("all") or group.expressions:
        return
    keys = []
    for value in select.expressions:
        term = sql_terms.read(value.unalias())
        if term.op == "star":
            keys += [exp.column(c.name, c.qualifier, quoted=True) for c in rows.expand(term.value)]
        elif not term.is_constant and not any(part.is_aggregate or part.is_windowed for part in term.parts()):
            keys.append(value.unalias().copy())
    select.set("group", exp.Group(expressions=keys) if keys else None)


def order_by_all(select: exp.Select, rows: Scope) -> None:
    order = select.args.get("order")
    if not order or not isinstance(order.expressions[0].this, exp.Var):
        return
    terms = map(sql_terms.read, select.expressions)
    count = sum(len(rows.expand(term.value)) if term.op == "star" else 1 for term in terms)
    keys = [order.expressions[0].copy() for _ in range(count)]
    for position, key in enumerate(keys, 1):
        key.set("this", exp.Literal.number(position))
    order.set("expressions", keys)
