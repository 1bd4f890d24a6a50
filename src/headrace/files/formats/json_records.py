"""JSON texts as Python values, and those as Spark types them. This is the exact route; json_bulk is the fast one."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from itertools import chain
from typing import Any

import msgspec
import pyarrow as pa
from pyspark.sql import types as t

from headrace.files import limits
from headrace.files.model import Reader
from headrace.files.schemas import arrow_type, common_type, refuse_repeats, struct_of
from headrace.files.settings import Settings
from headrace.files.trees import Number, RepeatedKeys, Trees, Whole, compact_json, from_base64, strings
from headrace.files.values import TextValues, decimal_type

_NON_FINITE = {"NaN", "Infinity", "+Infinity", "-Infinity", "INF", "+INF", "-INF"}
_SPACE = re.compile(r"[\s,]*")
_ESCAPE = re.compile(r'\\(.)|"', re.DOTALL)
#: The tokens that Spark's `allow...` options admit. Strings are among them so that nothing inside one is touched.
_RELAXED = re.compile(
    r"""(?P<string>"(?:[^"\\]++|\\.)*+"?)|(?P<single>'(?:[^'\\]++|\\.)*+'?)|(?P<comment>//[^\n]*+|/\*.*?(?:\*/|\Z))
    |(?P<name>(?<![\w$@#*+-])[\w$@#*+-]++(?=\s*+:))|(?P<zeros>(?<![\w.+])(?<![eE]-)0+(?=\d))|[\w$@#*+]++""",
    re.VERBOSE | re.DOTALL,
)


@dataclass
class Records:
    """The objects in some texts. A text can hold none or several, and a malformed one gives one empty object."""

    values: list[dict[str, Any]] = field(default_factory=list)
    #: For each object, the position of its text.
    sources: list[int] = field(default_factory=list)
    malformed: dict[int, str] = field(default_factory=dict)
    #: Texts that go on with another record, which Spark does not read.
    cut_short: int = 0


class Decoder:
    def __init__(self, settings: Settings) -> None:
        flag = settings.options.flag
        self._first_only = settings.is_spark
        self._any_escape = flag("allowBackslashEscapingAnyCharacter")
        self._non_finite = flag("allowNonNumericNumbers", True)
        self._allowed = {
            "string": self._any_escape,
            "single": flag("allowSingleQuotes", True),
            "comment": flag("allowComments"),
            "name": flag("allowUnquotedFieldNames"),
            "zeros": flag("allowNumericLeadingZeros"),
        }
        strict = not flag("allowUnquotedControlChars")
        self._decode = json.JSONDecoder(
            object_pairs_hook=_object, parse_float=Number, parse_int=Whole, parse_constant=self._constant, strict=strict
        ).raw_decode

    def records(self, texts: Sequence[str]) -> Records:
        found = Records()
        for position, text in enumerate(texts):
            try:
                objects = self.objects(text, found)
            except ValueError as error:
                found.malformed[len(found.values)] = f"it is not valid JSON ({getattr(error, 'msg', error)})"
                objects = [{}]
            found.values += objects
            found.sources += [position] * len(objects)
        return found

    def objects(self, text: str, found: Records | None = None) -> list[dict[str, Any]]:
        """Raises ValueError unless the text holds objects, or arrays of them."""
        try:
            try:
                value, end = self._decode(text)
                if end == len(text) and type(value) is dict and end < 2 * limits.MAX_NESTING:
                    return [value]
                values = self._rest(text, [value], end, found)
            except ValueError:
                values = self._rest(_RELAXED.sub(self._standard, text).strip(), [], 0, found)
        except RecursionError:
            raise limits.TooDeep from None
        if text.count("{") + text.count("[") > limits.MAX_NESTING:
            _check_depth(values)
        objects = [each for value in values for each in (value if type(value) is list else [value])]
        if not all(isinstance(each, dict) for each in objects):
            raise ValueError("a record must be an object")
        return objects

    def is_standard(self, text: str) -> bool:
        """Whether the text is one JSON value or more, without the liberties that options allow."""
        try:
            return bool(self._rest(text, [], 0, None))
        except (ValueError, RecursionError):
            return False

    def _rest(self, text: str, values: list[Any], end: int, found: Records | None) -> list[Any]:
        while end < len(text) or not values:
            if values and self._first_only:
                if found is not None and isinstance(values[0], dict) and text[end:].lstrip(", \t\n")[:1] == "{":
                    found.cut_short += 1
                break
            if values and (gap := _SPACE.match(text, end)) and (end := gap.end()) == len(text):
                break
            value, end = self._decode(text, end)
            values.append(value)
        return values

    def _constant(self, text: str) -> Number:
        if not self._non_finite:
            raise ValueError(f"{text} needs the option allowNonNumericNumbers")
        return Number(text)

    def _standard(self, token: re.Match[str]) -> str:
        """A token that the options allow, as standard JSON spells it."""
        kind, text = token.lastgroup, token[0]
        if kind is None or not self._allowed[kind]:
            return text
        if kind == "name":
            return f'"{text}"'
        if kind == "comment":
            return " " if text.startswith("//") or text.endswith("*/") else text
        if kind == "zeros":
            return ""
        return f'"{_ESCAPE.sub(self._escape, text[1:-1])}"' if len(text) > 1 and text[-1] == text[0] else text

    def _escape(self, found: re.Match[str]) -> str:
        if found[1] is None:
            return '\\"'
        needless = found[1] == "'" or (self._any_escape and found[1] not in '"\\/bfnrtu')
        return found[1] if needless else found[0]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    return members if len(members) == len(pairs) else RepeatedKeys(pairs)


def _check_depth(level: list[Any]) -> None:
    for _ in range(limits.MAX_NESTING + 1):
        containers = [
            each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
        ]
        if not containers:
            return
        level = [item for container in containers for item in container]
    raise limits.TooDeep


class JsonTrees(Trees):
    def __init__(self, settings: Settings, values: TextValues, *, rescuing: bool) -> None:
        super().__init__(rescuing=rescuing, matches_case=settings.matches_case(settings.reader is not Reader.COPY_INTO))
        self._settings = settings
        self._values = values
        #: Whether an object or array went into a string column.
        self.flattened = False

    def infer(self, values: Sequence[Any], depth: int = 0) -> t.DataType:
        if depth > limits.MAX_NESTING:
            raise limits.TooDeep
        present = [value for value in values if value is not None]
        records = [value for value in present if isinstance(value, dict)]
        arrays = [value for value in present if isinstance(value, list)]
        kinds: list[t.DataType] = [t.NullType()]
        if records:
            kinds.append(struct_of((k, self.infer(v, depth + 1)) for k, v in self.by_key(records).items()))
        if arrays:
            kinds.append(t.ArrayType(self.infer(list(chain.from_iterable(arrays)), depth + 1)))
        if len(records) + len(arrays) < len(present):
            kinds.append(self._leaf_type([value for value in present if not isinstance(value, dict | list)]))
        return reduce(common_type, kinds)

    def by_key(self, records: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
        columns: dict[str, list[Any]] = defaultdict(list)
        for record in records:
            for key, value in record.items():
                columns[key].append(value)
            if len(columns) > limits.MAX_COLUMNS:
                raise limits.TooWide
        if self._settings.is_spark and len(set(map(str.lower, columns))) < len(columns):
            for record in records:
                refuse_repeats(record, "a JSON record")
        for record in records if self._settings.is_spark else ():
            if isinstance(record, RepeatedKeys):
                refuse_repeats((key for key, _ in record.pairs), "a JSON record")
        return columns

    def _leaf_type(self, values: list[Any]) -> t.DataType:
        """The type of values that are neither NULL nor containers."""
        flag = self._settings.options.flag
        classes = set(map(type, values))
        if classes == {str} and flag("inferTimestamp"):
            return t.StringType() if self.leaves(values, t.TimestampType()).null_count else t.TimestampType()
        if flag("primitivesAsString") or str in classes or (bool in classes and len(classes) > 1):
            return t.StringType()
        if bool in classes:
            return t.BooleanType()
        if Number in classes and not flag("prefersDecimal"):
            return t.DoubleType()
        large = {value for value in values if type(value) is Number or (len(value) > 18 and not _is_long(value))}
        kinds = [decimal_type(value) for value in large]
        return reduce(common_type, kinds if large.issuperset(values) else [t.LongType(), *kinds])

    def leaves(self, values: Sequence[Any], kind: t.DataType) -> pa.Array:
        texts: Sequence[str | None]
        match kind:
            case t.StringType():
                return strings([v if v is None or isinstance(v, str) else self._flat(v) for v in values])
            case t.BooleanType():
                return pa.array([value if type(value) is bool else None for value in values], pa.bool_())
            case t.BinaryType():
                return pa.array([from_base64(value) if type(value) is str else None for value in values], pa.binary())
            case t.IntegralType():
                texts = [value if type(value) is Whole else None for value in values]
            case t.FloatType() | t.DoubleType():
                texts = [value if isinstance(value, Number) else _non_finite(value) for value in values]
            case t.DecimalType():
                texts = [value if isinstance(value, str) else None for value in values]
            case t.TimestampType() if Whole in map(type, values):
                seconds = [int(v) * 10**6 if type(v) is Whole and len(v) < 12 else None for v in values]
                others = self.leaves([None if type(value) is Whole else value for value in values], kind)
                return others.fill_null(pa.array(seconds, arrow_type(kind)))
            case _:
                texts = [value if type(value) is str else None for value in values]
        return self._values.convert(strings(texts), kind)

    def _flat(self, value: Any) -> str:
        self.flattened = self.flattened or type(value) is not bool
        return compact_json(value)


def _is_long(digits: str) -> bool:
    return len(digits) <= 20 and -(2**63) <= int(digits) < 2**63


def _non_finite(value: Any) -> str | None:
    return value.replace("INF", "Infinity") if type(value) is str and value in _NON_FINITE else None


def keep_source_text(record: dict[str, Any], text: str, schema: t.StructType) -> None:
    """Where the schema takes an object or array as a string, puts in its text as written, as Spark gives it."""
    with suppress(msgspec.DecodeError):  # not standard JSON, or not one object
        _with_source_text(record, text.encode(), schema)


def _with_source_text(value: Any, raw: bytes | msgspec.Raw, kind: t.DataType) -> Any:
    if not isinstance(value, dict | list):
        return value
    if isinstance(kind, t.StringType):
        return bytes(raw).decode()
    if isinstance(value, list) and isinstance(kind, t.ArrayType):
        elements = msgspec.json.decode(raw, type=list[msgspec.Raw])
        return [_with_source_text(*pair, kind.elementType) for pair in zip(value, elements, strict=True)]
    if isinstance(value, dict) and isinstance(kind, t.StructType | t.MapType):
        for key, member in msgspec.json.decode(raw, type=dict[str, msgspec.Raw]).items():
            if isinstance(kind, t.MapType):
                value[key] = _with_source_text(value[key], member, kind.valueType)
            elif key in kind.names:
                value[key] = _with_source_text(value[key], member, kind[key].dataType)
    return value
