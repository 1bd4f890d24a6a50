"""From SQL queries to unresolved relations. Any clause that is not read here is refused."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache

from sqlglot import exp

from headrace.analyzer.frontend import grouping_sets
from headrace.analyzer.frontend.sql_expressions import SqlExpressions
from headrace.analyzer.plan import unresolved as u
from headrace.analyzer.plan.expressions import STAR, Expr, alias, name, written
from headrace.analyzer.session import needs_spark
from headrace.errors import HeadraceError
from headrace.plans.dialect import to_sql
from headrace.plans.pipes import Piped, aggregate_parts, piped_source
from headrace.plans.syntax_trees import Parsed, shared

_ENDINGS = {"with_", "order", "sort", "cluster", "distribute", "limit", "offset", "windows"}
_OF_SOURCES = {"alias", "joins", "laterals", "pivots", "sample"}
_OF_SELECT = {"expressions", "from_", "joins", "laterals", "pivots", "where", "group", "having", "qualify"}
_SIDES: dict[str, u.JoinKind] = {"SEMI": "semi", "ANTI": "anti", "LEFT": "left", "RIGHT": "right", "FULL": "full"}
_ONE_ROW = u.Values(((),))


def query_of(text: str) -> u.Relation:
    return _query_of(shared(text, is_query=True))


def expression_of(text: str) -> Expr:
    return _expression_of(shared(text, is_query=False))


@lru_cache(maxsize=64)
def _query_of(parsed: Parsed) -> u.Relation:
    return _query(parsed.tree, {})


@lru_cache(maxsize=2048)
def _expression_of(parsed: Parsed) -> Expr:
    return _reader({}).read(parsed.tree)


Windows = Mapping[str, exp.Window]


def _reader(windows: Windows) -> SqlExpressions:
    return SqlExpressions(lambda query: _query(query, windows), windows)


def _query(node: exp.Expr, windows: Windows) -> u.Relation:
    own = {window.name.lower(): window for window in node.args.get("windows") or ()}
    if len(own) < len(node.args.get("windows") or ()):
        raise HeadraceError("INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION", "A WINDOW clause has a name twice.")
    windows = {**windows, **own}
    values = _reader(windows)
    keys = next((node.args[key].expressions for key in ("order", "sort", "cluster") if node.args.get(key)), ())
    order = tuple(map(values.sort_key, keys))
    if isinstance(node, exp.Select):
        _check_clauses(node, _ENDINGS | _OF_SELECT | {"distinct", "hint", "kind"})
        rows = _pipe_step(node, values, windows) or _select(node, values, windows, order)
    else:
        rows = _body(node, values, windows)
        rows = u.Select(rows, (STAR,), order=order) if order else rows
    if distribute := node.args.get("distribute"):
        rows = u.Repartition(
            rows, None, tuple(values.sort_key(key).args[0] for key in distribute.expressions if not order)
        )
    count, offset = (node.args.get(key) and node.args[key].expression for key in ("limit", "offset"))
    count = None if count is None or count.name.upper() == "ALL" else values.read(count)
    if count or offset:
        rows = u.Limit(rows, count, offset and values.read(offset))
    if clause := node.args.get("with_"):
        rows = u.With(rows, tuple(_cte(cte, windows) for cte in clause.expressions), bool(clause.recursive))
    return rows


def _cte(node: exp.Expr, windows: Windows) -> u.Cte:
    level = int(node.text("max_level")) if node.args.get("max_level") else None
    return u.Cte(node.alias, _query(node.this, windows), tuple(node.alias_column_names), level)


def _pipe_step(node: exp.Select, values: SqlExpressions, windows: Windows) -> u.Relation | None:
    """None for one that means what its SELECT does."""
    source = piped_source(node)
    if source is None or (operator := source.text("operator")) in ("", "SELECT"):
        return None

    def checked(item: exp.Expr) -> Expr:
        value = written("pipe_value", values.read(item.unalias()), value=operator)
        return alias(value, item.alias) if item.alias else values.read(item) if item.is_star else value

    def key(item: exp.Expr) -> Expr:
        value = values.read(item.unalias())
        return value if value.integer is None else written("input_column", value=value.integer)

    rows = _source(source, values, windows)
    if operator == "EXTEND":
        return u.Select(rows, tuple(map(checked, node.expressions)))
    if operator == "AGGREGATE":
        keys, totals = aggregate_parts(node)
        named = (alias(key(item), item.alias) if item.alias else key(item) for item in keys)
        return u.Select(rows, (*named, *map(checked, totals)), u.Grouping(tuple(map(key, keys))))
    star = node.expressions[0]
    for item in star.args.get("replace") or ():
        rows = u.PipeChange(rows, name(item.alias), checked(item))
    for item in star.args.get("except_") or ():
        rows = u.PipeChange(rows, values.read(item))
    return rows


def _body(node: exp.Expr, values: SqlExpressions, windows: Windows) -> u.Relation:
    if isinstance(node, exp.SetOperation):
        _check_clauses(node, _ENDINGS | {"this", "expression", "distinct"})
        sides = _query(node.this, windows), _query(node.expression, windows)
        is_all = not node.args.get("distinct")
        if isinstance(node, exp.Union):
            return u.SetOperation(*sides, "union", is_all)
        return u.SetOperation(*sides, "intersect" if isinstance(node, exp.Intersect) else "except", is_all)
    return _source(node, values, windows)


def _select(node: exp.Select, values: SqlExpressions, windows: Windows, order: u.Exprs) -> u.Select:
    def clause(key: str) -> Expr | None:
        return values.read(node.args[key].this) if node.args.get(key) else None

    rows = _source(node.args["from_"].this, values, windows) if node.args.get("from_") else _ONE_ROW
    rows = _pivoted(_joined(rows, node, values, windows), node, values)
    if condition := clause("where"):
        rows = u.Filter(rows, condition)
    if (distinct := node.args.get("distinct")) and distinct.args.get("on"):
        raise HeadraceError("PARSE_SYNTAX_ERROR", "Syntax error at or near 'ON': there is no DISTINCT ON.")
    grouping = _grouping(node.args["group"], values) if node.args.get("group") else None
    items = tuple(map(values.read, node.expressions))
    return u.Select(rows, items, grouping, clause("having"), clause("qualify"), bool(distinct), order)


def _grouping(group: exp.Group, values: SqlExpressions) -> u.Grouping:
    def keys(node: exp.Expr) -> list[Expr]:
        return list(map(values.read, node.expressions if isinstance(node, exp.Tuple) else [node]))

    def sets(node: exp.Expr) -> grouping_sets.Sets:
        if isinstance(node, exp.GroupingSets):
            return [each for part in node.expressions for each in sets(part)]
        if isinstance(node, exp.Rollup | exp.Cube):
            expand = grouping_sets.rollup if isinstance(node, exp.Rollup) else grouping_sets.cube
            if any(isinstance(part, exp.Tuple) and not part.expressions for part in node.expressions):
                raise HeadraceError("PARSE_SYNTAX_ERROR", f"{node.key.upper()} cannot have an empty set of keys.")
            return expand(list(map(keys, node.expressions or group.expressions)))
        return [keys(node)]

    if group.args.get("all"):
        return u.Grouping(is_all=True)
    # `GROUP BY a, b WITH ROLLUP`, or GROUPING SETS after the keys.
    trailing = [part for key in ("rollup", "cube", "grouping_sets") for part in group.args.get(key) or ()]
    if trailing:
        return grouping_sets.grouping(
            [sets(part) for part in trailing], [k for e in group.expressions for k in keys(e)]
        )
    if any(isinstance(part, exp.Rollup | exp.Cube | exp.GroupingSets) for part in group.expressions):
        return grouping_sets.grouping([sets(part) for part in group.expressions])
    return u.Grouping(tuple(key for part in group.expressions for key in keys(part)))


def _joined(rows: u.Relation, node: exp.Expr, values: SqlExpressions, windows: Windows) -> u.Relation:
    """A comma binds less tightly than JOIN."""
    before: u.Relation | None = None
    for join in node.args.get("joins") or ():
        _check_clauses(join, {"this", "on", "using", "side", "kind", "method", "pivots"})
        right, is_lateral = _source(join.this, values, windows), isinstance(join.this, exp.Lateral)
        is_comma = not any(value for key, value in join.args.items() if key != "this")
        if is_comma or is_lateral:
            before, rows = None, u.Join(before, rows) if before else rows
        if is_comma and not is_lateral:
            before, rows = rows, right
            continue
        kind = _SIDES.get(join.kind) or _SIDES.get(join.side, "inner")
        condition = values.read(join.args["on"]) if join.args.get("on") else None
        using = tuple(key.name for key in join.args.get("using") or ())
        is_natural = join.method == "NATURAL"
        rows = u.Join(
            rows,
            right,
            kind,
            None if is_natural else condition,
            using,
            is_natural,
            is_lateral,
            join.args["using"][0] if using else None,
        )
        rows = _pivoted(rows, join, values)
    rows = u.Join(before, rows) if before else rows
    for view in node.args.get("laterals") or ():
        kind = "left" if view.args.get("outer") else "inner"
        rows = u.Join(rows, _source(view, values, windows), kind, is_lateral=True)
    return rows


def _source(node: exp.Expr, values: SqlExpressions, windows: Windows) -> u.Relation:
    rows: u.Relation
    match node:
        case exp.Table(this=exp.Identifier()):
            _check_clauses(node, _OF_SOURCES | _ENDINGS | {"this"})
            rows = u.Table(node.name)
        case exp.Table() | exp.Lateral() if isinstance(node.this, exp.Func):
            rows = u.TableFunction(values.read(node.this))
        case exp.Values():
            listed = (row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions)
            rows = u.Values(tuple(tuple(map(values.read, row)) for row in listed))
        case Piped():
            rows = u.PipeInput(_query(node.this, {}))  # The windows of a step are its own.
        case exp.Subquery(this=exp.Table()):
            rows = _source(node.this, values, windows)
        case exp.Subquery() | exp.Lateral():
            rows = _query(node.this, windows)
        case _:
            raise needs_spark(f"reading from {to_sql(node)}")
    if sample := node.args.get("sample"):
        rows = _sampled(rows, sample, values)
    if node.args.get("alias"):
        rows = u.Alias(rows, node.alias or None, tuple(node.alias_column_names))
    elif type(node) is exp.Subquery and isinstance(node.parent, exp.From | exp.Join) and node.this.key != "table":
        rows = u.Alias(rows, None)
    return _joined(_pivoted(rows, node, values), node, values, windows)


def _sampled(rows: u.Relation, sample: exp.Expr, values: SqlExpressions) -> u.Relation:
    parts = {key: values.read(value) for key, value in sample.args.items() if isinstance(value, exp.Condition)}
    if "size" in parts:
        return u.Limit(rows, parts["size"])
    if "percent" in parts:
        share = written("/", parts["percent"], 100.0)
    elif "bucket_denominator" in parts and "bucket_field" not in parts:
        share = written("/", parts["bucket_numerator"], parts["bucket_denominator"])
    else:
        raise needs_spark(to_sql(sample))
    if all(part.op == "literal" for part in share.args) and not 0 <= share.args[0].value <= share.args[1].value:
        raise HeadraceError("PARSE_SYNTAX_ERROR", f"{to_sql(sample).strip()} is not a share between none and all rows.")
    return u.Filter(rows, written("<", written("rand", *([parts["seed"]] if "seed" in parts else [])), share))


def _pivoted(rows: u.Relation, node: exp.Expr, values: SqlExpressions) -> u.Relation:
    for pivot in node.args.get("pivots") or ():
        (field,) = pivot.args["fields"]
        if pivot.args.get("unpivot"):
            rows = _unpivot(rows, pivot, field, values)
        else:
            listed = tuple(map(values.read, field.expressions))
            rows = u.Pivot(rows, None, values.read(field.this), listed, tuple(map(values.read, pivot.expressions)))
        rows = u.Alias(rows, pivot.alias, tuple(pivot.alias_column_names)) if pivot.alias else rows
    return rows


def _unpivot(rows: u.Relation, pivot: exp.Expr, field: exp.Expr, values: SqlExpressions) -> u.Relation:
    def members(node: exp.Expr) -> Iterable[exp.Expr]:
        return node.expressions if isinstance(node, exp.Tuple) else [node.unnest()]

    groups = tuple(
        (tuple(map(values.read, members(group.this if group.alias else group))), group.alias or None)
        for group in field.expressions
    )
    names = tuple(each.name for each in members(pivot.expressions[0]))
    return u.Unpivot(rows, None, groups, field.this.name, names, bool(pivot.args.get("include_nulls")))


def _check_clauses(node: exp.Expr, known: set[str]) -> None:
    if others := sorted(key for key, value in node.args.items() if value and key not in known):
        raise needs_spark(f"the clause {others[0].strip('_').upper()} in {to_sql(node)[:80]}")
