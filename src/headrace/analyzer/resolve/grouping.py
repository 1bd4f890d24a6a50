"""Aggregation: what is grouped by, what is aggregated, and how everything above it is computed from those."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import reduce

from pyspark.sql import types as t

from headrace.analyzer.functions.comparison_keys import key_of, needs_key
from headrace.analyzer.functions.table import Call, call
from headrace.analyzer.naming import spelled
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import (
    AGGREGATE,
    GENERATOR,
    SUBQUERY,
    WINDOW,
    Column,
    Expr,
    column_for,
    literal,
    new_id,
)
from headrace.analyzer.resolve import subqueries
from headrace.analyzer.resolve.projection import as_columns, with_time_windows
from headrace.analyzer.resolve.scopes import Scope
from headrace.analyzer.resolve.session_windows import is_session, merged
from headrace.analyzer.resolve.subquery_shapes import shape_of
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import BYTE, INT, LONG
from headrace.errors import HeadraceError
from headrace.plans.positions import located
from headrace.plans.types import contains_type


class Groups:
    """`over` rewrites each expression above the aggregation, and `operator` then gives the aggregation."""

    def __init__(
        self, rows: o.Operator, keys: Sequence[Expr], sets: Sequence[Sequence[int]] | None, scope: Scope
    ) -> None:
        for key in keys:
            with located(key.syntax):
                _check_key(key)
        self._scope = scope
        self._keys = list({key.key: key for key in keys}.values())
        self._input = o.ids_of(rows)
        self._rows, self._columns = as_columns(rows, list(map(key_of, self._keys)), scope)
        if any(map(is_session, self._keys)):
            self._merge_sessions(has_sets=sets is not None)
        self._aggregates: dict[int, tuple[Column, Expr]] = {}
        self._set_id: Column | None = None
        self._all_keys = self._columns
        if sets is not None:
            self._expand([{keys[position].key for position in each} for each in sets])
        self._columns = tuple(self._value_of_key(at) for at in range(len(self._keys)))
        self._by_key = {key.key: column for key, column in zip(self._keys, self._columns, strict=True)}

    @property
    def plain_keys(self) -> list[Column]:
        """The keys that are columns of the input, under their names."""
        pairs = zip(self._keys, self._columns, strict=True)
        return [key.value.having(id=column.id, nullable=column.nullable) for key, column in pairs if key.op == "column"]

    def over(self, value: Expr, aliases: Collection[int] = (), fault: str = "MISSING_AGGREGATION") -> Expr:
        """`aliases` are the columns that the select list makes."""

        def replaced(part: Expr) -> Expr | None:
            if part.key in self._by_key and part.op != "literal":
                return self._by_key[part.key].ref
            if part.op in ("grouping", "grouping_id"):
                return self._grouping(part)
            if part.own & AGGREGATE:
                return self._aggregated(part, aliases)
            if part.op == "column" and part.value.id in self._input:
                with located(part.syntax):
                    raise self._ungrouped(part, fault)
            return None

        return self._with_subqueries_of_keys(value).rewritten(replaced)

    def _with_subqueries_of_keys(self, value: Expr) -> Expr:
        """A subquery that is written again, as one of the keys has it, becomes that one."""
        known = [
            part.value for key in self._keys if key.traits & SUBQUERY for part in key.parts() if part.own & SUBQUERY
        ]

        def replaced(part: Expr) -> Expr | None:
            if not part.own & SUBQUERY:
                return None if part.traits & SUBQUERY else part
            shape = shape_of(part.value)
            same = next((each for each in known if shape_of(each) == shape), part.value)
            return Expr(part.op, part.args, same, part.type, part.nullable, part.own, part.shown)

        return value.rewritten(replaced) if known else value

    def operator(self) -> o.Operator:
        columns, values = [column for column, _ in self._aggregates.values()], [v for _, v in self._aggregates.values()]
        rows, values = with_time_windows(self._rows, values)
        rows, values = subqueries.joined(rows, values, self._scope.session)
        return o.Aggregate(rows, self._all_keys, tuple(zip(columns, values, strict=True)))

    def _value_of_key(self, position: int) -> Column:
        """Where values that differ are equal, a group shows one of the values that it holds."""
        if not needs_key((value := self._keys[position]).type):
            return self._columns[position]
        if self._set_id:
            value = call("when", call("==", self._bit(position), literal(0, LONG)), value)
        return self._aggregated(call("first", value, False), ()).value  # type: ignore[no-any-return]

    def _aggregated(self, aggregate: Expr, aliases: Collection[int]) -> Expr:
        if not aggregate.refs.isdisjoint(aliases):
            message = f'An alias of the same SELECT cannot be used inside an aggregate: "{spelled(aggregate)}".'
            raise HeadraceError("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_AGGREGATE_FUNC", message)
        return self._aggregates.setdefault(aggregate.key, (column_for(aggregate), aggregate))[0].ref

    def _merge_sessions(self, *, has_sets: bool) -> None:
        at, *others = (at for at, key in enumerate(self._keys) if is_session(key))
        before, after = self._columns[:at], self._columns[at + 1 :]
        if others or has_sets:
            raise needs_spark("`session_window` beside another, or in grouping sets,")
        self._rows, whole = merged(self._rows, self._columns[at], (*before, *after))
        self._columns = (*before, whole, *after)

    def _expand(self, sets: list[set[int]]) -> None:
        """Each row comes once for each set, with NULL for the keys that the set leaves out."""
        masks = [reduce(lambda bits, key: 2 * bits + (key.key not in each), self._keys, 0) for each in sets]
        position, self._set_id = Column(new_id(), "", INT, False), Column(new_id(), "", LONG, False)
        listed = tuple((literal(at), literal(mask, LONG)) for at, mask in enumerate(masks))
        rows = o.Join(self._rows, o.Constants((position, self._set_id), listed))
        kept = (call("when", call("==", self._bit(at), literal(0, LONG)), c.ref) for at, c in enumerate(self._columns))
        self._rows, self._columns = o.computed(rows, kept)
        self._all_keys = (*self._columns, self._set_id, position)

    def _bit(self, position: int) -> Expr:
        assert self._set_id is not None
        return call("&", call("shiftright", self._set_id.ref, len(self._keys) - 1 - position), literal(1, LONG))

    def _grouping(self, part: Expr) -> Expr:
        if self._set_id is None:
            message = "grouping() and grouping_id() can be used only with GROUPING SETS, CUBE or ROLLUP."
            raise HeadraceError("UNSUPPORTED_GROUPING_EXPRESSION", message)
        keys, asked = [key.key for key in self._keys], [arg.key for arg in part.args]
        if part.op == "grouping_id" and asked in ([], keys):
            return self._set_id.ref
        if part.op == "grouping" and asked[0] in keys:
            return Call(self._scope.session, "cast", ()).cast(self._bit(keys.index(asked[0])), BYTE)
        message = f'"{spelled(part)}" does not match the columns that are grouped by.'
        raise HeadraceError(f"{part.op.upper()}_COLUMN_MISMATCH", message)

    def _ungrouped(self, column: Expr, fault: str) -> HeadraceError:
        if fault != "MISSING_AGGREGATION":
            return HeadraceError(fault, f"`{spelled(column)}` cannot be resolved: it is not grouped by.")
        if not self._keys:
            message = (
                f'The query aggregates, so "{spelled(column)}" needs a GROUP BY, or an aggregate such as any_value.'
            )
            return HeadraceError("MISSING_GROUP_BY", message)
        message = f'"{spelled(column)}" is neither grouped by nor aggregated. Group by it, or use any_value.'
        return HeadraceError(fault, message, {"expression": f'"{spelled(column)}"'})


def _check_key(key: Expr) -> None:
    if key.traits & AGGREGATE:
        raise HeadraceError("GROUP_BY_AGGREGATE", f'An aggregate cannot be grouped by: "{spelled(key)}".')
    if key.traits & (WINDOW | GENERATOR):
        message = f'A window function or a generator cannot be grouped by: "{spelled(key)}".'
        raise HeadraceError("UNSUPPORTED_EXPR_FOR_OPERATOR", message)
    if contains_type(key.type, t.VariantType):
        raise HeadraceError(
            "GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", f'A VARIANT cannot be grouped by: "{spelled(key)}".'
        )
