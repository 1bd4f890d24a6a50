"""A correlated subquery that gives one value, which the engine runs only if it aggregates."""

from __future__ import annotations

from sqlglot import exp

from headrace.query.mends import sql_terms
from headrace.query.mends.scopes import Scope
from headrace.query.mends.terms import call, failure

_TOO_MANY = failure("SCALAR_SUBQUERY_TOO_MANY_ROWS", "More than one row returned by a subquery used as an expression.")


def aggregate_correlated(select: exp.Select, rows: Scope) -> None:
    holder = select.parent
    if rows.outer is None or not isinstance(holder, exp.Subquery) or len(select.expressions) != 1:
        return
    if isinstance(holder.parent, exp.From | exp.Join | exp.Lateral | exp.SetOperation | exp.SubqueryPredicate):
        return
    if holder.arg_key == "query" or any(map(select.args.get, ("group", "limit", "distinct", "order", "qualify"))):
        return
    value, where = sql_terms.read(select.expressions[0].unalias()), select.args.get("where")
    if not where or any(part.is_aggregate or part.is_windowed or part.op == "star" for part in value.parts()):
        return
    names = [tuple(part.name for part in column.parts) for column in where.find_all(exp.Column)]
    if any(not rows.find(name) and rows.reaching(name) for name in names):
        only = call("when", call(">", call("count", 1), 1), _TOO_MANY, call("max", value))
        select.set("expressions", [sql_terms.write(only)])
