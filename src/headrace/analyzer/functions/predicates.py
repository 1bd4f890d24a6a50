"""Comparisons, logic and conditional functions."""

from __future__ import annotations

import math
from decimal import Decimal

from pyspark.sql import types as t

from headrace.analyzer.functions.table import ANY, SYNONYMS, Args, Call, call, combined, define, first, wrong_count
from headrace.analyzer.plan.expressions import CAN_FAIL, Expr, literal
from headrace.analyzer.types.kinds import BOOLEAN, DATETIME_TYPES, DOUBLE, FLOAT, FLOATING, STRING, VOID
from headrace.analyzer.types.widening import common_type, named_like
from headrace.plans.types import SIZED_TYPE

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "<=>")


def with_own_digits(args: Args) -> list[Expr]:
    """Beside a decimal, an integer literal other than a TINYINT counts only its own digits."""
    if not any(arg.has(t.DecimalType) for arg in args):
        return list(args)
    return [
        arg if arg.integer is None or arg.has(t.ByteType) else literal(Decimal(arg.integer)).shown_as(arg)
        for arg in args
    ]


def _with_whole_bound(site: Call) -> Args:
    """Spark names `n > 1.5` as `(n > 1)` if `n` is an integer."""
    args = list(site.args)
    for at, (bound, other) in enumerate((site.args, site.args[::-1])):
        is_decimal = bound.op == "literal" and isinstance(bound.value, Decimal)
        if is_decimal and other.has(t.IntegralType) and site.name in ("<", "<=", ">", ">="):
            is_rounded_down = (site.name in (">", "<=")) == bool(at)
            args[at] = bound.shown_as(str((math.floor if is_rounded_down else math.ceil)(bound.value)))
    return args


def _compared(site: Call) -> Args:
    args = _padded(site, with_own_digits(_with_whole_bound(site)))
    kinds = [arg.type for arg in args]
    other = next((kind for kind in kinds if kind != STRING), STRING)
    if STRING in kinds and not site.is_ansi and isinstance(other, (t.NumericType, t.BooleanType, *DATETIME_TYPES)):
        return [site.cast(arg, DOUBLE if isinstance(other, t.DecimalType) else other) for arg in args]
    if STRING in kinds and isinstance(other, t.AnsiIntervalType):
        raise site.mismatch("BINARY_OP_DIFF_TYPES", "a string cannot be compared with an interval")
    if not site.is_ansi and site.name in ("==", "=", "!=", "<=>") and BOOLEAN in kinds:
        number = next((kind for kind in kinds if isinstance(kind, t.NumericType)), None)
        args = [site.cast(arg, number) for arg in args] if number else args
    return _comparable(site, args, "BINARY_OP_DIFF_TYPES")


def _comparable(site: Call, args: Args, fault: str) -> Args:
    if all(arg.has(t.StructType) for arg in args):  # They are compared by position, whatever their fields are called.
        args = [site.cast(arg, named_like(arg.type, args[0].type)) for arg in args]
    args = site.unified(args, kind=fault)
    site.check_orderable(args[0].type)
    return args


def _padded(site: Call, args: Args) -> Args:
    """A CHAR column and what it is compared with are padded to one length."""
    widths = [_char_width(arg) for arg in args]
    if not any(widths) or not all(width or arg.text is not None or arg.is_null for arg, width in zip(args, widths)):  # noqa: B905
        return args
    longest = max(width or len(arg.text or "") for arg, width in zip(args, widths, strict=True))
    return [site.apply("rpad", arg, longest).shown_as(arg) for arg in args]


def _char_width(value: Expr) -> int:
    declared = value.value.metadata.get(SIZED_TYPE, "") if value.op == "column" else ""
    return int(declared[5:-1]) if declared.startswith("char(") else 0


def _between(site: Call) -> Expr:
    value, low, high = site.args
    return call("and", site.apply(">=", value, low), site.apply("<=", value, high))


def _conditions(site: Call) -> Args:
    return [site.condition(position) for position in range(len(site.args))]


def branches(count: int) -> list[int]:
    """The positions of the arguments that `when` may give."""
    return [*range(1, count, 2), *([count - 1] if count % 2 else [])]


def _when(site: Call) -> Args:
    positions = branches(len(site.args))
    for at in (at for at, arg in enumerate(site.args) if at not in positions and arg.type == STRING):
        raise site.wrong_type(at, "BOOLEAN")
    values = dict(zip(positions, site.unified(site.args[at] for at in positions), strict=True))
    return [values.get(at) or site.condition(at) for at in range(len(site.args))]


