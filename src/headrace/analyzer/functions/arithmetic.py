"""The operators `+ - * / %` and their kin, on numbers, dates and intervals."""

from __future__ import annotations

from functools import partial

from pyspark.sql import types as t

from headrace.analyzer.functions.predicates import with_own_digits
from headrace.analyzer.functions.table import ANY, SYNONYMS, Args, Call, call, define, first
from headrace.analyzer.naming import spelled
from headrace.analyzer.plan.expressions import Expr, literal
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import (
    DATE,
    DATETIME_TYPES,
    DAY_TIME,
    DOUBLE,
    INT,
    INTERVALS,
    LONG,
    MAX_DIGITS,
    STRING,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    VOID,
    YEAR_MONTH,
    as_decimal,
    bounded,
    shown,
)
from headrace.analyzer.types.widening import common_type, text_beside
from headrace.errors import HeadraceError

#: The `try_` functions, by the operator that each computes.
TRIED = {"try_add": "+", "try_subtract": "-", "try_multiply": "*", "try_divide": "/", "try_mod": "%"}
_LEAST_SCALE = 6
_LAST_DATE_YEAR, _LAST_TIMESTAMP_YEAR = 5_881_580, 294_247


def exact_digits(op: str, left: t.DecimalType, right: t.DecimalType) -> tuple[int, int]:
    """The precision and scale of a result, were there no limit to them."""
    wholes, scale = (left.precision - left.scale, right.precision - right.scale), max(left.scale, right.scale)
    if op == "*":
        return left.precision + right.precision + 1, left.scale + right.scale
    if op == "/":
        scale = max(_LEAST_SCALE, left.scale + right.precision + 1)
        return wholes[0] + right.scale + scale, scale
    return (max(wholes) + 1 if op in ("+", "-") else min(wholes)) + scale, scale


def _result(op: str, args: Args) -> t.DataType:
    left, right = (arg.type for arg in args)
    if isinstance(left, t.DecimalType) and isinstance(right, t.DecimalType):
        precision, scale = exact_digits(op, left, right)
        if precision <= MAX_DIGITS:
            return t.DecimalType(precision, scale)
        # Past 38 digits the fraction gives way, down to six digits.
        return t.DecimalType(MAX_DIGITS, max(MAX_DIGITS - precision + scale, min(scale, _LEAST_SCALE)))
    return DOUBLE if op == "/" else common_type((left, right), True) or left


def _keeping_fraction(op: str, left: t.DecimalType, right: t.DecimalType) -> t.DecimalType:
    """Without precision loss, the whole digits give way past 38. In a quotient both parts do, by half each."""
    precision, scale = exact_digits(op, left, right)
    if op == "/":
        whole, scale = min(precision - scale, MAX_DIGITS), min(scale, MAX_DIGITS)
        if (excess := whole + scale - MAX_DIGITS) > 0:
            scale -= excess // 2 + 1
    return bounded(precision, scale)


def _operands(site: Call) -> Args | Expr:
    op = TRIED.get(site.name) or SYNONYMS.get(site.name, site.name)
    if any(arg.has(*DATETIME_TYPES, *INTERVALS) for arg in site.args):
        if site.name in TRIED and any(arg.has(t.CalendarIntervalType) for arg in site.args) and op not in ("+", "-"):
            raise needs_spark(f"`{site.name}` of an interval of both months and days")
        return _with_time(site, op)
    kinds = [arg.type for arg in site.args]
    numbers = [kind for kind in kinds if isinstance(kind, t.NumericType)]
    if not all(arg.has(t.NumericType, t.StringType, t.NullType) for arg in site.args):
        raise _wrong_operands(site)
    args = list(site.args)
    if STRING in kinds:
        if site.is_ansi and not numbers and (op != "/" or VOID not in kinds):
            raise _wrong_operands(site)
        to = text_beside(numbers[0]) if numbers and site.is_ansi and op != "/" else DOUBLE
        args = [site.cast(arg, to or DOUBLE) if arg.type == STRING else arg for arg in args]
    args = [site.cast(arg, numbers[0] if numbers else DOUBLE) if arg.type == VOID else arg for arg in args]
    args = with_own_digits(args)
    exact = [as_decimal(arg.type) for arg in args]
    if all(exact) and any(arg.has(t.DecimalType) for arg in args):
        args = [site.cast(arg, kind) for arg, kind in zip(args, exact, strict=True) if kind]
        if op == "div" or site.session.setting("spark.sql.decimalOperations.allowPrecisionLoss") != "false":
            return args
        left, right = (kind for kind in exact if kind)
        result = call(SYNONYMS.get(site.name, site.name), *args)
        return result.known_as(_keeping_fraction("%" if op == "pmod" else op, left, right))
    if op == "div":
        if not all(exact):
            raise _wrong_operands(site)
        return [site.cast(arg, LONG) for arg in args]
    return [site.cast(arg, DOUBLE) for arg in args] if op == "/" else site.unified(args)


