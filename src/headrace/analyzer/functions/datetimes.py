"""Functions of dates, timestamps and intervals."""

from __future__ import annotations

from decimal import Decimal

from pyspark.sql import types as t

from headrace.analyzer.functions.table import ANY, Args, Call, call, define, wrong_count
from headrace.analyzer.naming import spelled
from headrace.analyzer.plan.expressions import Expr, literal
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import (
    BOOLEAN,
    BYTE,
    CALENDAR,
    DATE,
    DATETIME_TYPES,
    DAY_TIME,
    DOUBLE,
    INT,
    LONG,
    STRING,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    TIMESTAMPS,
    YEAR_MONTH,
    shown,
)
from headrace.errors import HeadraceError

#: The setting that holds the moment at which a test has stopped the clock, in ISO form with its offset.
STOPPED_AT = "headrace.clock"
#: Those whose first of three arguments is a bare unit, such as DAY.
WITH_UNIT = ("datediff", "date_diff", "dateadd", "date_add", "timestampadd", "timestampdiff", "timediff")

_MOMENT = (TIMESTAMP, TIMESTAMP_NTZ)
_SECONDS = t.DecimalType(16, 6)
_PARTS = [INT] * 5 + [_SECONDS]
_NO_SECONDS = Decimal("0.000000")
_EPOCH, _DAY = "1970-01-01 00:00:00", 86_400_000_000
_PATTERN = "yyyy-MM-dd HH:mm:ss"
_UNITS = ("YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND")
_FIELDS = {
    spelling: spellings.split()[0]
    for spellings in (
        *("year y years yr yrs", "yearofweek", "quarter qtr", "month mon mons months", "week w weeks", "day d days"),
        *("dayofweek dow", "dayofweek_iso dow_iso", "doy", "hour h hours hr hrs", "minute m min mins minutes"),
        "second s sec seconds secs",
    )
    for spelling in spellings.split()
}
#: By field: the amount of an interval that is one, how many there are before the next field, and its type.
_IN_INTERVALS: dict[tuple[type[t.DataType], str], tuple[int, int, t.DataType]] = {
    (t.YearMonthIntervalType, "year"): (12, 0, INT),
    (t.YearMonthIntervalType, "month"): (1, 12, BYTE),
    (t.DayTimeIntervalType, "day"): (86_400_000_000, 0, INT),
    (t.DayTimeIntervalType, "hour"): (3_600_000_000, 24, BYTE),
    (t.DayTimeIntervalType, "minute"): (60_000_000, 60, BYTE),
}


def _clock(site: Call) -> Args | Expr:
    if not (moment := site.session.setting(STOPPED_AT)):
        return site.args
    kind = {"current_date": DATE, "curdate": DATE, "localtimestamp": TIMESTAMP_NTZ}.get(site.name, TIMESTAMP)
    return site.cast(site.cast(literal(moment.upper()), TIMESTAMP), kind).known_as(kind, False)


def _with_unit(site: Call) -> Expr:
    unit, is_sum = (site.args[0].text or "").upper(), "add" in site.name
    if unit not in _UNITS and not (is_sum and unit == "DAYOFYEAR"):
        message = f"`{site.name}` takes one of the units {', '.join(_UNITS)}, not {spelled(site.args[0])}."
        raise HeadraceError("INVALID_PARAMETER_VALUE.DATETIME_UNIT", message)
    last = site.taken(2, _MOMENT)
    if is_sum:
        result = call("timestampadd", "DAY" if unit == "DAYOFYEAR" else unit, site.taken(1, LONG), last)
    else:
        result = call("timestampdiff", unit, site.taken(1, TIMESTAMP), site.cast(last, TIMESTAMP))
    return site.named(result, Expr(result.op, tuple(site.args)))


def _date_add(site: Call) -> Args | Expr:
    if len(site.args) == 3:
        return _with_unit(site)
    if not site.args[1].has(t.ByteType, t.ShortType, t.IntegerType, t.StringType, t.NullType):
        raise site.wrong_type(1, "INT or SMALLINT or TINYINT")
    if site.args[1].type == STRING and not site.is_ansi and not site.args[1].is_constant:
        raise site.wrong_type(1, "INT or SMALLINT or TINYINT")
    return [site.taken(0, DATE), site.taken(1, INT)]


def _date_diff(site: Call) -> Args | Expr:
    return _with_unit(site) if len(site.args) == 3 else [site.taken(0, DATE), site.taken(1, DATE)]


