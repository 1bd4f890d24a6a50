"""Text as typed values, a column at a time, accepting exactly what Spark's readers accept."""

from __future__ import annotations

import decimal
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types as t

from headrace.conf.zones import find_zone
from headrace.files import datetimes
from headrace.files.model import Reader
from headrace.files.options import Options
from headrace.files.schemas import arrow_type, common_type, decimal_or_double
from headrace.plans.arrow_strings import bytes_of

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_JAVA_DOUBLE = rf"^\s*(?:{_NUMBER}[dDfF]?|[+-]?(?:NaN|Infinity))\s*$"
_PLAIN_TIMESTAMP = r"^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d{1,6})?Z?$"
_IN_UTC = _PLAIN_TIMESTAMP.replace("Z?", "Z")
_LEGACY_FORMATS = {"dateFormat": "yyyy-MM-dd", "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"}
_NO_TEXT = pa.scalar(None, pa.string())
_PROBE_ROWS = 64


class TextValues:
    def __init__(self, zone: str, options: Options | None = None, *, infers_dates: bool = False) -> None:
        options = options or Options(Reader.SPARK_READ, {})
        if find_zone(zone) is None:
            raise datetimes.unknown_zone(zone)
        self._zone = zone
        self._is_legacy = legacy = options.text_or("timeParserPolicy", "").upper() == "LEGACY"
        self._date, self._timestamp, self._wall_clock = (
            datetimes.from_java(pattern, name, legacy=legacy and "NTZ" not in name)
            if (pattern := options.text(name) or (_LEGACY_FORMATS.get(name) if legacy else None))
            else None
            for name in ("dateFormat", "timestampFormat", "timestampNTZFormat")
        )
        self._prefer_date = infers_dates or (not legacy and options.flag("preferDate", True))
        self._non_finite = {
            options.text_or("nanValue", "NaN"): "NaN",
            options.text_or("positiveInf", "Inf"): "Infinity",
            options.text_or("negativeInf", "-Inf"): "-Infinity",
        }

    def convert(self, texts: pa.Array, kind: t.DataType) -> pa.Array:
        """NULL where the text is NULL or is no such value."""
        target = arrow_type(kind)
        if texts.null_count == len(texts):
            return pa.nulls(len(texts), target)
        match kind:
            case t.StringType() | t.BinaryType():
                return texts.cast(target)
            case t.IntegralType():
                return _integers(texts, target)
            case t.FloatType() | t.DoubleType():
                return self._floats(texts, target)
            case t.DecimalType():
                return _decimals(texts, target)
            case t.BooleanType():
                return _only(texts, "(?i)^(?:true|false)$").cast(target)
            case t.DateType() if self._is_legacy and self._date:
                return pc.coalesce(self._dates(texts, self._date), self._dates(texts, datetimes.ANY_DATE))
            case t.TimestampType() if self._is_legacy:
                return pc.coalesce(*(self._times(texts, regex, self._zone) for regex in (self._timestamp, None)))
            case t.DateType():
                return self._dates(texts, self._date or datetimes.ANY_DATE)
            case t.TimestampType():
                return self._times(texts, self._timestamp, self._zone)
            case t.TimestampNTZType():
                return self._times(texts, self._wall_clock, None)
        return pa.nulls(len(texts), target)

    def infer(self, texts: pa.Array, *, for_folders: bool = False) -> t.DataType:
        """The narrowest type that holds every text, in the order that Spark tries types."""
        texts = texts.drop_null()
        if not len(texts):
            return t.NullType()

        def fits(convert: Callable[[pa.Array], pa.Array]) -> bool:
            return not (convert(texts[:_PROBE_ROWS]).null_count or convert(texts).null_count)

        def fits_type(kind: t.DataType) -> bool:
            return fits(lambda some: self.convert(some, kind))

        if whole := next(filter(fits_type, [t.IntegerType(), t.LongType()]), None):
            return whole
        if fits(lambda some: _only(some, r"^[+-]?\d+\.?$")):
            digits = pc.binary_length(pc.utf8_rtrim(pc.utf8_ltrim(texts, "+-0"), "."))
            return decimal_or_double(pc.max(digits).as_py() or 1, 0)
        if fits_type(t.DoubleType()):
            return t.DoubleType()
        if self._prefer_date and fits(lambda some: self._dates(some, self._date or datetimes.ISO_DATE)):
            return t.DateType()
        # A bare year is a timestamp to the parser but a number to inference, so a column with one is mixed.
        if fits(lambda some: self._times(some, self._timestamp, self._zone)) and (
            self._timestamp or pc.all(pc.match_substring(texts, "-")).as_py()
        ):
            return t.TimestampType() if not for_folders or fits(_plain_timestamps) else t.StringType()
        return t.BooleanType() if not for_folders and fits_type(t.BooleanType()) else t.StringType()

    def widened(self, known: t.DataType, texts: pa.Array) -> t.DataType:
        """The type that holds these texts and those for which `known` was inferred."""
        is_simple = isinstance(known, t.StringType | t.IntegralType | t.DoubleType)
        if is_simple and self.convert(texts, known).null_count == texts.null_count:
            return known
        return common_type(known, self.infer(texts))

    def _floats(self, texts: pa.Array, target: pa.DataType) -> pa.Array:
        values = _cast(texts, target)
        if values is not None and pc.all(pc.is_finite(values)).as_py():  # Arrow has more words for the others
            return values
        for spelled, java in self._non_finite.items():
            texts = pc.if_else(pc.equal(texts, spelled), java, texts)
        return pc.utf8_rtrim(pc.utf8_trim_whitespace(_only(texts, _JAVA_DOUBLE)), "dDfF").cast(target)

    def _dates(self, texts: pa.Array, regex: str) -> pa.Array:
        if self._date is None and (dates := _cast(texts, pa.date32())) is not None:
            return dates
        return _per_distinct(texts, lambda distinct: datetimes.parse_days(distinct, regex))

    def _times(self, texts: pa.Array, regex: str | None, zone: str | None) -> pa.Array:
        if regex is None and zone in ("UTC", None) and (times := _cast(texts, pa.timestamp("us"))) is not None:
            return times.cast(pa.timestamp("us", zone))
        is_plain = regex is None and zone and _all_match(texts, _IN_UTC)
        if is_plain and (times := _cast(texts, pa.timestamp("us", "UTC"))) is not None:
            return times
        return datetimes.parse_micros(texts, regex or datetimes.ANY_TIMESTAMP, zone)


