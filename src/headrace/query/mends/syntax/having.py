"""Inside an aggregate in HAVING, a name means the input's column. The engine would take the alias of that name."""

from __future__ import annotations

from sqlglot import exp

from headrace.query.mends import sql_terms
from headrace.query.mends.scopes import Scope

_UNNAMED = "__headrace_subquery_"


def name_subqueries(select: exp.Select) -> None:
    """So that each column of FROM has a qualifier."""
    holders = [select.args.get("from_"), *(select.args.get("joins") or ())]
    for number, source in enumerate(holder.this for holder in holders if holder):
        is_query = isinstance(source, exp.Subquery) and isinstance(source.unnest(), exp.Query)
        if is_query and not source.alias and not source.args.get("pivots"):
            source.set("alias", exp.TableAlias(this=exp.to_identifier(f"{_UNNAMED}{number}")))


def qualify_aggregated(select: exp.Select, rows: Scope) -> None:
    having = select.args.get("having")
    aliases = {value.alias.lower() for value in select.expressions}
    for call in having.find_all(exp.Anonymous) if having else ():
        for column in call.find_all(exp.Column) if sql_terms.read(call).is_aggregate else ():
            is_shadowed = not column.table and column.name.lower() in aliases and column.parent_select is select
            if is_shadowed and (found := rows.find((column.name,))) and found[0].qualifier:
                column.set("table", exp.to_identifier(found[0].qualifier, quoted=True))
