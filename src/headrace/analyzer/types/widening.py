"""The type in which Spark brings values of several types together."""

from __future__ import annotations

from collections.abc import Iterable

from pyspark.sql import types as t

from headrace.analyzer.types.kinds import (
    DATETIME_TYPES,
    DOUBLE,
    FLOAT,
    INTEGER_DIGITS,
    LONG,
    MAX_DIGITS,
    STRING,
    VOID,
    as_decimal,
)


def common_type(kinds: Iterable[t.DataType], is_ansi: bool, *, promotes_strings: bool = True) -> t.DataType | None:
    """None if there is none."""
    found: t.DataType | None = VOID
    for kind in kinds if is_ansi else sorted(kinds, key=lambda kind: kind != STRING):
        found = None if found is None else _wider(found, kind, is_ansi, promotes_strings)
    return found


def text_beside(kind: t.DataType) -> t.DataType | None:
    """What ANSI mode makes of a string that meets this type."""
    if isinstance(kind, t.NumericType):
        return LONG if isinstance(kind, t.IntegralType) else DOUBLE
    return kind if isinstance(kind, (*DATETIME_TYPES, t.BooleanType, t.BinaryType, t.VariantType)) else None


def named_like(kind: t.DataType, model: t.DataType) -> t.DataType:
    """With the model's names for the fields of its structs, which are then matched by position."""
    match kind, model:
        case t.StructType(), t.StructType() if len(kind) == len(model):
            pairs = zip(kind.fields, model.fields, strict=True)
            return t.StructType([t.StructField(b.name, named_like(a.dataType, b.dataType)) for a, b in pairs])
        case t.ArrayType(), t.ArrayType():
            return t.ArrayType(named_like(kind.elementType, model.elementType))
        case t.MapType(), t.MapType():
            return t.MapType(kind.keyType, named_like(kind.valueType, model.valueType))
    return kind


def _wider(left: t.DataType, right: t.DataType, is_ansi: bool, promotes_strings: bool) -> t.DataType | None:
    def wider(one: t.DataType, other: t.DataType) -> t.DataType | None:
        return _wider(one, other, is_ansi, promotes_strings)

    if left == right or VOID in (left, right):
        return right if left == VOID else left
    if isinstance(left, t.StringType) != isinstance(right, t.StringType):
        text, other = (left, right) if isinstance(left, t.StringType) else (right, left)
        if not promotes_strings or is_ansi:
            return text_beside(other) if promotes_strings else None
        return text if isinstance(other, (t.NumericType, t.AnsiIntervalType, *DATETIME_TYPES)) else None
    match left, right:
        case t.NumericType(), t.NumericType():
            return _wider_number(left, right, is_ansi)
        case t.DayTimeIntervalType(), t.DayTimeIntervalType():
            return t.DayTimeIntervalType(min(left.startField, right.startField), max(left.endField, right.endField))
        case t.YearMonthIntervalType(), t.YearMonthIntervalType():
            return t.YearMonthIntervalType(min(left.startField, right.startField), max(left.endField, right.endField))
        case t.ArrayType(), t.ArrayType():
            element = wider(left.elementType, right.elementType)
            return None if element is None else t.ArrayType(element, left.containsNull or right.containsNull)
        case t.MapType(), t.MapType():
            key, value = wider(left.keyType, right.keyType), wider(left.valueType, right.valueType)
            if key is None or value is None:
                return None
            return t.MapType(key, value, left.valueContainsNull or right.valueContainsNull)
        case t.StructType(), t.StructType() if len(left) == len(right):
            fields = []
            for one, other_field in zip(left.fields, right.fields, strict=True):
                kind = wider(one.dataType, other_field.dataType)
                if kind is None or one.name.lower() != other_field.name.lower():
                    return None
                fields.append(t.StructField(one.name, kind, one.nullable or other_field.nullable))
            return t.StructType(fields)
    if isinstance(left, DATETIME_TYPES) and isinstance(right, DATETIME_TYPES):
        return max(left, right, key=lambda kind: DATETIME_TYPES.index(type(kind)))
    return None


def _wider_number(left: t.DataType, right: t.DataType, is_ansi: bool) -> t.DataType:
    if isinstance(left, t.IntegralType) and isinstance(right, t.IntegralType):
        return max(left, right, key=lambda kind: INTEGER_DIGITS[type(kind)])
    first, second = as_decimal(left), as_decimal(right)
    if first is None or second is None:
        has_integer = isinstance(left, t.IntegralType) or isinstance(right, t.IntegralType)
        return FLOAT if has_integer and not is_ansi and DOUBLE not in (left, right) else DOUBLE
    whole = max(first.precision - first.scale, second.precision - second.scale)
    scale = min(max(first.scale, second.scale), max(MAX_DIGITS - whole, 0))
    return t.DecimalType(min(whole + scale, MAX_DIGITS), scale)
