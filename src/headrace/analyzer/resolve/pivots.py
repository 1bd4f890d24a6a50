"""PIVOT and UNPIVOT."""

from __future__ import annotations

from collections.abc import Sequence

from pyspark.sql import types as t

from headrace.analyzer.functions.collections import struct_of
from headrace.analyzer.functions.table import Call, apply, call, combined, folded
from headrace.analyzer.naming import column_name, spelled
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan import unresolved as u
from headrace.analyzer.plan.expressions import AGGREGATE, Column, Expr, literal, new_id, refs_of, sort_key
from headrace.analyzer.resolve.calls import filtered_aggregate
from headrace.analyzer.resolve.distinct import refuse_collated
from headrace.analyzer.resolve.expressions import resolve, resolve_all
from headrace.analyzer.resolve.frames import Frame
from headrace.analyzer.resolve.grouping import Groups
from headrace.analyzer.resolve.projection import Item, as_columns, computed, item_for, items_of
from headrace.analyzer.resolve.scopes import Scope
from headrace.analyzer.types.kinds import STRING, shown
from headrace.analyzer.types.widening import common_type
from headrace.errors import HeadraceError

_MOST_VALUES = 10_000


def pivot(node: u.Pivot, source: Frame, scope: Scope) -> Frame:
    site, column = Call(scope.session, "pivot", ()), resolve(node.column, scope)
    site.check_orderable(column.type)
    aggregates = [item for written in node.aggregates for item in items_of(written, scope)]
    if plain := [item.value for item in aggregates if not item.value.traits & AGGREGATE]:
        raise HeadraceError("AGGREGATE_EXPRESSION_REQUIRED_FOR_PIVOT", f'"{spelled(plain[0])}" is not an aggregate.')
    used = refs_of([column, *(item.value for item in aggregates)])
    if node.keys is None:
        keys = [item_for(each.ref) for each in source.columns if each.id not in used]
    else:
        keys = [item for written in node.keys for item in items_of(written, scope)]
    items = list(keys)
    for label, test in _labelled(node, column, source, scope):
        for aggregate in aggregates:
            value = aggregate.value.rewritten(lambda part, test=test: _only(part, test, aggregates))  # type: ignore[misc]
            name = label if len(aggregates) == 1 else f"{label}_{aggregate.columns[0].name}"
            items.append(Item(value, (Column(new_id(), name, value.type),)))
    groups = Groups(source.rows, [key.value for key in keys], None, scope)
    items = [item.having(groups.over(item.value)) for item in items]
    rows = computed(groups.operator(), items, scope.session)
    return Frame(rows, (item.columns[0] for item in items), (source,))


def _only(part: Expr, test: Expr, aggregates: Sequence[Item]) -> Expr | None:
    """An aggregate of the rows that pass. Where Spark pivots in two steps, one of no rows is NULL, also a count."""
    if not part.own & AGGREGATE:
        return None
    result = filtered_aggregate(part, test, skips_nulls=not _takes_two_steps(aggregates))
    if part.nullable or not _takes_two_steps(aggregates):
        return result
    return call("when", call("bool_or", test), result)


def _takes_two_steps(aggregates: Sequence[Item]) -> bool:
    return all(item.value.has(t.NumericType, t.BooleanType) for item in aggregates)


def _labelled(node: u.Pivot, column: Expr, source: Frame, scope: Scope) -> list[tuple[str, Expr]]:
    """Each new column's name, and whether a row is for it."""
    site = Call(scope.session, "cast", [column])
    if node.values is None:
        text = site.written_cast(column, STRING)
        return [
            ("null" if label is None else label, call("<=>", text, literal(label, STRING)))
            for label in distinct_texts(column, source, scope)
        ]
    labelled = []
    for written in node.values:
        value = resolve(written.args[0] if written.op == "alias" else written, scope)
        if not value.is_constant:
            raise HeadraceError("NON_LITERAL_PIVOT_VALUES", f'A pivot\'s values are constants, not "{spelled(value)}".')
        if written.op == "alias":
            label = written.value[0][0]
        elif value.op == "literal" and not value.is_null:
            label = spelled(value.shown_as(None)) if value.has(t.NumericType, t.StringType, t.BooleanType) else None
        else:
            label = "null" if value.is_null else None
        label = folded(scope.session, site.written_cast(value, STRING)).value if label is None else label
        labelled.append((label, apply(scope.session, "<=>", column, site.written_cast(value, column.type))))
    return labelled


