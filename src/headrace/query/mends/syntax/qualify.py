"""QUALIFY, and sort keys computed from groups or windows: both become hidden columns of a subquery."""

from __future__ import annotations

from sqlglot import exp

from headrace.query.mends import sql_terms
from headrace.query.mends.scopes import Scope

_SORT_KEY, _KEEP = "__headrace_sort_key_", "__headrace_keep"
_OUTSIDE = ("distinct", "order", "limit", "offset")


def select_sort_keys(select: exp.Select, rows: Scope) -> None:
    """Each key becomes an ordinal, or a hidden item at the end of the select list."""
    keys = select.args["order"].expressions if select.args.get("order") else []
    terms = [part for key in keys for part in sql_terms.read(key.this).parts()]
    is_computed = select.args.get("group") and any(term.op not in ("column", "literal") for term in terms)
    if not (select.args.get("qualify") or is_computed or any(term.is_aggregate or term.is_windowed for term in terms)):
        return
    aliases = {value.alias.lower(): value.this for value in select.expressions if isinstance(value, exp.Alias)}
    for number, key in enumerate(keys):
        if key.this.is_int:
            continue
        for column in list(key.find_all(exp.Column)):
            is_inside_aggregate = _is_aggregated(column, key) and rows.find((column.name,))
            if not column.table and column.name.lower() in aliases and not is_inside_aggregate:
                column.replace(sql_terms.write(sql_terms.read(aliases[column.name.lower()])))
        select.append("expressions", exp.alias_(key.this, f"{_SORT_KEY}{number}"))
        key.set("this", exp.column(f"{_SORT_KEY}{number}"))


def _is_aggregated(node: exp.Expr, key: exp.Expr) -> bool:
    while node is not key and node.parent:
        if isinstance(node := node.parent, exp.Anonymous) and sql_terms.read(node).is_aggregate:
            return True
    return False


def filter_outside(select: exp.Select, result: Scope) -> None:
    hidden = [value.alias for value in select.expressions if value.alias.startswith(_SORT_KEY)]
    qualify = select.args.get("qualify")
    if not qualify and not hidden:
        return
    shown = result.columns[: len(result.columns) - len(hidden)]
    result.narrow(shown)
    positions = [f"_{index}" for index in range(len(shown))]
    inner = exp.Select(
        **{key: value for key, value in select.args.items() if key not in (*_OUTSIDE, "with_", "qualify")}
    )
    for key in (*inner.args, "qualify"):
        select.args.pop(key, None)
    if qualify:
        inner.append("expressions", exp.alias_(qualify.this, _KEEP, copy=False))
        select.set("where", exp.Where(this=exp.column(_KEEP)))
    names = [exp.to_identifier(name) for name in (*positions, *hidden, *[_KEEP] * bool(qualify))]
    table = exp.Subquery(this=inner, alias=exp.TableAlias(this=exp.to_identifier("qualified"), columns=names))
    select.set("from_", exp.From(this=table))
    select.set(
        "expressions", [exp.alias_(exp.column(p), c.name, quoted=True) for p, c in zip(positions, shown, strict=True)]
    )
    if select.args.get("distinct") and hidden:
        # The keys of a DISTINCT query follow from its columns, so they can be part of what is distinct.
        table.set("this", exp.Select(expressions=[exp.Star()], from_=exp.From(this=table.copy())))
        for clause in ("distinct", "where"):
            table.this.set(clause, select.args.pop(clause, None))
