"""Which casts exist, and which of them can fail."""

from __future__ import annotations

from decimal import Decimal

from pyspark.sql import types as t

from headrace.analyzer.plan.expressions import CAN_FAIL, CastMode, Expr, literal
from headrace.analyzer.types.collations import plain, retyped
from headrace.analyzer.types.kinds import (
    CONTAINERS,
    DATETIME_TYPES,
    INTEGER_BITS,
    STRING,
    VARIANT,
    VOID,
    as_decimal,
    is_same,
)
from headrace.plans.collations import has_collation, with_collation
from headrace.plans.types import contains_type

_EXACT_NUMBERS = (t.IntegralType, t.DecimalType)


def cast(value: Expr, to: t.DataType, mode: CastMode, op: str = "cast") -> Expr:
    """The caller knows that the cast exists."""
    if value.is_null:
        return literal(None, to)
    is_lossless = is_widening(value.type, to)
    may_give_null = not is_lossless and (
        op == "try_cast" or not mode.is_ansi or value.has(t.StringType, t.VariantType) or isinstance(to, t.DecimalType)
    )
    # Outside ANSI mode too, the engine fails on some values.
    own = 0 if is_lossless or (op == "try_cast" and not value.has(t.VariantType, *CONTAINERS)) else CAN_FAIL
    return Expr(op, (value,), mode, to, value.nullable or may_give_null, own)


def coerced(value: Expr, to: t.DataType, is_ansi: bool) -> Expr:
    """The cast that Spark makes unasked, if one is needed. A literal stays a literal where that is plain."""
    if is_same(value.type, to):
        return value
    if has_collation(value.type) or has_collation(to):
        return retyped(coerced(plain(value), with_collation(to), is_ansi), to)
    if value.is_null:
        return literal(None, to).shown_as(value)
    if value.op == "array" and value.args and isinstance(to, t.ArrayType):
        elements = tuple(coerced(element, to.elementType, is_ansi) for element in value.args)
        kind = t.ArrayType(to.elementType, to.containsNull or any(element.nullable for element in elements))
        return value.having(*elements).known_as(kind).shown_as(value)
    if value.op == "literal" and value.has(*_EXACT_NUMBERS):
        if isinstance(to, t.DoubleType):
            return literal(float(value.value)).shown_as(value)
        if value.has(t.IntegralType) and isinstance(to, t.IntegralType) and fits(value.value, to):
            return literal(value.value, to).shown_as(value)
        if isinstance(to, t.DecimalType) and is_widening(literal(Decimal(value.value)).type, to):
            return literal(Decimal(value.value), to).shown_as(value)
    return cast(value, to, CastMode(is_ansi, is_implicit=True))


def fits(number: int, kind: t.DataType) -> bool:
    limit = 1 << INTEGER_BITS[type(kind)] - 1
    return -limit <= number < limit


def is_widening(old: t.DataType, new: t.DataType) -> bool:
    """Whether the cast has a result for every value."""
    if old in (new, VOID) or (new == STRING and not isinstance(old, t.BinaryType | t.VariantType)):
        return True
    match old, new:
        case t.IntegralType(), t.IntegralType():
            return INTEGER_BITS[type(old)] <= INTEGER_BITS[type(new)]
        case t.NumericType() | t.BooleanType(), t.DoubleType() | t.FloatType() | t.BooleanType():
            return True
        case t.BooleanType(), t.IntegralType():
            return True
        case _, t.DecimalType() if exact := as_decimal(old):
            room = new.precision - new.scale - (exact.precision - exact.scale)
            return room >= (exact.scale > new.scale)
        case t.ArrayType(), t.ArrayType():
            return is_widening(old.elementType, new.elementType)
        case t.MapType(), t.MapType():
            return is_widening(old.keyType, new.keyType) and is_widening(old.valueType, new.valueType)
        case t.StructType(), t.StructType():
            return all(is_widening(a.dataType, b.dataType) for a, b in zip(old.fields, new.fields, strict=False))
    return isinstance(old, DATETIME_TYPES) and isinstance(new, DATETIME_TYPES)


def can_cast(old: t.DataType, new: t.DataType, is_ansi: bool) -> bool:
    if old in (new, VOID) or new == STRING:
        return True
    if VARIANT in (old, new):
        other = new if old == VARIANT else old
        if isinstance(other, t.MapType) and other.keyType != STRING:
            return False
        return not contains_type(other, (t.AnsiIntervalType, *((t.StructType, t.MapType) if new == VARIANT else ())))
    match old, new:
        case t.ArrayType(), t.ArrayType():
            return can_cast(old.elementType, new.elementType, is_ansi)
        case t.MapType(), t.MapType():
            return can_cast(old.keyType, new.keyType, is_ansi) and can_cast(old.valueType, new.valueType, is_ansi)
        case t.StructType(), t.StructType():
            pairs = zip(old.fields, new.fields, strict=False)
            return len(old) == len(new) and all(can_cast(a.dataType, b.dataType, is_ansi) for a, b in pairs)
        case t.StringType(), _:
            return not isinstance(new, (*CONTAINERS, t.NullType))
        case t.NumericType() | t.BooleanType(), t.NumericType() | t.BooleanType():
            return True
        case (t.NumericType(), t.TimestampType()) | (t.TimestampType(), t.NumericType()):
            return True
        case (t.AnsiIntervalType(), _) | (_, t.AnsiIntervalType()):
            return type(old) is type(new) or isinstance(old, _EXACT_NUMBERS) or isinstance(new, _EXACT_NUMBERS)
        case (
            (t.IntegralType(), t.BinaryType())
            | (t.BooleanType(), t.TimestampType())
            | (t.DateType() | t.TimestampType(), t.BooleanType() | t.NumericType())
        ):
            return not is_ansi
    return isinstance(old, DATETIME_TYPES) and isinstance(new, DATETIME_TYPES)


def can_coerce(old: t.DataType, new: t.DataType) -> bool:
    """Whether a function that takes `new` is also given `old`."""
    if old == VOID or is_same(old, new):
        return True
    match old, new:
        case t.StringType(), _:
            return isinstance(new, (t.NumericType, t.BinaryType, t.BooleanType, *DATETIME_TYPES))
        case _, t.StringType():
            return not isinstance(old, (*CONTAINERS, t.CalendarIntervalType))
        case t.ArrayType(), t.ArrayType():
            return can_coerce(old.elementType, new.elementType)
        case t.MapType(), t.MapType():
            return can_coerce(old.keyType, new.keyType) and can_coerce(old.valueType, new.valueType)
    families = (t.NumericType, DATETIME_TYPES, t.DayTimeIntervalType, t.YearMonthIntervalType)
    return any(isinstance(old, family) and isinstance(new, family) for family in families)