def _date_part(site: Call) -> Expr:
    written, source = site.args
    if written.is_null:
        return literal(None, DOUBLE)
    field = _FIELDS.get((written.text or "").lower(), "")
    if source.has(t.CalendarIntervalType):
        raise needs_spark("a field of an interval of both months and days")
    result = _of_interval(site, field, source) if source.has(t.AnsiIntervalType) else _of_moment(site, field, source)
    if result is None:
        message = f'Cannot extract `{written.text}` from "{spelled(source)}".'
        raise HeadraceError("INVALID_EXTRACT_FIELD", message)
    return (
        result
        if site.name == "date_part"
        else site.named(result, f"{site.name}({written.text} FROM {spelled(source)})")
    )


def _of_moment(site: Call, field: str, source: Expr) -> Expr | None:
    match field:
        case "second":
            return call("exact_second", site.taken(1, _MOMENT))
        case "dayofweek_iso":
            return site.apply("+", site.apply("weekday", source), 1)
        case "yearofweek":
            to_thursday = site.apply("-", 3, site.apply("weekday", source))
            return site.apply("year", site.apply("date_add", source, to_thursday))
    return site.apply({"week": "weekofyear", "doy": "dayofyear"}.get(field, field), source) if field else None


def _of_interval(site: Call, field: str, source: Expr) -> Expr | None:
    amount = call("interval_amount", source)
    if field == "second" and source.has(t.DayTimeIntervalType):
        micros = site.cast(site.apply("%", amount, 60_000_000), t.DecimalType(8, 0))
        return site.cast(site.apply("/", micros, 1_000_000), t.DecimalType(8, 6))
    if (found := _IN_INTERVALS.get((type(source.type), field))) is None:
        return None
    unit, cycle, kind = found
    count = site.apply("div", amount, unit)
    return site.cast(site.apply("%", count, cycle) if cycle else count, kind)


def _parsed(site: Call) -> Args | Expr:
    """Without a pattern, or for a value that is no text, it is a cast."""
    value, is_tried = site.args[0], site.name.startswith("try_")
    to = DATE if site.name.endswith("date") else TIMESTAMP_NTZ if site.name.endswith("ntz") else TIMESTAMP
    if len(site.args) == 2 and value.has(*DATETIME_TYPES):
        return site.cast(_same_count(site, value, TIMESTAMP if to == DATE else to), to).known_as(to, True)
    if len(site.args) == 1:
        is_seconds = value.has(t.NumericType) and to == TIMESTAMP
        value = value if is_seconds else site.taken(0, (STRING, *DATETIME_TYPES))
        result = site.written_cast(value, to, "try_cast" if is_tried else "cast")
        return result.known_as(to, True)
    return [site.taken(0, STRING), site.args[1]]


def _same_count(site: Call, moment: Expr, to: t.DataType) -> Expr:
    """Where Spark expects text, it takes a timestamp's microseconds as they are, with or without a zone."""
    moment = site.cast(moment, TIMESTAMP) if moment.type == DATE else moment
    return moment if moment.type == to else call("from_epoch_micros", call("epoch_micros", moment)).known_as(to)


def _unix_timestamp(site: Call) -> Args | Expr:
    if not site.args:
        if site.name != "unix_timestamp":
            raise wrong_count(site.name, "1 to 2", 0)
        result = site.apply(site.name, site.apply("current_timestamp"))
        return site.named(result, result.shown or result)
    pattern = site.args[1] if site.args[1:] else literal(_PATTERN)
    written = Expr(site.name, (site.args[0], pattern))
    if site.args[0].has(*DATETIME_TYPES):
        micros = call("unix_micros", _same_count(site, site.args[0], TIMESTAMP))
        return site.named(site.apply("div", micros, 1_000_000).known_as(LONG, micros.nullable), written)
    return site.named(call("unix_timestamp", site.args[0], pattern), written)


def _convert_timezone(site: Call) -> Expr:
    zones = [site.taken(at, STRING) for at in range(len(site.args) - 1)]
    result = call(
        site.name, *[call("current_timezone")] * (len(zones) == 1), *zones, site.taken(len(zones), TIMESTAMP_NTZ)
    )
    return site.named(result, Expr(site.name, result.args))