def failed_rows(texts: pa.Array, values: pa.Array) -> list[int]:
    """The rows that had a text and got no value."""
    if texts.null_count == values.null_count:
        return []
    return list(pc.indices_nonzero(pc.and_(texts.is_valid(), values.is_null())).to_pylist())


def decimal_type(number: str) -> t.DataType:
    _, digits, exponent = decimal.Decimal(number).as_tuple()
    if not isinstance(exponent, int):
        return t.DoubleType()
    return decimal_or_double(max(len(digits) + max(exponent, 0), -exponent), max(-exponent, 0))


def _cast(texts: pa.Array, target: pa.DataType) -> pa.Array | None:
    """None unless Arrow takes every text. It is slow to refuse many, so a few are tried first."""
    with suppress(pa.ArrowInvalid):
        texts[:_PROBE_ROWS].cast(target)
        return texts.cast(target)
    return None


def _all_match(texts: pa.Array, regex: str) -> bool:
    """For an expression to which all digits are alike."""
    if pc.match_substring_regex(texts[:_PROBE_ROWS], regex).false_count:
        return False
    return not pc.match_substring_regex(datetimes.layouts_of(texts).unique(), regex).false_count


def _only(texts: pa.Array, regex: str) -> pa.Array:
    matches = pc.match_substring_regex(texts, regex)
    return texts if not matches.false_count else pc.if_else(matches, texts, _NO_TEXT)


def _plain_timestamps(texts: pa.Array) -> pa.Array:
    return _only(texts, _PLAIN_TIMESTAMP)


def _per_distinct(texts: pa.Array, convert: Callable[[pa.Array], pa.Array]) -> pa.Array:
    encoded = texts.dictionary_encode()
    return convert(encoded.dictionary).take(encoded.indices)


def _integers(texts: pa.Array, target: pa.DataType) -> pa.Array:
    is_hex = np.any(bytes_of(texts)[0] > ord("9"))  # Arrow would take 0x10
    if not is_hex and (values := _cast(texts, target)) is not None:
        return values
    wide = pc.utf8_ltrim(_only(texts, r"^[+-]?0*\d{1,19}$"), "+").cast(pa.decimal128(38, 0))
    bound = pa.scalar(2 ** (target.bit_width - 1), wide.type)
    in_range = pc.and_(pc.greater_equal(wide, pc.negate(bound)), pc.less(wide, bound))
    return pc.if_else(in_range, wide, pa.scalar(None, wide.type)).cast(target)


def _decimals(texts: pa.Array, target: pa.DataType) -> pa.Array:
    exact = rf"^-?\d{{0,{target.precision - target.scale}}}(?:\.\d{{0,{target.scale}}})?$"
    if _all_match(texts, exact) and (values := _cast(texts, target)) is not None:
        return values
    context = decimal.Context(prec=target.precision, rounding=decimal.ROUND_HALF_UP)
    step = decimal.Decimal(1).scaleb(-target.scale)

    def rounded(text: str | None) -> decimal.Decimal | None:
        try:
            return None if text is None else decimal.Decimal(text).quantize(step, context=context)
        except decimal.InvalidOperation:
            return None

    numbers = _only(pc.replace_substring(texts, ",", ""), f"^{_NUMBER}$")
    return _per_distinct(numbers, lambda distinct: pa.array(map(rounded, distinct.to_pylist()), target))
