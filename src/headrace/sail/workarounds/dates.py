"""Dates and times."""

from __future__ import annotations

from decimal import Decimal

from pyspark.sql import types as t

from headrace.analyzer.plan.expressions import Expr, literal
from headrace.analyzer.types.kinds import (
    DATE,
    DOUBLE,
    FLOATING,
    LONG,
    STRING,
    TIMESTAMP,
    TIMESTAMP_NTZ,
)
from headrace.sail.build import (
    Rules,
    as_type,
    call,
    cast,
    failure,
    only_sails,
    shared,
)
from headrace.sail.workarounds import date_patterns, intervals

_TRUNC_UNITS = ("YEAR", "YYYY", "YY", "QUARTER", "MONTH", "MM", "MON", "WEEK")
_MICROS = 1_000_000
#: The units of `timestampadd` and `timestampdiff`.
MICROS_OF = {
    **{"MICROSECOND": 1, "MILLISECOND": 1000, "SECOND": _MICROS, "MINUTE": 60 * _MICROS, "HOUR": 3600 * _MICROS},
    **{"DAY": 86_400 * _MICROS, "WEEK": 7 * 86_400 * _MICROS},
}
MONTHS_OF = {"MONTH": 1, "QUARTER": 3, "YEAR": 12}


def _weekday(term: Expr) -> Expr:
    return call("pmod", call("+", call("dayofweek", *term.args), 5), 7)


def _truncated(term: Expr) -> Expr:
    """Sail counts in nanoseconds, which reach from 1677 to 2262. Open-ended rows often hold 9999-12-31."""
    unit = (term.args[0].text or "").upper()

    def truncated(moment: Expr) -> Expr:
        if (far := _start_of(unit, moment)) is None:
            return term.having(term.args[0], moment)
        is_near = call("<", call("abs", call("unix_seconds", moment)), 9_000_000_000)
        return call("coalesce", term.having(term.args[0], call("when", is_near, moment)), far)

    return shared(as_type(term.args[1], TIMESTAMP), truncated).known_as(TIMESTAMP)


def _start_of(unit: str, moment: Expr) -> Expr | None:
    if unit in (*_TRUNC_UNITS, "DAY", "DD"):
        day = cast(moment, DATE)
        return cast(_first_day(unit, day) if unit in _TRUNC_UNITS else day, TIMESTAMP)
    if unit not in ("HOUR", "MINUTE", "SECOND"):
        return None
    seconds = call("+", call("second", moment), call("*", call("minute", moment), 60 * (unit == "HOUR")))
    micros = call("unix_micros", moment)
    past = call("+", call("pmod", micros, _MICROS), call("*", cast(seconds, LONG), _MICROS * (unit != "SECOND")))
    return cast(call("timestamp_micros", call("-", micros, past)), TIMESTAMP)


def _first_day(unit: str, day: Expr) -> Expr:
    if unit == "QUARTER":
        return call("make_date", call("year", day), call("-", call("*", call("quarter", day), 3), 2), 1)
    if unit == "WEEK":
        return call("date_sub", day, _weekday(call("weekday", day)))
    return call("date_sub", day, call("-", call("dayofyear" if unit.startswith("Y") else "dayofmonth", day), 1))


def _trunc(term: Expr) -> Expr:
    """Any other unit, even DAY, gives NULL."""
    if term.args[1].text is None:
        day, written = as_type(term.args[0], DATE), call("upper", term.args[1])
        return call(
            "when", *(part for each in _TRUNC_UNITS for part in (call("==", written, each), _first_day(each, day)))
        )
    if (unit := term.args[1].text.upper()) not in _TRUNC_UNITS:
        return cast(literal(None), DATE)
    return shared(as_type(term.args[0], DATE), lambda day: _first_day(unit, day)).known_as(DATE)