def _make_timestamp(site: Call) -> Args | Expr:
    """From its fields and perhaps a zone, or from a date and perhaps a TIME."""
    if len(site.args) == 1 and site.name.endswith("timestamp"):
        return site.cast(site.taken(0, DATE), TIMESTAMP)
    if len(site.args) <= 3 and site.args[1:]:
        if site.taken(0, DATE) and site.args[1].is_null:
            return literal(None, TIMESTAMP_NTZ if site.name.endswith("ntz") else TIMESTAMP)
        raise needs_spark(f"`{site.name}` of a date and a TIME")
    if len(site.args) < len(_PARTS):
        raise wrong_count(site.name, "2 or 6", len(site.args))
    args = [site.taken(at, kind) for at, kind in zip(range(len(site.args)), (*_PARTS, STRING), strict=False)]
    if site.name == "try_make_timestamp":
        return site.named(call(site.name, *args), Expr(site.name, tuple(args[: len(_PARTS)])))
    return args


def _try_make_interval(site: Call) -> Expr:
    years, months, weeks, days, *time = site.args
    totals = [
        site.apply("try_add", site.apply("try_multiply", many, count), rest)
        for many, count, rest in ((years, 12, months), (weeks, 7, days))
    ]
    return call("make_interval", 0, totals[0], 0, totals[1], *time)


