"""Event time: how far it has come, and which rows it has passed."""

from __future__ import annotations

from decimal import Decimal, InvalidOperation

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Expression, Relation

from headrace.errors import HeadraceError
from headrace.plans import expressions as e
from headrace.plans import relations, walk
from headrace.plans.names import split_name
from headrace.query.execute import collect, schema_of
from headrace.streams.stateful.state import State

_TIMESTAMPS = (t.TimestampType, t.TimestampNTZType)
_DAY = 86_400 * 10**6
#: As Spark counts a delay, a month has 31 days.
_MICROSECONDS = {
    **{"microsecond": 1, "millisecond": 10**3, "second": 10**6, "minute": 60 * 10**6, "hour": 3600 * 10**6},
    **{"day": _DAY, "week": 7 * _DAY, "month": 31 * _DAY, "year": 372 * _DAY},
}


def milliseconds_in(interval: str) -> int:
    """Of text such as `1 hour 30 minutes`."""
    words = interval.lower().replace("'", " ").strip().removeprefix("interval").split()
    try:
        pairs = zip(words[::2], words[1::2], strict=True)
        total = int(sum(Decimal(count) * _MICROSECONDS[unit.removesuffix("s")] for count, unit in pairs)) // 1000
    except (KeyError, ValueError, OverflowError, InvalidOperation):
        total = -1
    if total < 0 or not words:
        message = f"'{interval}' is not a length of time such as '10 minutes'."
        raise HeadraceError("CANNOT_PARSE_INTERVAL", message, {"intervalString": interval})
    return total


def observe(node: Relation, state: State, *, is_used: bool) -> None:
    """Takes the watermark operator out of the plan."""
    watermark = node.with_watermark
    delay, time = milliseconds_in(watermark.delay_threshold), e.column(*split_name(watermark.event_time))
    found = schema_of(relations.select(watermark.input, [time]), state.context)[0].dataType
    if not isinstance(found.fields[-1].dataType if isinstance(found, t.StructType) else found, _TIMESTAMPS):
        message = f"The watermark's column {watermark.event_time} is a {found.simpleString()}. Cast it to a timestamp."
        raise HeadraceError("EVENT_TIME_IS_NOT_ON_TIMESTAMP_TYPE", message, {"eventName": watermark.event_time})
    if is_used:
        latest = relations.aggregate(watermark.input, [], [e.call("max", microseconds_of(time, found))])
        microseconds = collect(latest, state.context)[0][0].as_py()
        state.note_watermark(None if microseconds is None else microseconds // 1000 - delay)
    walk.replace(node, relations.where(watermark.input, e.literal(True)))


def microseconds_of(time: Expression, data_type: t.DataType) -> Expression:
    """A window counts by its end."""
    moment = e.field_of(time, "end") if isinstance(data_type, t.StructType) else time
    return e.call("unix_micros", e.cast(moment, t.TimestampType()))


def is_passed(microseconds: Expression, watermark: int) -> Expression:
    """Never NULL: a row without a time is never passed."""
    return e.call("coalesce", e.call("<=", microseconds, e.literal(watermark * 1000)), e.literal(False))


def not_passed(rows: Relation, microseconds: Expression, watermark: int) -> Relation:
    return relations.where(rows, e.call("not", is_passed(microseconds, watermark))) if watermark else rows
