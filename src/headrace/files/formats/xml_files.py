"""XML: a row for each element named by `rowTag`. Expat checks the files, and `xml_columns` reads the rows that fit."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat
from xml.sax.saxutils import escape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types as t

from headrace.errors import HeadraceError
from headrace.files import limits
from headrace.files.formats.xml_columns import PLAIN, XmlColumns, XmlRules
from headrace.files.lines import Lines, TextFiles
from headrace.files.model import SourceFile
from headrace.files.opening import Damaged, reading
from headrace.files.parsed import Format, Job, Origins, Parsed, interleaved
from headrace.files.schemas import as_struct, common_type, finished, struct_of
from headrace.files.settings import Settings
from headrace.files.threads import in_order
from headrace.files.trees import Trees, strings
from headrace.files.values import TextValues

#: The declaration and the document type. Without them no entity is defined, so none can be fetched or expand.
_PROLOG = re.compile(r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+", re.DOTALL)
#: What may hold a tag that is none. One that the text ends in matches up to that end.
_OPAQUE = r"!--.*?(?:-->|\Z)|!\[CDATA\[.*?(?:\]\]>|\Z)|\?.*?(?:\?>|\Z)"
_HARMLESS_CDATA = r"<!\[CDATA\[([^<&\]]*)\]\]>"
BATCH_CHARACTERS = 2**21


class _Node(dict[str, Any]):
    """An element's attributes and children by column name."""

    element: Element


