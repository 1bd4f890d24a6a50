"""Whether SQL gives the same rows batch by batch as over all its input. Such SQL runs as it was written."""

from __future__ import annotations

from collections.abc import Set

from sqlglot import exp

from headrace.plans.dialect import to_sql
from headrace.plans.functions import is_aggregate_call
from headrace.streams.syntax import own_nodes

_ROW_WISE_CLAUSES = {"expressions", "from_", "joins", "laterals", "where", "with_", "hint", "kind"}
_CLAUSE_NAMES = {"group": "GROUP BY", "order": "ORDER BY", "sort": "SORT BY", "windows": "WINDOW"}


class _Obstacle(Exception):
    pass


def obstacle(query: exp.Expr, streams: Set[str]) -> str | None:
    """What in the query makes a row's result depend on other rows of these tables, if anything."""
    try:
        _reads_stream(query, frozenset(streams))
    except _Obstacle as found:
        return str(found)
    return None


def _reads_stream(node: exp.Expr, streams: frozenset[str]) -> bool:
    if ctes := node.args.get("with_"):
        for cte in ctes.expressions:
            is_stream = _reads_stream(cte.this, streams)
            if is_stream and ctes.recursive:
                raise _Obstacle("a recursive CTE")
            streams = streams | {cte.alias} if is_stream else streams - {cte.alias}
    parts = [part for part in node.iter_expressions() if part is not ctes]
    if not any(_mentions(part, streams) for part in parts) and not _is_stream(node, streams):
        return False
    match node:
        case exp.Select():
            _check_select(node, streams)
        case exp.Union() if not node.args.get("distinct"):
            _check_clauses(node, {"this", "expression", "with_", "by_name"})
            if not (_reads_stream(node.left, streams) and _reads_stream(node.right, streams)):
                raise _Obstacle("a UNION of a stream and a table")
        case exp.Subquery() | exp.Table():
            _check_clauses(node, {"this", "alias", "laterals", "pivots", "sample", "with_"})
            if any(not pivot.args.get("unpivot") for pivot in node.args.get("pivots") or ()):
                raise _Obstacle("PIVOT")
            if isinstance(node, exp.Subquery):
                return _reads_stream(node.this, streams)
            if not _is_stream(node, streams):
                raise _Obstacle("a table function")
        case _:
            raise _Obstacle(node.key.upper())
    return True


def _check_select(select: exp.Select, streams: frozenset[str]) -> None:
    _check_clauses(select, _ROW_WISE_CLAUSES)
    joins = select.args.get("joins") or []
    values = [*select.expressions, select.args.get("where"), *(select.args.get("laterals") or ())]
    for value in filter(None, [*values, *(join.args.get("on") for join in joins)]):
        if _mentions(value, streams):
            raise _Obstacle("a stream in a subquery of an expression")
        for node in own_nodes(exp.Paren(this=value.copy())):
            if isinstance(node, exp.Window) or is_aggregate_call(node):
                raise _Obstacle(to_sql(node))
    is_stream = _reads_stream(select.args["from_"].this, streams)
    for join in joins:
        joins_stream = _reads_stream(join.this, streams)
        if is_stream and joins_stream:
            raise _Obstacle("a join of two streams")
        keeps_left = join.side in ("LEFT", "FULL") or join.kind in ("SEMI", "ANTI")
        if (joins_stream and keeps_left) or (is_stream and join.side in ("RIGHT", "FULL")):
            raise _Obstacle("a join that keeps a table's rows which a stream does not match")
        is_stream |= joins_stream


def _check_clauses(node: exp.Expr, allowed: Set[str]) -> None:
    if key := next((key for key, value in node.args.items() if value and key not in allowed), None):
        raise _Obstacle(_CLAUSE_NAMES.get(key, key.upper()))


def _mentions(node: exp.Expr, streams: Set[str]) -> bool:
    return any(_is_stream(table, streams) for table in node.find_all(exp.Table))


def _is_stream(node: exp.Expr, streams: Set[str]) -> bool:
    return isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier) and node.name in streams
