"""Keys: plain values that are equal, and sort, as collated strings do. Maps are equal in any order of entries."""

from __future__ import annotations

from pyspark.sql import types as t

from headrace.analyzer.functions.collections import field_of, rebuilt
from headrace.analyzer.functions.table import call, define, function_of
from headrace.analyzer.plan.expressions import Expr
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.collations import plain
from headrace.analyzer.types.kinds import STRING
from headrace.plans.collations import LOWER_CASE, collation_named, has_collation
from headrace.plans.types import contains_type


def key_of(value: Expr) -> Expr:
    return _key(value).shown_as(value.shown or value) if needs_key(value.type) else value


def needs_key(kind: t.DataType) -> bool:
    return has_collation(kind) or contains_type(kind, t.MapType)


def has_icu_key(value: Expr) -> bool:
    """Another version of ICU gives other keys, so none may be kept from one run to the next."""
    return any(part.op == "icu_sort_key" for part in value.parts())


def lower_case(text: Expr) -> Expr:
    """Under UTF8_LCASE, both forms of the small sigma are one letter."""
    return call("replace", call("lower", text), "\u03c2", "\u03c3")


def _key(value: Expr) -> Expr:
    match kind := value.type:
        case t.StructType():
            return rebuilt(value, [(field.name, key_of(field_of(value, field))) for field in kind.fields])
        case t.ArrayType():
            return call("transform", value, function_of([kind.elementType], key_of))
        case t.StringType():
            collation, text = collation_named(kind.collation), plain(value)
            text = call("rtrim", text) if collation.ignores_trailing_spaces else text
            if collation.ignores_accents and not collation.ignores_case:  # Versions of ICU disagree about the sharp s.
                raise needs_spark(f"comparing under the collation {collation.name}")
            if collation.is_icu:
                return call("icu_sort_key", text, collation.name)
            return lower_case(text) if collation.base == LOWER_CASE else text
    return call("sort_array", key_of(call("map_entries", value)), True)


# The second argument names the collation.
define("icu_sort_key", [STRING, STRING], STRING, traits=0)
