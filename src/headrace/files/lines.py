"""Text files as chunks of whole lines. Small files share a chunk, and a large file fills many."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headrace.files import limits
from headrace.files.model import OpenEnd, SourceFile
from headrace.files.opening import is_compressed, open_text, read_failure, reading
from headrace.files.options import warn_once
from headrace.files.parsed import Indices, Origins
from headrace.files.settings import Settings
from headrace.plans.arrow_strings import bytes_of

CHUNK_CHARACTERS = 4 * 2**20


@dataclass(frozen=True)
class Piece:
    """Whole lines of one file, with no separator after the last. Only pieces of one `layout` share a chunk."""

    file: SourceFile
    text: str
    first: int = 1
    layout: Hashable = None


@dataclass(frozen=True)
class Lines:
    texts: pa.Array
    origins: Origins

    @classmethod
    def of(cls, chunk: Sequence[Piece], separator: str, unit: str = "line") -> Lines:
        split = pc.split_pattern(pa.array([piece.text for piece in chunk], pa.string()), separator)
        owners = split.value_parent_indices().to_numpy()
        shifts = np.array([piece.first for piece in chunk]) - split.offsets.to_numpy()[:-1]
        numbers = np.arange(len(owners)) + shifts[owners]
        return cls(split.flatten(), Origins([piece.file for piece in chunk], owners, numbers, unit))

    @classmethod
    def whole(cls, chunk: Sequence[Piece]) -> Lines:
        """Each piece as one record."""
        origins = Origins([piece.file for piece in chunk], np.arange(len(chunk)), np.ones(len(chunk), int), "record")
        return cls(pa.array([piece.text for piece in chunk], pa.string()), origins)

    def take(self, rows: Indices) -> Lines:
        return Lines(self.texts.take(rows), self.origins.take(rows))

    def where(self, keep: pa.Array) -> Lines:
        return self.take(rows_where(keep)) if keep.false_count else self

    def without_blanks(self) -> Lines:
        return self.where(pc.and_not(pc.binary_length(self.texts).cast(pa.bool_()), pc.ascii_is_space(self.texts)))


class TextFiles:
    """Reads by the options `encoding` and `lineSep`. Without `lineSep`, CRLF and CR become LF."""

    def __init__(self, settings: Settings, *, exact_breaks: bool = False) -> None:
        options = settings.options
        self._settings = settings
        name = options.encoding()
        self.is_utf8 = name == "utf-8"
        self._encoding = "utf-8-sig" if self.is_utf8 else name
        declared = options.text("lineSep")
        if declared == "":
            raise options.invalid("lineSep", "at least one character")
        universal = declared is None or (declared in ("\n", "\r\n", "\r") and not exact_breaks)
        self.separator = "\n" if universal or declared is None else declared
        self._newline = None if universal else ""
        #: The paths of the files that `pieces` read to an end without a separator.
        self._unended: set[str] = set()

    def pieces(self, file: SourceFile, size: int | None = None) -> Iterator[Piece]:
        size = size or CHUNK_CHARACTERS
        settings, separator = self._settings, self.separator
        with reading(settings, file), open_text(settings, file, self._encoding, newline=self._newline) as stream:
            # A read allocates all that it asks for, which is most of the cost of a small file.
            rest, first, asked = "", 1, size if is_compressed(file) else min(size, file.size + 1)
            while True:
                block = stream.read(asked)
                text = rest + block if rest or first > 1 else self._opening(file, block)
                if len(block) < asked:
                    if text and not text.endswith(separator):
                        self._unended.add(file.path)
                    else:
                        self._unended.discard(file.path)
                    if text:
                        yield Piece(file, text.removesuffix(separator), first)
                    return
                whole, found, rest = text.rpartition(separator)
                if found:
                    yield Piece(file, whole, first)
                    first += whole.count(separator) + 1
                elif len(rest) > limits.MAX_RECORD_CHARACTERS:
                    raise limits.too_long(settings.shown(file), first)
                asked = max(size, len(rest))

    def whole(self, file: SourceFile, *, newline: str | None = None) -> str | None:
        """The file's text; None if the options pass over the file."""
        settings = self._settings
        with reading(settings, file), open_text(settings, file, self._encoding, newline=newline) as stream:
            blocks, length = [], 0
            while block := stream.read(CHUNK_CHARACTERS):
                blocks.append(block)
                length += len(block)
                if length > limits.MAX_DOCUMENT_CHARACTERS:
                    raise limits.too_large(settings.shown(file))
            return self._opening(file, "".join(blocks))
        return None

    def open_end(self, file: SourceFile) -> OpenEnd | None:
        """Once, after its `pieces`."""
        if file.path not in self._unended:
            return None
        self._unended.discard(file.path)
        return OpenEnd.IN_RECORD if is_compressed(file) else OpenEnd.IN_LINE

    def starts_with_break(self, contents: bytes) -> bool:
        """Or with as much of one as there is."""
        text = contents.decode(self._encoding, "replace")
        breaks = ("\n", "\r") if self._newline is None else (self.separator[: len(text)],)
        return text.startswith(breaks)

    def _opening(self, file: SourceFile, text: str) -> str:
        """The start of a file without its byte order mark, once it is known to be text."""
        if not self._settings.is_spark and text.count("\0", 0, 8) > 1:
            cause = "It starts with NUL characters. If it is text, set the option encoding, such as UTF-16LE."
            raise read_failure(self._settings, file, cause)
        if self._settings.is_spark and "\ufffd" in text:
            warn_once(f"{self._settings.shown(file)} has bytes that became U+FFFD. Set the option encoding.")
        return text.removeprefix("\ufeff")


def chunks(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    chunk: list[Piece] = []
    size = 0
    for piece in pieces:
        if chunk and (size + len(piece.text) > CHUNK_CHARACTERS or piece.layout != chunk[0].layout):
            yield chunk
            chunk, size = [], 0
        chunk.append(piece)
        size += len(piece.text) + 1
    if chunk:
        yield chunk


def rows_where(mask: pa.Array) -> Indices:
    return np.flatnonzero(mask.to_numpy(zero_copy_only=False))


def joined(texts: pa.Array, separator: str = "\n") -> pa.Buffer:
    """The texts as the bytes of a file, a line each."""
    return pa.py_buffer(bytes_of(pc.binary_join_element_wise(texts, "", separator))[0])
