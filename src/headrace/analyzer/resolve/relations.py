"""The rule for each kind of relation."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace
from pyspark.sql import types as t

from headrace.analyzer.functions.table import find, folded
from headrace.analyzer.naming import spelled
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan import unresolved as u
from headrace.analyzer.plan.expressions import AGGREGATE, GENERATOR, WINDOW, Expr, conjuncts
from headrace.analyzer.resolve import columns, pipes, pivots, recursion, sources, statistics, subqueries
from headrace.analyzer.resolve.distinct import distinct, with_keys
from headrace.analyzer.resolve.expressions import as_condition, resolve_all
from headrace.analyzer.resolve.expressions import resolve as resolve_value
from headrace.analyzer.resolve.frames import Frame, unresolved_column
from headrace.analyzer.resolve.joins import resolve_join
from headrace.analyzer.resolve.nearest_joins import nearest_join
from headrace.analyzer.resolve.projection import as_columns, with_time_windows
from headrace.analyzer.resolve.scopes import Environment, Scope
from headrace.analyzer.resolve.select import resolve_select, sorted_by
from headrace.analyzer.resolve.set_operations import resolve_set_operation, resolve_values
from headrace.analyzer.resolve.transposing import transpose
from headrace.analyzer.types.kinds import TIMESTAMPS
from headrace.errors import HeadraceError
from headrace.plans.positions import locate


def resolve(node: u.Relation, environment: Environment) -> Frame:
    try:
        return _resolve(node, environment)
    except HeadraceError as error:
        if error.position is None and not isinstance(node, u.With | u.Identified):
            locate(error, _first_syntax(node))
        raise


def _first_syntax(node: u.Relation) -> Any:
    """Of the relation's own expressions, or else of those of its second input."""
    if isinstance(node, u.Join) and node.syntax:
        return node.syntax
    own = [getattr(node, field) for field in reversed(node.__struct_fields__) if field not in ("input", "left")]
    parts = u.parts(u.Values((tuple(own if isinstance(node, u.Join | u.SetOperation) else own[::-1]),)))
    return next((part.syntax for part in parts if isinstance(part, Expr) and part.syntax), None)


def _resolve(node: u.Relation, environment: Environment) -> Frame:
    if rule := _WHOLE.get(type(node)):
        return rule(node, environment)
    assert isinstance(node, u.Unary)
    if isinstance(node, u.Filter | u.Sort) and (merged := _into_aggregation(node)):
        return resolve(merged, environment)
    if isinstance(node, u.Limit):
        environment = replace(environment, limited=recursion.limited_table(node))
    source = resolve(node.input, environment)
    return _OVER_ONE_INPUT[type(node)](node, source, environment.scope(source))


def _filter(node: u.Filter, source: Frame, scope: Scope) -> Frame:
    scope = scope.having(frames=tuple(source.chain()))
    condition = as_condition(resolve_value(node.condition, scope), scope)
    if condition.traits & (AGGREGATE | WINDOW | GENERATOR):
        message = f'A filter cannot hold an aggregate, a window function or a generator: "{spelled(condition)}".'
        raise HeadraceError("INVALID_WHERE_CONDITION", message)
    rows, conditions = with_time_windows(source.rows, conjuncts(condition))
    return source.over(subqueries.filtered(rows, conditions, scope.session))


def _sort(node: u.Sort, source: Frame, scope: Scope) -> Frame:
    def key(written: Expr) -> Expr:
        position = written.args[0].integer
        if position is None or scope.session.setting("spark.sql.orderByOrdinal") == "false":
            return resolve_value(written, scope.having(frames=tuple(source.chain())))
        if not 0 < position <= len(source.columns):
            message = f"ORDER BY position {position} is not among the {len(source.columns)} columns."
            raise HeadraceError("ORDER_BY_POS_OUT_OF_RANGE", message)
        return resolve_value(written.having(source.columns[position - 1].ref), scope)

    return source.over(sorted_by(source.rows, [key(written) for written in node.order], scope))


def _into_aggregation(node: u.Filter | u.Sort) -> u.Relation | None:
    """After `groupBy().agg()`, a filter or a sort that calls an aggregate is HAVING or ORDER BY."""
    values = (node.condition,) if isinstance(node, u.Filter) else node.order
    names = (part.value[0] for value in values for part in _outside_windows(value) if part.op == "call")
    if not any(function.traits & AGGREGATE for function in map(find, names) if function):
        return None
    rows: u.Relation = node.input
    conditions = []
    while isinstance(rows, u.Identified | u.Filter):
        conditions += [rows.condition] if isinstance(rows, u.Filter) else []
        rows = rows.input
    if not isinstance(rows, u.Select) or rows.grouping is None or rows.order or rows.is_distinct:
        return None
    for condition in (*reversed(conditions), *(values if isinstance(node, u.Filter) else ())):
        rows = replace(rows, having=Expr("and", (rows.having, condition)) if rows.having else condition)
    return replace(rows, order=node.order) if isinstance(node, u.Sort) else rows


