"""Which collation a value has, and which one several values have together.

A collation is part of a string's type, but no operator or function of the typed plan heeds one. The analyzer hands
them plain strings, or keys that compare as the collation wants (`functions/comparison_keys.py`).
"""

from __future__ import annotations

from collections.abc import Sequence

from pyspark.sql import types as t

from headrace.analyzer.plan.expressions import AGGREGATE, GENERATOR, WINDOW, Expr
from headrace.errors import HeadraceError
from headrace.plans.collations import collations_in, has_collation, with_collation

#: The `op` of the same value under another collation. Its `value` is its strength, or None to keep the operand's.
COLLATED = "collated"
#: A literal's collation gives way to a column's, and that to one which COLLATE names.
DEFAULT, IMPLICIT, EXPLICIT = range(3)


def retyped(value: Expr, kind: t.DataType, strength: int | None = None) -> Expr:
    """`kind` differs from the value's type only in its collations."""
    if value.type == kind and strength is None:
        return value
    if value.own & (AGGREGATE | WINDOW | GENERATOR) and strength is None:  # OVER, FILTER and the like look for these.
        return value.known_as(kind)
    return Expr(COLLATED, (value,), strength, kind, value.nullable, shown=value.shown or value)


def plain(value: Expr) -> Expr:
    if not has_collation(value.type):
        return value
    return Expr(COLLATED, (value,), None, with_collation(value.type), value.nullable, shown=value.shown or value)


def common_collation(values: Sequence[Expr]) -> str | None:
    """That of the strongest. None where columns of different collations meet, which Spark calls indeterminate."""
    strongest = max(map(_strength, values))
    names = sorted({name for value in values if _strength(value) == strongest for name in collations_in(value.type)})
    if names[1:] and strongest == EXPLICIT:
        message = f"The operands have different explicit collations: {', '.join(names)}."
        raise HeadraceError("COLLATION_MISMATCH.EXPLICIT", message)
    return None if names[1:] else names[0]


def holds_strings(value: Expr) -> bool:
    return any(collations_in(value.type))


def _strength(value: Expr) -> int:
    if value.op == COLLATED and value.value is not None:
        return int(value.value)
    is_written_cast = value.op in ("cast", "try_cast") and not value.value.is_implicit and holds_strings(value.args[0])
    if value.op in ("column", "variable", "scalar") or is_written_cast:
        return IMPLICIT
    return max((_strength(arg) for arg in value.args if holds_strings(arg)), default=DEFAULT)
