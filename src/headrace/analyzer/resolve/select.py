"""One SELECT, or `select` or `agg` of a DataFrame: its list, grouping, HAVING, QUALIFY, DISTINCT and ORDER BY."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace
from pyspark.sql import types as t

from headrace.analyzer.functions.table import Call
from headrace.analyzer.naming import spelled
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan import unresolved as u
from headrace.analyzer.plan.expressions import (
    AGGREGATE,
    GENERATOR,
    STAR,
    SUBQUERY,
    WINDOW,
    Column,
    Expr,
    conjuncts,
    sort_key,
)
from headrace.analyzer.resolve import subqueries
from headrace.analyzer.resolve.calls import WINDOWS
from headrace.analyzer.resolve.correlation_rules import check_not_outer, check_sort_key
from headrace.analyzer.resolve.distinct import distinct
from headrace.analyzer.resolve.expressions import as_condition, resolve
from headrace.analyzer.resolve.frames import Frame
from headrace.analyzer.resolve.grouping import Groups
from headrace.analyzer.resolve.projection import Item, as_columns, computed, items_of
from headrace.analyzer.resolve.scopes import Environment, Scope
from headrace.analyzer.types.kinds import BOOLEAN
from headrace.errors import HeadraceError
from headrace.plans.positions import located

_HAVING_AS_WHERE = "spark.sql.legacy.parser.havingWithoutGroupByAsWhere"
_NOT_GROUPED = "UNRESOLVED_COLUMN.WITH_SUGGESTION"
_WRONG_COLUMN = ("INVALID_EXTRACT_BASE_FIELD_TYPE", "FIELD_NOT_FOUND", "AMBIGUOUS_REFERENCE")


def resolve_select(node: u.Select, environment: Environment) -> Frame:
    session = environment.session
    if node.having and not node.grouping and session.setting(_HAVING_AS_WHERE) == "true":
        rows = u.Filter(replace(node, having=None, is_distinct=False, order=()), node.having)
        return environment.resolve(u.Select(rows, (STAR,), is_distinct=node.is_distinct, order=node.order))
    if session.setting("spark.sql.parser.quotedRegexColumnNames") == "true":
        node = replace(node, items=tuple(item.rewritten(_as_pattern) for item in node.items))
    return _Select(node, environment).frame()


def _as_pattern(part: Expr) -> Expr | None:
    """In SQL, only a name in backticks can hold the signs of a regular expression."""
    is_pattern = part.op == "name" and part.syntax and not re.fullmatch(r"[\w ]*", part.value.parts[-1])
    return Expr("regex", value=part.value) if is_pattern else None


def sorted_by(rows: o.Operator, order: Sequence[Expr], scope: Scope) -> o.Operator:
    order = [key for key in order if not key.args[0].is_constant]
    for key in order:
        check_sort_key(key, scope.environment)
    if any(key.traits & (AGGREGATE | GENERATOR) for key in order):
        raise HeadraceError(
            "UNSUPPORTED_EXPR_FOR_OPERATOR", "Rows that are not grouped cannot be sorted by an aggregate."
        )
    rows, columns = as_columns(rows, [key.args[0] for key in order], scope)
    return o.Sort(rows, tuple(key.having(c.ref) for key, c in zip(order, columns, strict=True))) if order else rows


def _in_either(written: Expr, scope: Scope, other: Scope) -> Expr:
    """A name may be both an alias and a column. If the first of those lacks the field that follows, it is the other."""
    try:
        return resolve(written, scope)
    except HeadraceError as error:
        if error.name in _WRONG_COLUMN:
            with suppress(HeadraceError):
                return resolve(written, other)
        raise


class _Select:
    def __init__(self, node: u.Select, environment: Environment) -> None:
        self._node, self._session = node, environment.session
        first_mention = environment.mention_count
        self._source = environment.resolve(node.input)
        own_mention = environment.mention_count
        self._scope = environment.scope(self._source)
        # What `GROUP BY window(...)` groups by is called `window`.
        written_keys = node.grouping.keys if node.grouping else ()
        keys = (key for key in written_keys if key.op == "call" and key.value[0] in WINDOWS)
        windows = [item for key in keys for item in items_of(key, self._scope)]
        self._windows = Frame(self._source.rows, (item.columns[0] for item in windows))
        self._window_values = {item.columns[0].id: item.value for item in windows}
        self._items: list[Item] = []
        for written in node.items:
            self._items += self._with_lateral_aliases(written)
        if outer := environment.outer:  # In the subquery's name, the outer columns of its select list come first.
            outer.mentions[first_mention:] = outer.mentions[own_mention:] + outer.mentions[first_mention:own_mention]
        self._aliases = {item.columns[0].id: item.value for item in self._items if not item.is_plain}
        self._output = Frame(self._source.rows, (column for item in self._items for column in item.columns))

    def frame(self) -> Frame:
        node, source, items = self._node, self._source, self._items
        if outer := self._scope.environment.outer:
            of_outer = (value for value in self._aliases.values() if not value.refs.isdisjoint(outer.aggregates))
            check_not_outer(of_outer, self._scope.environment, "An aggregate")
        keys = self._keys()
        having, qualify = self._having(keys), self._qualify()
        order = self._order()
        rows, below = source.rows, source
        if node.grouping or having or any(value.traits & AGGREGATE for value in (*self._aliases.values(), *qualify)):
            check_not_outer((*keys, *self._aliases.values()), self._scope.environment, "A query that aggregates")
            self._check_order_is_reachable(keys, having, order)
            groups = Groups(rows, keys, node.grouping.sets if node.grouping else None, self._scope)
            items = [self._grouped(item, groups) for item in items]
            having = [groups.over(each, self._aliases, _NOT_GROUPED) for each in having]
            qualify = [groups.over(each, self._aliases) for each in qualify]
            order = [groups.over(each, self._aliases, _NOT_GROUPED) for each in order]
            rows = subqueries.filtered(groups.operator(), having, self._session)
            below = Frame(rows, groups.plain_keys, (source,))
        rows = computed(rows, items, self._session)
        if qualify:
            rows, tests = as_columns(rows, qualify, self._scope)
            rows = o.Filter(rows, tuple(test.ref for test in tests))
        columns = [column for item in items for column in item.columns]
        if node.is_distinct:
            order = [self._among_outputs(key, items) for key in order]
            rows = distinct(rows, columns)
            return Frame(sorted_by(rows, order, self._scope), columns, (source,))
        return below.selecting(sorted_by(rows, order, self._scope), columns)

    def _with_lateral_aliases(self, written: Expr) -> list[Item]:
        """A name that the input lacks may be an earlier alias."""
        frames = (self._source, _Aliases(self._source.rows, self._items), self._windows)
        items = items_of(written, self._scope.having(frames=frames))
        for item in (item for item in items if item.value.traits & WINDOW):
            self._check_no_alias_in_window(item.value)
        return [Item(self._with_windows(item.value), self._named_by_aliases(item, written)) for item in items]

    def _check_no_alias_in_window(self, value: Expr) -> None:
        aliases = {column.id for earlier in self._items if not earlier.is_plain for column in earlier.columns}
        for window in (part for part in value.parts() if part.op == "over" and not part.refs.isdisjoint(aliases)):
            message = f'A window cannot use an alias of the same SELECT: "{spelled(window)}". Use a subquery.'
            raise HeadraceError("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_WINDOW", message)

    def _named_by_aliases(self, item: Item, written: Expr) -> o.Columns:
        """A column that is named by its expression shows each earlier alias as `lateralAliasReference(name)`."""
        if written.op == "alias" or item.is_plain or len(item.columns) > 1:
            return item.columns
        aliases = {column.id for earlier in self._items if not earlier.is_plain for column in earlier.columns}

        def marked(part: Expr) -> Expr | None:
            if isinstance(part.shown, Expr):
                return part.shown_as(part.shown.rewritten(marked))
            is_alias = part.op == "column" and part.value.id in aliases
            return part.shown_as(f"lateralAliasReference({part.value.name})") if is_alias else None

        if item.value.refs.isdisjoint(aliases) or item.columns[0].name != spelled(item.value):
            return item.columns
        return (item.columns[0].having(name=spelled(item.value.rewritten(marked))),)

    def _with_windows(self, value: Expr) -> Expr:
        return value.substituted(self._window_values) if self._window_values else value

    def _inlined(self, value: Expr) -> Expr:
        """With what each alias stands for."""
        value = self._with_windows(value)
        while not value.refs.isdisjoint(self._aliases):
            value = value.substituted(self._aliases)
        return value

    def _at(self, ordinal: Expr, clause: str) -> Item:
        position = int(ordinal.value)
        listed = [item for item in self._items for _ in item.columns]
        if not 0 < position <= len(listed):
            message = f"{clause.replace('_', ' ')} position {position} is not in the select list, of {len(listed)}."
            with located(ordinal.syntax):
                raise HeadraceError(f"{clause}_POS_OUT_OF_RANGE", message)
        return listed[position - 1]

    def _keys(self) -> list[Expr]:
        if (grouping := self._node.grouping) is None:
            return []
        if grouping.is_all and (called_all := self._source.find(("all",), False) or self._output.find(("all",), False)):
            return [self._inlined(called_all[0].ref)]
        if grouping.is_all:
            keys = [item.value for item in self._items if not self._inlined(item.value).traits & (AGGREGATE | WINDOW)]
            return [self._without_lateral_aliases(key) for key in keys]
        aliases = () if self._session.setting("spark.sql.groupByAliases") == "false" else (_FirstOfName(self._output),)
        scope, keys = self._scope.having(frames=(self._source, *aliases)), []
        for key in grouping.keys:
            if key.integer is not None and key.value >= 0:
                if any(item.op == "star" for item in self._node.items):
                    raise HeadraceError(
                        "STAR_GROUP_BY_POS", "GROUP BY cannot use a position when the query selects `*`."
                    )
                if (value := self._at(key, "GROUP_BY").value).traits & AGGREGATE:
                    message = f'GROUP BY {key.value} refers to "{spelled(value)}", which holds an aggregate.'
                    raise HeadraceError("GROUP_BY_POS_AGGREGATE", message)
                keys.append(self._inlined(value))
            else:
                values = (item.value.substituted(self._aliases) for item in items_of(key, scope))
                keys += map(self._without_lateral_aliases, values)
        return keys

    def _without_lateral_aliases(self, key: Expr) -> Expr:
        if not key.refs.isdisjoint(self._aliases):
            message = f'GROUP BY cannot use "{spelled(key)}", which names another alias of the same SELECT.'
            raise HeadraceError("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_GROUP_BY", message)
        return self._with_windows(key)

    def _having(self, keys: Sequence[Expr]) -> list[Expr]:
        """A column that is grouped by comes before an alias of its name."""
        if self._node.having is None:
            return []
        grouped = {key.value.id for key in keys if key.op == "column"}
        both = self._scope.having(frames=(self._source, self._output, self._windows))
        scope = both.having(of_aggregates=both, yields=lambda column: column.id not in grouped)
        condition = _in_either(self._node.having, scope, scope.having(frames=(self._output, self._source), yields=None))
        if not condition.has(t.BooleanType):
            condition = Call(self._session, "cast", [condition]).written_cast(condition, BOOLEAN)
        condition = self._inlined(condition)
        if condition.traits & (WINDOW | GENERATOR):
            raise HeadraceError("UNSUPPORTED_EXPR_FOR_OPERATOR", "HAVING cannot hold a window function or a generator.")
        return conjuncts(condition) or [condition]

    def _qualify(self) -> list[Expr]:
        if self._node.qualify is None:
            return []
        scope = self._scope.having(frames=(self._source, self._output))
        scope = scope.having(of_aggregates=scope, yields=lambda _: self._node.grouping is not None)
        return [as_condition(resolve(self._node.qualify, scope), scope)]

    def _order(self) -> list[Expr]:
        inside = self._scope.having(frames=(self._source, self._output))
        output = _Selected(self._output, self._source)
        scope = self._scope.having(frames=(output, *self._source.chain(), self._windows), of_aggregates=inside)
        return [resolved for key in self._node.order for resolved in self._sort_keys(key, scope)]

    def _check_order_is_reachable(self, keys: Sequence[Expr], having: Sequence[Expr], order: Sequence[Expr]) -> None:
        """Spark puts a projection between the grouping and the sort for a window function, and for a HAVING that
        needs more than is selected. ORDER BY then sees only what is selected, and the columns that are grouped by.
        """
        node = self._node
        if not order or node.is_distinct or node.qualify or not node.grouping or node.grouping.sets:
            return
        selected = [self._inlined(item.value) for item in self._items]
        windows = {value.key for value in self._window_values.values()}

        def needs_more(value: Expr) -> bool:
            # Spark knows a value also with its operands in another order.
            is_selected = any(each.op == value.op and each.refs == value.refs for each in selected)
            if is_selected or value.traits & SUBQUERY:
                return False
            return value.op == "column" or bool(value.own & AGGREGATE) or any(map(needs_more, value.args))

        if not any(item.value.traits & WINDOW for item in self._items) and not any(map(needs_more, having)):
            return
        visible = {column.id for column in self._output.columns} | {key.value.id for key in keys if key.op == "column"}

        def sees(value: Expr) -> bool:
            is_known = value.refs <= visible or value.key in windows or value.traits & SUBQUERY
            return bool(is_known or (value.args and all(map(sees, value.args))))

        for key in order:
            is_visible = sees(key)
            if key.traits & AGGREGATE or not is_visible:
                message = (
                    f'Beside this HAVING or window function, Spark cannot sort by "{spelled(key.args[0])}". '
                    "Select it under an alias, and sort by that."
                )
                with located(key.args[0].syntax):
                    raise HeadraceError("UNSUPPORTED_EXPR_FOR_OPERATOR" if is_visible else _NOT_GROUPED, message)

    def _sort_keys(self, key: Expr, scope: Scope) -> Iterator[Expr]:
        (value,), columns = key.args, self._output.columns
        is_all = value.op == "name" and [part.upper() for part in value.value.parts] == ["ALL"]
        if value.integer is not None:
            self._at(value, "ORDER_BY")
            yield resolve(sort_key(columns[value.value - 1].ref, *key.value), scope)
        elif is_all and len(self._node.order) == 1 and not scope.find_own(value.value):
            yield from (resolve(sort_key(column.ref, *key.value), scope) for column in columns)
        else:
            resolved = self._with_windows(_in_either(key, scope, scope.having(frames=scope.frames[1:])))
            yield resolved.rewritten(lambda part: self._inlined(part) if part.own & AGGREGATE else None)

    def _grouped(self, item: Item, groups: Groups) -> Item:
        value = groups.over(item.value, self._aliases)
        if item.is_plain and value.op == "column":
            return Item(value, (item.columns[0].having(id=value.value.id, nullable=value.nullable),))
        if value.own & GENERATOR:
            return item.having(value)
        return Item(value, (item.columns[0].having(nullable=value.nullable),))

    def _among_outputs(self, key: Expr, items: Sequence[Item]) -> Expr:
        """After DISTINCT, only what is selected can be sorted by."""
        outputs = {item.value.key: item.columns[0].ref for item in items}
        ids = {column.id for item in items for column in item.columns}

        def replaced(part: Expr) -> Expr | None:
            if part.op == "column" and part.value.id not in ids and part.key not in outputs:
                raise self._scope.having(frames=(self._output,)).missing((part.value.name,))
            return outputs.get(part.key)

        return key.rewritten(replaced)


class _Selected(Frame):
    """For ORDER BY. A name that the select list has twice is the input's column, if the input has one."""

    def __init__(self, output: Frame, source: Frame) -> None:
        super().__init__(output.rows, output.columns)
        self._source = source

    def named(self, name: str, is_case_sensitive: bool) -> list[Column]:
        found = super().named(name, is_case_sensitive)
        return [] if len({column.id for column in found}) > 1 and self._source.named(name, is_case_sensitive) else found


class _FirstOfName(Frame):
    """For GROUP BY. Of two items that have one name, it means the first."""

    def __init__(self, output: Frame) -> None:
        super().__init__(output.rows, output.columns)

    def named(self, name: str, is_case_sensitive: bool) -> list[Column]:
        return super().named(name, is_case_sensitive)[:1]


class _Aliases(Frame):
    """The aliases that a select list has made so far. Few items name one, so they are listed only then."""

    def __init__(self, rows: o.Operator, items: Sequence[Item]) -> None:
        super().__init__(rows, ())
        self._items = items

    def named(self, name: str, is_case_sensitive: bool) -> list[Column]:
        made = (column for item in self._items if not item.is_plain for column in item.columns)
        return Frame(self.rows, made).named(name, is_case_sensitive)
