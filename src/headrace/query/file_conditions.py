"""What a query's conditions say about a table's stored values, in the terms that a file's bounds can answer."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from pyspark.sql import types as t

from headrace.analyzer.plan.expressions import NONDETERMINISTIC, PYTHON, SPARK_ONLY, Expr
from headrace.analyzer.volatility import volatile_name
from headrace.lake.skipping import ANY_ROW, NO_ROW, Between, Condition, IsNull, OneOf, all_of, among, any_of
from headrace.lake.statistics import above_prefix, comparable, kind_of
from headrace.plans.names import Name

#: The `op` of a condition of our own: its operand is among its `value`, an Arrow array in which NULL matches NULL.
AMONG = "among"
#: The same, where `value` has only the least and the greatest, and NULL if that matches.
WITHIN = "within"

_DAY = 86_400 * 10**6
_MOMENTS = {"date": _DAY, "timestamp": 1, "timestamp_ntz": 1}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!=", "<=>": "<=>"}
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_DIGITS: dict[type, int] = {t.ByteType: 3, t.ShortType: 5, t.IntegerType: 10, t.LongType: 19}
_MOST_EXCLUDED = 20
_PLAIN_MOMENT = re.compile(r"[12]\d{3}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{1,6})?)?", re.ASCII)
#: With the clock as its first operand, each of these goes back by less than a day as time goes on.
_FOLLOWING_CLOCK = ("cast", "date_add", "date_sub", "add_months", "time_add", "time_subtract")
_UNKNOWN = object()


class _Unreadable(Exception):
    """A part of a condition that bounds cannot answer."""


def is_repeatable(value: Expr) -> bool:
    """Whether computing it beforehand gives what the query will get, and has no effect."""
    return not value.traits & (NONDETERMINISTIC | PYTHON | SPARK_ONLY) and not any(map(_reads_clock, value.parts()))


def constants_in(conditions: Sequence[Expr], time_zone: str) -> list[Expr]:
    """Those that only an engine can compute."""

    def found(value: Expr) -> Iterator[Expr]:
        if value.op in ("and", "or", "not", "coalesce"):
            yield from (constant for arg in value.args for constant in found(arg))
        elif value.op in (*_MIRRORED, "in", "startswith") and any(_bare(arg).op == "column" for arg in value.args):
            yield from (arg for arg in value.args if arg.is_constant and _plain_value(arg, time_zone) is _UNKNOWN)

    constants = {constant.key: constant for condition in conditions for constant in found(condition)}.values()
    return [each for each in constants if kind_of(each.type) and (is_repeatable(each) or _follows_clock(each))]


class FileConditions:
    """`columns` has the table's by their ids, and `constants` the values of `constants_in` by their keys."""

    def __init__(self, columns: Mapping[int, str], constants: Mapping[int, Any], time_zone: str) -> None:
        self._columns, self._constants, self._time_zone = columns, constants, time_zone
        #: Whether everything so far was put without loosening it.
        self.is_exact = True

    def of(self, condition: Expr, holds: bool = True) -> Condition:
        """Every row for which the condition is true, or else false, meets the result."""
        op, args = condition.op, condition.args
        if op == "not":
            return self.of(args[0], not holds)
        if op in ("and", "or"):
            return (all_of if (op == "and") == holds else any_of)([self.of(arg, holds) for arg in args])
        if op == "coalesce" and len(args) == 2 and args[1].op == "literal" and args[1].value is False:
            return self.of(args[0]) if holds else any_of([self.of(args[0], False), self._null(args[0])])
        try:
            return self._simple(condition, holds)
        except _Unreadable:
            self.is_exact = False
            return ANY_ROW

    def _null(self, condition: Expr) -> Condition:
        """Every row for which the condition is NULL meets the result."""
        op, args = condition.op, condition.args
        if op in ("and", "or", "not"):
            return any_of(map(self._null, args))
        if op in ("isnull", "isnotnull", "<=>"):
            return NO_ROW
        with suppress(_Unreadable):
            operands = [arg for arg in args if not arg.is_constant] if op in (*_MIRRORED, "in") else [condition]
            if len(operands) == 1 and all(self._value(arg) is not None for arg in args if arg.is_constant):
                return IsNull(self._column(operands[0])[0])
        self.is_exact = False
        return ANY_ROW

    def _simple(self, condition: Expr, holds: bool) -> Condition:
        op, args = condition.op, condition.args
        match op:
            case "literal":
                return ANY_ROW if condition.value is holds else NO_ROW
            case "column" | "item":
                return self._compared(condition, "==", holds)
            case "isnull" | "isnotnull":
                path = self._column(args[0])[0]
                return IsNull(path) if (op == "isnull") == holds else Between(path)
            case "in" if holds and all(_is_fixed(arg) for arg in args[1:]):
                return self._one_of(args[0], [self._value(arg) for arg in args[1:]])
            case "in" if len(args) <= _MOST_EXCLUDED:
                parts = [self._comparison(args[0], "==" if holds else "!=", arg) for arg in args[1:]]
                return any_of(parts) if holds else all_of(parts)
            case "startswith" | "like" if holds and len(args) == 2 and args[0].type == t.StringType():
                if (prefix := self._value(args[1]) if _is_fixed(args[1]) else None) is None:
                    raise _Unreadable
                self.is_exact &= op != "like"
                prefix = re.split(r"[%_\\]", prefix)[0] if op == "like" else prefix
                return Between(self._column(args[0])[0], prefix, above_prefix(prefix), excludes_high=True)
            case "among" | "within":
                path, converted = self._column(args[0])
                if converted or not isinstance(found := among(path, condition.value.drop_null()), OneOf | Between):
                    raise _Unreadable
                if op == WITHIN and isinstance(found, OneOf) and found.values:
                    found = Between(path, found.values[0], found.values[-1])
                return any_of([found, *[IsNull(path)] * bool(condition.value.null_count)])
        if op not in _MIRRORED:
            raise _Unreadable
        operand, constant = args[::-1] if args[0].is_constant else args
        op = _MIRRORED[op] if args[0].is_constant else op
        if op != "<=>":
            return self._comparison(operand, op if holds else _NEGATED[op], constant)
        path = self._column(operand)[0]
        if self._value(constant) is None:
            return IsNull(path) if holds else Between(path)
        found = self._comparison(operand, "==" if holds else "!=", constant)
        return found if holds else any_of([found, IsNull(path)])

    def _comparison(self, operand: Expr, op: str, constant: Expr) -> Condition:
        if (value := self._value(constant)) is None:
            return NO_ROW
        if _is_fixed(constant):
            return self._compared(operand, op, value)
        # By the time that the query runs, the clock has moved on.
        if op not in ("==", ">", ">="):
            raise _Unreadable
        return self._compared(operand, ">=", value - _DAY // _MOMENTS[kind_of(constant.type) or ""])

    def _compared(self, operand: Expr, op: str, value: Any) -> Condition:
        if op == "!=":
            return any_of([self._compared(operand, "<", value), self._compared(operand, ">", value)])
        path, converted = self._column(operand)
        low, high = (value if op in ops else None for ops in (("==", ">", ">="), ("==", "<", "<=")))
        if not converted:
            return Between(path, low, high, op == ">", op == "<")
        return Between(path, None if low is None else converted(low, -1), None if high is None else converted(high, 1))

    def _one_of(self, operand: Expr, values: list[Any]) -> Condition:
        path, converted = self._column(operand)
        known = sorted({value for value in values if value is not None})
        return any_of([self._compared(operand, "==", each) for each in known]) if converted else OneOf(path, known)

    def _column(self, operand: Expr) -> tuple[Name, Callable[[int, int], int] | None]:
        """Its path. Under a cast between dates and timestamps, also the way from the cast's value to a stored bound."""
        if operand.op == "column" and operand.value.id in self._columns:
            self.is_exact &= kind_of(operand.type) != "float"
            return (self._columns[operand.value.id],), None
        if operand.op == "item" and operand.args[0].has(t.StructType) and (name := operand.args[1].text) is not None:
            return (*self._column(operand.args[0])[0], name), None
        if operand.op != "cast":
            raise _Unreadable
        path, converted = self._column(source := operand.args[0])
        if _keeps_values(source.type, operand.type):
            return path, converted
        given, stored = (_MOMENTS.get(kind_of(kind) or "") for kind in (operand.type, source.type))
        if converted or not given or not stored:
            raise _Unreadable
        self.is_exact = False
        # No time zone is a whole day from UTC, and a date lasts for another.
        return path, lambda value, outwards: (value * given + outwards * _DAY + given * (outwards > 0)) // stored

    def _value(self, constant: Expr) -> Any:
        if not constant.is_constant or (not kind_of(constant.type) and not constant.is_null):
            raise _Unreadable
        value = self._constants.get(constant.key, _plain_value(constant, self._time_zone))
        if value is _UNKNOWN or (isinstance(value, float) and not math.isfinite(value)):
            raise _Unreadable
        self.is_exact &= _is_fixed(constant)
        return value


def _bare(operand: Expr) -> Expr:
    while operand.op in ("cast", "item"):
        operand = operand.args[0]
    return operand


def _keeps_values(source: t.DataType, target: t.DataType) -> bool:
    """Whether the cast gives each value as it is."""
    if source == target or (source, target) == (t.FloatType(), t.DoubleType()):
        return True
    if target == t.DoubleType():
        return _DIGITS.get(type(source), 19) <= _DIGITS[t.IntegerType]
    if isinstance(source, t.IntegralType) and isinstance(target, t.IntegralType):
        return _DIGITS[type(source)] <= _DIGITS[type(target)]
    source = t.DecimalType(_DIGITS[type(source)]) if isinstance(source, t.IntegralType) else source
    if not (isinstance(source, t.DecimalType) and isinstance(target, t.DecimalType)):
        return False
    return source.scale <= target.scale and source.precision - source.scale <= target.precision - target.scale


def _plain_value(constant: Expr, time_zone: str) -> Any:
    """Spares the engine the most common constants."""
    if constant.op == "literal":
        return constant.value
    if constant.op != "cast":
        return _UNKNOWN
    source, kind = constant.args[0], kind_of(constant.type)
    if source.is_null or _keeps_values(source.type, constant.type):
        return _plain_value(source, time_zone)
    if _PLAIN_MOMENT.fullmatch(text := source.text or ""):
        with suppress(ValueError):
            if kind == "date":
                return comparable(date.fromisoformat(text))
            if kind == "timestamp_ntz" or (kind == "timestamp" and time_zone == "UTC"):
                return comparable(datetime.fromisoformat(text))
    return _UNKNOWN


def _reads_clock(part: Expr) -> bool:
    return part.op not in ("literal", "column") and bool(volatile_name(part.op, [arg.text for arg in part.args]))


def _is_fixed(constant: Expr) -> bool:
    return constant.op == "literal" or is_repeatable(constant)


def _follows_clock(constant: Expr) -> bool:
    """Whether it is a moment that a later run finds no earlier, but for a day."""
    if kind_of(constant.type) not in _MOMENTS:
        return False
    if not constant.args:
        return _reads_clock(constant)
    moving, *others = constant.args
    return constant.op in _FOLLOWING_CLOCK and all(map(is_repeatable, others)) and _follows_clock(moving)