def _outside_windows(value: Expr) -> list[Expr]:
    inside = {id(part.args[0]) for part in value.parts() if part.op == "over"}
    return [part for part in value.parts() if id(part) not in inside]


def _limit(node: u.Limit, source: Frame, scope: Scope) -> Frame:
    def number(written: Expr, clause: str) -> int:
        value = resolve_value(written, scope)
        if not value.is_constant:
            fault, reason = "IS_UNFOLDABLE", "a constant"
        elif not value.has(t.IntegerType):
            fault, reason = "DATA_TYPE", "an INT"
        elif (found := folded(scope.session, value).integer) is None or found < 0:
            fault, reason = "IS_NULL" if found is None else "IS_NEGATIVE", "at least 0"
        else:
            return found
        raise HeadraceError(
            f"INVALID_LIMIT_LIKE_EXPRESSION.{fault}", f'{clause} must be {reason}, not "{spelled(value)}".'
        )

    count = None if node.count is None else number(node.count, "LIMIT")
    return source.over(o.Limit(source.rows, count, number(node.offset, "OFFSET") if node.offset else 0))


def _deduplicate(node: u.Deduplicate, source: Frame, scope: Scope) -> Frame:
    keys = list(source.columns) if node.keys is None else []
    for name in node.keys or ():
        if not (found := source.named(name, scope.session.is_case_sensitive)):
            error = unresolved_column((name,), source.columns)
            raise HeadraceError("UNRESOLVED_COLUMN_AMONG_FIELD_NAMES", error.message)
        keys += found
    if node.keys is None and keys and not node.within_watermark:
        rows = distinct(source.rows, keys)
    else:
        keyed = with_keys(source.rows, {key.id: key for key in keys}.values())
        rows = o.Deduplicate(*keyed, source.columns, node.within_watermark)
    return Frame(rows, source.columns, (source,)) if node.keys is None else source.over(rows)


def _watermark(node: u.Watermark, source: Frame, scope: Scope) -> Frame:
    time = resolve_value(node.event_time, scope)
    kind = time.type["end"].dataType if isinstance(time.type, t.StructType) and "end" in time.type.names else time.type
    if not isinstance(kind, TIMESTAMPS):
        message = f"The watermark's column {spelled(time)} is a {time.type.simpleString()}. Cast it to a timestamp."
        raise HeadraceError("EVENT_TIME_IS_NOT_ON_TIMESTAMP_TYPE", message, {"eventName": spelled(time)})
    rows, (column,) = o.computed(source.rows, [time])
    return source.over(o.Watermark(rows, column, node.delay))


def _repartition(node: u.Repartition, source: Frame, scope: Scope) -> Frame:
    keys = resolve_all(node.keys, scope.having(frames=tuple(source.chain())))
    rows, columns = as_columns(source.rows, [key.args[0] if key.op == "sort" else key for key in keys], scope)
    return source.over(o.Repartition(rows, node.count, node.shuffles, columns)) if node.count or keys else source


_WHOLE: dict[type[u.Relation], Callable[[Any, Environment], Frame]] = {
    u.Source: sources.scan,
    u.Table: sources.table,
    u.TableFunction: sources.table_function,
    u.With: sources.with_ctes,
    u.EngineStep: sources.engine_step,
    u.Values: resolve_values,
    u.Select: resolve_select,
    u.Join: resolve_join,
    u.NearestJoin: nearest_join,
    u.SetOperation: resolve_set_operation,
}
_OVER_ONE_INPUT: dict[type[u.Relation], Callable[[Any, Frame, Scope], Frame]] = {
    u.Identified: lambda node, source, _: source.over(source.rows, node.plan_id),
    u.Alias: lambda node, source, _: sources.aliased(source, node.qualifier, node.columns),
    u.Barrier: lambda _, source, __: source.over(o.Barrier(source.rows)),
    u.Labelled: lambda node, source, _: source.over(o.Labelled(source.rows, node.label, source.columns)),
    u.Watermark: _watermark,
    u.PipeInput: pipes.pipe_input,
    u.PipeChange: pipes.pipe_change,
    u.Filter: _filter,
    u.Sort: _sort,
    u.Limit: _limit,
    u.Deduplicate: _deduplicate,
    u.Repartition: _repartition,
    u.WithColumns: columns.with_columns,
    u.Rename: columns.rename,
    u.Drop: columns.drop,
    u.Carry: columns.carry,
    u.ToSchema: columns.to_schema,
    u.FillNulls: columns.fill_nulls,
    u.DropNulls: columns.drop_nulls,
    u.Replace: columns.replace_values,
    u.Pivot: pivots.pivot,
    u.Unpivot: pivots.unpivot,
    u.Statistic: statistics.statistic,
    u.FrequentItems: statistics.frequent_items,
    u.RandomSplit: statistics.random_split,
    u.Transpose: transpose,
}
