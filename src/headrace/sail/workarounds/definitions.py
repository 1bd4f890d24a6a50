"""Functions by their definitions in terms of others, for the arguments that Sail's own do not take.

Unlike other workarounds, each is given a call whose operands have had none, and its result gets them afterwards.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from pyspark.sql import types as t

from headrace.analyzer.functions.table import apply, call, combined
from headrace.analyzer.plan.expressions import CastMode, Expr, Value, literal
from headrace.analyzer.types import casts
from headrace.analyzer.types.kinds import DATE, DOUBLE, FLOATING, INT, LONG, TIMESTAMP, TIMESTAMP_NTZ
from headrace.sail.build import SESSION, Rule, each, is_ansi, shared
from headrace.sail.workarounds import conditions
from headrace.sail.workarounds.dates import MICROS_OF, MONTHS_OF

#: The `value` of a call within a definition that Sail is to compute as it is.
_SAILS_OWN = "as it is"
_MICROS, _DAY = 1_000_000, 86_400
#: Sail's calendar ends a little later.
_LAST_YEAR = 260_000
_DATE_UNITS = (("YEAR", "YYYY", "YY"), ("QUARTER",), ("MONTH", "MM", "MON"), ("WEEK",))
_TIME_UNITS = (("DAY", "DD"), ("HOUR",), ("MINUTE",), ("SECOND",), ("MILLISECOND",), ("MICROSECOND",))
_SHA2_BITS = (0, 224, 256, 384, 512)


def _spark(name: str, *args: Value) -> Expr:
    return apply(SESSION.get(), name, *args)


def _cast(value: Expr, to: t.DataType) -> Expr:
    return value if value.type == to else casts.cast(value, to, CastMode(is_ansi()))


def _with_shared(values: Sequence[Expr], body: Callable[..., Expr]) -> Expr:
    if not values:
        return body()
    return shared(values[0], lambda first: _with_shared(values[1:], lambda *others: body(first, *others)))


def _within(value: Expr, low: Value, high: Value) -> Expr:
    return _spark("between", value, low, high)


def _if_valid(term: Expr, parts: Sequence[Expr], tests: Sequence[Expr], result: Expr) -> Expr:
    """A date or a timestamp of these parts, of which the first three are the year, the month and the day."""
    year, month, day = parts[:3]
    is_strict = is_ansi() and not term.op.startswith("try_")
    message = _spark("concat", f"`{term.op}` cannot make anything of ", _spark("concat_ws", ", ", *parts), ".")
    invalid = call("raise_condition", "DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION", message, year)
    far = call("raise_condition", "NOT_SUPPORTED", f"The embedded engine has no years past {_LAST_YEAR}.", year)
    nothing = literal(None, term.type)
    return call(
        "when",
        *(combined("or", [call("isnull", part) for part in parts]), nothing),
        call("not", combined("and", [_is_day(year, month, day), *tests])),
        invalid if is_strict else nothing,
        *(_within(year, -_LAST_YEAR, _LAST_YEAR), result),
        far,
    ).known_as(term.type)


def _is_day(year: Expr, month: Expr, day: Expr) -> Expr:
    is_leap = _spark("==", _spark("%", year, _spark("if", _spark("==", _spark("%", year, 100), 0), 400, 4)), 0)
    days = call("when", _spark("==", month, 2), _spark("if", is_leap, 29, 28), _spark("in", month, 4, 6, 9, 11), 30, 31)
    return call("and", _within(month, 1, 12), _within(day, 1, days))


def _valid_date(year: Expr, month: Expr, day: Expr) -> Expr:
    """Sail computes constants while it plans, also in a branch that is not taken."""
    if year.is_constant and month.is_constant and day.is_constant:
        month = call("when", _is_day(year, month, day), month)
    return call("make_date", year, month, day, value=_SAILS_OWN)


def _make_date(term: Expr) -> Expr:
    """Sail's fails on a day that does not exist, in any mode."""
    if term.value == _SAILS_OWN:
        return term
    return _with_shared(term.args, lambda *parts: _if_valid(term, parts, (), _valid_date(*parts)))


