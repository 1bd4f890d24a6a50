"""Typed columns as the text that Spark's CSV and JSON writers give, a column at a time."""

from __future__ import annotations

import base64
import json
import re
from itertools import groupby
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headrace.errors import HeadraceError, unsupported
from headrace.files.datetimes import format_times
from headrace.files.options import Options
from headrace.files.partitions import NULL_FOLDER
from headrace.plans.arrow_strings import bytes_of

_NO_TEXT = pa.scalar(None, pa.string())
_NOT_IN_FOLDERS = re.compile(r"""[\x00-\x1f\x7f"#%'*/:=?\\{\[\]^]""")
_JSON_ESCAPES = {sign: json.dumps(sign)[1:-1] for sign in '\\"\b\f\n\r\t'}
_NOT_FINITE = {"nan": "NaN", "-nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
_MILLISECONDS = "yyyy-MM-dd'T'HH:mm:ss.SSS"

#: A text for each row, or one for all.
Piece: TypeAlias = "pa.Array | str"


class Scalars:
    def __init__(self, options: Options, zone: str) -> None:
        self._zone = options.text_or("timeZone", zone)
        self._date = options.text_or("dateFormat", "yyyy-MM-dd")
        self._timestamp = options.text_or("timestampFormat", _MILLISECONDS + "XXXXX")
        self._wall_clock = options.text_or("timestampNTZFormat", _MILLISECONDS)

    def text(self, values: pa.Array) -> pa.Array:
        kind = values.type
        if pa.types.is_floating(kind):
            return _java_floats(values)
        if pa.types.is_date(kind):
            return format_times(values.cast(pa.timestamp("us")), self._date, "dateFormat", "UTC")
        if pa.types.is_timestamp(kind) and kind.tz:
            return format_times(values, self._timestamp, "timestampFormat", self._zone)
        if pa.types.is_timestamp(kind):
            return format_times(values, self._wall_clock, "timestampNTZFormat", "UTC")
        return values.cast(pa.string())


class CsvRendering:
    def __init__(self, options: Options, zone: str) -> None:
        self._scalars = Scalars(options, zone)
        self._separator = options.separator()
        self._quote = options.character("quote", '"')
        self._escape = options.character("escape", "\\")
        self._null = options.text_or("nullValue", "")
        self._empty = options.text_or("emptyValue", '""')
        self._comment = options.character("comment", "")
        self._quote_all = options.flag("quoteAll")
        self._escapes_quotes = options.flag("escapeQuotes", True)
        self._trim_left = options.flag("ignoreLeadingWhiteSpace", True)
        self._trim_right = options.flag("ignoreTrailingWhiteSpace", True)
        self._line_break = options.text_or("lineSep", "\n")
        self._has_header = options.flag("header")

    def header(self, schema: pa.Schema) -> pa.Array:
        for field in schema:
            if pa.types.is_nested(field.type):
                raise unsupported_column("CSV", field)
            if pa.types.is_binary(field.type):
                raise unsupported(f"writing the binary column `{field.name}` to CSV", "Encode it with base64().")
        names = pa.RecordBatch.from_arrays([pa.array([name]) for name in schema.names], schema.names)
        return self.lines(names)[: int(self._has_header)]

    def lines(self, batch: pa.RecordBatch) -> pa.Array:
        fields = [self._field(self._scalars.text(column), position) for position, column in enumerate(batch.columns)]
        lines = pc.binary_join_element_wise(*fields, self._separator, null_handling="replace")
        if self._line_break != "\n":
            lines = pc.replace_substring(lines, "\n", self._line_break)
        return lines.filter(pc.not_equal(lines, "")) if len(fields) == 1 else lines  # Spark writes no blank line

    def _field(self, texts: pa.Array, position: int) -> pa.Array:
        """NULL for a field with nothing in it."""
        quote, escape = self._quote, self._escape
        if len(data := bytes_of(texts)[0]) and data.min() <= ord(" "):
            texts = pc.ascii_ltrim_whitespace(texts) if self._trim_left else texts
            texts = pc.ascii_rtrim_whitespace(texts) if self._trim_right else texts
        is_empty = pc.equal(pc.binary_length(texts), 0)
        texts = texts.fill_null(self._null) if self._null or self._quote_all else texts
        # One search of all the bytes spares most columns a search of each value.
        contents = bytes_of(texts)[0].tobytes()
        anywhere = (self._separator, "\n", "\r", *[quote] * self._escapes_quotes)
        first = (*[quote] * (not self._escapes_quotes), *[self._comment or "#"] * (position == 0))
        signs = [*(("", sign) for sign in anywhere), *(("^", sign) for sign in first)]
        found = [place + _literal(sign) for place, sign in signs if sign.encode() in contents]
        if quote and (found or self._quote_all):
            inner = texts
            for sign in (*[escape] * (escape not in ("", quote)), quote):
                inner = pc.replace_substring(inner, sign, escape + sign) if sign.encode() in contents else inner
            quoted = _join(quote, inner, quote)
            texts = (
                quoted
                if self._quote_all
                else pc.if_else(pc.match_substring_regex(texts, "|".join(found)), quoted, texts)
            )
        if not is_empty.true_count or (self._quote_all and self._empty == '""'):
            return texts
        return pc.if_else(is_empty.fill_null(False), self._empty, texts)


class JsonRendering:
    def __init__(self, options: Options, zone: str) -> None:
        self._scalars = Scalars(options, zone)
        self._drops_nulls = options.flag("ignoreNullFields", True)

    def header(self, schema: pa.Schema) -> pa.Array:
        return pa.array([], pa.string())

    def lines(self, batch: pa.RecordBatch) -> pa.Array:
        return self._json(batch.to_struct_array())

    def _json(self, values: pa.Array) -> pa.Array:
        """NULL stays NULL."""
        return _masked(_join(*self._pieces(values)), values)

    def _pieces(self, values: pa.Array) -> list[Piece]:
        """What makes up the text of each value that is not NULL. Joining is costly, so callers do it once."""
        kind = values.type
        if pa.types.is_struct(kind):
            return self._objects(values)
        if pa.types.is_map(kind):
            entries = values.view(pa.list_(kind.field(0)))
            keys, items = entries.flatten().flatten()
            members = _join('"', escaped_in_json(self._scalars.text(keys)), '":', *self._or_null(items))
            return ["{", _listed(entries, members), "}"]
        if pa.types.is_nested(kind):
            return ["[", _listed(values, _join(*self._or_null(values.flatten()))), "]"]
        if pa.types.is_binary(kind):
            return ['"', pa.array([each and base64.b64encode(each) for each in values.to_pylist()], pa.string()), '"']
        texts = self._scalars.text(values)
        if pa.types.is_floating(kind) and (is_finite := pc.is_finite(values)).false_count:
            return [pc.if_else(is_finite, texts, _join('"', texts, '"'))]
        return ['"', escaped_in_json(texts), '"'] if pa.types.is_string(kind) or pa.types.is_temporal(kind) else [texts]

    def _or_null(self, values: pa.Array) -> list[Piece]:
        return [self._json(values).fill_null("null")] if values.null_count else self._pieces(values)

    def _objects(self, values: pa.Array) -> list[Piece]:
        members, starts_with_gap = list[Piece](), False
        for field, column in zip(values.type, values.flatten(), strict=True):
            key = f",{json.dumps(field.name, ensure_ascii=False)}:"
            if self._drops_nulls and column.null_count:
                starts_with_gap |= not members
                members.append(_masked(_join(key, *self._pieces(column)), column).fill_null(""))
            else:
                members += [key if members else key[1:], *self._or_null(column)]
        if starts_with_gap:
            return ["{", pc.ascii_ltrim(_join(*members), ","), "}"]
        return ["{", *(members or [pa.repeat("", len(values))]), "}"]


class TextRendering:
    def __init__(self, options: Options, zone: str) -> None:
        pass

    def header(self, schema: pa.Schema) -> pa.Array:
        if len(schema) != 1:
            raise HeadraceError(
                "TEXT_DATA_SOURCE_WITH_MULTI_COLUMNS", f"Text files hold one column, not {len(schema)}."
            )
        if not pa.types.is_string(schema[0].type):
            raise unsupported_column("Text", schema[0])
        return pa.array([], pa.string())

    def lines(self, batch: pa.RecordBatch) -> pa.Array:
        return batch.column(0).fill_null("")


def check_partition_column(field: pa.Field) -> None:
    if pa.types.is_nested(field.type):
        message = f"Cannot use the column `{field.name}` of type {field.type} as a partition column."
        raise HeadraceError("INVALID_PARTITION_COLUMN_DATA_TYPE", message)


def folder_names(key: str, values: pa.Array, zone: str) -> pa.Array:
    """For each value, its `key=value` folder as Spark names it."""
    encoded = values.dictionary_encode(null_encoding="encode")
    distinct = encoded.dictionary
    if pa.types.is_timestamp(values.type):
        texts = format_times(distinct, "yyyy-MM-dd HH:mm:ss.SSSSSS", "", zone if values.type.tz else "UTC")
        texts = pc.replace_substring_regex(texts, r"\.?0*$", "", max_replacements=1)
    else:
        texts = _java_floats(distinct) if pa.types.is_floating(values.type) else distinct.cast(pa.string())
    names = [f"{_escaped(key)}={_escaped(text or NULL_FOLDER)}" for text in texts.to_pylist()]
    return pa.array(names, pa.string()).take(encoded.indices)


def _escaped(text: str) -> str:
    return _NOT_IN_FOLDERS.sub(lambda found: f"%{ord(found[0]):02X}", text)


def unsupported_column(format: str, field: pa.Field) -> HeadraceError:
    message = f"{format} files cannot hold the column `{field.name}` of type {field.type}."
    return HeadraceError("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", message, {"columnName": f"`{field.name}`"})


def _join(*pieces: Piece) -> pa.Array:
    runs = groupby(pieces, lambda piece: isinstance(piece, str))
    merged = [piece for is_fixed, run in runs for piece in (["".join(run)] if is_fixed else run)]
    return pc.binary_join_element_wise(*merged, "") if len(merged) > 1 else merged[0]


def _masked(texts: pa.Array, values: pa.Array) -> pa.Array:
    """NULL where the values are."""
    return texts if texts.null_count == values.null_count else pc.if_else(values.is_valid(), texts, _NO_TEXT)


def _literal(text: str) -> str:
    return "".join(rf"\x{{{ord(character):x}}}" for character in text)


def _listed(lists: pa.Array, texts: pa.Array) -> pa.Array:
    """For each list, the texts of its elements with commas between."""
    lengths = pc.list_value_length(lists).fill_null(0).cast(pa.int32())
    offsets = pa.concat_arrays([pa.array([0], pa.int32()), pc.cumulative_sum(lengths)])
    return pc.binary_join(pa.ListArray.from_arrays(offsets, texts, mask=lists.is_null()), ",")


def escaped_in_json(texts: pa.Array, hex_digits: str = "04X") -> pa.Array:
    """By default, with control characters as Spark spells them."""
    data = bytes_of(texts)[0]
    contents = data.tobytes()
    signs = [sign for sign in '\\"' if sign.encode() in contents]
    for sign in (*signs, *map(chr, np.unique(data[data < ord(" ")]))):
        texts = pc.replace_substring(texts, sign, _JSON_ESCAPES.get(sign) or f"\\u{ord(sign):{hex_digits}}")
    return texts


def _java_floats(values: pa.Array) -> pa.Array:
    """With a fraction always, and with an exponent outside 0.001 to 10,000,000."""
    texts, numbers = values.cast(pa.string()), values.fill_null(0.5).to_numpy()
    size = np.abs(numbers)
    is_plain = ((size >= 1e-3) & (size < 1e7)) | (size == 0)
    if (is_whole := is_plain & (numbers == np.trunc(numbers))).any():
        texts = pc.binary_join_element_wise(texts, pc.if_else(is_whole, ".0", ""), "")
    return texts if is_plain.all() else pc.replace_with_mask(texts, ~is_plain, _scientific(texts.filter(~is_plain)))


def _scientific(texts: pa.Array) -> pa.Array:
    """Of the numbers as Arrow writes them."""
    parts = pc.split_pattern(_join(pc.ascii_ltrim(texts, "-"), "e0"), "e")
    mantissa, written = pc.list_element(parts, 0), pc.ascii_ltrim(pc.list_element(parts, 1), "+").cast(pa.int32())
    digits = pc.replace_substring(mantissa, ".", "")
    significant = pc.ascii_ltrim(digits, "0")
    zeros = pc.subtract(pc.binary_length(digits), pc.binary_length(significant))
    exponent = pc.subtract(pc.add(written, pc.find_substring(_join(mantissa, "."), ".")), pc.add(zeros, 1))
    shown = pc.binary_replace_slice(pc.ascii_rpad(pc.ascii_rtrim(significant, "0"), 2, "0"), 1, 1, ".")
    numbers = _join(pc.if_else(pc.starts_with(texts, "-"), "-", ""), shown, "E", exponent.cast(pa.string()))
    named = pa.array(_NOT_FINITE.values()).take(pc.index_in(texts, pa.array(_NOT_FINITE)))
    return pc.coalesce(named, numbers)
