"""The comparison of an if/else task."""

from __future__ import annotations

import operator
from contextlib import suppress
from decimal import Decimal, InvalidOperation

from headrace.errors import HeadraceError

_ON_TEXT = {"EQUAL_TO": operator.eq, "NOT_EQUAL": operator.ne}
_ON_NUMBERS = {
    "GREATER_THAN": operator.gt,
    "GREATER_THAN_OR_EQUAL": operator.ge,
    "LESS_THAN": operator.lt,
    "LESS_THAN_OR_EQUAL": operator.le,
}


def compare(op: str, left: str, right: str) -> bool:
    if op in _ON_TEXT:
        return bool(_ON_TEXT[op](left, right))
    return bool(_ON_NUMBERS[op](_number(op, left), _number(op, right)))


def _number(op: str, text: str) -> Decimal:
    with suppress(InvalidOperation):
        if "_" not in text and (number := Decimal(text)).is_finite():
            return number
    message = f"{op} compares numbers, and '{text[:200]}' is not one. EQUAL_TO and NOT_EQUAL compare text."
    raise HeadraceError("NOT_A_NUMBER", message)
