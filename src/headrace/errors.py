"""Errors with a stable name, a place and a next step."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple


@dataclass(frozen=True)
class Place:
    """Where in the user's project something is. `line` counts from 1 in the file, or in the cell of an `.ipynb`."""

    file: str
    line: int | None = None
    cell: int | None = None

    def __str__(self) -> str:
        text = self.file if self.line is None else f"{self.file}:{self.line}"
        return text if self.cell is None else f"{text} (cell {self.cell})"


class Position(NamedTuple):
    """A line of a SQL text, counted from 1. `source` is the hash of that text."""

    source: int
    line: int


@dataclass(frozen=True)
class Problem:
    """One finding about a project. An error stops a run before it starts; a warning does not."""

    name: str
    message: str
    place: Place | None = None
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        return "  ".join(str(part) for part in (self.place, self.name, self.message) if part)


MALFORMED = "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION"


class HeadraceError(Exception):
    """A failure that the user can act on. `name` and `parameters` are Spark's condition where Spark has one."""

    def __init__(
        self, name: str, message: str, parameters: Mapping[str, str] | None = None, place: Place | None = None
    ) -> None:
        super().__init__(name, message)
        self.name = name
        self.message = message
        self.parameters = dict(parameters or {})
        self.place = place
        self.position: Position | None = None
        #: The line within the statement that failed, once it is known.
        self.line: int | None = None

    def place_in(self, text: str, first_line: int = 1) -> None:
        """Sets `line`, if the fault lies in this SQL, which begins at that line of the statement."""
        if self.position and self.position.source == hash(text):
            self.line = first_line + self.position.line - 1

    def __str__(self) -> str:
        return f"[{self.name}] {self.message}"

    def as_problem(self, place: Place | None = None) -> Problem:
        """The error as a finding, at its own place or else at `place`."""
        return Problem(self.name, self.message, self.place or place)


class NeedsSpark(HeadraceError):
    """The refusal of something that Apache Spark computes and the embedded engine does not. `auto` then falls back."""

    def __init__(self, feature: str, way_round: str = "Run it with `--engine spark`.") -> None:
        refusal = unsupported(f"{feature} on the embedded engine", way_round)
        super().__init__(refusal.name, refusal.message, refusal.parameters)
        self.feature = feature


class InvalidProject(Exception):
    """The project or the call is wrong, and nothing ran."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def line_in_statement(error: BaseException) -> int:
    """Of one of our errors, or of the PySpark exception that it has become. Without a line, it is at the start."""
    return getattr(error, "line", None) or 1


def unsupported(feature: str, way_round: str = "", place: Place | None = None) -> HeadraceError:
    """The refusal of something that Databricks does and Headrace does not."""
    message = f"Headrace does not support {feature}. {way_round}".rstrip()
    return HeadraceError("NOT_SUPPORTED", message, {"feature": feature}, place)


def disk_full(cause: str) -> HeadraceError:
    return HeadraceError("DISK_FULL", f"{cause}. Make room, and run it again: it goes on from its last commit.")


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space; empty when nothing is close."""
    close = difflib.get_close_matches(word, list(candidates), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def in_order(problems: Iterable[Problem]) -> list[Problem]:
    """Each problem once, by file and line."""

    def position(problem: Problem) -> tuple[str, int, int]:
        place = problem.place
        return (place.file, place.cell or 0, place.line or 0) if place else ("", 0, 0)

    return sorted(dict.fromkeys(problems), key=position)