class XmlFiles(Format):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        options = settings.options
        if not (tag := options.text_or("rowTag", "")):
            raise HeadraceError("XML_ROW_TAG_MISSING", "Set the option rowTag to the element that is one row.")
        attributes = r"""(?:[^>"'/]++|"[^"]*+"|'[^']*+')*+"""
        self._row_tags = re.compile(rf"<(?:(/?){re.escape(tag)}(?=[\s/>]){attributes}(/?)>|{_OPAQUE})", re.DOTALL)
        self._text = TextFiles(settings)
        self._rules = XmlRules(
            prefix=options.text_or("attributePrefix", "_"),
            value_tag=options.text_or("valueTag", "_VALUE"),
            null=options.text("nullValue"),
            has_attributes=not options.flag("excludeAttribute"),
            trims=options.flag("ignoreSurroundingSpaces", True),
            local_names=options.flag("ignoreNamespace"),
            matches_case=settings.matches_case(False),
            infers_types=settings.infers_types(True),
            values=TextValues(settings.zone, options, infers_dates=True),  # Whatever `preferDate` says.
        )

    def infer(self, files: Sequence[SourceFile]) -> t.StructType:
        seen = t.StructType()
        with closing(in_order(partial(self._types_of, rows) for rows in self._batches(files))) as found:
            for file, kind in found:
                with limits.within(self.settings.shown(file)):
                    limits.check_width(seen := as_struct(self._joined(seen, kind)))
        columns = self.spelled_once(seen, self._joined, matches_case=self._rules.matches_case)
        return as_struct(finished(columns, sort=True))

    def jobs(self, files: Sequence[SourceFile], schema: t.StructType, scratch: Path) -> Iterator[Job]:
        return (partial(self._parse, rows, schema) for rows in self._batches(files))

    def _types_of(self, rows: Lines) -> tuple[SourceFile, t.DataType]:
        table, file = self._table(rows), rows.origins.file(0)
        with limits.within(self.settings.shown(file)):
            return file, table.keys() if self.settings.is_loader and not self._rules.infers_types else table.inferred()

    def _parse(self, rows: Lines, schema: t.StructType) -> Parsed:
        table = self._table(rows)
        with limits.within(self.settings.shown(rows.origins.file(0))):
            columns, misfits = table.columns(schema, rescuing=self.rescuing)
        if not len(misfits):
            return Parsed(columns, rows.origins, has_unknown_columns=table.saw_unknown)
        odd, fitting = self._from_trees(rows.take(misfits), schema), np.delete(np.arange(len(rows.texts)), misfits)
        plain = Parsed(
            [column.take(fitting) for column in columns], rows.origins, has_unknown_columns=table.saw_unknown
        )
        return interleaved(odd, misfits, plain, fitting)

    def _from_trees(self, rows: Lines, schema: t.StructType) -> Parsed:
        trees, elements = _XmlTrees(self._rules, rescuing=self.rescuing), _elements(rows.texts)
        columns, leftovers = trees.fields(list(map(self._record, elements)), schema)
        return Parsed(columns, rows.origins, lambda row: _written(elements[row]), leftovers, {}, trees.saw_unknown)

    def _table(self, rows: Lines) -> XmlColumns:
        try:
            return XmlColumns(_plain(rows.texts), self._rules)
        except (limits.TooDeep, RecursionError):
            for row in range(len(rows.texts)):
                with limits.within(self.settings.shown(rows.origins.file(row))):
                    XmlColumns(_plain(rows.texts[row : row + 1]), self._rules)
            raise

    def _batches(self, files: Sequence[SourceFile]) -> Iterator[Lines]:
        """The source texts of rows. Small files share a batch."""
        pending, size = list[tuple[SourceFile, list[str], list[int]]](), 0
        for file in files:
            for texts, lines in self._rows(file):
                pending += [(file, texts, lines)] if texts else []
                if (size := size + sum(map(len, texts))) >= BATCH_CHARACTERS:
                    yield _batch(pending)
                    pending, size = [], 0
        if pending:
            yield _batch(pending)

    def _rows(self, file: SourceFile) -> Iterator[tuple[list[str], list[int]]]:
        """With the line that each starts on."""
        held, line, wanted = "", 1, BATCH_CHARACTERS
        with reading(self.settings, file):
            for block in self._checked(file):
                if len(held := held + block) >= wanted:
                    texts, lines, done = self._whole_rows(held, line)
                    held, line = held[done:], line + held.count("\n", 0, done)
                    if len(held) > limits.MAX_RECORD_CHARACTERS:
                        raise limits.too_long(self.settings.shown(file), line)
                    wanted = max(BATCH_CHARACTERS, 2 * len(held))
                    yield texts, lines
            yield self._whole_rows(held, line)[:2]

    def _checked(self, file: SourceFile) -> Iterator[str]:
        """The text after the prolog, as far as it is well-formed. It may have several roots."""
        parser, is_first = expat.ParserCreate(), True
        try:
            parser.Parse("<_>", False)
            for piece in self._text.pieces(file, BATCH_CHARACTERS):
                text = piece.text + self._text.separator
                if is_first and (prolog := _PROLOG.match(text)):
                    text, is_first = "\n" * prolog[0].count("\n") + text[prolog.end() :], False
                for start in range(0, len(text), BATCH_CHARACTERS):
                    parser.Parse(block := text[start : start + BATCH_CHARACTERS], False)
                    yield block
            parser.Parse("</_>", True)
        except expat.ExpatError as error:
            raise _not_well_formed(error) from None

    def _whole_rows(self, text: str, line: int) -> tuple[list[str], list[int], int]:
        """The rows that end in the text, their lines, and how much of the text holds no part of a later row."""
        texts, lines, depth, start, counted, last = [], [], 0, 0, 0, None
        for last in self._row_tags.finditer(text):
            closes, is_empty = last.groups()
            if closes is None:
                continue
            start = start if depth else last.start()
            depth += -1 if closes else not is_empty
            if not depth:
                line, counted = line + text.count("\n", counted, start), start
                texts.append(text[start : last.end()])
                lines.append(line)
        if depth:
            return texts, lines, start
        if last and last[1] is None and last.end() == len(text):
            return texts, lines, last.start()
        return texts, lines, max(last.end() if last else 0, text.rfind("<"))

    def _joined(self, left: t.DataType, right: t.DataType) -> t.DataType:
        """The type of a column whose values were inferred in two batches."""
        kinds = (left, right)
        if t.NullType() in kinds:
            return common_type(left, right)
        if any(isinstance(kind, t.ArrayType) for kind in kinds):
            return t.ArrayType(self._joined(*(k.elementType if isinstance(k, t.ArrayType) else k for k in kinds)))
        if not any(isinstance(kind, t.StructType) for kind in kinds):
            return common_type(left, right)
        fields: dict[str, t.DataType] = {}
        for kind in kinds:
            for field in kind if isinstance(kind, t.StructType) else struct_of([(self._rules.value_tag, kind)]):
                fields[field.name] = self._joined(fields.get(field.name, t.NullType()), field.dataType)
        return struct_of(fields.items())

    def _record(self, element: Element) -> _Node:
        rules, node = self._rules, _Node()
        node.element = element
        for name, value in element.attrib.items() if rules.has_attributes else ():
            _add(node, rules.prefix + rules.name(name), self._leaf(value))
        spelled: dict[str, str] = {}
        for child in element:
            name = rules.name(child.tag)
            name = name if rules.matches_case else spelled.setdefault(name.lower(), name)
            nested = len(child) or (rules.has_attributes and child.attrib)
            _add(node, name, self._record(child) if nested else self._leaf(child.text or ""))
        for text in (element.text, *(child.tail for child in element)):
            if text and not text.isspace():
                _add(node, rules.value_tag, self._leaf(text))
        return node

    def _leaf(self, text: str) -> str | None:
        text = text.strip() if self._rules.trims else text
        return None if text == self._rules.null else text


