"""Regular expressions for JSON lines that hold no surprise for a type.

DuckDB reads JSON several times faster than any other route, but it casts `1.7` and `"5"` to an integer, skips
unknown keys and respells numbers. It is given only lines on which it agrees with Spark. RE2 finds those in one pass,
at several times DuckDB's own speed, and the same test tells inference which lines cannot change a type.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types as t

from headrace.files.schemas import struct_of

_SPACE = r"[ \t]*"
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
#: Control characters have several spellings, of which a rewritten object must keep ours.
_PLAIN_STRING = (
    r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u(?:00[2-9a-fA-F]|[0-9a-fA-F][1-9a-fA-F][0-9a-fA-F])[0-9a-fA-F])*"'
)
#: One that DuckDB writes again as it was.
_UNCHANGED_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\bfnrt])*"'
_REAL = r"-?(?:0|[1-9]\d{0,17})(?:\.\d{1,30}(?:[eE][+-]?\d\d?)?|[eE][+-]?\d\d?)"
#: At most 15 digits, none of them needless, and not tiny: a double gives back the same text.
_SHORT_REAL = (
    r"-?(?:0\.(?:0|0{0,3}[1-9](?:\d{0,13}[1-9])?)|[1-9]\d{0,2}\.\d{0,11}[1-9]"
    r"|[1-9]\d{0,8}\.\d{0,5}[1-9]|[1-9]\d{0,12}\.(?:0|\d?[1-9]))"
)
_DAY = r"[12]\d{3}-\d\d-\d\d"
_REAL_DAY = r"[12]\d{3}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30))"
_CLOCK = r"[ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?"
_MOMENT = _DAY + _CLOCK
_OFFSET = r"(?:Z|[+-](?:0\d|1[0-4]):[0-5]\d)"
_DIGITS: dict[type, int] = {t.ByteType: 2, t.ShortType: 4, t.IntegerType: 9, t.LongType: 18}
_READ_AS_TEXT = (t.DecimalType, t.DateType, t.TimestampType, t.TimestampNTZType)
_ANY_DEPTH, _COMPACT_DEPTH = 5, 3
#: Beyond this, RE2 runs out of memory for its fast automaton.
_LONGEST = 60_000


@dataclass(frozen=True)
class Shapes:
    #: Whether a string column takes objects and arrays as compact JSON, which is how DuckDB writes them.
    compacts: bool = False
    #: Whether dates and times have their default form, and whether a time without an offset is in UTC.
    iso_times: bool = False
    in_utc: bool = False
    #: For inference, which takes nothing on trust from a parser or a cast that would come later.
    inferring: bool = False
    #: Whether DuckDB reads the types of `in_bulk`, and what they hold is converted and checked afterwards.
    is_converted: bool = False
    #: For inference that asks only whether a line could change the type, and not how DuckDB would read it.
    only_types: bool = False

    def line(self, kind: t.StructType, ignored: Sequence[str] = (), *, are_rescued: bool = False) -> str | None:
        """Unanchored; None for a type that is too large. The `ignored` keys may hold anything, unless it is rescued."""
        string, real = (_PLAIN_STRING, _SHORT_REAL) if are_rescued else (_STRING, _REAL)
        anything = f"(?:{_anything(string, f'{real}|{_integer(18)}')})"
        try:
            return _SPACE + self._object(kind, {anything: list(ignored)} if ignored else {}) + _SPACE
        except OverflowError:
            return None

    def _object(self, kind: t.StructType, names: dict[str, list[str]]) -> str:
        """Fields of one type share their value's expression, which keeps a wide record's small."""
        for field in kind:
            names.setdefault(self._value(field.dataType), []).append(field.name)
        return self._several(r"\{", "|".join(_keys(each) + value for value, each in names.items()) or r"\b\B", r"\}")

    def _several(self, opening: str, item: str, closing: str) -> str:
        item = f"(?:{item}){_SPACE}"
        if len(item) > _LONGEST:
            raise OverflowError
        # Outside inference, a comma too many or too few in front of an item is left for DuckDB to find.
        items = f"(?:{item}(?:,{_SPACE}{item})*)?" if self.inferring else f"(?:,?{_SPACE}{item})*"
        return f"{opening}{_SPACE}{items}{closing}"

    def _value(self, kind: t.DataType) -> str:
        regex = self._present(kind)
        return "null" if regex is None else f"(?:null|{regex})"

    def _present(self, kind: t.DataType) -> str | None:
        match kind:
            case t.StructType():
                return self._object(kind, {})
            case t.ArrayType():
                return self._several(r"\[", self._value(kind.elementType), r"\]")
            case t.StringType() if self.only_types:
                return f"{_STRING}|{_REAL}|{_integer(38)}|true|false"
            case t.TimestampType() if self.only_types and self.iso_times:
                return f'"{_REAL_DAY}{_CLOCK}{_OFFSET}?"'
            case t.StringType():
                number = f"{_SHORT_REAL}|{_integer(18)}"
                if self.compacts:
                    return f"{_STRING}|{_anything(_PLAIN_STRING, number)}"
                depth = _COMPACT_DEPTH * self.is_converted  # Spark gives an object's text as it is written.
                return f"{_STRING}|{_anything(_UNCHANGED_STRING, number, depth, blanks='')}"
            case t.IntegralType():
                return _integer(_DIGITS[type(kind)])
            case t.DoubleType():
                return f"{_REAL}|{_integer(15)}"
            case t.BooleanType():
                return "true|false"
        return None if self.inferring else self._declared(kind)

    def _declared(self, kind: t.DataType) -> str | None:
        match kind:
            case t.MapType():
                return self._several(r"\{", f"{_STRING}{_SPACE}:{_SPACE}{self._value(kind.valueType)}", r"\}")
            case t.FloatType() if self.is_converted:
                return self._present(t.DoubleType())
            case t.FloatType():
                return f"{_SHORT_REAL}|{_integer(7)}"
            case t.DecimalType() if kind.precision > kind.scale:
                scale = min(kind.scale, 6)
                whole = _integer(min(kind.precision - kind.scale, 15 - scale))
                number = rf"(?:{whole})(?:\.\d{{1,{scale}}})?" if scale else whole
                return f"{number}|{_STRING}" if self.is_converted else number
            case _ if self.is_converted and isinstance(kind, _READ_AS_TEXT):
                return _STRING
            case t.DateType() if self.iso_times:
                return f'"{_DAY}"'
            case t.TimestampNTZType() if self.iso_times:
                return f'"{_MOMENT}"'
            case t.TimestampType() if self.iso_times:
                return f'"{_MOMENT}{_OFFSET}{"?" if self.in_utc else ""}"'
        return None


def out_of_order(keys: Sequence[str]) -> str:
    """Matches at least the lines in which one of the keys comes before an earlier one."""
    return "|".join(f"{_keys([key])}.*{_keys(keys[:at])}" for at, key in enumerate(keys) if at)


def in_bulk(kind: t.DataType) -> t.DataType:
    """The type that DuckDB reads in its place: text for times and decimals, which have many forms; no floats."""
    match kind:
        case t.StructType():
            return struct_of((field.name, in_bulk(field.dataType)) for field in kind)
        case t.ArrayType():
            return t.ArrayType(in_bulk(kind.elementType))
        case t.MapType():
            return t.MapType(kind.keyType, in_bulk(kind.valueType))
        case t.FloatType():
            return t.DoubleType()
    return t.StringType() if isinstance(kind, _READ_AS_TEXT) else kind


def with_quoted_numbers(
    texts: pa.Array, plain: pa.Array, schema: t.StructType, shape: str
) -> tuple[pa.Array, pa.Array]:
    """Gives more lines the shape: in quotes, a number like 1.10 reaches a string or decimal column as it was written.

    Only flat records are changed, since there a key can be nothing but a column.
    """
    keys = [
        field.name
        for field in schema
        if isinstance(field.dataType, t.StringType | t.DecimalType) and field.name.isidentifier()
    ]
    if not keys:
        return texts, plain
    quoted = pc.replace_substring_regex(texts, rf"([{{,]{_SPACE}{_keys(keys)})({_REAL})", r'\1"\2"')
    flat = pc.equal(pc.count_substring(texts, "{"), 1)
    mended = pc.and_(pc.and_not(flat, plain), pc.match_substring_regex(quoted, f"^{shape}$"))
    return pc.if_else(mended, quoted, texts), pc.or_(plain, mended)


def covers(kind: t.DataType, seen: t.DataType) -> bool:
    """Whether every line of the shape that inference found for `seen` also has the shape of `kind`."""
    if isinstance(kind, t.StructType) and isinstance(seen, t.StructType):
        fields = {field.name: field.dataType for field in kind}
        return all(field.name in fields and covers(fields[field.name], field.dataType) for field in seen)
    if isinstance(kind, t.ArrayType) and isinstance(seen, t.ArrayType):
        return covers(kind.elementType, seen.elementType)
    return kind == seen or isinstance(seen, t.NullType)


def _integer(digits: int) -> str:
    return rf"0|-?[1-9]\d{{0,{digits - 1}}}"


def _anything(string: str, number: str, depth: int = _ANY_DEPTH, blanks: str = r" \t") -> str:
    """Balanced brackets around tokens, with no comma before a closing one, which DuckDB alone would accept."""
    value = f"{string}|{number}|true|false|null"
    scalar = rf"{string}|(?:{number}|true|false|null)\b"
    for _ in range(depth):
        value = rf"{scalar}|[\[{{](?:[{blanks},:]*(?:{value}))*{_SPACE * bool(blanks)}[\]}}]"
    return value


def _keys(names: Sequence[str]) -> str:
    spellings = {json.dumps(name, ensure_ascii=escapes) for name in names for escapes in (False, True)}
    escaped = (
        "".join(c if c.isascii() and (c.isalnum() or c in '_"') else rf"\x{{{ord(c):x}}}" for c in s)
        for s in sorted(spellings)
    )
    return f"(?:{'|'.join(escaped)}){_SPACE}:{_SPACE}"
