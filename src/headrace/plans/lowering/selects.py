"""One SELECT, clause by clause in the order in which SQL evaluates them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from pyspark.sql.connect.proto import Expression, Relation
from sqlglot import exp

from headrace.plans import expressions as e
from headrace.plans import relations
from headrace.plans.functions import GENERATORS, is_aggregate_call
from headrace.plans.lowering.grouping import Grouping, mark_qualifiers, same_value
from headrace.plans.lowering.ordering import at_position, sorted_by
from headrace.plans.lowering.scope import NotLowered, Scope, only, own_nodes
from headrace.plans.lowering.sources import LowerQuery, lower_from
from headrace.plans.names import quoted

_CLAUSES = (
    *("expressions", "from_", "joins", "laterals", "where", "group", "having", "windows", "qualify", "distinct"),
    *("order", "limit", "offset", "hint"),
)
_QUALIFIES, _SORT_KEY = "__headrace_qualifies", "__headrace_sort_"


def lower_select(select: exp.Select, scope: Scope, lower_query: LowerQuery) -> Relation:
    """All but its LIMIT. The syntax tree is used up."""
    only(select, _CLAUSES)
    source = rows = lower_from(select, scope, lower_query)
    if where := select.args.get("where"):
        rows = scope.with_subqueries(relations.where(rows, e.written(where.this)))
    _inline_windows(select)
    mark_qualifiers(select)
    inputs = cache(lambda: {name.lower() for name in scope.columns(source)})
    outputs = _Outputs(select, inputs)
    grouping = Grouping(_keys(select, outputs))
    having = outputs.expanded(clause.this, grouping.has_column) if (clause := select.args.get("having")) else None
    hidden = {_QUALIFIES: outputs.expanded(clause.this)} if (clause := select.args.get("qualify")) else {}
    order = select.args.get("order")
    sort_keys = [outputs.sort_column(key.this, hidden) for key in order.expressions] if order else []
    values = [*outputs.values, *hidden.values()]
    if having or select.args.get("group") or any(map(_has_aggregate, values)):
        values, having = [grouping.over_groups(value) for value in values], having and grouping.over_groups(having)
        rows = scope.with_subqueries(grouping.aggregate(rows))
    if having:
        rows = scope.with_subqueries(relations.where(rows, e.written(having)))
    rows = scope.with_subqueries(relations.select(rows, map(_output, values, [*outputs.names, *hidden])))
    if hidden.pop(_QUALIFIES, None):
        rows = relations.without(relations.where(rows, e.column(_QUALIFIES)), [_QUALIFIES])
    if distinct := select.args.get("distinct"):
        only(distinct, ())
        if hidden:
            raise NotLowered("order")
        rows = relations.distinct(rows)
    if order:
        rows = sorted_by(rows, order, [e.column(name) for name in sort_keys])
    return relations.without(rows, hidden) if hidden else rows


def output_name(value: exp.Expr) -> str | None:
    """None where the engine makes one up."""
    is_named = isinstance(value, exp.Alias | exp.Column | exp.Dot) and not value.is_star
    return value.alias_or_name if is_named else None


class _Outputs:
    """The select list, whose aliases the other clauses and its own later items may use."""

    def __init__(self, select: exp.Select, inputs: Callable[[], set[str]]) -> None:
        self._inputs = inputs
        self.names: list[str | None] = []
        self.values: list[exp.Expr] = []
        for item in select.expressions:
            self.values.append(self.expanded(item.this if isinstance(item, exp.Alias) else item))
            self.names.append(output_name(item))

    def expanded(self, value: exp.Expr, is_input: Callable[[str], bool] | None = None) -> exp.Expr:
        """With each alias replaced by what it stands for, except where `is_input`: by default, a column of FROM."""
        holder = exp.Paren(this=value.copy())
        for node in list(own_nodes(holder, is_aggregate_call)):
            if not isinstance(node, exp.Column) or node.is_star:
                continue
            first, *fields = node.parts
            meant = self._named(name := first.name.lower())
            if not meant or same_value(meant[0], node):
                continue
            if is_input(name) if is_input else name in self._inputs():
                continue
            if fields:
                continue  # A table's alias, or else the engine will say that it is nothing.
            if len(meant) > 1 or any(call.name.lower() in GENERATORS for call in meant[0].find_all(exp.Anonymous)):
                raise NotLowered("alias")
            node.replace(meant[0].copy() if node.parent is holder else exp.Paren(this=meant[0].copy()))
        return holder.this.pop()  # type: ignore[no-any-return]

    def at(self, ordinal: exp.Expr) -> exp.Expr:
        if any(value.is_star or isinstance(value, exp.Aliases) for value in self.values):
            raise NotLowered("position")
        return at_position(ordinal, self.values)

    def sort_column(self, key: exp.Expr, hidden: dict[str, exp.Expr]) -> str:
        """The output that holds the key, which is added to `hidden` if there is none."""
        if isinstance(key, exp.Column) and not key.table:
            if key.name.lower() == "all":
                raise NotLowered("order")
            if len(self._named(key.name.lower())) == 1:
                return key.name
        value = self.at(key) if key.is_int else self.expanded(key, lambda _: False)
        for name, output in zip(self.names, self.values, strict=True):
            if name and same_value(output, value) and len(self._named(name.lower())) == 1:
                return name
        hidden[name := f"{_SORT_KEY}{len(hidden)}"] = value
        return name

    def _named(self, name: str) -> list[exp.Expr]:
        return [value for own, value in zip(self.names, self.values, strict=False) if own and own.lower() == name]


def _keys(select: exp.Select, outputs: _Outputs) -> list[exp.Expr]:
    if not (group := select.args.get("group")):
        return []
    only(group, ("expressions", "all"))
    if group.args.get("all"):
        return [value for value in outputs.values if not _has_aggregate(value)]
    if any(isinstance(key, exp.Rollup | exp.Cube | exp.GroupingSets | exp.Tuple) for key in group.expressions):
        raise NotLowered("grouping sets")
    return [outputs.at(key) if key.is_int else outputs.expanded(key) for key in group.expressions]


def _has_aggregate(value: exp.Expr) -> bool:
    return any(map(is_aggregate_call, own_nodes(value)))


def _inline_windows(select: exp.Select) -> None:
    named = {window.name.lower(): window for window in select.args.get("windows") or ()}
    select.set("windows", None)
    for use in [node for clause in select.iter_expressions() for node in own_nodes(clause)]:
        while isinstance(use, exp.Window) and use.alias:
            if not (window := named.get(use.alias.lower())) or window.alias:
                raise NotLowered("windows")
            for part in ("partition_by", "order", "spec", "alias"):
                use.set(part, window.copy().args.get(part) or (None if part == "alias" else use.args.get(part)))


def _output(value: exp.Expr, name: str | None) -> Expression:
    if isinstance(value, exp.Aliases):
        return Expression(alias=Expression.Alias(expr=e.written(value.this), name=[a.name for a in value.aliases]))
    if value.is_star and not any((value if isinstance(value, exp.Star) else value.args["this"]).args.values()):
        parts = [part.name for part in value.parts[:-1]] if isinstance(value, exp.Column) else []
        if parts or isinstance(value, exp.Star):
            target = f"{quoted(parts)}.*" if parts else None
            return Expression(unresolved_star=Expression.UnresolvedStar(unparsed_target=target))
    is_own_name = isinstance(value, exp.Column) and value.name == name
    return e.written(value) if name is None or is_own_name else e.aliased(e.written(value), name)