def _not_well_formed(error: expat.ExpatError) -> Damaged:
    return Damaged(f"It is not well-formed XML: {expat.ErrorString(error.code)} at line {error.lineno}.")


def _batch(parts: Sequence[tuple[SourceFile, list[str], list[int]]]) -> Lines:
    files, texts, lines = zip(*parts, strict=True)
    owners = np.repeat(np.arange(len(files)), list(map(len, lines)))
    return Lines(pa.concat_arrays(list(map(strings, texts))), Origins(files, owners, np.concatenate(lines)))


def _plain(texts: pa.Array) -> pa.Array:
    """The same rows, so written that they match `PLAIN`."""
    if not pc.match_substring_regex(texts, PLAIN).false_count:
        return texts
    unwrapped = pc.replace_substring_regex(texts, _HARMLESS_CDATA, r"\1")
    is_odd = pc.invert(pc.match_substring_regex(unwrapped, PLAIN))
    return pc.replace_with_mask(unwrapped, is_odd, strings(list(map(_written, _elements(texts.filter(is_odd))))))


def _elements(texts: pa.Array) -> list[Element]:
    """Names keep their prefixes, which need not be declared."""
    parser, builder = expat.ParserCreate(), TreeBuilder()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.Parse(f"<_>{''.join(texts.to_pylist())}</_>", True)
    return list(builder.close())


def _written(element: Element) -> str:
    return tostring(element, "unicode")


def _add(node: _Node, name: str, value: Any) -> None:
    if name not in node:
        node[name] = value
    elif isinstance(node[name], list):
        node[name].append(value)
    else:
        node[name] = [node[name], value]


class _XmlTrees(Trees):
    """For the rows in which something does not fit its column."""

    def __init__(self, rules: XmlRules, *, rescuing: bool) -> None:
        super().__init__(rescuing=rescuing, matches_case=rules.matches_case)
        self._values = rules.values
        self._value_tag = rules.value_tag

    def shaped(self, values: Sequence[Any], kind: t.DataType) -> Sequence[Any]:
        if isinstance(kind, t.ArrayType):
            return [value if value is None or isinstance(value, list) else [value] for value in values]
        if isinstance(kind, t.StructType | t.MapType):
            return [({self._value_tag: v} if v else {}) if isinstance(v, str) else v for v in values]
        return values if isinstance(kind, t.StringType) else [value or None for value in values]

    def leaves(self, values: Sequence[Any], kind: t.DataType) -> pa.Array:
        texts = [self._text(value, kind) if isinstance(value, _Node | list) else value for value in values]
        return self._values.convert(strings(texts), kind)

    def _text(self, value: _Node | list[Any], kind: t.DataType) -> str | None:
        if isinstance(value, list):
            return None
        element = value.element
        if self._rescuing and element.attrib:  # its attributes would be lost
            return (
                tostring(element, "unicode").removesuffix(escape(element.tail or ""))
                if kind == t.StringType()
                else None
            )
        if not len(element):
            return (element.text or "").strip()
        inner = escape(element.text or "") + "".join(tostring(child, "unicode") for child in element)
        return inner.strip() if kind == t.StringType() else None
