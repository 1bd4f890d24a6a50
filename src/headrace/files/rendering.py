"""Typed columns as the text that Spark's CSV and JSON writers give, a column at a time."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from headrace.errors import HeadraceError, unsupported
from headrace.files.datetimes import format_times
from headrace.files.lines import rows_where
from headrace.files.options import Options
from headrace.files.partitions import NULL_FOLDER

_NO_TEXT = pa.scalar(None, pa.string())
_NOT_IN_FOLDERS = re.compile(r"""[\x00-\x1f\x7f"#%'*/:=?\\{\[\]^]""")
_MILLISECONDS = "yyyy-MM-dd'T'HH:mm:ss.SSS"


class Scalars:
    def __init__(self, options: Options, zone: str) -> None:
        self._zone = options.text_or("timeZone", zone)
        self._date = options.text_or("dateFormat", "yyyy-MM-dd")
        self._timestamp = options.text_or("timestampFormat", _MILLISECONDS + "XXX")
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
        lines = pc.binary_join_element_wise(*fields, self._separator)
        if self._line_break != "\n":
            lines = pc.replace_substring(lines, "\n", self._line_break)
        return lines.filter(pc.not_equal(lines, "")) if len(fields) == 1 else lines  # Spark writes no blank line

    def _field(self, texts: pa.Array, position: int) -> pa.Array:
        quote, escape = self._quote, self._escape
        texts = pc.ascii_ltrim_whitespace(texts) if self._trim_left else texts
        texts = pc.ascii_rtrim_whitespace(texts) if self._trim_right else texts
        is_empty = pc.equal(texts, "")
        if self._quote_all and self._empty == '""':
            is_empty = pc.and_(is_empty, False)
        texts = texts.fill_null(self._null)
        needs = pa.repeat(self._quote_all, len(texts))
        for special in (self._separator, "\n", "\r", *([quote] if self._escapes_quotes else [])):
            needs = pc.or_(needs, pc.match_substring(texts, special))
        if not self._escapes_quotes:
            needs = pc.or_(needs, pc.starts_with(texts, quote))
        if position == 0:
            needs = pc.or_(needs, pc.starts_with(texts, self._comment or "#"))
        if quote and needs.true_count:
            inner = pc.replace_substring(texts, escape, escape * 2) if escape not in ("", quote) else texts
            texts = pc.if_else(needs, _join(quote, pc.replace_substring(inner, quote, escape + quote), quote), texts)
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
        kind = values.type
        if pa.types.is_struct(kind):
            return self._objects(values)
        if pa.types.is_map(kind):
            entries = values.view(pa.list_(kind.field(0)))
            keys, items = entries.flatten().flatten()
            members = _join(_quoted(self._scalars.text(keys)), ":", self._json(items).fill_null("null"))
            return _join("{", _listed(entries, members), "}")
        if pa.types.is_nested(kind):
            return _join("[", _listed(values, self._json(values.flatten()).fill_null("null")), "]")
        if pa.types.is_binary(kind):
            return _quoted(pa.array([each and base64.b64encode(each) for each in values.to_pylist()], pa.string()))
        texts = self._scalars.text(values)
        if pa.types.is_floating(kind):
            return pc.if_else(pc.is_finite(values), texts, _join('"', texts, '"'))
        return _quoted(texts) if pa.types.is_string(kind) or pa.types.is_temporal(kind) else texts

    def _objects(self, values: pa.Array) -> pa.Array:
        members = [pa.repeat("", len(values))]
        for field, column in zip(values.type, values.flatten(), strict=True):
            texts = self._json(column) if self._drops_nulls else self._json(column).fill_null("null")
            members.append(_join(f",{json.dumps(field.name, ensure_ascii=False)}:", texts).fill_null(""))
        objects = _join("{", pc.ascii_ltrim(_join(*members), ","), "}")
        return pc.if_else(values.is_valid(), objects, _NO_TEXT) if values.null_count else objects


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


def _join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _listed(lists: pa.Array, texts: pa.Array) -> pa.Array:
    """For each list, the texts of its elements with commas between."""
    lengths = pc.list_value_length(lists).fill_null(0).cast(pa.int32())
    offsets = pa.concat_arrays([pa.array([0], pa.int32()), pc.cumulative_sum(lengths)])
    return pc.binary_join(pa.ListArray.from_arrays(offsets, texts, mask=lists.is_null()), ",")


def _quoted(texts: pa.Array) -> pa.Array:
    special = pc.match_substring_regex(texts, r'["\\\x00-\x1f]')
    return _join('"', _mended(texts, special, lambda text: json.dumps(text, ensure_ascii=False)[1:-1]), '"')


def _mended(texts: pa.Array, where: pa.Array, mend: Callable[[Any], str]) -> pa.Array:
    if not where.true_count:
        return texts
    where = where.fill_null(False)
    return pc.replace_with_mask(
        texts, where, pa.array(map(mend, texts.take(rows_where(where)).to_pylist()), pa.string())
    )


def _java_floats(values: pa.Array) -> pa.Array:
    texts, size = values.cast(pa.string()), pc.abs(values)
    plain = pc.or_(pc.and_(pc.greater_equal(size, 1e-3), pc.less(size, 1e7)), pc.equal(size, 0))
    texts = pc.if_else(pc.and_not(plain, pc.match_substring(texts, ".")), _join(texts, ".0"), texts)
    return _mended(texts, pc.invert(plain), _scientific)


def _scientific(text: str) -> str:
    number = Decimal(text)
    if not number.is_finite():
        return str(number)
    digits, _, exponent = f"{number.normalize():E}".partition("E")
    return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"
