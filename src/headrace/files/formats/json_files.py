"""JSON lines and JSON documents. Lines that hold no surprise go to DuckDB, and the others are decoded one by one."""

from __future__ import annotations

import logging
import threading
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark.sql import types as t

from headrace.errors import HeadraceError
from headrace.files import limits
from headrace.files.formats.json_records import Decoder, JsonTrees, Records, keep_source_text
from headrace.files.formats.json_shapes import Shapes, covers, in_bulk, out_of_order, with_quoted_numbers
from headrace.files.lines import Lines, Piece, TextFiles, chunks, rows_where
from headrace.files.model import OpenEnd, SourceFile
from headrace.files.opening import is_compressed, is_unchanged
from headrace.files.parsed import FILE_PATH, Copy, Format, Job, Parsed, interleaved
from headrace.files.schemas import arrow_type, as_struct, common_type, finished, struct_of
from headrace.files.settings import Settings
from headrace.files.threads import WORKERS, in_order
from headrace.files.values import TextValues, failed_rows

if TYPE_CHECKING:
    from headrace.files.formats.json_bulk import BulkReader

_log = logging.getLogger(__name__)

#: Smaller inputs are decoded in less time than DuckDB takes to start.
BULK_BYTES = 2**20
BULK_LINES = 5_000
_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 2**15
_SCAN_BYTES = 4 * 2**20
_MOST_RESCUED = 40
_ELEMENTS = 2_000
_DOCUMENT = "element"

#: Large files of which inference found every line to have the shape of a type. It saves staging that pass over them.
_vouched: dict[tuple[SourceFile, Shapes], t.StructType] = {}
_MOST_VOUCHED = 10_000