def _wrong_operands(site: Call) -> HeadraceError:
    left, right = (shown(arg.type) for arg in site.args)
    if left == right:
        return site.mismatch("BINARY_OP_WRONG_TYPE", f'the operator does not take the type "{left}"')
    detail = f'the left and right operands of the binary operator have incompatible types ("{left}" and "{right}")'
    return site.mismatch("BINARY_OP_DIFF_TYPES", detail)


def _with_time(site: Call, op: str) -> Expr:
    left, right = site.args
    if op == "+" and VOID in (left.type, right.type) and any(arg.has(*DATETIME_TYPES) for arg in site.args):
        left, right = (site.cast(arg, DAY_TIME) if arg.type == VOID else arg for arg in site.args)
    if op in ("+", "-"):
        swaps = op == "+" and (right.has(*DATETIME_TYPES) or (right.type == STRING and left.has(*INTERVALS)))
    else:
        swaps = op == "*" and right.has(*INTERVALS)
    left, right = (right, left) if swaps else (left, right)
    if (result := (_sum_with_time if op in ("+", "-") else _scaled)(site, op, left, right)) is None:
        raise _wrong_operands(site)
    if site.name in TRIED or site.shown:
        return result
    if op in ("+", "-") and right.has(*INTERVALS) and not left.has(*INTERVALS, t.NullType):
        return site.named(result, _name_of_move(op, left, right))
    return site.named(result, Expr(op, (left, right)))


def _name_of_move(op: str, moment: Expr, span: Expr) -> str:
    if moment.type == DATE and span.type == t.DayTimeIntervalType(0, 0):
        days = f"extractansiintervaldays({spelled(span)})"
        return f"date_add({spelled(moment)}, {days if op == '+' else f'(- {days})'})"
    return f"{spelled(moment)} {op} {spelled(span)}"


def _sum_with_time(site: Call, op: str, left: Expr, right: Expr) -> Expr | None:
    if left.has(*INTERVALS) or (left.type == VOID and right.has(*INTERVALS)):
        if (kind := common_type((left.type, right.type), True)) is None:
            return None
        spans = site.cast(left, kind), site.cast(right, kind)
        if site.name in TRIED and isinstance(kind, t.AnsiIntervalType):
            return _interval_of(site, site.apply(site.name, *(call("interval_amount", span) for span in spans)), kind)
        return call(op, *spans).known_as(kind)
    if right.has(*INTERVALS):
        return _moved(site, op, left, right)
    is_taken_for_days = op == "+" and right.type == STRING and not site.is_ansi
    if left.type == DATE and (right.has(t.ByteType, t.ShortType, t.IntegerType) or is_taken_for_days):
        result = site.apply("date_add" if op == "+" else "date_sub", left, site.cast(right, INT))
        return result if site.name in TRIED else site.named(result, result.shown or Expr(result.op, result.args))
    moments = [arg.type for arg in (left, right) if arg.has(*DATETIME_TYPES)]
    if op != "-" or not all(arg.has(*DATETIME_TYPES, t.StringType, t.NullType) for arg in (left, right)):
        return None
    kind = TIMESTAMP_NTZ if TIMESTAMP_NTZ in moments else common_type(moments, True) or TIMESTAMP
    span = t.DayTimeIntervalType(0, 0) if kind == DATE else DAY_TIME
    return call("time_difference", site.cast(left, kind), site.cast(right, kind)).known_as(span)