def _make_timestamp(term: Expr) -> Expr:
    def made(*parts: Expr) -> Expr:
        hour, minute, second, *zone = parts[3:]
        days = _cast(call("unix_date", _valid_date(*parts[:3])), LONG)
        minutes = _spark("+", _spark("*", _spark("+", _spark("*", days, 24), hour), 60), minute)
        micros = _spark("+", _spark("*", minutes, 60 * _MICROS), _cast(_spark("*", second, _MICROS), LONG))
        on_wall = call("from_epoch_micros", micros)
        result = call("to_utc_timestamp", on_wall, *zone) if zone else _cast(on_wall.known_as(TIMESTAMP_NTZ), term.type)
        return _if_valid(term, parts, [_within(hour, 0, 23), _within(minute, 0, 59), _within(second, 0, 60)], result)

    return _with_shared(term.args, made) if len(term.args) >= 6 else term


def _months_between(term: Expr) -> Expr:
    """Sail's reaches only from 1677 to 2262."""

    def months(end: Expr, start: Expr, rounds: Expr, last: Expr, first: Expr) -> Expr:
        def difference(field: str) -> Expr:
            return call("wrapping_subtract", *(_cast(call(field, day), LONG) for day in (last, first)))

        def seconds(moment: Expr, day: Expr) -> Expr:
            if moment.type == DATE:
                return literal(0, LONG)
            return call("wrapping_subtract", call("unix_seconds", moment), call("unix_seconds", _cast(day, TIMESTAMP)))

        def plus(count: Expr, unit: float, more: Expr) -> Expr:
            return _spark("+", _spark("*", _cast(count, DOUBLE), unit), _cast(more, DOUBLE))

        def exact(days: Expr) -> Expr:
            rest = plus(days, _DAY, call("wrapping_subtract", seconds(end, last), seconds(start, first)))
            at_ends = combined("and", [call("==", call("last_day", day), day) for day in (last, first)])
            is_whole = call("or", call("==", days, literal(0, LONG)), at_ends)
            fraction = call("when", is_whole, 0.0, _spark("/", rest, 31 * _DAY))
            return _spark("+", plus(difference("year"), 12, difference("month")), fraction)

        value = shared(difference("dayofmonth"), exact)
        return shared(value, lambda known: call("when", rounds, _rounded(known), call("not", rounds), known))

    # A date need not become a timestamp, only to become a date again.
    moments = (at.args[0] if at.op == "cast" and at.args[0].type == DATE else at for at in term.args[:2])
    return _with_shared(
        [*moments, term.args[2]],
        lambda *given: _with_shared([_cast(at, DATE) for at in given[:2]], lambda *days: months(*given, *days)),
    )


def _rounded(months: Expr) -> Expr:
    return _spark("/", _spark("floor", _spark("+", _spark("*", months, 1e8), 0.5)), 1e8)


def _truncated(term: Expr) -> Expr:
    """Sail takes only a literal unit, and fails on one that it does not know."""
    is_date = term.op == "trunc"
    unit, moment = term.args[::-1] if is_date else term.args
    known = _DATE_UNITS if is_date else _DATE_UNITS + _TIME_UNITS

    def to(name: str, value: Expr) -> Expr:
        return term.having(*((value, literal(name)) if is_date else (literal(name), value)))

    if not is_date and (step := {"MILLISECOND": 1000, "MICROSECOND": 1}.get((unit.text or "").upper())):
        micros = call("unix_micros", moment)
        return call("from_epoch_micros", shared(micros, lambda n: _spark("-", n, _spark("pmod", n, step))))
    if unit.op == "literal":
        return term if any((unit.text or "").upper() in names for names in known) else literal(None, term.type)

    def chosen(word: Expr, value: Expr) -> Expr:
        return call("when", *(part for names in known for part in (call("in", word, *names), to(names[0], value))))

    return _with_shared([call("upper", unit), moment], chosen)


