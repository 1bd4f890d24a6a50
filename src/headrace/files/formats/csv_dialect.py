"""Spark's CSV dialects, respelled as the one that Arrow's reader parses.

Arrow reads RFC 4180. Spark also takes backslashes inside quotes, stray quotes, padding and long separators, so
records that have any of those are rewritten first.
"""

from __future__ import annotations

import codecs
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from headrace.errors import unsupported
from headrace.files import limits
from headrace.files.lines import joined, rows_where
from headrace.files.parsed import Indices
from headrace.files.settings import Settings

#: Takes the place of a separator that is longer than the one byte that Arrow allows.
STAND_IN = "\x1f"


class Dialect:
    def __init__(self, settings: Settings) -> None:
        options = settings.options
        self.declared = options.separator()
        self.separator = self.declared if len(self.declared.encode()) == 1 else STAND_IN
        self.quote = options.character("quote", '"')
        self._escape = options.character("escape", "\\")
        if not self.quote.isascii() or self.quote == self.separator or self.separator in "\r\n":
            raise unsupported(f"CSV with the separator {self.declared!r} and the quote {self.quote!r}")
        if not self.quote and options.text_or("lineSep", "\n") not in ("\n", "\r", "\r\n"):
            raise unsupported("CSV with a lineSep of its own and no quote character")
        self._most_columns = options.count("maxColumns") or limits.MAX_COLUMNS
        self._trim_left = options.flag("ignoreLeadingWhiteSpace")
        self._trim_right = options.flag("ignoreTrailingWhiteSpace")
        # Spreadsheets double their quotes. Spark mangles those unless told; the loaders take either style.
        self._doubles = self._escape == self.quote or (not settings.is_spark and options.text("escape") is None)
        self._compile()

    def _compile(self) -> None:
        s, q = _literal(self.separator), _literal(self.quote or "\n")
        e = _literal(self._escape) if self._escape not in ("", self.quote) else ""
        self._blank = " \t".replace(self.separator, "")
        pad = f"[{self._blank}]*"
        lead = pad if self._trim_left else ""
        bare = rf"(?:[^{s}{q}\n\r][^{s}\n\r]*)?"
        simple = f"(?:{q}(?:[^{q}{e}]{f'|{q}{q}' if self._doubles else ''})*{q}|{bare})"
        self._plain = f"^{simple}(?:{s}{simple})*$"
        #: Records whose quotes inside quotes need only be doubled, as those that Spark writes.
        field = f"(?:{q}(?:[^{q}{e}]|{e}[^{e}])*{q}|[^{s}{q}\\n\\r]*)"
        self._escaping = f"^{field}(?:{s}{field})*$" if e else None
        #: Records in which no quoted value starts or ends with a blank, so that each field can be trimmed once parsed.
        edge = f"[^{q}{e}{s}{self._blank}]"
        field = rf"(?:{q}(?:{edge}(?:[^{q}{e}]*{edge})?)?{q}|[^{s}{q}\n\r]*)"
        self._trimmable = f"^{field}(?:{s}{field})*$"
        escaped = f"(?:[^{q}{e}]++|{e}.)*+" if e else f"[^{q}]*+"
        doubled = f"(?:[^{q}]++|{q}{q})*+"
        bodies = [doubled] if self._escape == self.quote else [escaped, doubled] if self._doubles else [escaped]
        self._styles = [
            _Style(body, s, q, lead, pad, self.quote if body is doubled else self._escape) for body in bodies
        ]
        unquoted = f"{lead}(?:[^{s}{q}{self._blank * self._trim_left}][^{s}]*)?"
        fields = (f"(?:{lead}{q}{body.replace('++', '').replace('*+', '*')}{q}{pad}|{unquoted})" for body in bodies)
        self._well_formed = f"(?s)^(?:{'|'.join(f'{field}(?:{s}{field})*' for field in fields)})$"
        body = f"(?:[^{q}{e}]|{q}{q}{f'|{e}.' if e else ''})*"
        closed = f"{body}{q}(?:[^{s}{q}][^{s}]*)?"
        opening = f"(?:(?:{lead}{q}{closed}|{bare}){s})*{lead}{q}{body}{f'{e}?' if e else ''}$"
        #: Lines that end inside quotes: having begun outside them, and having begun inside.
        self.opens = f"(?s)^{opening}"
        self.stays_open = f"(?s)^(?:{body}{f'{e}?' if e else ''}$|{closed}{s}{opening})"
        self._quoted = f"(^|{s}){q}(?:[^{q}]|{q}{q})*{q}"

    def is_well_formed(self, record: str) -> bool:
        return any(style.record.fullmatch(record) for style in self._styles)

    def are_well_formed(self, records: pa.Array) -> NDArray[np.bool_]:
        return np.asarray(pc.match_substring_regex(records, self._well_formed))

    def fields_of(self, record: str) -> list[str | None]:
        """One record's fields."""
        _, columns = self.parse(pa.array([record]), 1)[0]
        return [column[0].as_py() for column in columns]

    def parse(self, records: pa.Array, width: int) -> list[tuple[Indices | None, list[pa.Array]]]:
        """The records grouped by their number of fields: which they are, unless all, and their columns.

        An empty field is NULL, unless it is quoted.
        """
        if not (self._trim_left or self._trim_right):
            return self._parse(self._standard(records), width)
        is_bare = pc.match_substring_regex(records, self._trimmable) if self.quote else pa.repeat(True, len(records))
        groups = self._parse(self._respelled_where(records, pc.invert(is_bare)), width)
        return [
            (rows, [self._trimmed(column, is_bare if rows is None else is_bare.take(rows)) for column in columns])
            for rows, columns in groups
        ]

    def _trimmed(self, fields: pa.Array, where: pa.Array) -> pa.Array:
        trimmed = pc.ascii_ltrim(fields, self._blank) if self._trim_left else fields
        trimmed = pc.ascii_rtrim(trimmed, self._blank) if self._trim_right else trimmed
        if (was_blank := pc.and_(pc.equal(trimmed, ""), pc.not_equal(fields, ""))).true_count:
            trimmed = pc.if_else(was_blank, None, trimmed)
        return pc.if_else(where, trimmed, fields) if where.false_count else trimmed

    def _parse(self, records: pa.Array, width: int) -> list[tuple[Indices | None, list[pa.Array]]]:
        with suppress(pa.ArrowInvalid):
            return [(None, self._read(records, width))]
        outside = pc.replace_substring_regex(records, self._quoted, r"\1") if self.quote else records
        widths = pc.count_substring(outside, self.separator).to_numpy() + 1
        if widths.max() > self._most_columns:
            raise limits.TooWide(self._most_columns)
        groups = {int(each): np.flatnonzero(widths == each) for each in np.unique(widths)}
        return [(rows, self._read(records.take(rows), each)) for each, rows in groups.items()]

    def _standard(self, records: pa.Array) -> pa.Array:
        data = records.buffers()[2].to_pybytes()
        if not (self.quote and any(special in data for special in (self.quote.encode(), b"\n", b"\r"))):
            return records
        odd = pc.invert(pc.match_substring_regex(records, self._plain))
        if odd.true_count and self._escaping:
            escapes = pc.and_(odd, pc.match_substring_regex(records, self._escaping))
            doubled = pc.replace_substring(records, self._escape + self.quote, self.quote * 2)
            records, odd = pc.if_else(escapes, doubled, records), pc.and_not(odd, escapes)
        return self._respelled_where(records, odd)

    def _respelled_where(self, records: pa.Array, odd: pa.Array) -> pa.Array:
        if not odd.true_count:
            return records
        respelled = [self._respelled(record) for record in records.take(rows_where(odd)).to_pylist()]
        return pc.replace_with_mask(records, odd, pa.array(respelled, pa.string()))

    def _respelled(self, record: str) -> str:
        style = next((each for each in self._styles if each.record.fullmatch(record)), self._styles[0])
        quote = self.quote

        def requoted(field: re.Match[str]) -> str:
            if field["open"] is not None:
                value = style.unescaped(field["open"])
            elif field["body"] is None:
                value = field["bare"].rstrip(self._blank) if self._trim_right else field["bare"]
                if not value:
                    return ""
            elif field["stray"] is None:
                value = style.unescaped(field["body"]) + (field["quotes"] or "")
            else:  # Spark's STOP_AT_DELIMITER: the field was not a quoted one after all
                value = quote + style.unescaped(field["body"]) + field["stray"]
            return quote + value.replace(quote, quote * 2) + quote

        return style.field.sub(lambda field: requoted(field) + field["end"], record + self.separator)[:-1]

    def _read(self, records: pa.Array, width: int) -> list[pa.Array]:
        data = joined(records)
        if records[0].as_py().startswith("\ufeff"):  # Arrow drops one at the start
            data = pa.py_buffer(codecs.BOM_UTF8 + data.to_pybytes())
        names = [str(position) for position in range(width)]
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=data.size + 1),
            csv.ParseOptions(
                delimiter=self.separator,
                quote_char=self.quote or False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
                check_utf8=False,
            ),
        )
        columns = [column.combine_chunks() for column in table.columns]
        if self.separator == self.declared:
            return columns
        return [pc.replace_substring(column, STAND_IN, self.declared) for column in columns]


class _Style:
    """One way to write a quote inside quotes."""

    def __init__(self, body: str, s: str, q: str, lead: str, pad: str, escape: str) -> None:
        field = f"(?:{lead}{q}{body}{q}{pad}|(?!{lead}{q})[^{s}]*+)"
        self.record = re.compile(f"{field}(?:{s}{field})*+", re.DOTALL)
        ending = f"(?:{q}(?P<quotes>{q}*+){pad}(?={s})|(?P<stray>{q}[^{s}]*+))"
        unclosed = f"{q}(?P<open>.*)(?={s}\\Z)"
        self.field = re.compile(
            f"{lead}(?:{q}(?P<body>{body}){ending}|{unclosed}|(?P<bare>[^{s}]*+))(?P<end>{s})", re.DOTALL
        )
        self._escaped = re.compile(f"{_literal(escape)}([{q}{_literal(escape)}])") if escape else None

    def unescaped(self, body: str) -> str:
        return self._escaped.sub(r"\1", body) if self._escaped else body


def _literal(character: str) -> str:
    """Spelled so that both Python and RE2 take it, in a class or outside one."""
    return rf"\x{ord(character):02x}" if character.isascii() else character