def _moved(site: Call, op: str, moment: Expr, span: Expr) -> Expr | None:
    if moment.type == STRING and not span.has(t.YearMonthIntervalType):
        moved = _moved(site, op, site.cast(moment, TIMESTAMP), span)
        return moved and site.cast(moved, STRING)
    if not moment.has(*DATETIME_TYPES):
        return None
    if moment.type == DATE and isinstance(span.type, t.DayTimeIntervalType) and span.type.endField:
        moment = site.cast(moment, TIMESTAMP)
    if site.name in TRIED and span.has(t.AnsiIntervalType):
        span = call("when", _stays_in_range(site, moment, span), span)
    return call("time_add" if op == "+" else "time_subtract", moment, span)


def _stays_in_range(site: Call, moment: Expr, span: Expr) -> Expr:
    """Whether the moved date or timestamp is one that its type can hold."""
    amount = call("interval_amount", span)
    if span.has(t.DayTimeIntervalType):
        start = literal(0, LONG) if moment.type == DATE else call("epoch_micros", moment)
        return call("isnotnull", site.apply(site.name, start, amount))
    year = site.apply(TRIED[site.name], site.apply("year", moment), site.apply("div", amount, 12))
    return site.apply("<=", site.apply("abs", year), _LAST_DATE_YEAR if moment.type == DATE else _LAST_TIMESTAMP_YEAR)


def _interval_of(site: Call, amount: Expr, kind: t.DataType) -> Expr:
    """In a `try_` function, an amount that is too large gives NULL."""
    if site.name in TRIED:
        amount = site.written_cast(amount, INT if isinstance(kind, t.YearMonthIntervalType) else LONG, "try_cast")
    return call("interval_of", site.cast(amount, LONG)).known_as(kind)


def _scaled(site: Call, op: str, span: Expr, factor: Expr) -> Expr | None:
    if not span.has(t.AnsiIntervalType):
        return None
    amount = call("interval_amount", span)
    function = site.name if site.name in TRIED else op
    if type(factor.type) is type(span.type) and function == "div":
        return site.apply(op, amount, call("interval_amount", factor))
    if op == "/" and factor.has(*INTERVALS):
        raise site.wrong_type(1, "NUMERIC")
    if op not in ("*", "/") or not factor.has(t.NumericType, t.StringType, t.NullType):
        return None
    factor = factor if factor.has(t.NumericType) else site.cast(factor, DOUBLE)
    if function == "/" and not site.is_ansi:
        error = call("raise_condition", "INTERVAL_DIVIDED_BY_ZERO", "An interval is divided by zero.", factor)
        is_refused = call("and", call("isnotnull", span), site.apply("==", factor, 0))
        factor = call("when", is_refused, error, factor).known_as(factor.type)
    result = site.apply(function, amount if op == "*" else site.cast(amount, t.DecimalType(20, 0)), factor)
    result = result if result.has(t.IntegralType) else site.apply("round", result)
    kind = DAY_TIME if span.has(t.DayTimeIntervalType) else YEAR_MONTH
    return _interval_of(site, result, kind)


def _negated(site: Call) -> Args | Expr:
    (value,) = site.args
    if value.op == "literal" and value.value and value.has(t.AnsiIntervalType):
        if value.value == -(2 ** (63 if value.has(t.DayTimeIntervalType) else 31)):
            message = "The least interval has no opposite."
            raise HeadraceError("INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", message)
        return literal(-value.value, value.type)
    return site.args


def _decimal_may_overflow(args: Args) -> bool:
    return any(arg.nullable or arg.has(t.DecimalType) for arg in args)


for _op in ("+", "-", "*"):
    define(_op, [ANY, ANY], partial(_result, _op), rule=_operands, nullable=_decimal_may_overflow)
for _name, _op in {"/": "/", "%": "%", "pmod": "%", **TRIED}.items():
    define(_name, [ANY, ANY], partial(_result, _op), rule=_operands, nullable=True)
SYNONYMS["mod"] = "%"
define("div", [ANY, ANY], LONG, rule=_operands, nullable=True)
define("negative=negate", [(t.NumericType, *INTERVALS)], first, rule=_negated)
define("positive=unary_plus", [(t.NumericType, *INTERVALS)], rule=lambda site: site.args[0], label="unary_plus")
define("abs", [(t.NumericType, t.AnsiIntervalType)], first)

# What the operators mean for dates and intervals. An interval's amount is its microseconds or its months.
define("time_add time_subtract", [ANY, ANY], first)
define("time_difference", [ANY, ANY], DAY_TIME, traits=0)
define("interval_amount", [t.AnsiIntervalType], LONG, traits=0)
define("interval_of", [LONG], DAY_TIME)