def distinct_texts(value: Expr, source: Frame, scope: Scope) -> list[str | None]:
    """The values that occur, in their order, as text."""
    rows, (key,) = as_columns(source.rows, [refuse_collated(value, "finding the values")], scope)
    rows = o.Limit(o.Sort(o.Aggregate(rows, (key,)), (sort_key(key.ref),)), _MOST_VALUES + 1)
    texts = Call(scope.session, "cast", [value]).written_cast(key.ref, STRING)
    if len(found := scope.session.collect(o.Query(*o.computed(rows, [texts])))[0]) > _MOST_VALUES:
        message = f'"{spelled(value)}" has over {_MOST_VALUES:,} distinct values, and each would be a column.'
        raise HeadraceError("INVALID_PARAMETER_VALUE", message)
    return list(found.to_pylist())


def unpivot(node: u.Unpivot, source: Frame, scope: Scope) -> Frame:
    ids = None if node.ids is None else [item for written in node.ids for item in items_of(written, scope)]
    if node.groups is None:
        taken = refs_of(item.value for item in ids or ())
        groups = [([column.ref], column.name) for column in source.columns if column.id not in taken]
    else:
        groups = [each for written, label in node.groups for each in _groups(written, label, node, scope)]
    if not groups:
        raise HeadraceError("UNPIVOT_REQUIRES_VALUE_COLUMNS", "UNPIVOT needs at least one column of values.")
    if ids is None:
        taken = refs_of(value for values, _ in groups for value in values)
        ids = [item_for(column.ref) for column in source.columns if column.id not in taken]
    site, kinds = Call(scope.session, "unpivot", ()), _value_types(node, [values for values, _ in groups], scope)
    rows = [
        struct_of([("label", literal(label)), *((f"v{at}", site.cast(v, kinds[at])) for at, v in enumerate(values))])
        for values, label in groups
    ]
    generated = item_for(call("inline", call("array", *rows)), (node.label, *node.values))
    result = computed(source.rows, [*ids, generated], scope.session)
    if not node.keeps_nulls:
        result = o.Filter(result, (combined("or", [call("isnotnull", c.ref) for c in generated.columns[1:]]),))
    return Frame(result, (*(item.columns[0] for item in ids), *generated.columns), (source,))


def _groups(written: u.Exprs, label: str | None, node: u.Unpivot, scope: Scope) -> list[tuple[list[Expr], str]]:
    if len(node.values) == 1:
        return [([item.value], label or item.columns[0].name) for each in written for item in items_of(each, scope)]
    values = resolve_all(written, scope)
    return [(values, label or "_".join(map(column_name, values)))]


def _value_types(node: u.Unpivot, groups: Sequence[Sequence[Expr]], scope: Scope) -> list[t.DataType]:
    if any(len(values) != len(node.values) for values in groups):
        raise HeadraceError("UNPIVOT_VALUE_SIZE_MISMATCH", f"Each group of UNPIVOT needs {len(node.values)} columns.")
    kinds = []
    for values in zip(*groups, strict=True):
        kind = common_type((value.type for value in values), scope.session.is_ansi, promotes_strings=False)
        if kind is None:
            listed = ", ".join(sorted({shown(value.type) for value in values}))
            raise HeadraceError("UNPIVOT_VALUE_DATA_TYPE_MISMATCH", f"The values have no type in common: {listed}.")
        kinds.append(kind)
    return kinds
