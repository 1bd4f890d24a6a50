"""Writing to the terminal. All text passes through here, and none of it is read as markup or control codes."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Styled(NamedTuple):
    text: str
    #: As rich names it.
    style: str = ""


Part = str | Styled
Line = Sequence[Part]


class Stream:
    """Styled on a terminal; elsewhere plain, and rich is never imported."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self.is_terminal = file.isatty() and os.environ.get("TERM") != "dumb"

    @cached_property
    def console(self) -> Console:
        from rich.console import Console

        return Console(file=self._file, soft_wrap=True, highlight=False)

    def line(self, *parts: Part) -> None:
        self.lines([parts])

    def lines(self, lines: Iterable[Line]) -> None:
        if self.is_terminal:
            with self._unless_closed():
                self.console.print(rich_text(lines), end="")
        else:
            self.write("".join(f"{printable(''.join(_styled(part).text for part in line))}\n" for line in lines))

    def write(self, text: str) -> None:
        with self._unless_closed():
            encoding = self._file.encoding
            self._file.write(text.encode(encoding, "backslashreplace").decode(encoding))
            self._file.flush()

    @contextmanager
    def _unless_closed(self) -> Iterator[None]:
        """A reader that leaves, such as `head` or a closed window, must not end a run."""
        try:
            yield
        except OSError as error:
            if not (isinstance(error, BrokenPipeError) or self.is_terminal):
                raise
            with open(os.devnull, "w") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._file.fileno())


class Terminal:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self._stdout = Stream(sys.stdout)
        #: For progress and problems.
        self.notes = Stream(sys.stderr)
        #: For the result in words, which leaves stdout to the JSON if there is any.
        self.report = self.notes if as_json else self._stdout

    def json(self, value: Any) -> None:
        """Does nothing unless JSON was asked for."""
        if self.as_json:
            self._stdout.write(json.dumps(value, indent=2 if self._stdout.is_terminal else None) + "\n")


def printable(text: str) -> str:
    """Colour codes are dropped, and other control characters are spelled out."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], _COLOURS.sub("", text))


def rich_text(lines: Iterable[Line]) -> Text:
    from rich.text import Text

    text = Text()
    for line in lines:
        for part in map(_styled, line):
            text.append(printable(part.text), part.style)
        text.append("\n")
    return text


def aligned(rows: Iterable[Line], indent: str = "") -> Iterator[Line]:
    """Columns as wide as their widest cell. A cell stays on one line and is never cut."""
    cells = [[_one_line(_styled(part)) for part in row] for row in rows]
    widths = [max(_width(cell.text) for cell in column) for column in zip(*cells, strict=True)]
    for row in cells:
        while row and not row[-1].text:
            row.pop()
        line: list[Part] = [indent]
        for cell, width in zip(row, widths, strict=False):
            line += [cell, " " * (width - _width(cell.text) + 2)]
        yield line[:-1]


def grid(columns: Sequence[str], rows: Iterable[Sequence[str | None]], indent: str = "") -> Iterator[Line]:
    body = ([Styled("NULL", "dim") if value is None else value for value in row] for row in rows)
    return aligned([[Styled(name, "bold") for name in columns], *body], indent)


def _styled(part: Part) -> Styled:
    return Styled(part) if isinstance(part, str) else part


def _one_line(cell: Styled) -> Styled:
    return Styled(printable(cell.text).replace("\n", "\\n").replace("\t", "\\t"), cell.style)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
