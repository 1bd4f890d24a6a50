"""From the analyzer's plan of a view to the nodes of `algebra`. What has no incremental form raises the obstacle."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from headrace.analyzer.functions.comparison_keys import has_icu_key
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import WINDOW, Column, Expr, column_for, literal, window_keys
from headrace.analyzer.session import Session
from headrace.query.partials import Partials, calls_of
from headrace.sail.workarounds.aggregates import depends_on_order
from headrace.views import algebra as a
from headrace.views.model import Obstacle
from headrace.views.sources import source_key

_RELIES_ON_SORT = "{} may be relying on a sort below it."


def node_of(rows: o.Operator, session: Session) -> a.Node:
    match rows:
        case o.Scan() if key := source_key(rows.message):
            return a.Scan((), rows.columns, key, rows.columns)
        case o.Scan() | o.Constants():
            return a.Constant((), rows.columns, rows)
        case o.Union():
            inputs, arms = zip(*rows.inputs, strict=True)
            return a.Union(tuple(node_of(each, session) for each in inputs), rows.columns, arms)
        case o.Join():
            return _join(rows, session)
        case o.EngineStep():
            raise Obstacle(f"The query uses {rows.message.WhichOneof('rel_type')}.")
    assert isinstance(rows, o.Unary)
    return _over(rows, node_of(rows.input, session), session)


def _over(rows: o.Unary, source: a.Node, session: Session) -> a.Node:
    match rows:
        case o.Compute() | o.Aggregate() if any(has_icu_key(value) for _, value in rows.items):
            raise Obstacle("The query groups or sorts under a collation other than UTF8_LCASE.")
        case o.Compute():
            return _computed(source, rows.items, is_sorted=bool(o.order_of(rows.input)))
        case o.Filter() if isinstance(source, a.InnerJoin):
            return _with_conditions(source, rows.conditions)
        case o.Filter() | o.Barrier():
            return a.RowWise((source,), source.columns, rows)
        case o.Generate():
            if rows.generator.op == "python_table":
                raise Obstacle("The query calls a Python table function.")
            return a.RowWise((source,), (*source.columns, *rows.columns), rows)
        case o.Aggregate():
            return _aggregate(rows, source, session)
        case o.Deduplicate():
            if o.order_of(rows.input):
                raise Obstacle(_RELIES_ON_SORT.format("dropDuplicates"))
            return a.OnePerKey((source,), source.columns, rows.keys)
        case o.Limit():
            if not (order := o.order_of(rows.input)):
                raise Obstacle("The query has a LIMIT that follows no ORDER BY.")
            return a.Top((source,), source.columns, (), order, rows.count, rows.offset)
    assert isinstance(
        rows, o.Sort | o.Repartition | o.Watermark | o.Labelled
    )  # A table has no order and no partitions.
    return source


def _join(rows: o.Join, session: Session) -> a.Node:
    sought = rows.right
    if rows.kind in ("semi", "anti") and not rows.conditions and isinstance(sought, o.Limit):
        sought = sought.input if sought.count and not sought.offset else sought  # EXISTS asks for any one row.
    left, right = node_of(rows.left, session), node_of(sought, session)
    both = (*left.columns, *right.columns)
    if rows.kind == "right":
        return a.Join((right, left), both, "left", rows.conditions)
    if rows.kind != "inner":
        return a.Join(
            (left, right), both if rows.kind in ("left", "full") else left.columns, rows.kind, rows.conditions
        )
    joins = [side if isinstance(side, a.InnerJoin) else a.InnerJoin((side,), (), ()) for side in (left, right)]
    inputs, conditions = (*joins[0].inputs, *joins[1].inputs), (*joins[0].conditions, *joins[1].conditions)
    return _with_conditions(a.InnerJoin(inputs, both, conditions), rows.conditions)


def _with_conditions(join: a.InnerJoin, conditions: Sequence[Expr]) -> a.Node:
    """One that can fail on a pair of rows stays above the join, whose change also pairs old rows with new ones."""
    sides = [a.ids(child.columns) for child in join.inputs]

    def is_inside(condition: Expr) -> bool:
        operands = condition.args if condition.op in ("==", "<=>") else (condition,)
        return not condition.can_fail or all(any(each.refs <= side for side in sides) for each in operands)

    join = replace(join, conditions=(*join.conditions, *filter(is_inside, conditions)))
    above = tuple(condition for condition in conditions if not is_inside(condition))
    return a.RowWise((join,), join.columns, o.Filter(o.ONE_ROW, above)) if above else join


def _aggregate(rows: o.Aggregate, source: a.Node, session: Session) -> a.Node:
    calls, items = calls_of(rows)
    if o.order_of(rows.input) and any(depends_on_order(call) for _, call in calls):
        raise Obstacle(_RELIES_ON_SORT.format("An aggregate"))
    partials = Partials(session, subtracts=True)
    size = partials.count(literal(1)).value
    finished = tuple((column, value) for column, call in calls if (value := partials.finished(call)))
    if len(finished) < len(calls):
        return _extended(a.Aggregate((source,), (*rows.keys, *_columns(calls)), rows.keys, calls), items)
    kept = tuple((partial.column, partial.of_rows) for partial in partials.kept)
    merged = a.MergedAggregate((source,), (*rows.keys, *_columns(kept)), rows.keys, kept, partials.kept, size)
    return _extended(merged, (*finished, *items))


def _computed(source: a.Node, items: o.Items, *, is_sorted: bool) -> a.Node:
    """Window functions get nodes of their own, below the items that use them."""
    waiting: list[tuple[Column, Expr]] = []
    windows: dict[int, tuple[Column, Expr]] = {}

    def taken_out(part: Expr) -> Expr | None:
        if part.op != "over":
            return None if part.traits & WINDOW else part
        if any(inner.op == "over" for operand in (*part.args[0].args, *part.args[1:]) for inner in operand.parts()):
            raise Obstacle("A window function stands inside another.")
        if is_sorted and depends_on_order(part) and not window_keys(part)[1]:
            raise Obstacle(_RELIES_ON_SORT.format("A window"))
        return windows.setdefault(part.key, (column_for(part), part))[0].ref

    for column, value in items:
        if value.traits & WINDOW and value.refs & a.ids(_columns(waiting)):
            source = _extended(_with_windows(source, list(windows.values())), tuple(waiting))
            waiting.clear()
            windows.clear()
        waiting.append((column, value.rewritten(taken_out)))
    return _extended(_with_windows(source, list(windows.values())), tuple(waiting))


def _with_windows(node: a.Node, calls: Sequence[tuple[Column, Expr]]) -> a.Node:
    """Windows that share a partition key are redone together, by the keys that they share."""
    keys = {key.key: key for _, call in calls for key in window_keys(call)[0]}
    columns = {at: key.value if key.op == "column" else column_for(key) for at, key in keys.items()}
    node = _extended(node, tuple((columns[at], key) for at, key in keys.items() if key.op != "column"))
    groups: list[tuple[list[int], o.Items]] = []
    for column, call in calls:
        own = list(dict.fromkeys(key.key for key in window_keys(call)[0]))
        index = next((i for i, (shared, _) in enumerate(groups) if set(shared) & set(own) or shared == own), None)
        shared, together = (own, ()) if index is None else groups.pop(index)
        groups.append(([at for at in shared if at in own], (*together, (column, call))))
    for shared, together in groups:
        node = a.Window((node,), (*node.columns, *_columns(together)), tuple(columns[at] for at in shared), together)
    return node


def _extended(node: a.Node, items: o.Items) -> a.Node:
    if not items:
        return node
    made = a.ids(added := _columns(items))
    passed = (column for column in node.columns if column.id not in made)
    return a.RowWise((node,), (*passed, *added), o.Compute(o.ONE_ROW, items))


def _columns(items: Sequence[tuple[Column, Expr]]) -> o.Columns:
    return tuple(column for column, _ in items)
