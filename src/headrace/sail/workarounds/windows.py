"""Window functions and frames that Sail gets wrong or lacks."""

from __future__ import annotations

from pyspark.sql import types as t

from headrace.analyzer.functions.collections import struct_of
from headrace.analyzer.plan.expressions import (
    AGGREGATE,
    WINDOW,
    Expr,
    WindowFrame,
    literal,
    over,
    sort_key,
    window_keys,
)
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import CONTAINERS, DATE, DOUBLE, FLOATING, LONG, TIMESTAMP
from headrace.plans.types import relaxed
from headrace.sail.build import Rule, call, cast, each, item
from headrace.sail.workarounds import dates, intervals, sliding_frames
from headrace.sail.workarounds.floats import plus_zero
from headrace.sail.workarounds.groups import hidden_key
from headrace.sail.workarounds.ordering import sort_keys

_DAY = 86_400_000_000
_WITHOUT_FRAME = ("row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile", "lag", "lead")
_SO_FAR = WindowFrame("rows", None, literal(0))
_FOLLOWING = WindowFrame("rows", literal(1), None)


def lowered(window: Expr, lower: Rule) -> Expr:
    """`lower` applies the workarounds for the function, which may make several of it."""
    function, (partition, order), frame = window.args[0], window_keys(window), window.value.frame
    partition = tuple(map(plus_zero, partition))
    order = sort_keys(order)
    if function.op in ("min_by", "max_by") and not function.args[2:] and frame and frame.lower:
        raise needs_spark(f"`{function.op}` over a frame whose start moves")
    if function.op in ("lag", "lead"):
        function, order, frame = _offset(function, order)
    if frame and frame.kind == "range" and any(bound and bound.value for bound in (frame.lower, frame.upper)):
        order, frame = _in_numbers(order[0], frame)
    # Sail cannot find the end of such a row's peers, which it looks for even where no frame is used.
    unused = _SO_FAR if any(key.has(*CONTAINERS, t.BinaryType) for key in order) else None
    if unused and function.op not in _WITHOUT_FRAME and (not frame or frame.kind == "range"):
        order = (sort_key(over(call("dense_rank"), partition, order, unused)),)
    function = sliding_frames.exact(lower(function), frame)
    if order and any(part.op == "collect_list" for part in function.parts()):
        order = (_irreversible(order[0]), *order[1:])

    def windowed(part: Expr) -> Expr | None:
        if not part.own & (AGGREGATE | WINDOW):
            return None
        if part.op in ("first", "last", "nth_value") and not part.args[-1].value:
            part = part.having(*part.args[:-1])
        if part.op == "collect_list" and _is_never_null(part.args[0]):
            return call("coalesce", over(part, partition, order, frame), call("array"))
        if part.op in ("collect_list", "collect_set") and frame and frame.lower:
            # Where a NULL leaves the frame, Sail loses count. In a struct it is a value like any other.
            boxes = over(call("collect_list", struct_of([("value", part.args[0])])), partition, order, frame)
            values = call("array_compact", each(boxes, lambda box: item(box, "value")))
            return call(
                "coalesce", call("array_distinct", values) if part.op == "collect_set" else values, call("array")
            )
        result = over(part, partition, order, unused if part.op in _WITHOUT_FRAME else frame)
        # Over a window, Sail keeps NULLs, and gives NULL for an empty frame.
        is_listed = part.op in ("collect_list", "collect_set")
        return call("coalesce", call("array_compact", result), call("array")) if is_listed else result

    return function.rewritten(windowed)


def _irreversible(key: Expr) -> Expr:
    """Sail reuses a sort that goes the opposite way by walking the frame backwards, which reverses a list."""
    value = hidden_key(key.args[0])
    return key.having(value if key.value[0] else hidden_key(value))


def _is_never_null(value: Expr) -> bool:
    return value.op == "coalesce" and value.args[-1].op == "literal" and not value.args[-1].is_null


def _offset(function: Expr, order: tuple[Expr, ...]) -> tuple[Expr, tuple[Expr, ...], WindowFrame | None]:
    value, offset, default, ignores_nulls = function.args
    steps = (offset.integer or 0) * (1 if function.op == "lead" else -1)
    if not ignores_nulls.value or not steps:
        if value.has(*CONTAINERS):  # Sail casts the default to the value's type, which must allow all that that does.
            value = cast(value, relaxed(value.type))
        op = "lead" if steps > 0 else "lag"
        if default.is_constant:
            return call(op, value, abs(steps), default), order, None
        # Sail takes only a constant default.
        is_outside = call("isnull", call(op, True, abs(steps), None))
        return call("when", is_outside, default, call(op, value, abs(steps), None)), order, None
    if steps < 0:
        order = tuple(sort_key(key.args[0], not key.value[0], not key.value[1]) for key in order)
    found = call("first", value, True) if abs(steps) == 1 else call("nth_value", value, abs(steps), True)
    return call("coalesce", found, default), order, _FOLLOWING


def _in_numbers(key: Expr, frame: WindowFrame) -> tuple[tuple[Expr], WindowFrame]:
    """A RANGE frame over a key and bounds of one type of number. Days are counted by the clock on the wall."""
    value, bounds = key.args[0], [bound for bound in (frame.lower, frame.upper) if bound and bound.value]
    if any(bound.has(t.YearMonthIntervalType) for bound in bounds) and not value.has(t.AnsiIntervalType):
        raise needs_spark("a RANGE frame of months or years")
    kind: t.DataType = LONG
    if value.has(t.AnsiIntervalType):
        value = intervals.amount_of(value)
    elif any(bound.has(t.DayTimeIntervalType) for bound in bounds):
        value = cast(value, TIMESTAMP) if value.type == DATE else value
        if value.type == TIMESTAMP and not any(bound.value % _DAY for bound in bounds):
            value = call("from_utc_timestamp", value, call("current_timezone"))
        value = dates.epoch_micros(call("epoch_micros", value))
    elif value.type == DATE:
        value = cast(call("unix_date", value), LONG)
    elif value.has(t.DecimalType):
        return (key,), frame
    else:
        kind = DOUBLE if value.has(*FLOATING) else LONG
        value = cast(value, kind)
    number = float if kind == DOUBLE else int
    lower, upper = (bound and literal(number(bound.value), kind) for bound in (frame.lower, frame.upper))
    return (key.having(value),), WindowFrame("range", lower, upper)
