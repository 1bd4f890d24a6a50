"""The analyzer's own operations, in terms of Spark's functions. All others are Spark's already."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal

from pyspark.sql import types as t

from headrace.analyzer.functions.documents import in_any_case, path_of
from headrace.analyzer.plan.expressions import WINDOW, CastMode, Expr, Over, WindowFrame, literal, written
from headrace.analyzer.types.collations import COLLATED
from headrace.analyzer.types.kinds import DAY_TIME, LONG, TIMESTAMP_NTZ
from headrace.errors import unsupported
from headrace.plans.collations import LOWER_CASE
from headrace.plans.types import type_sql

_RENAMED = {
    **{"time_add": "+", "time_subtract": "-", "time_difference": "-", "wrapping_subtract": "-", "floor_mod": "pmod"},
    **{"array_item": "item", "<<": "shiftleft", ">>": "shiftright", ">>>": "shiftrightunsigned"},
}
_MONTHS, _SECONDS = t.YearMonthIntervalType(1, 1), t.DayTimeIntervalType(3, 3)
_EPOCH = literal(0, TIMESTAMP_NTZ)


def for_spark(value: Expr) -> Expr:
    """The result is only fit to be written out: its calls have no types."""
    if not value.args:  # Spark Connect's literal of an interval has no fields, such as DAY TO HOUR.
        return _cast(value, value.type) if value.has(t.AnsiIntervalType) and value.op == "literal" else value
    value = value.having(*map(for_spark, value.args))
    if value.op in _RENAMED:
        return Expr(_RENAMED[value.op], value.args, type=value.type)
    return _RULES[value.op](value) if value.op in _RULES else value


def _cast(value: Expr, to: t.DataType) -> Expr:
    return Expr("cast", (value,), CastMode(True), to)


def _in_its_mode(cast: Expr) -> Expr:
    return cast if cast.value.is_ansi else Expr("legacy_cast", cast.args, type=cast.type)


def _interval_amount(span: Expr) -> Expr:
    if span.has(t.YearMonthIntervalType):
        return _cast(_cast(span, _MONTHS), LONG)
    seconds = _cast(_cast(span, _SECONDS), t.DecimalType(19, 6))
    return _cast(written("*", seconds, Decimal(1_000_000)), LONG)


def _interval_of(amount: Expr, kind: t.DataType) -> Expr:
    return written("*", literal(1, kind), amount)


def _epoch_micros(call: Expr) -> Expr:
    (moment,) = call.args
    return (
        _interval_amount(written("-", moment, _EPOCH))
        if moment.type == TIMESTAMP_NTZ
        else written("unix_micros", moment)
    )


def _from_epoch_micros(call: Expr) -> Expr:
    if call.type == TIMESTAMP_NTZ:
        return written("+", _EPOCH, _interval_of(call.args[0], DAY_TIME))
    return written("timestamp_micros", *call.args)


def _path_in_text(call: Expr) -> Expr:
    (document,), path = call.args, path_of(call.value)
    if "[*]" in path:
        raise unsupported("`[*]` in a `:` path of a stream that keeps state, on Spark", "Use from_json.")
    respelled = document
    for pattern, key in in_any_case(call.value):
        respelled = written("regexp_replace", respelled, pattern, key)
    return written("coalesce", *(written("get_json_object", each, path) for each in (document, respelled)))


def _window(call: Expr) -> Expr:
    """A rank or an offset brings its own frame."""
    (function, *keys), frame = call.args, call.value.frame
    if function.own & WINDOW and function.op != "nth_value":
        frame = None
    elif function.op == "percentile_cont":
        value, share, is_ascending = function.args
        function = written("percentile", value, share if is_ascending.value else 1 - share.value)
    if frame:
        lower, upper = (for_spark(bound) if bound and bound.value else bound for bound in (frame.lower, frame.upper))
        frame = WindowFrame(frame.kind, lower, upper)
    return Expr("over", (function, *keys), Over(call.value.partition_count, frame), call.type)


def _in_lower_case(call: Expr) -> Expr:
    args = (_cast(arg, t.StringType(LOWER_CASE)) if arg.has(t.StringType) else arg for arg in call.args)
    return _cast(written(call.value, *args), call.type)


def _typed_path(call: Expr) -> Expr:
    return call.having(*call.args, literal(type_sql(call.type)))


_RULES: dict[str, Callable[[Expr], Expr]] = {
    "cast": _in_its_mode,
    "over": _window,
    COLLATED: lambda call: _cast(call.args[0], call.type),
    "icu_sort_key": lambda call: _cast(call.args[0], t.StringType(call.args[1].value)),
    "in_lower_case": _in_lower_case,
    "!=": lambda call: written("not", written("==", *call.args)),
    ":": _path_in_text,
    "variant_get": _typed_path,
    "try_variant_get": _typed_path,
    "interval_amount": lambda call: _interval_amount(call.args[0]),
    "interval_of": lambda call: _cast(_interval_of(call.args[0], call.type), call.type),
    "epoch_micros": _epoch_micros,
    "from_epoch_micros": _from_epoch_micros,
    "exact_second": lambda call: written("date_part", "second", *call.args),
    "raise_condition": lambda call: written("raise_error", f"[{call.args[0].value}] {call.args[1].value}"),
}