class JsonFiles(Format):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        options = settings.options
        self._text = TextFiles(settings)
        self._decoder = Decoder(settings)
        self._values = TextValues(settings.zone, options)
        self._multi_line = options.flag("multiLine")
        self._typed = not settings.is_loader or settings.infers_types(True)
        iso_times = options.text("dateFormat", "timestampFormat", "timestampNTZFormat") is None
        self._shapes = Shapes(not settings.is_spark, iso_times, settings.zone in ("UTC", "Etc/UTC"))
        self._converted_shapes = Shapes(not settings.is_spark, is_converted=True)
        self._type_shapes = Shapes(iso_times=iso_times, inferring=True, only_types=True)
        # With every column a string, only the keys matter, and the lenient shapes find those.
        self._inference_shapes = Shapes(inferring=True) if self._typed else Shapes(compacts=True)
        self._bulk_readers: dict[int, BulkReader] = {}
        self._lock = threading.Lock()
        #: The paths of the files that start like a document of several lines, and are none.
        self._unclosed: set[str] = set()

    def infer(self, files: Sequence[SourceFile]) -> t.StructType:
        seen = t.StructType()
        others = []
        for file in files:
            if self.may_copy(file):
                seen = self._learn(self._sample(file), seen)
                if self._is_vouched(file, seen) or self._has_shape(file, self._inference_shapes.line(seen)):
                    if len(_vouched) >= _MOST_VOUCHED:
                        _vouched.clear()
                    _vouched[file, self._inference_shapes] = seen
                    continue
            others.append(file)
        for chunk in chunks(chain.from_iterable(map(self._pieces, others))):
            seen = self._learn(self._lines(chunk), seen)
        drop_nulls = self.settings.options.flag("dropFieldIfAllNull")
        matches_case = JsonTrees(self.settings, self._values, rescuing=self.rescuing).matches_case
        columns = self.spelled_once(seen, common_type, matches_case=matches_case)
        return as_struct(finished(columns, sort=True, drop_nulls=drop_nulls))

    def jobs(self, files: Sequence[SourceFile], schema: t.StructType, scratch: Path) -> Iterator[Job]:
        for chunk in chunks(chain.from_iterable(map(self._pieces, files))):
            yield partial(self._parse, chunk, schema, scratch)

    def open_end(self, file: SourceFile, with_malformed: Container[str]) -> OpenEnd | None:
        """JSON that was cut short is malformed."""
        end = OpenEnd.IN_RECORD if self._multi_line or file.path in self._unclosed else self._text.open_end(file)
        self._unclosed.discard(file.path)
        return end if file.path in with_malformed else None

    def may_copy(self, file: SourceFile) -> bool:
        plain = self._text.is_utf8 and self._text.separator == "\n" and not self._multi_line
        return file.size >= BULK_BYTES and plain and not is_compressed(file)

    def copy(self, request: Copy) -> int | None:
        file, schema = request.file, request.data
        if not _suits_bulk(schema):
            return None
        is_vouched = self._is_vouched(file, schema)
        if not is_vouched and not self._has_shape(file, self._shape_of(self._shapes, schema, self._sample(file))):
            return None
        # On one thread, DuckDB need not buffer rows to keep their order, which saves a quarter of its work.
        bulk, local = self._bulk(1 if request.has_company else WORKERS), self.settings.copies.path(file)
        rows = bulk.copy(replace(request, file=file._replace(path=local)))
        if rows is None or (is_unchanged(file) and Path(local).stat().st_size == file.size):
            return rows
        request.target.unlink()  # DuckDB may have read lines that were added after the check
        return None

    def _is_vouched(self, file: SourceFile, schema: t.StructType) -> bool:
        seen = _vouched.get((file, self._inference_shapes))
        return seen is not None and covers(schema, seen)

    def _pieces(self, file: SourceFile) -> Iterator[Piece]:
        if self._multi_line:
            return self._document(file) or iter(())
        pieces = self._text.pieces(file)
        head = list(islice(pieces, 1))
        if head and self._spans_lines(head[0].text):
            if document := self._document(file):
                return document
            self._unclosed.add(file.path)
        return chain(head, pieces)

    def _spans_lines(self, head: str) -> bool:
        """The loaders read an array, or objects that span lines, without being told to."""
        if self.settings.is_spark or self.settings.options.text("multiLine", "lineSep") is not None:
            return False
        first = head.lstrip().partition("\n")[0]
        return first.startswith("[") or (first.startswith("{") and not self._decoder.is_standard(first.rstrip(", ")))

    def _document(self, file: SourceFile) -> Iterator[Piece] | None:
        """An array becomes a line for each element; any other document is left whole for the decoder."""
        text = self._text.whole(file)
        if not text or text.isspace():
            return None
        with limits.within(self.settings.shown(file)):
            elements = _elements(text)
        if elements is not None:
            return _as_lines(file, elements)
        is_one = self._multi_line or self._decoder.is_standard(text.strip())
        if is_one and len(text) > limits.MAX_RECORD_CHARACTERS:
            raise limits.too_long(self.settings.shown(file), 1)
        return iter([Piece(file, text, layout=file)]) if is_one else None

    def _lines(self, chunk: Sequence[Piece]) -> Lines:
        layout = chunk[0].layout
        if layout is None:
            return Lines.of(chunk, self._text.separator).without_blanks()
        if layout == _DOCUMENT:
            return Lines.of(chunk, "\0", _DOCUMENT)
        return Lines.whole(chunk)

    def _sample(self, file: SourceFile) -> Lines:
        """The first lines, unless the file may be a document."""
        head = list(islice(self._text.pieces(file, _SAMPLE_CHARACTERS), 1))
        return self._lines(head) if head and not self._spans_lines(head[0].text) else Lines.whole([])

    def _learn(self, lines: Lines, seen: t.StructType) -> t.StructType:
        """Decodes ever larger samples, each time passing over the lines that cannot change the type so far."""
        size = _SAMPLE_LINES
        while len(lines.texts):
            if len(lines.texts) > size and seen and (shape := self._known_shape(seen)):
                lines = lines.where(pc.invert(pc.match_substring_regex(_unwrapped(lines), f"^{shape}$")))
            rows = np.arange(len(lines.texts))
            seen = self._with_types_of(lines.take(rows[:size]), seen)
            lines, size = lines.take(rows[size:]), size * 4
        return seen

    def _known_shape(self, seen: t.StructType) -> str | None:
        return self._type_shapes.line(seen) if self._typed else self._shapes.line(t.StructType(), seen.names)

    def _with_types_of(self, lines: Lines, seen: t.StructType) -> t.StructType:
        if not len(lines.texts):
            return seen
        records, settings = self._records(lines), self.settings
        trees = JsonTrees(settings, self._values, rescuing=False)
        if records.malformed:
            position, reason = next(iter(records.malformed.items()))
            row = records.sources[position]
            place = f"{lines.origins.place(row)} of {settings.shown(lines.origins.file(row))}"
            self.first_fault = self.first_fault or f"At {place}, {reason}."
            if settings.is_spark and settings.mode == "FAILFAST":
                raise HeadraceError("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", self.first_fault)
        with limits.within(settings.shown(lines.origins.file(0))):
            keys = () if self._typed else trees.by_key(records.values)
            found = trees.infer(records.values) if self._typed else struct_of((key, t.StringType()) for key in keys)
            seen = as_struct(common_type(seen, found))
            limits.check_width(seen)
        if records.malformed and settings.is_spark and settings.mode == "PERMISSIVE":
            return as_struct(common_type(seen, struct_of([(settings.corrupt_column, t.StringType())])))
        return seen

    def _has_shape(self, file: SourceFile, shape: str | None) -> bool:
        if shape is None:
            return False
        regex = rf"^(?:(?:{shape})?\r?(?:\n|$))*$"
        try:
            path = self.settings.copies.path(file)
            return all(in_order(partial(_block_matches, path, at, regex) for at in range(0, file.size, _SCAN_BYTES)))
        except OSError:
            return False

    def _shape_of(self, shapes: Shapes, schema: t.StructType, sample: Lines) -> str | None:
        """Where unknown columns are simply ignored, those of the first lines are no surprise."""
        if self.rescuing or self.settings.watches_columns:
            return shapes.line(schema)
        return shapes.line(schema, self._unknown_keys(schema, sample))

    def _unknown_keys(self, schema: t.StructType, sample: Lines) -> list[str]:
        known = set(map(str.lower, schema.names))
        records = self._records(sample.take(np.arange(min(len(sample.texts), _SAMPLE_LINES))))
        keys = dict.fromkeys(key for record in records.values for key in record)
        return [key for key in keys if key.lower() not in known]

    def _parse(self, chunk: Sequence[Piece], schema: t.StructType, scratch: Path) -> Parsed:
        lines, shapes = self._lines(chunk), self._converted_shapes
        if (len(lines.texts) < BULK_LINES and lines.texts.nbytes < BULK_BYTES) or not _suits_bulk(schema):
            return self._decode(lines, schema)[0]
        rescued = self._unknown_keys(schema, lines) if self.rescuing and not self.settings.watches_columns else []
        rescued = list({key.lower(): key for key in rescued if key not in ("", FILE_PATH)}.values())[:_MOST_RESCUED]
        shape = shapes.line(schema, rescued, are_rescued=True) if rescued else self._shape_of(shapes, schema, lines)
        if shape is None:
            return self._decode(lines, schema)[0]
        texts = _unwrapped(lines)
        plain = pc.match_substring_regex(texts, f"^{shape}$")
        if plain.false_count > len(texts) // 8:
            texts, plain = with_quoted_numbers(texts, plain, schema, shape)
        if len(rescued) > 1:
            plain = pc.and_not(plain, pc.match_substring_regex(texts, out_of_order(rescued)))
        stored = as_struct(in_bulk(schema))
        read = self._bulk(1).columns(texts.filter(plain), stored, scratch, rescued) if plain.true_count else None
        if read is None:
            return self._decode(lines, schema)[0]
        rows, misfits = rows_where(plain), np.zeros(plain.true_count, bool)
        read[: len(schema)] = (self._converted(read[at], field.dataType, misfits) for at, field in enumerate(schema))
        if misfits.any():
            rows, read = rows[~misfits], [column.filter(~misfits) for column in read]
        parsed = Parsed(
            read[: len(schema)], lines.origins, unknown=dict(zip(rescued, read[len(schema) :], strict=True))
        )
        if len(rows) == len(texts):
            return parsed
        others = np.delete(np.arange(len(texts)), rows)
        decoded, sources = self._decode(lines.take(others), schema)
        return interleaved(decoded, others[sources], parsed, rows)

    def _converted(self, read: pa.Array, kind: t.DataType, misfits: NDArray[np.bool_]) -> pa.Array:
        """What DuckDB has read, as its own type. Marks the positions in which any of it does not fit."""
        if read.type == (target := arrow_type(kind)):
            return read
        if isinstance(kind, t.FloatType):
            misfits |= _is_near_two_floats(read.fill_null(0).to_numpy())
            return read.cast(target)
        if isinstance(kind, t.StructType):
            children = [
                self._converted(each, f.dataType, misfits) for each, f in zip(read.flatten(), kind, strict=True)
            ]
            return pa.StructArray.from_arrays(children, fields=list(target), mask=read.is_null())
        if isinstance(kind, t.ArrayType | t.MapType):
            inner = np.zeros(len(read.values), bool)
            if isinstance(kind, t.ArrayType):
                parts = [self._converted(read.values, kind.elementType, inner)]
            else:
                parts = [read.keys, self._converted(read.items, kind.valueType, inner)]
            misfits[read.offsets.to_numpy().searchsorted(np.flatnonzero(inner), "right") - 1] = True
            return type(read).from_arrays(read.offsets, *parts, type=target, mask=read.is_null())
        values = self._values.convert(read, kind)
        misfits[failed_rows(read, values)] = True
        return values

    def _decode(self, lines: Lines, schema: t.StructType) -> tuple[Parsed, list[int]]:
        """The rows, and for each the position of its line."""
        records, settings = self._records(lines), self.settings
        trees = JsonTrees(settings, self._values, rescuing=self.rescuing)
        columns, leftovers = trees.fields(records.values, schema)

        def raw(row: int) -> str:
            return str(lines.texts[records.sources[row]].as_py())

        if trees.flattened and settings.is_spark:
            for row, record in enumerate(records.values):
                keep_source_text(record, raw(row), schema)
            columns, _ = trees.fields(records.values, schema)
        if records.cut_short:
            shown = settings.shown(lines.origins.file(0))
            _log.warning("%s has records that follow another on its line; Spark reads only the first.", shown)
        origins = lines.origins.take(np.array(records.sources, np.int64))
        parsed = Parsed(columns, origins, raw, leftovers, records.malformed, trees.saw_unknown, records.cut_short)
        return parsed, records.sources

    def _records(self, lines: Lines) -> Records:
        try:
            return self._decoder.records(lines.texts.to_pylist())
        except limits.TooDeep:
            for row, text in enumerate(lines.texts.to_pylist()):
                with limits.within(self.settings.shown(lines.origins.file(row))):
                    self._decoder.records([text])
            raise

    def _bulk(self, threads: int) -> BulkReader:
        from headrace.files.formats.json_bulk import BulkReader

        with self._lock:
            if threads not in self._bulk_readers:
                self._bulk_readers[threads] = BulkReader(threads)
            return self._bulk_readers[threads]