def _from_count(term: Expr) -> Expr:
    """`timestamp_seconds` and `timestamp_millis`, in which Sail overflows unnoticed and rounds a fraction."""
    (count,), unit = term.args, _MICROS if term.op == "timestamp_seconds" else 1000
    if count.has(*FLOATING):
        return shared(cast(count, DOUBLE), _from_double)
    if count.has(t.ByteType, t.ShortType, t.IntegerType):
        return term
    scale = getattr(count.type, "scale", 0)

    def whole(micros: Expr) -> Expr:
        error = failure("ROUNDING_NECESSARY", cast(micros, STRING), " microseconds are no whole number.")
        overflow = failure("ARITHMETIC_OVERFLOW", cast(micros, STRING), " microseconds are too many for a timestamp.")
        faults = [call(">=", call("abs", micros), Decimal(2**63)), overflow]
        faults += [call("!=", micros, cast(micros, t.DecimalType(38, 0))), error] * (scale > 6)
        return call("when", *faults, micros)

    micros = call("*", cast(count, t.DecimalType(39 + scale, scale)), Decimal(unit))
    return call("timestamp_micros", cast(shared(micros, whole), LONG))


def _from_double(seconds: Expr) -> Expr:
    finite = call("when", call("<", call("abs", seconds), float("inf")), seconds)
    return call("timestamp_micros", cast(call("*", finite, float(_MICROS)), LONG))


def _difference(term: Expr) -> Expr:
    """Whole units. Sail counts the midnights between two moments, and months in UTC."""
    unit, start, end = term.args
    if unit.value in MICROS_OF:
        elapsed = call("-", call("unix_micros", end), call("unix_micros", start))
        return call("div", elapsed, literal(MICROS_OF[unit.value], LONG))
    elapsed = call("-", *(shared(moment, _place_in_calendar) for moment in (end, start)))
    return call("div", elapsed, literal(MONTHS_OF[unit.value] * 32 * MICROS_OF["DAY"], LONG))


def _place_in_calendar(moment: Expr) -> Expr:
    """In microseconds, as if each month had 32 days."""
    place = cast(call("year", moment), LONG)
    for field, count in (("month", 12), ("dayofmonth", 32), ("hour", 24), ("minute", 60), ("second", 60)):
        place = call("+", call("*", place, count), call(field, moment))
    return call("+", call("*", place, _MICROS), call("pmod", call("unix_micros", moment), _MICROS))


def _exact_second(term: Expr) -> Expr:
    micros = call("pmod", epoch_micros(term), 60 * _MICROS)
    return cast(call("*", cast(micros, t.DecimalType(8, 0)), Decimal("0.000001")), term.type)


def epoch_micros(term: Expr) -> Expr:
    (moment,) = term.args
    if moment.type == TIMESTAMP:
        return call("unix_micros", moment)
    return intervals.amount_of(only_sails("-", t.DayTimeIntervalType(), moment, literal(0, TIMESTAMP_NTZ)))


def _from_epoch_micros(term: Expr) -> Expr:
    if term.type == TIMESTAMP:
        return cast(call("timestamp_micros", *term.args), TIMESTAMP)
    return only_sails("+", term.type, literal(0, term.type), intervals.of_amount(term.args[0], t.DayTimeIntervalType()))


def _unix_seconds(term: Expr) -> Expr:
    """Sail rounds towards zero, also before 1970."""
    unit = _MICROS if term.op == "unix_seconds" else 1000
    return shared(
        call("unix_micros", *term.args), lambda micros: call("div", call("-", micros, call("pmod", micros, unit)), unit)
    )


RULES: Rules = [
    *date_patterns.RULES,
    ("timestampdiff", _difference),
    ("weekday", _weekday),
    ("exact_second", _exact_second),
    ("epoch_micros", epoch_micros),
    ("from_epoch_micros", _from_epoch_micros),
    ("wrapping_subtract", lambda term: call("-", *term.args)),
    ("floor_mod", lambda term: call("pmod", *term.args)),
    ("unix_seconds unix_millis", _unix_seconds),
    ("date_trunc", _truncated),
    ("trunc", _trunc),
    ("try_to_date", lambda term: cast(call("try_to_timestamp", *term.args), DATE)),
    # Sail gives these in UTC, whatever the zone of the session.
    ("timestamp_seconds timestamp_millis", lambda term: cast(_from_count(term), TIMESTAMP)),
    ("timestamp_micros", lambda term: cast(term, TIMESTAMP)),
]