def _merged(args: Args) -> t.DataType:
    return common_type((arg.type for arg in args), True) or next(arg.type for arg in args if arg.type != VOID)


def _may_give_null(args: Args) -> bool:
    return not len(args) % 2 or any(args[at].nullable for at in branches(len(args)))


def _all_nullable(args: Args) -> bool:
    return all(arg.nullable for arg in args)


def _extreme(site: Call) -> Args:
    args = site.unified(site.args, promotes_strings=False)
    site.check_orderable(args[0].type)
    return args


def _decode(site: Call) -> Args | Expr:
    if len(site.args) == 2:
        return [site.taken(0, t.BinaryType()), site.taken(1, STRING)]
    subject, *rest = site.args
    tests = [site.apply("<=>", subject, key) for key in rest[:-1:2]]
    pairs = [part for pair in zip(tests, rest[1::2], strict=True) for part in pair]
    return site.apply("when", *pairs, *rest[len(pairs) :] or [literal(None, STRING)])


def _nullif(site: Call) -> Expr:
    own = CAN_FAIL * any(arg.own & CAN_FAIL > 0 for arg in site.apply("==", *site.args).args)
    return Expr("nullif", tuple(site.args), None, site.args[0].type, True, own)


def _nanvl(site: Call) -> Expr:
    value, otherwise = site.unified(site.args)
    return call("when", call("isnan", value), otherwise, value)


def _like_many(site: Call) -> Expr:
    function, quantifier = site.name.removeprefix("not").removesuffix("any").removesuffix("all"), site.name[-3:]
    if len(site.args) < 2:
        raise wrong_count(site.name, "at least 2", len(site.args))
    tests = [site.apply(function, site.args[0], pattern) for pattern in site.args[1:]]
    tests = [call("not", test) for test in tests] if site.name.startswith("not") else tests
    return combined("and" if quantifier == "all" else "or", tests)


define("== != < <= > >=", [ANY, ANY], BOOLEAN, rule=_compared, traits=0)
define("<=>", [ANY, ANY], BOOLEAN, rule=_compared, traits=0, nullable=False)
SYNONYMS.update({"=": "==", "<>": "!=", "!": "not", "equal_null": "<=>"})
define(
    "in",
    [ANY, ANY],
    BOOLEAN,
    repeats=True,
    optional=1,
    traits=0,
    rule=lambda site: (
        _comparable(site, _padded(site, site.args), "DATA_DIFF_TYPES") if site.args[1:] else literal(False)
    ),
)
define("between", [ANY, ANY, ANY], rule=_between)
define("and or", [ANY, ANY], BOOLEAN, rule=_conditions, traits=0)
define("not", [ANY], BOOLEAN, rule=_conditions, traits=0)
define("isnull isnotnull", [ANY], BOOLEAN, nullable=False, traits=0)
define("isnan", [(DOUBLE, FLOAT)], BOOLEAN, nullable=False, traits=0)
define(
    "likeany likeall notlikeany notlikeall ilikeany ilikeall notilikeany notilikeall",
    [ANY],
    repeats=True,
    rule=_like_many,
    shown_arguments=1,
)
define(
    "when",
    [ANY, ANY],
    lambda args: _merged([args[at] for at in branches(len(args))]),
    repeats=True,
    rule=_when,
    nullable=_may_give_null,
    traits=0,
)
define("if iff", [ANY, ANY, ANY], rule=lambda site: site.apply("when", *site.args))
define("coalesce", [ANY], _merged, repeats=True, rule=lambda s: s.unified(s.args), nullable=_all_nullable, traits=0)
define("nvl ifnull", [ANY, ANY], rule=lambda site: site.apply("coalesce", *site.args))
define("nvl2", [ANY] * 3, rule=lambda site: site.apply("when", call("isnotnull", site.args[0]), *site.args[1:]))
define("nullif", [ANY, ANY], first, nullable=True, rule=_nullif)
define("zeroifnull", [ANY], rule=lambda site: site.apply("coalesce", *site.args, 0))
define("nullifzero", [ANY], rule=lambda site: site.apply("nullif", *site.args, 0))
define("nanvl", [(DOUBLE, *FLOATING)] * 2, rule=_nanvl)
define("greatest least", [ANY, ANY], _merged, repeats=True, rule=_extreme, nullable=_all_nullable, traits=0)
define("decode", [ANY, ANY], STRING, repeats=True, rule=_decode)
