"""Dates and times in text, a column at a time, by Spark's lenient default or by a Java pattern."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from headrace.conf.zones import find_zone
from headrace.errors import HeadraceError, unsupported
from headrace.plans.arrow_strings import bytes_of, texts_of

_Numbers = NDArray[np.int64]

_MONTHS = "january february march april may june july august september october november december"
_DAY_MICROS = 86_400_000_000
_EPOCH, _QUARTER, _QUARTER_MICROS = datetime(1970, 1, 1), timedelta(minutes=15), 900_000_000
_ZONE = r"(?P<zone>Z|[+-]\d[\d:]*|[A-Za-z][\w/+:-]*)"
_CLOCK = rf"(?P<H>\d\d?)(?::(?P<m>\d\d?)(?::(?P<s>\d\d?)(?:\.(?P<S>\d*))?\s*{_ZONE}?)?)?"

ISO_DATE = r"^(?P<y>\d{4})-(?P<M>\d\d)-(?P<d>\d\d)$"
ANY_DATE = r"^\s*(?P<y>\d{4})(?:-(?P<M>\d\d?)(?:-(?P<d>\d\d?)(?:[ T].*)?)?)?\s*$"
ANY_TIMESTAMP = rf"^\s*(?P<y>\d{{4}})(?:-(?P<M>\d\d?)(?:-(?P<d>\d\d?)(?:[ T]{_CLOCK})?)?)?\s*$"

_WORDS = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "E": "%a", "EEE": "%a", "EEEE": "%A", "a": "%p"}
_NUMBERS = {
    "y": pc.year,
    "M": pc.month,
    "d": pc.day,
    "H": pc.hour,
    "h": lambda local: pc.strftime(local, "%I").cast(pa.int8()),
    "m": pc.minute,
    "s": pc.second,
}

#: How a regular expression starts to spell one particular digit. Without it, all digits are alike to the expression.
_ONE_DIGIT = r"\x3"
_ZERO = ord("0")
#: In the text that Arrow gives a time of the years 0 to 9999: where each field is, and how many digits it has.
_PLACES = {"y": (0, 4), "M": (5, 2), "d": (8, 2), "H": (11, 2), "m": (14, 2), "s": (17, 2), "S": (20, 6)}
_PLAIN_LENGTH = 26
_FOUR_DIGIT_YEARS = range(-62_167_219_200_000_000, 253_402_300_800_000_000)

_PATTERN_PART = re.compile(r"'((?:[^']|'')*)'|(([A-Za-z])\3*)|(.)", re.DOTALL)


def from_java(pattern: str, option: str, *, legacy: bool = False) -> str:
    """A Java date pattern as a regular expression whose groups `parse_days` and `parse_micros` understand.

    The `legacy` parser reads numbers of any width, passes over what follows, and carries a day 32 into the next month.
    """
    parts, found = [], _PATTERN_PART.findall(pattern)
    for (quoted, letters, _, other), following in zip(found, [*found[1:], ("",) * 4], strict=False):
        if letters and legacy:
            parts.append(_legacy_field(letters, following[1]) or _field(letters, pattern, option))
        elif letters:
            parts.append(_field(letters, pattern, option))
        else:
            parts.append({"[": "(?:", "]": ")?"}.get(other) or _literal(other or quoted.replace("''", "'") or "'"))
    regex = f"(?i)^{''.join(parts)}{'(?P<legacy>)' if legacy else '$'}"
    try:
        if re.compile(regex).groups > legacy:
            return regex
    except re.error:
        pass
    raise HeadraceError("INVALID_DATETIME_PATTERN", f"The option {option} is {pattern!r}, which is no date pattern.")


def _literal(text: str) -> str:
    return re.sub("[0-9]", lambda digit: _ONE_DIGIT + digit[0], re.escape(text))


def _field(letters: str, pattern: str, option: str) -> str:
    letter, count = letters[0].replace("L", "M"), len(letters)
    if letter == "y":
        return r"(?P<yy>\d\d)" if count == 2 else r"(?P<y>\d{4})"
    if letter == "M" and count > 2:
        return f"(?P<month>{'|'.join(name if count > 3 else name[:3] for name in _MONTHS.split())})"
    if letter in "MdHhms" and count <= 2:
        return rf"(?P<{letter}>\d{{{count},2}})"
    if letter == "S":
        return rf"(?P<S>\d{{1,{count}}})"
    if letter == "a":
        return "(?P<a>[AP]M)"
    if letter in "XxZ":
        return r"(?P<zone>Z|[+-]\d\d(?::?\d\d)?)"
    if letter in "VzO":
        return _ZONE
    raise unsupported(f"'{letters}' in the option {option} ({pattern})", "Read the column as a string and convert it.")


def _legacy_field(letters: str, following: str) -> str | None:
    letter, count = letters[0], len(letters)
    if letter == "M" and count > 2:
        return f"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTHS.split())})"
    if letter not in "yMdHhmsS":
        return None
    is_abutted = following[:1] in tuple("ydHhmsS") or following in ("M", "MM")
    name = {"y": "yy" if count <= 2 else "y", "S": f"S{count}"}.get(letter, letter)
    return rf"(?P<{name}>\d{{{count}}})" if is_abutted else rf"(?P<{name}>\d{{1,9}})"


def parse_days(texts: pa.Array, regex: str) -> pa.Array:
    """Dates; NULL where the text is not one."""
    days, valid = _Parts(texts, regex).days()
    return pa.array(days.astype(np.int32), pa.date32(), mask=~valid)


def parse_micros(texts: pa.Array, regex: str, zone: str | None) -> pa.Array:
    """Instants, taking text without a zone to be in `zone`; or, without one, wall-clock times."""
    parts = _Parts(texts, regex)
    days, valid = parts.days()
    hour, minute, second = parts.number("H", 0), parts.number("m", 0), parts.number("s", 0)
    if parts.has("h"):
        hour = parts.number("h", 12)
        valid &= parts.is_legacy | ((hour >= 1) & (hour <= 12))
        hour = np.where(hour == 12, 0, hour) + 12 * _to_numpy(pc.equal(pc.utf8_upper(parts.text("a")), "PM"))
    valid &= parts.is_legacy | ((hour < 24) & (minute < 60) & (second < 60))
    micros = days * _DAY_MICROS + ((hour * 60 + minute) * 60 + second) * 1_000_000 + parts.fraction()
    for digits in range(1, 10 * parts.is_legacy):  # The legacy parser reads `5` under SSS as 5 thousandths.
        micros += parts.number(f"S{digits}", 0) * 1_000_000 // 10**digits
    zones = parts.text("zone").dictionary_encode()
    for index, name in enumerate(zones.dictionary.to_pylist()):
        rows = _to_numpy(zones.indices) == index
        found = find_zone(name or zone or "UTC")
        if found is None or (name and zone is None):
            valid &= ~rows
        else:
            micros[rows] -= _offsets(micros[rows], found)
    return pa.array(micros, pa.timestamp("us", "UTC" if zone else None), mask=~valid)


def layouts_of(texts: pa.Array) -> pa.Array:
    """The texts with their digits made zeros. A column of numbers or times has only a few such layouts."""
    data, offsets = bytes_of(texts)
    digits = data - np.uint8(_ZERO)
    layouts = texts_of(data - digits * (digits < 10), offsets)
    return pc.if_else(texts.is_valid(), layouts, None) if texts.null_count else layouts


def format_times(times: pa.Array, pattern: str, option: str, zone: str) -> pa.Array:
    """Timestamps as text by a Java pattern, on the clock of `zone`."""
    found = find_zone(zone)
    if found is None:
        raise unknown_zone(zone)
    micros = _to_numpy(times.cast(pa.int64()).fill_null(0))
    offsets = _offsets_at(micros, found)
    local = micros + offsets
    clock = pa.array(local, pa.timestamp("us"))
    parts = [
        _columns_of(letters) or _formatted(letters, clock, offsets, f"'{letters}' in the option {option} ({pattern})")
        if letters
        else other.strip("[]")
        if other
        else quoted.replace("''", "'") or "'"
        for quoted, letters, _, other in _PATTERN_PART.findall(pattern)
    ]
    if len(local) and int(local.min()) in _FOUR_DIGIT_YEARS and int(local.max()) in _FOUR_DIGIT_YEARS:
        plain = bytes_of(clock.cast(pa.string()))[0].reshape(-1, _PLAIN_LENGTH)
        runs = groupby(parts, lambda part: isinstance(part, str | _Digits))
        texts = [text for is_fixed, run in runs for text in ([_picked(plain, list(run))] if is_fixed else run)]
    else:
        texts = [_formatted(part.letters, clock, offsets, "") if isinstance(part, _Digits) else part for part in parts]
    return pc.binary_join_element_wise(pc.if_else(times.is_valid(), "", None), *texts, "")


class _Digits(NamedTuple):
    """A field of a pattern that is a piece of a time's plain text."""

    letters: str
    columns: range


