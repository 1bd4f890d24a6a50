"""Collations by name, and the types that have them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from pyspark.sql import types as t

from headrace.errors import HeadraceError, NeedsSpark

BINARY, LOWER_CASE = "UTF8_BINARY", "UTF8_LCASE"

#: Those whose order is checked against Spark's. Spark has more, and also takes a script and a country.
_LANGUAGES = "bg cs da de el en es fi fr hr hu it nb nl pl pt ro ru sk sl sv tr uk"
_NAME = re.compile(
    r"(?:SYSTEM\.BUILTIN\.)?(UTF8_BINARY|UTF8_LCASE|UNICODE|[A-Z]{2,3}(?:_[A-Z]{4})?(?:_[A-Z]{3})?)"
    r"((?:_(?:CI|CS|AI|AS|RTRIM))*)"
)


class Collation(NamedTuple):
    #: UTF8_BINARY, UTF8_LCASE, UNICODE, or a language in lower case.
    base: str
    ignores_case: bool = False
    ignores_accents: bool = False
    ignores_trailing_spaces: bool = False

    @property
    def name(self) -> str:
        return self.base + "_CI" * self.ignores_case + "_AI" * self.ignores_accents + "_RTRIM" * self[3]

    @property
    def is_icu(self) -> bool:
        return self.base not in (BINARY, LOWER_CASE)


def collation_named(written: str) -> Collation:
    found = _NAME.fullmatch(written.upper())
    base, modifiers = (found[1], found[2].split("_")[1:]) if found else ("", [])
    kinds = [modifier[0] for modifier in modifiers]
    if not found or len(set(kinds)) < len(kinds) or (base in (BINARY, LOWER_CASE) and set(kinds) - {"R"}):
        message = f"{written} is no collation. Use UTF8_LCASE, UNICODE or a language, as in UNICODE_CI_AI or de_CI."
        raise HeadraceError("COLLATION_INVALID_NAME", message, {"collationName": written})
    if base not in (BINARY, LOWER_CASE, "UNICODE") and (base := base.lower()) not in _LANGUAGES.split():
        raise NeedsSpark(f"the collation {written}")
    return Collation(base, "CI" in modifiers, "AI" in modifiers, "RTRIM" in modifiers)


def has_collation(kind: t.DataType) -> bool:
    """Whether it is or holds a string that is not compared byte by byte."""
    if isinstance(kind, t.StringType):
        return kind.collation != BINARY
    return isinstance(kind, t.StructType | t.ArrayType | t.MapType) and any(n != BINARY for n in collations_in(kind))


def has_collated_keys(kind: t.DataType) -> bool:
    """Whether it is or holds such a map. The embedded engine has none, so that looking up a key needs no collation."""
    match kind:
        case t.MapType():
            return has_collation(kind.keyType) or has_collated_keys(kind.valueType)
        case t.ArrayType():
            return has_collated_keys(kind.elementType)
    return isinstance(kind, t.StructType) and any(has_collated_keys(field.dataType) for field in kind.fields)


def collations_in(kind: t.DataType) -> Iterator[str]:
    """The name for each string that it is or holds."""
    match kind:
        case t.StringType():
            yield kind.collation
        case t.StructType():
            for field in kind.fields:
                yield from collations_in(field.dataType)
        case t.ArrayType():
            yield from collations_in(kind.elementType)
        case t.MapType():
            yield from collations_in(kind.keyType)
            yield from collations_in(kind.valueType)


def with_collation(kind: t.DataType, name: str = BINARY) -> t.DataType:
    """For each string that it is or holds."""
    match kind:
        case t.StringType():
            return t.StringType(name)
        case t.StructType():
            fields = (t.StructField(f.name, with_collation(f.dataType, name), f.nullable, f.metadata) for f in kind)
            return t.StructType(list(fields))
        case t.ArrayType():
            return t.ArrayType(with_collation(kind.elementType, name), kind.containsNull)
        case t.MapType():
            key, value = with_collation(kind.keyType, name), with_collation(kind.valueType, name)
            return t.MapType(key, value, kind.valueContainsNull)
    return kind
