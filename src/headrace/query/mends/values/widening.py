"""The type in which Spark brings values of several types together."""

from __future__ import annotations

from collections.abc import Iterable

from pyspark.sql import types as t

from headrace.query.mends.inference import is_ansi
from headrace.query.mends.terms import DOUBLE, LONG, STRING, VOID, Term

MAX_DIGITS = 38
INTEGER_DIGITS: dict[t.DataType | None, int] = {t.ByteType(): 3, t.ShortType(): 5, t.IntegerType(): 10, LONG: 20}
FLOATING = (t.FloatType, t.DoubleType)
MOMENTS = (t.DateType, t.TimestampNTZType, t.TimestampType)


def common_type(kinds: Iterable[t.DataType | None]) -> t.DataType | None:
    """None if there is none, or one of them is not known."""
    found: t.DataType | None = VOID
    for kind in sorted(dict.fromkeys(kinds), key=lambda kind: kind != STRING):
        found = None if found is None or kind is None else _wider(found, kind)
    return found


def as_decimal(kind: t.DataType | None) -> t.DecimalType | None:
    if isinstance(kind, t.DecimalType):
        return kind
    return t.DecimalType(INTEGER_DIGITS[kind], 0) if kind in INTEGER_DIGITS else None


def operand_decimal(term: Term) -> t.DecimalType | None:
    """Beside a decimal, an integer literal counts only its own digits."""
    return as_decimal(term.type) if term.integer is None else t.DecimalType(len(str(abs(term.integer))), 0)


def text_beside(kind: t.DataType) -> t.DataType | None:
    """What ANSI mode makes of a string that meets this type."""
    if isinstance(kind, t.NumericType):
        return LONG if isinstance(kind, t.IntegralType) else DOUBLE
    return kind if isinstance(kind, (*MOMENTS, t.BooleanType, t.BinaryType)) else None


def _wider(left: t.DataType, right: t.DataType) -> t.DataType | None:
    if left == right or VOID in (left, right):
        return right if left == VOID else left
    if STRING in (left, right):
        other = text_beside(right if left == STRING else left)
        return other if is_ansi() or other is None else STRING
    if isinstance(left, t.NumericType) and isinstance(right, t.NumericType):
        return _wider_number(left, right)
    if isinstance(left, MOMENTS) and isinstance(right, MOMENTS):
        return max(left, right, key=lambda kind: MOMENTS.index(type(kind)))
    return _wider_container(left, right)


def _wider_number(left: t.DataType, right: t.DataType) -> t.DataType:
    if left in INTEGER_DIGITS and right in INTEGER_DIGITS:
        return max(left, right, key=INTEGER_DIGITS.__getitem__)
    first, second = as_decimal(left), as_decimal(right)
    if first is None or second is None:
        keeps_float = not is_ansi() and DOUBLE not in (left, right) and bool({left, right} & INTEGER_DIGITS.keys())
        return t.FloatType() if keeps_float else DOUBLE
    whole = max(first.precision - first.scale, second.precision - second.scale)
    scale = min(max(first.scale, second.scale), max(MAX_DIGITS - whole, 0))
    return t.DecimalType(min(whole + scale, MAX_DIGITS), scale)


def _wider_container(left: t.DataType, right: t.DataType) -> t.DataType | None:
    match left, right:
        case t.ArrayType(), t.ArrayType():
            element = _wider(left.elementType, right.elementType)
            return None if element is None else t.ArrayType(element)
        case t.MapType(), t.MapType():
            key, value = _wider(left.keyType, right.keyType), _wider(left.valueType, right.valueType)
            return None if key is None or value is None else t.MapType(key, value)
        case t.StructType(), t.StructType() if len(left) == len(right):
            kinds = [_wider(a.dataType, b.dataType) for a, b in zip(left.fields, right.fields, strict=True)]
            fields = [
                t.StructField(name, kind) for name, kind in zip(left.names, kinds, strict=True) if kind is not None
            ]
            return t.StructType(fields) if len(fields) == len(left) else None
    return None