def _added_on_wall(term: Expr) -> Expr:
    """Sail would put a TIMESTAMP_NTZ into the session's zone."""
    unit, count, moment = term.args
    if moment.type != TIMESTAMP_NTZ:
        return term
    if unit.value in MONTHS_OF:
        return call("time_add", moment, _spark("make_ym_interval", 0, _spark("*", count, MONTHS_OF[unit.value])))
    micros = _spark("+", call("epoch_micros", moment), _spark("*", count, MICROS_OF[unit.value]))
    return call("from_epoch_micros", micros).known_as(TIMESTAMP_NTZ)


def _unix_timestamp(term: Expr) -> Expr:
    """Of a text before 1970, Spark cuts off a fraction of a second, where Sail rounds down."""
    if "S" not in (term.args[1].text or ""):
        return term
    return _spark("div", call("unix_micros", call("to_timestamp", *term.args)), _MICROS)


def _sha2(term: Expr) -> Expr:
    """Sail takes only a literal length that it knows."""
    if (bits := term.args[1]).op == "literal":
        return term if bits.value in _SHA2_BITS else literal(None, term.type)

    def chosen(known: Expr, length: Expr) -> Expr:
        return call("when", *(part for n in _SHA2_BITS for part in (call("==", length, n), call("sha2", known, n))))

    return _with_shared(term.args, chosen)


def _regexp_instr(term: Expr) -> Expr:
    """Spark passes over the group, unless it is NULL."""
    if not (group := term.args[2]).nullable:
        return term
    return call("when", call("isnotnull", group), term.having(*term.args[:2], literal(0)))


def _pmod(term: Expr) -> Expr:
    """Sail's gives NaN for a zero, and overflows with a large negative divisor."""
    if not term.has(t.IntegralType, *FLOATING) or (term.args[1].op == "literal" and (term.args[1].value or 0) > 0):
        return term

    def positive(rest: Expr, divisor: Expr) -> Expr:
        if term.has(*FLOATING):
            total = call("+", rest, divisor)
        else:
            wide = LONG if term.type == LONG else INT
            opposite = call("wrapping_subtract", literal(0, wide), _cast(divisor, wide)).known_as(wide)
            total, divisor = call("wrapping_subtract", _cast(rest, wide), opposite).known_as(wide), _cast(divisor, wide)
        return call("when", _spark("<", rest, 0), _cast(call("%", total, divisor), term.type), rest)

    return shared(term.args[1], lambda by: shared(call("%", term.args[0], by), lambda rest: positive(rest, by)))


def _str_to_map(term: Expr) -> Expr:
    """The separators are Java's regular expressions."""
    text, between, within = term.args
    if all(re.fullmatch(r"[\w\s,;:=&#@/-]+", separator.text or "") for separator in (between, within)):
        return term

    def made(pairs: Expr, separator: Expr) -> Expr:
        def part(at: int) -> Expr:
            return each(pairs, lambda pair: call("get", call("split", pair, separator, 2), at))

        return call("when", call("isnotnull", separator), call("map_from_arrays", part(0), part(1)))

    return _with_shared([call("split", text, between, -1), within], made)


DEFINITIONS: dict[str, Rule] = {
    "nullif": conditions.nullif_as_when,
    "make_date": _make_date,
    **{f"{a}make_timestamp{b}": _make_timestamp for a in ("", "try_") for b in ("", "_ltz", "_ntz")},
    "months_between": _months_between,
    **dict.fromkeys(("trunc", "date_trunc"), _truncated),
    "timestampadd": _added_on_wall,
    "unix_timestamp": _unix_timestamp,
    "sha2": _sha2,
    "regexp_instr": _regexp_instr,
    "pmod": _pmod,
    "str_to_map": _str_to_map,
}
