"""The fields of lines of CSV, for `from_csv`."""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headrace.plans.arrow_strings import bytes_of, texts_of


def csv_columns(lines: pa.Array, *, signs: str, width: int, null: str, trims: tuple[bool, bool]) -> pa.Array:
    """A struct of texts, named by their positions. `signs` are the separator, the quote and the escape."""
    split = csv_fields(lines, separator=signs[0], quote=signs[1], escape=signs[2])
    fields, offsets = split.values, split.offsets.to_numpy()
    fields = pc.ascii_ltrim(fields, " ") if trims[0] else fields
    fields = pc.ascii_rtrim(fields, " ") if trims[1] else fields
    is_absent = np.diff(bytes_of(fields)[1]) == 0
    is_absent = np.append(is_absent | np.asarray(pc.equal(fields, null)) if null else is_absent, True)
    places = (np.where(offsets[:-1] + at < offsets[1:], offsets[:-1] + at, -1) for at in range(width))
    columns = [fields.take(pa.array(own, mask=is_absent[own])) for own in places]
    return pa.StructArray.from_arrays(columns, list(map(str, range(width))), mask=lines.is_null())


def csv_fields(lines: pa.Array, *, separator: str, quote: str, escape: str) -> pa.Array:
    """Lines whose quotes do no more than enclose fields are split together, and the others one by one."""
    if quote.encode() not in bytes_of(lines)[0].tobytes():
        return pc.split_pattern(lines, separator)
    s, q, e = (rf"\x{{{ord(sign):x}}}" for sign in (separator, quote, escape))
    field = f"(?:{q}[^{q}{e}]*{q}|[^{s}{q}]*)"
    is_usual = (separator + quote).isascii() and separator not in (quote, escape)
    is_plain = pc.and_(pc.match_substring_regex(lines, f"^{field}(?:{s}{field})*$"), is_usual).fill_null(False)
    plain = _split(lines.filter(is_plain), separator, quote)
    if not is_plain.false_count:
        return plain
    pattern, escaped = _patterns(separator, quote, escape)
    others = lines.filter(pc.invert(is_plain)).to_pylist()
    split = pa.array([None if line is None else _fields(line, quote, pattern, escaped) for line in others], plain.type)
    places = np.argsort(np.argsort(is_plain.to_numpy(zero_copy_only=False), kind="stable"))
    return pa.concat_arrays([split, plain]).take(places)


def _split(lines: pa.Array, separator: str, quote: str) -> pa.Array:
    """Each line has an even number of quotes, so a separator is inside a field if an odd number come before it."""
    data, starts = bytes_of(pc.binary_join_element_wise(lines, "", separator))
    quotes, ends = np.flatnonzero(data == ord(quote)), np.flatnonzero(data == ord(separator))
    quotes_before = np.searchsorted(quotes, ends)
    ends, quotes_before = ends[is_outside := quotes_before % 2 == 0], quotes_before[is_outside]
    is_kept = np.ones(len(data), bool)
    is_kept[ends] = is_kept[quotes] = False
    fields = texts_of(data[is_kept], np.append(0, ends - quotes_before - np.arange(len(ends))))
    return pa.ListArray.from_arrays(np.searchsorted(ends, starts).astype(np.int32), fields)


def _patterns(separator: str, quote: str, escape: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    s, q, e = map(re.escape, (separator, quote, escape))
    escaped = f"{e}[{q}{e}]"
    field = rf"{q}((?:{escaped}|[^{q}])*+)(?:{q}({q}*)[ \t]*(?={s}|\Z)|\Z|({q}[^{s}]*))|([^{s}]*)"
    return re.compile(field), re.compile(escaped)


def _fields(line: str, quote: str, field: re.Pattern[str], escaped: re.Pattern[str]) -> list[str]:
    """A field whose closing quote something else follows was no quoted one, and reaches to the next separator."""
    fields, at = list[str](), 0
    while at <= len(line) and (found := field.match(line, at)):
        body = escaped.sub(lambda pair: pair[0][1], found[1]) if found[1] else ""
        fields.append(quote + body + found[3] if found[3] else found[4] or body + (found[2] or ""))
        at = found.end() + 1
    return fields
