"""CSV files as chunks of records under their header: no title, blank or comment lines, and quoted breaks joined."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headrace.errors import HeadraceError
from headrace.files import limits
from headrace.files.formats.csv_dialect import STAND_IN, Dialect
from headrace.files.lines import Lines, Piece, TextFiles, chunks, rows_where
from headrace.files.model import OpenEnd, SourceFile
from headrace.files.opening import read_failure
from headrace.files.options import warn_once
from headrace.files.parsed import Indices
from headrace.files.settings import Settings

#: Without `multiLine`, a quote that stays open for more lines than this is taken for a stray one.
_UNDECLARED_LINES = 1_000
_LOOKAHEAD = 5
_HEAD_CHARACTERS = 2**14
_OTHER_SEPARATORS = ";\t|"
_QUOTED = re.compile('"[^"]*"')
#: Neither a decimal comma nor one in a sentence.
_SEPARATING_COMMA = re.compile(r"(?<!\d),(?! )|,(?![\d ])")
_NUMBER = re.compile(r"\s*[+-]?[\d.,]+\s*")


@dataclass(frozen=True)
class Header:
    """A file's column names, and the line that gives them, if one does."""

    names: tuple[str, ...]
    text: str | None


class CsvRecords:
    def __init__(self, settings: Settings, dialect: Dialect) -> None:
        options = settings.options
        self._settings = settings
        self._dialect = dialect
        self._text = TextFiles(settings)
        self.has_header = options.flag("header", settings.is_loader and not settings.schema_given)
        self._skip = options.count("skipRows", 0) or 0
        self._comment = options.character("comment", "")
        self._declared_breaks = options.flag("multiLine")
        self._joins = options.flag("multiLine", not settings.is_spark) and bool(dialect.quote)
        self._fields: dict[str, list[str | None]] = {}
        #: The paths of the files that end inside quotes.
        self._unclosed: set[str] = set()

    def header_of(self, file: SourceFile) -> Header | None:
        """None for a file without records."""
        layout = next((piece.layout for piece in self._pieces(file, _HEAD_CHARACTERS)), None)
        return layout if isinstance(layout, Header) else None

    def chunks(self, files: Sequence[SourceFile]) -> Iterator[tuple[Header, Lines]]:
        """A record that a chunk's end cuts in two is held back for the next chunk."""
        separator = self._text.separator
        pending = chunks(chain.from_iterable(map(self._pieces, files)))
        following = next(pending, None)
        while chunk := following:
            following = next(pending, None)
            header, last = chunk[0].layout, chunk[-1]
            assert isinstance(header, Header)
            lines = Lines.of(chunk, separator)
            if self._joins and any(self._dialect.quote in piece.text for piece in chunk):
                goes_on = following is not None and following[0].file is last.file and following[0].first > last.first
                lines, held = self._join(lines, goes_on)
                if following and held is not None:
                    text = separator.join([*held.texts.to_pylist(), following[0].text])
                    following[0] = replace(following[0], text=text, first=int(held.origins.numbers[0]))
                    if len(text) > limits.MAX_RECORD_CHARACTERS:
                        raise limits.too_long(self._settings.shown(last.file), following[0].first)
            lines = lines.without_blanks()
            yield header, lines.where(pc.invert(pc.starts_with(lines.texts, self._comment))) if self._comment else lines

    def open_end(self, file: SourceFile) -> OpenEnd | None:
        end, is_unclosed = self._text.open_end(file), file.path in self._unclosed
        self._unclosed.discard(file.path)
        return OpenEnd.IN_RECORD if is_unclosed else end

    def _pieces(self, file: SourceFile, size: int | None = None) -> Iterator[Piece]:
        header, held = None, None
        separator = self._text.separator
        for piece in self._text.pieces(file, size):
            piece = self._with_stand_in(piece)
            if header is None:
                if held is not None:
                    piece = replace(held, text=held.text + separator + piece.text)
                header, rest = self._split_header(piece)
                if header is None:
                    held = rest
                    continue
                piece = rest
            yield Piece(file, piece.text, piece.first, header)

    def _with_stand_in(self, piece: Piece) -> Piece:
        declared = self._dialect.declared
        if self._dialect.separator == declared:
            return piece
        if STAND_IN in piece.text:
            cause = f"It has the control character U+001F, which Headrace cannot read with the separator {declared!r}."
            raise read_failure(self._settings, piece.file, cause)
        return replace(piece, text=piece.text.replace(declared, STAND_IN))

    def _split_header(self, piece: Piece) -> tuple[Header | None, Piece]:
        """The header and the lines after it; or no header, when the piece ends before the first record."""
        separator, start, number = self._text.separator, 0, piece.first
        text = piece.text + separator
        while (end := text.find(separator, start)) >= 0:
            line = text[start:end]
            if number > self._skip and line.strip(" \t") and not (self._comment and line.startswith(self._comment)):
                break
            start, number = end + len(separator), number + 1
        else:
            return None, replace(piece, text="", first=number - 1)
        spans = self._joins and self._dialect.quote in line and not self._dialect.is_well_formed(line)
        following = text[end + len(separator) : end + _HEAD_CHARACTERS].split(
            separator, _UNDECLARED_LINES * spans + 2 * _LOOKAHEAD
        )
        for count in range(1, len(following)) if spans else ():
            if self._dialect.is_well_formed(longer := separator.join([line, *following[:count]])):
                line, following = longer, following[count:]
                break
        with limits.within(self._settings.shown(piece.file)):
            fields = self._fields_of(line, piece.file, [each for each in following[:-1] if each.strip()])
        if not self.has_header:
            names = tuple(f"_c{position}" for position in range(len(fields)))
            return Header(names, None), Piece(piece.file, piece.text[start:], number)
        rest = piece.text[start + len(line) + len(separator) :]
        return Header(_safe_names(fields), line), Piece(piece.file, rest, number + line.count(separator) + 1)

    def _fields_of(self, line: str, file: SourceFile, following: list[str]) -> list[str | None]:
        if line not in self._fields:
            fields = self._dialect.fields_of(line)
            if doubt := self._doubt(line, fields, following):
                shown = self._settings.shown(file)
                if not self._settings.is_spark:
                    raise HeadraceError("AMBIGUOUS_CSV_FILE", f"{shown} {doubt}", {"path": shown})
                warn_once(f"{shown} {doubt}")
            if not self.has_header or any(other in line for other in _OTHER_SEPARATORS):
                return fields
            self._fields[line] = fields
        return self._fields[line]

    def _doubt(self, line: str, fields: list[str | None], following: list[str]) -> str | None:
        """Why the first record looks misread, unless the option that would say so is set."""
        options = self._settings.options
        declared = options.text("sep", "delimiter") is not None
        if self.has_header and options.text("skipRows") is None and re.fullmatch("sep=.", line, re.IGNORECASE):
            return f"starts with the line {line!r}. Set the options skipRows to 1 and sep to {line[-1]!r}."
        if not declared and (other := self._rival_separator(line, following)):
            advice = f"Set the option sep to {other!r}, or to ',' if commas are right."
            return f"seems to be separated by {other!r}, not by commas. {advice}"
        if self.has_header and options.text("skipRows") is None and self._is_title(fields, following):
            return f"seems to have a title, {line[:60]!r}, above its header. Set the option skipRows."
        return None

    def _rival_separator(self, line: str, following: list[str]) -> str | None:
        """Another separator that explains the first lines at least as well as the comma does."""
        first, *below = (_QUOTED.sub("", each) for each in (line, *following))
        commas = first.count(",")
        for other in sorted(filter(first.count, _OTHER_SEPARATORS), key=first.count, reverse=True):
            outnumbers = first.count(other) > commas
            recurs = [other in each for each in below]
            if self.has_header:
                # Names seldom hold such a character, and even less often the rows below them too.
                is_rival = outnumbers or (sum(recurs) * 2 > len(below) if below else first.count(other) == commas)
            else:
                # Values often do, so the commas must look like text, or differ in number where the others do not.
                is_even = all(each.count(other) == first.count(other) for each in below)
                is_ragged = any(each.count(",") != commas for each in below)
                is_text = not any(_SEPARATING_COMMA.search(each) for each in (first, *below))
                is_rival = (outnumbers and all(recurs)) or (is_even and (is_ragged or is_text))
            if is_rival:
                return other
        return None

    def _is_title(self, fields: list[str | None], following: list[str]) -> bool:
        """Whether a record just below is wider than this one, and reads like a header."""
        named = sum(map(bool, fields))
        below = [self._dialect.fields_of(line) for line in following[:_LOOKAHEAD]] if fields[0] else []
        for position, record in enumerate(below):
            words = sum(1 for field in record if field and not _NUMBER.fullmatch(field))
            if named == 1 and words > 1 and all(record[1:]):
                return True
            later = below[position + 1 :]
            # Headings of groups of columns: with gaps, above a full row of words, above numbers.
            has_numbers = any(field and _NUMBER.fullmatch(field) for each in later for field in each)
            if not all(fields[:-1]) and words == len(record) == len(fields) and has_numbers:
                return True
            widths = set(map(len, later))
            if words == len(record) > len(fields) and widths == {words}:
                return True
            if sum(map(bool, record)) > 1:
                break
        return False

    def _join(self, lines: Lines, goes_on: bool) -> tuple[Lines, Lines | None]:
        """Joins the lines of each record that has a quoted break. Also gives the last lines, if their quote is open."""
        texts, files, dialect = lines.texts, lines.origins.files, self._dialect
        owners = np.cumsum([False, *(after is not before for before, after in pairwise(files))])[lines.origins.owners]
        starts = rows_where(pc.match_substring_regex(texts, dialect.opens))
        if self._comment:
            starts = starts[~np.asarray(pc.starts_with(texts.take(starts), self._comment))]
        if not len(starts := starts[~dialect.are_well_formed(texts.take(starts))]):
            return lines, None
        ends = rows_where(pc.invert(pc.match_substring_regex(texts, dialect.stays_open)))
        stops = np.append(ends, len(texts))[np.searchsorted(ends, starts, "right")]
        is_near = self._declared_breaks | (stops - starts <= _UNDECLARED_LINES)
        starts, stops = starts[is_near], stops[is_near]
        is_closed = np.append(owners, -1)[stops] == owners[starts]
        is_record = is_closed.copy()
        if not self._declared_breaks:
            is_record[is_closed] = dialect.are_well_formed(self._spans(texts, starts[is_closed], stops[is_closed] + 1))
        is_first, end, done = np.ones(len(texts), bool), len(texts), -1
        joined = list[int]()
        for at, (start, stop) in enumerate(zip(starts.tolist(), stops.tolist(), strict=True)):
            if start <= done:
                continue
            if is_record[at]:
                joined.append(at)
                done = stop
            elif stop == len(texts) and goes_on and owners[start] == owners[-1]:
                end = start
                break
            elif not is_closed[at]:
                self._unclosed.add(lines.origins.file(start).path)
        is_first[_ranges(starts[joined] + 1, stops[joined] + 1)] = False
        firsts = np.flatnonzero(is_first[:end])
        records = Lines(self._spans(texts, firsts, np.append(firsts, end)[1:]), lines.origins.take(firsts))
        return records, lines.take(np.arange(end, len(texts))) if end < len(texts) else None

    def _spans(self, texts: pa.Array, starts: Indices, stops: Indices) -> pa.Array:
        """The lines from each start up to its stop, as one text."""
        offsets = np.append(0, np.cumsum(stops - starts)).astype(np.int32)
        return pc.binary_join(
            pa.ListArray.from_arrays(offsets, texts.take(_ranges(starts, stops))), self._text.separator
        )


def _ranges(starts: Indices, stops: Indices) -> Indices:
    """The numbers of all these ranges in a row."""
    sizes = stops - starts
    return np.arange(sizes.sum()) + np.repeat(stops - np.cumsum(sizes), sizes)


def _safe_names(fields: Sequence[str | None]) -> tuple[str, ...]:
    """As in Spark, a name that is missing or repeated gets its position."""
    counts = Counter((field or "").lower() for field in fields)
    return tuple(
        f"_c{position}" if not field else f"{field}{position}" if counts[field.lower()] > 1 else field
        for position, field in enumerate(fields)
    )