def _columns_of(letters: str) -> _Digits | None:
    start, width = _PLACES.get(letters[0], (0, 0))
    if len(letters) == width or (letters[0] == "S" and len(letters) < width):
        return _Digits(letters, range(start, start + len(letters)))
    return None


def _picked(plain: NDArray[np.uint8], parts: Sequence[str | _Digits]) -> pa.Array | str:
    """The parts in a row, from a matrix with a row of bytes for each time."""
    if all(isinstance(part, str) for part in parts):
        return "".join(map(str, parts))
    template = b"".join(part.encode() if isinstance(part, str) else bytes(len(part.columns)) for part in parts)
    texts, at = np.tile(np.frombuffer(template, np.uint8), (len(plain), 1)), 0
    for part in parts:
        if isinstance(part, _Digits):
            for place, column in enumerate(part.columns, at):
                texts[:, place] = plain[:, column]
        at += len(part.encode() if isinstance(part, str) else part.columns)
    return texts_of(texts, np.arange(len(plain) + 1) * len(template))


def _formatted(letters: str, local: pa.Array, offsets: _Numbers, feature: str) -> pa.Array:
    letter, count = letters[0].replace("L", "M"), len(letters)
    if word := _WORDS.get(letters.replace("L", "M")):
        return pc.strftime(local, word)
    if letter in _NUMBERS and (count <= 2 or letter == "y"):
        return pc.ascii_lpad(_NUMBERS[letter](local).cast(pa.string()), count, "0")
    if letter == "S":
        digits = pc.ascii_lpad(
            pa.array(_to_numpy(local.cast(pa.int64()).fill_null(0)) % 10**6).cast(pa.string()), 6, "0"
        )
        return pc.ascii_rpad(pc.utf8_slice_codeunits(digits, 0, count), count, "0")
    if (letter in "XxZ" and count <= 3) or letters == "XXXXX":
        return _for_distinct(offsets // 1_000_000, lambda seconds: _offset_text(seconds, letters), pa.string())
    raise unsupported(feature, "Format the column with date_format() first.")


def _offset_text(offset: int, letters: str) -> str:
    """Before standard time, an offset may have seconds, which only five letters show."""
    minutes, seconds = divmod(abs(offset), 60)
    if not offset and letters[0] == "X":
        return "Z"
    text = f"{'-' if offset < 0 else '+'}{minutes // 60:02}{':' * letters.upper().startswith('XXX')}{minutes % 60:02}"
    return (
        text.removesuffix("00")
        if letters.upper() == "X"
        else text + f":{seconds:02}" * (letters == "XXXXX" and seconds > 0)
    )


def unknown_zone(name: str) -> HeadraceError:
    return HeadraceError("INVALID_TIMEZONE", f"The time zone {name!r} is unknown. Use one like Europe/Prague.")


def _offsets(local: _Numbers, zone: tzinfo) -> _Numbers:
    """Zones change their offset only on quarter hours. In a gap or an overlap Python, like Java, takes the earlier."""
    if (fixed := zone.utcoffset(None)) is not None:
        return np.full(len(local), fixed // timedelta(microseconds=1))
    quarters = local // _QUARTER_MICROS
    spans = _for_distinct(quarters, lambda at: zone.utcoffset(_EPOCH + at * _QUARTER), pa.duration("us"))
    return _to_numpy(spans.cast(pa.int64()))


def _offsets_at(micros: _Numbers, zone: tzinfo) -> _Numbers:
    """As `_offsets`, for instants."""
    if zone.utcoffset(None) is not None:
        return _offsets(micros, zone)
    quarters = micros // _QUARTER_MICROS
    spans = _for_distinct(quarters, lambda at: datetime.fromtimestamp(at * 900, zone).utcoffset(), pa.duration("us"))
    return _to_numpy(spans.cast(pa.int64()))


def _for_distinct(numbers: _Numbers, function: Callable[[int], object], kind: pa.DataType) -> pa.Array:
    encoded = pa.array(numbers).dictionary_encode()
    return pa.array(map(function, encoded.dictionary.to_pylist()), kind).take(encoded.indices)


def _to_numpy(values: pa.Array) -> NDArray[np.int64]:
    return np.asarray(values.to_numpy(zero_copy_only=False))


class _Parts:
    """The groups of a regular expression. It is matched once for each of the texts' layouts."""

    def __init__(self, texts: pa.Array, regex: str) -> None:
        self._bytes, self._offsets = bytes_of(texts)
        layouts = (texts if _ONE_DIGIT in regex else layouts_of(texts)).dictionary_encode(null_encoding="encode")
        self._layout = _to_numpy(layouts.indices)
        self._spans = pc.extract_regex_span(layouts.dictionary, regex)
        self._matched = np.asarray(self._spans.is_valid(), bool)[self._layout]
        self.is_legacy = self.has("legacy")

    def has(self, name: str) -> bool:
        return bool(self._spans.type.get_field_index(name) >= 0)

    def text(self, name: str) -> pa.Array:
        if not (span := self._span(name)):
            return pa.repeat("", len(self._layout))
        starts, lengths = span
        bounds = np.append(np.column_stack([starts, starts + lengths]), self._offsets[-1])
        return texts_of(self._bytes, bounds).take(np.arange(0, len(bounds) - 1, 2))

    def number(self, name: str, default: int) -> _Numbers:
        if not (span := self._span(name)):
            return np.full(len(self._layout), default)
        starts, lengths = span
        total, shortest = np.zeros(len(starts), np.int64), lengths.min()
        for at in range(lengths.max()):
            longer = total * 10 + self._digits(starts + at)
            total = longer if at < shortest else np.where(at < lengths, longer, total)
        return total if shortest else np.where(lengths > 0, total, default)

    def fraction(self) -> _Numbers:
        """Of a second, in millionths."""
        total = np.zeros(len(self._layout), np.int64)
        if span := self._span("S"):
            for at in range(min(span[1].max(), 6)):
                total += np.where(at < span[1], self._digits(span[0] + at), 0) * 10 ** (5 - at)
        return total

    def _digits(self, places: _Numbers) -> _Numbers:
        return np.subtract(self._bytes.take(places, mode="clip"), _ZERO, dtype=np.int64)

    def _span(self, name: str) -> tuple[_Numbers, _Numbers] | None:
        """Where the group starts in each text, and its length. None if it is empty in all."""
        if not self.has(name):
            return None
        spans = pc.struct_field(self._spans, name)
        start, length = (_to_numpy(pc.list_element(spans, at).fill_null(0)).astype(np.int64) for at in (0, 1))
        return (self._offsets[:-1] + start[self._layout], length[self._layout]) if length.any() else None

    def days(self) -> tuple[_Numbers, NDArray[np.bool_]]:
        year = self.number("yy", 0) + 2000 if self.has("yy") else self.number("y", 1970)
        if self.is_legacy and self.has("yy"):  # Two digits are a year within 80 before this one and 20 after.
            recent = np.where(year < datetime.now(UTC).year + 20, year, year - 100)
            year = np.where(year < 2100, recent, year - 2000)
        month, day = self.number("M", 1), self.number("d", 1)
        if self.has("month"):
            short = pc.utf8_slice_codeunits(pc.utf8_lower(self.text("month")), 0, 3)
            month = _to_numpy(pc.index_in(short, pa.array([name[:3] for name in _MONTHS.split()])).fill_null(0)) + 1
        months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
        first, following = (each.astype("datetime64[D]").astype(np.int64) for each in (months, months + 1))
        valid = self.is_legacy | ((month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first))
        valid &= (year >= 1) & (year <= 9999)
        valid &= self._matched
        return np.where(valid, first + day - 1, 0), valid
