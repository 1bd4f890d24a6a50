"""CSV records as typed columns: which field fills which column, and what does not fit."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types as t

from headrace.errors import HeadraceError
from headrace.files import limits
from headrace.files.formats.csv_dialect import Dialect
from headrace.files.formats.csv_records import CsvRecords, Header
from headrace.files.lines import Lines
from headrace.files.model import OpenEnd, SourceFile
from headrace.files.opening import read_failure
from headrace.files.parsed import FILE_PATH, Format, Job, Parsed
from headrace.files.rendering import escaped_in_json
from headrace.files.schemas import arrow_type, as_struct, common_type, finished, refuse_repeats, struct_of
from headrace.files.settings import Settings
from headrace.files.threads import in_order
from headrace.files.values import TextValues, failed_rows

_log = logging.getLogger(__name__)

_NO_TEXT = pa.scalar(None, pa.string())


@dataclass
class _Fields:
    """Records cut or padded to one width."""

    columns: list[pa.Array]
    #: By row, the number of fields where that is not the width, and the fields beyond it.
    widths: dict[int, int] = field(default_factory=dict)
    surplus: dict[int, dict[str, str]] = field(default_factory=dict)


class CsvFiles(Format):
    keeps_malformed_fields = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._dialect = Dialect(settings)
        self._records = CsvRecords(settings, self._dialect)
        self._values = TextValues(settings.zone, settings.options)
        self._null = settings.options.text_or("nullValue", "")
        self._empty = settings.options.text_or("emptyValue", "")

    def infer(self, files: Sequence[SourceFile]) -> t.StructType:
        """Spark names the columns after the largest file; the loaders gather those of all files."""
        ordered = sorted(files, key=lambda file: -file.size) if self.settings.is_spark else files
        headers = (header for file in ordered if (header := self._records.header_of(file)))
        first = None
        spelled: dict[str, str] = {}
        for header in headers:
            refuse_repeats(header.names, "a CSV header, with its repeated names numbered,")
            spelled |= {name.lower(): name for name in header.names if name.lower() not in spelled}
            if self.settings.is_spark:
                first = header
                break
        kinds: dict[str, t.DataType] = dict.fromkeys(spelled, t.NullType())
        if self.settings.infers_types(False):
            jobs = (partial(self._types_of, *chunk, first, dict(kinds)) for chunk in self._records.chunks(files))
            for found in in_order(jobs):
                kinds |= {name: common_type(kinds[name], kind) for name, kind in found.items() if name in kinds}
        return as_struct(finished(struct_of((spelled[name], kind) for name, kind in kinds.items())))

    def _types_of(
        self, header: Header, lines: Lines, first: Header | None, known: Mapping[str, t.DataType]
    ) -> dict[str, t.DataType]:
        """Repeats of the header are passed over. To Spark, one that is not the `first` is data."""
        names = (first or header).names
        if header.text is not None:
            lines = lines.where(pc.not_equal(lines.texts, header.text))
        columns = self._fields(lines, len(names)).columns
        if first and header.text != first.text:
            headings = [*header.names, *[None] * len(names)]
            columns = [
                pa.concat_arrays([c, pa.array([h], pa.string())]) for c, h in zip(columns, headings, strict=False)
            ]
        named = zip(map(str.lower, names), columns, strict=True)
        return {name: self._values.widened(known.get(name, t.NullType()), column) for name, column in named}

    def has_columns(self, files: Sequence[SourceFile], names: set[str]) -> set[str]:
        header = next((header for file in files if (header := self._records.header_of(file))), None)
        if header is None or header.text is None or (self.settings.schema_given and not self.rescuing):
            return set()
        return names & set(map(str.lower, header.names)) if self.settings.is_spark else names

    def jobs(self, files: Sequence[SourceFile], schema: t.StructType, scratch: Path) -> Iterator[Job]:
        for each in schema:
            if isinstance(each.dataType, t.StructType | t.ArrayType | t.MapType):
                message = f"CSV cannot hold the column `{each.name}` of type {each.dataType.simpleString()}."
                raise HeadraceError("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", message)
        names: dict[Header, Sequence[str]] = {}
        for header, lines in self._records.chunks(files):
            if header not in names:
                names[header] = self._names(header, schema, lines.origins.files[0])
            yield partial(self._parse, lines, names[header], schema)

    def open_end(self, file: SourceFile, with_malformed: Container[str]) -> OpenEnd | None:
        return self._records.open_end(file)

    def _names(self, header: Header, schema: t.StructType, file: SourceFile) -> Sequence[str]:
        """The column that each field of a record is for."""
        settings = self.settings
        if header.text is None:
            grows = settings.watches_columns and not settings.schema_given
            return [*schema.names, *header.names[len(schema) :]] if grows else schema.names
        spelled = {name.lower(): name for name in schema.names}
        lower = [name.lower() for name in header.names]
        reordered = sorted(lower) == sorted(spelled)
        by_name = not settings.is_spark and (not settings.schema_given or reordered)
        if by_name or self.rescuing or settings.watches_columns:
            refuse_repeats(header.names, f"the header of {settings.shown(file)}, with its repeated names numbered,")
            exact = settings.matches_case(False)
            return header.names if exact else [spelled.get(name.lower(), name) for name in header.names]
        if lower != list(spelled):
            cause = f"Its header has {', '.join(header.names)}, and the schema {', '.join(schema.names)}."
            if not settings.options.flag("enforceSchema", True):
                raise read_failure(settings, file, cause)
            if reordered or not settings.schema_given:
                _log.warning("%s is read by position, as Spark does. %s", settings.shown(file), cause)
        return schema.names

    def _parse(self, lines: Lines, names: Sequence[str], schema: t.StructType) -> Parsed:
        fields = self._fields(lines, len(names))
        texts = dict(zip(names, fields.columns, strict=True))
        leftovers: dict[int, dict[str, str]] = defaultdict(dict)
        columns = []
        for each in schema:
            given = texts.pop(each.name, None)
            if given is None:
                columns.append(pa.nulls(len(lines.texts), arrow_type(each.dataType)))
                continue
            columns.append(self._values.convert(given, each.dataType))
            _leave_over(leftovers, each.name, given, failed_rows(given, columns[-1]))
        unknown: dict[str, pa.Array] = {}
        if self.rescuing:
            # A row that leaves over nothing else needs no dictionary.
            is_alone = np.full(len(lines.texts), FILE_PATH not in texts)
            is_alone[[*leftovers, *fields.widths]] = False
            for name, values in texts.items():
                _leave_over(leftovers, name, values, np.flatnonzero(np.asarray(values.is_valid()) & ~is_alone).tolist())
                unknown[name] = pc.binary_join_element_wise(
                    '"', pc.if_else(is_alone, '"', None), escaped_in_json(values, "04x")
                )
            for row, surplus in fields.surplus.items():
                leftovers[row].update(surplus)
        malformed = {
            row: f"it has {width} fields where {len(names)} are expected"
            for row, width in fields.widths.items()
            if width < len(names) or not self.rescuing
        }

        def raw(row: int) -> str:
            return str(lines.texts[row].as_py()).replace(self._dialect.separator, self._dialect.declared)

        return Parsed(
            columns, lines.origins, raw, dict(leftovers), malformed, has_unknown_columns=bool(texts), unknown=unknown
        )

    def _fields(self, lines: Lines, width: int) -> _Fields:
        if not len(lines.texts) or not width:
            return _Fields([pa.nulls(len(lines.texts), pa.string())] * width)
        with limits.within(self.settings.shown(lines.origins.file(0))):
            groups = self._dialect.parse(lines.texts, width)
        fields, parts, positions = _Fields([]), [], []
        for rows, columns in groups:
            columns = [self._with_nulls(column) for column in columns]
            if rows is None:
                return _Fields(columns)
            if len(columns) != width:
                fields.widths |= dict.fromkeys(rows.tolist(), len(columns))
            for position in range(width, len(columns)):
                for row, value in zip(rows.tolist(), columns[position].to_pylist(), strict=True):
                    if value is not None:
                        fields.surplus.setdefault(row, {})[f"_c{position}"] = value
            parts.append([*columns, *[pa.nulls(len(rows), pa.string())] * width][:width])
            positions.append(rows)
        order = np.argsort(np.concatenate(positions))
        fields.columns = [pa.concat_arrays(column).take(order) for column in zip(*parts, strict=True)]
        return fields

    def _with_nulls(self, texts: pa.Array) -> pa.Array:
        if self._empty:
            texts = pc.if_else(pc.equal(texts, ""), self._empty, texts)
        is_null = pc.equal(texts, self._null)
        return pc.if_else(is_null, _NO_TEXT, texts) if is_null.true_count else texts


def _leave_over(leftovers: dict[int, dict[str, str]], name: str, texts: pa.Array, rows: list[int]) -> None:
    for row, text in zip(rows, texts.take(rows).to_pylist() if rows else [], strict=True):
        leftovers[row][name] = text
