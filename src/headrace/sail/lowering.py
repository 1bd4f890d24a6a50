"""Applies the workarounds to an expression, operands first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache

from pyspark.sql import types as t

from headrace.analyzer.plan.expressions import AGGREGATE, CAN_FAIL, SPARK_ONLY, WINDOW, Expr
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.collations import COLLATED
from headrace.plans.collations import with_collation
from headrace.sail.build import SESSION, Rule, cast
from headrace.sail.workarounds import (
    aggregates,
    avro_values,
    binaries,
    casts,
    collations,
    collections,
    comparisons,
    conditions,
    csv_schemas,
    csv_values,
    dates,
    decimals,
    far_summers,
    floats,
    integers,
    intervals,
    json_structs,
    json_values,
    legacy_dates,
    null_arguments,
    numbers,
    ordering,
    patterns,
    python_functions,
    sketches,
    statistics,
    strings,
    variants,
    wall_clock,
    windows,
    xml_values,
    zones,
)
from headrace.sail.workarounds.definitions import DEFINITIONS

#: In the order in which they apply to one call. One that gives another operation ends the list.
_RULES = (
    *conditions.RULES,
    *json_values.BEFORE_CASTS,
    *variants.RULES,
    *casts.RULES,
    *intervals.RULES,
    *decimals.RULES,
    *integers.RULES,
    *floats.RULES,
    *comparisons.RULES,
    *aggregates.RULES,
    *zones.RULES,
    *dates.RULES,
    *patterns.RULES,
    *strings.RULES,
    *collections.RULES,
    *json_values.RULES,
    *json_structs.RULES,
    *csv_values.RULES,
    *ordering.RULES,
    *numbers.RULES,
    *statistics.RULES,
    *null_arguments.RULES,
    *csv_schemas.RULES,
    *xml_values.RULES,
    *avro_values.RULES,
    *binaries.RULES,
    *sketches.RULES,
    *collations.RULES,
    *python_functions.RULES,
)
#: Sail gives these the type of number that Spark does. The result of any other function is cast to it.
_TYPED_ALIKE = frozenset(
    {"literal", "column", "variable", "cast", "try_cast", "lambda", "let", "item", "python", "sort", "when"}
    | {"+", "-", "*", "/", "coalesce", "count", "min", "max", "sum", "first", "last", "lag", "lead"}
)


class Lowering:
    """`stored` has the ids of the columns that come from files as they are."""

    def __init__(self, stored: Container[int]) -> None:
        session = SESSION.get()
        self._rules = _rules(session.time_zone, session.setting(legacy_dates.POLICY) == "legacy")
        self._stored = stored

    def __call__(self, value: Expr) -> Expr:
        if value.own & SPARK_ONLY:
            raise needs_spark(f"this call of `{value.op}`")
        if value.op == COLLATED:
            return self(value.args[0]).known_as(with_collation(value.type))
        if not value.args:
            return value if value.op in ("column", "variable", "literal") else self._call(value, value)
        if value.op in DEFINITIONS and (spelled_out := DEFINITIONS[value.op](value)) is not value:
            return self(spelled_out)
        if value.op in ("when", "coalesce", "and", "or") and value.traits & CAN_FAIL:
            value = conditions.with_failures_deferred(value)
        if value.op == "over":
            function, *keys = value.args
            lowered = value.having(function.having(*map(self, function.args)), *map(self, keys))
            return windows.lowered(lowered, lambda call: self._call(call, call))
        node = value.having(*[self(arg) for arg in value.args])
        if value.op in comparisons.OPERATIONS:
            node = comparisons.with_casts_kept(node, self._stored)
        elif value.op == "item":
            return collections.field(node, self._stored)
        elif value.op in far_summers.OPERATIONS:
            return far_summers.refused(node, lambda call: self._call(call, value))
        return self._call(node, value)

    def _call(self, node: Expr, original: Expr) -> Expr:
        for rule in self._rules.get(op := node.op, ()):
            if (node := rule(node)).op != op:
                break
        if node.op not in _TYPED_ALIKE and original.has(t.NumericType):
            node = cast(node, original.type, "try_cast")
        # What a workaround builds can fail only where the call itself can.
        own = node.own & ~CAN_FAIL | original.own & CAN_FAIL if not node.own & (AGGREGATE | WINDOW) else node.own
        return Expr(node.op, node.args, node.value, original.type, original.nullable, own)


@lru_cache(maxsize=16)
def _rules(zone: str, is_legacy: bool) -> Mapping[str, Sequence[Rule]]:
    by_operation = defaultdict(list)
    for operations, rule in (*wall_clock.rules_for(zone), *(legacy_dates.RULES if is_legacy else ()), *_RULES):
        for operation in operations.split():
            by_operation[operation].append(rule)
    return dict(by_operation)