def _time_bucket(site: Call) -> Expr:
    size, moment, *given = site.args
    if not moment.has(*TIMESTAMPS, t.NullType):
        raise site.wrong_type(1, "TIMESTAMP or TIMESTAMP_NTZ")
    moment = site.taken(1, _MOMENT)
    origin = (
        given[0]
        if given
        else site.written_cast(literal(_EPOCH), moment.type).shown_as(f"{shown(moment.type)} '{_EPOCH}'")
    )
    if origin.type != moment.type:
        raise site.wrong_type(2, shown(moment.type))
    if not (size.is_constant and origin.is_constant):
        raise site.mismatch("NON_FOLDABLE_INPUT", "the size and the origin should be constants")
    amount = site.constant(call("interval_amount", size)).value if size.op != "literal" else size.value
    if amount is not None and amount <= 0:
        raise site.mismatch("VALUE_OUT_OF_RANGE", f"the size must be positive, not {spelled(size)}")
    if amount is None:
        start = literal(None, moment.type)
    elif size.has(t.YearMonthIntervalType):
        start = _in_calendar(site, "MONTH", amount, moment, origin)
    elif amount < _DAY or moment.type == TIMESTAMP_NTZ or site.session.time_zone == "UTC":
        micros = call("epoch_micros", moment)
        past = site.apply("pmod", site.apply("-", micros, call("epoch_micros", origin)), amount)
        start = call("from_epoch_micros", site.apply("-", micros, past)).known_as(moment.type)
    elif amount % _DAY:
        raise needs_spark("`time_bucket` by days and hours together, outside UTC,")
    else:
        start = _in_calendar(site, "DAY", amount // _DAY, moment, origin)
    return site.named(start, Expr(site.name, (size, moment, origin)))


def _in_calendar(site: Call, unit: str, size: int, moment: Expr, origin: Expr) -> Expr:
    """The last step from the origin that is not after the moment. Each step is so many days or months."""

    def place(value: Expr) -> Expr:
        if unit == "DAY":
            return site.apply("unix_date", site.cast(value, DATE))
        return site.apply("+", site.apply("*", site.apply("year", value), 12), site.apply("month", value))

    count = site.apply("-", place(moment), place(origin))
    count = site.apply("-", count, site.apply("pmod", count, size))
    late, early = (site.apply("timestampadd", unit, steps, origin) for steps in (count, site.apply("-", count, size)))
    return call("when", call("<=", late, moment), late, early)


def _window_time(site: Call) -> Expr:
    (window,) = site.args
    if not isinstance(window.type, t.StructType) or window.type.names != ["start", "end"]:
        raise site.wrong_type(0, "the result of window()")
    end = Expr("item", (window, literal("end")), True, window.type["end"].dataType)
    return call("time_subtract", end, literal(1, DAY_TIME))


define("current_date=curdate", [], DATE, rule=_clock, reads_clock=True, label="current_date", traits=0)
define("current_timestamp=now=getdate", [], TIMESTAMP, rule=_clock, reads_clock=True, traits=0)
define("localtimestamp", [], TIMESTAMP_NTZ, rule=_clock, reads_clock=True, traits=0)
define("current_timezone", [], STRING, traits=0)

define("year quarter month dayofmonth=day dayofweek dayofyear weekday weekofyear", [DATE], INT, traits=0)
define("hour minute second", [_MOMENT], INT, traits=0)
define("exact_second", [_MOMENT], t.DecimalType(8, 6), traits=0)
define("dayname monthname", [DATE], STRING)
define("date_part=datepart=extract", [STRING, ANY], constants=(0,), rule=_date_part)

define("date_add=dateadd", [ANY] * 3, DATE, optional=1, rule=_date_add, label="date_add")
define("date_sub", [ANY] * 2, DATE, rule=_date_add)
define("datediff=date_diff", [ANY] * 3, INT, optional=1, rule=_date_diff, traits=0)
define("timestampadd=timestamp_add", [STRING, ANY, ANY], lambda args: args[2].type, rule=_with_unit)
define("timestampdiff=timediff=timestamp_diff", [STRING, ANY, ANY], LONG, rule=_with_unit)
define("add_months", [DATE, INT], DATE)
define("months_between", [TIMESTAMP, TIMESTAMP, BOOLEAN], DOUBLE, defaults=(True,))
define("last_day", [DATE], DATE)
define("next_day trunc", [DATE, STRING], DATE, nullable=True)
define("date_trunc", [STRING, TIMESTAMP], TIMESTAMP, nullable=True)
define("from_utc_timestamp to_utc_timestamp", [TIMESTAMP, STRING], TIMESTAMP)
define("convert_timezone", [ANY] * 3, TIMESTAMP_NTZ, optional=1, rule=_convert_timezone)
define("time_bucket", [t.AnsiIntervalType, ANY, _MOMENT], optional=1, rule=_time_bucket)
define("window_time", [ANY], rule=_window_time)

define("to_date try_to_date", [ANY, STRING], DATE, optional=1, nullable=True, rule=_parsed)
define(
    "to_timestamp=to_timestamp_ltz try_to_timestamp", [ANY, STRING], TIMESTAMP, optional=1, nullable=True, rule=_parsed
)
define("to_timestamp_ntz", [ANY, STRING], TIMESTAMP_NTZ, optional=1, nullable=True, rule=_parsed)
define(
    "unix_timestamp=to_unix_timestamp",
    [(STRING, *DATETIME_TYPES), STRING],
    LONG,
    optional=2,
    nullable=True,
    rule=_unix_timestamp,
)
define("date_format", [TIMESTAMP, STRING], STRING)
define("from_unixtime", [LONG, STRING], STRING, defaults=(_PATTERN,), nullable=True)
define("unix_date", [DATE], INT, exact=(0,), traits=0)
define("date_from_unix_date", [INT], DATE)
define("unix_seconds unix_millis unix_micros", [TIMESTAMP], LONG, exact=(0,), traits=0)
define("timestamp_seconds", [t.NumericType], TIMESTAMP)
define("timestamp_millis timestamp_micros", [t.IntegralType], TIMESTAMP)

define("make_date", [INT] * 3, DATE, nullable=True)
for _prefix in ("", "try_"):
    define(
        f"{_prefix}make_timestamp {_prefix}make_timestamp_ltz",
        [ANY] * 7,
        TIMESTAMP,
        optional=6,
        nullable=True,
        rule=_make_timestamp,
    )
    define(f"{_prefix}make_timestamp_ntz", [ANY] * 6, TIMESTAMP_NTZ, optional=4, nullable=True, rule=_make_timestamp)
for _name, _rule in {"make_interval": None, "try_make_interval": _try_make_interval}.items():
    define(
        _name, [INT] * 6 + [t.DecimalType(18, 6)], CALENDAR, defaults=(*[0] * 6, _NO_SECONDS), nullable=True, rule=_rule
    )
define("make_dt_interval", [INT] * 3 + [t.DecimalType(18, 6)], DAY_TIME, defaults=(0, 0, 0, _NO_SECONDS))
define("make_ym_interval", [INT] * 2, YEAR_MONTH, defaults=(0, 0))

# What `window` is made of. A timestamp without a zone counts its microseconds as if it were in UTC.
define("epoch_micros", [_MOMENT], LONG, traits=0)
define("from_epoch_micros", [LONG], TIMESTAMP, traits=0)
define("wrapping_subtract floor_mod", [LONG, LONG], LONG, traits=0)