def _elements(text: str) -> list[bytes] | None:
    """The objects of a standard JSON array, in groups and with NUL between them; None for any other text."""
    try:
        elements = msgspec.json.decode(text, type=list[msgspec.Raw])
    except msgspec.DecodeError:
        return None
    groups = [b"\0".join(elements[first : first + _ELEMENTS]) for first in range(0, len(elements), _ELEMENTS)]
    count = sum(group.startswith(b"{") + group.count(b"\0{") for group in groups)
    return groups if count == len(elements) else None


def _as_lines(file: SourceFile, groups: list[bytes]) -> Iterator[Piece]:
    return (Piece(file, group.decode(), at * _ELEMENTS + 1, layout=_DOCUMENT) for at, group in enumerate(groups))


def _unwrapped(lines: Lines) -> pa.Array:
    """An array's elements are standard JSON, in which a line break is only space."""
    return pc.replace_substring(lines.texts, "\n", " ") if lines.origins.unit == _DOCUMENT else lines.texts


def _is_near_two_floats(doubles: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether the text that gave a double might give another float than the double does."""
    is_halfway = doubles.view(np.uint64) % 2**29 == 2**28
    return np.asarray(is_halfway | ((doubles != 0) & (np.abs(doubles) < np.finfo(np.float32).tiny)))


def _suits_bulk(kind: t.DataType) -> bool:
    if isinstance(kind, t.StructType):
        return bool(kind) and all(field.name and _suits_bulk(field.dataType) for field in kind)
    if isinstance(kind, t.MapType):
        return kind.keyType == t.StringType() and _suits_bulk(kind.valueType)
    return _suits_bulk(kind.elementType) if isinstance(kind, t.ArrayType) else not isinstance(kind, t.NullType)


def _block_matches(path: str, start: int, regex: str) -> bool:
    """Tests the lines that begin in one block of the file."""
    with open(path, "rb") as stream:  # noqa: PTH123
        if start:
            stream.seek(start - 1)
            stream.readline(_SCAN_BYTES + 1)
        begin = stream.tell()
        if begin >= start + _SCAN_BYTES:
            return True
        stream.seek(start + _SCAN_BYTES - 1)
        stream.readline(_SCAN_BYTES)
        length = stream.tell() - begin
        stream.seek(begin)
        block = pa.allocate_buffer(length)
        offsets = pa.py_buffer(np.array([0, stream.readinto(block)], np.int32))
    text = pa.StringArray.from_buffers(1, offsets, block)
    return bool(pc.match_substring_regex(text, regex)[0].as_py())
