"""What a format's reader hands on: typed columns, where each row came from, and what did not fit."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql.types import DataType, StructType

from headrace.files.model import OpenEnd, SourceFile
from headrace.files.schemas import Join, refuse_nested_repeats, with_one_spelling
from headrace.files.settings import Settings

Indices = NDArray[np.integer[Any]]
#: The key that rescued data has for its file.
FILE_PATH = "_file_path"


@dataclass(frozen=True)
class Origins:
    """For each row, its file as an index into `files`, and the number of its line or record there."""

    files: Sequence[SourceFile]
    owners: Indices
    numbers: Indices
    unit: str = "line"

    @classmethod
    def within(cls, file: SourceFile, count: int, first: int = 1) -> Origins:
        return cls([file], np.zeros(count, np.int32), np.arange(first, first + count), "record")

    def __len__(self) -> int:
        return len(self.owners)

    def take(self, rows: Indices) -> Origins:
        return replace(self, owners=self.owners[rows], numbers=self.numbers[rows])

    def file(self, row: int) -> SourceFile:
        return self.files[int(self.owners[row])]

    def place(self, row: int) -> str:
        return f"{self.unit} {self.numbers[row]}"


@dataclass
class Parsed:
    columns: list[pa.Array]
    origins: Origins
    #: A row's source text.
    raw: Callable[[int], str] = lambda _: ""
    #: By row, values that got no place: those of the wrong type and, when rescuing, those of unknown columns.
    leftovers: dict[int, dict[str, Any]] = field(default_factory=dict)
    #: By row, why it is not a whole record.
    malformed: dict[int, str] = field(default_factory=dict)
    has_unknown_columns: bool = False
    #: Records that gave no row.
    dropped: int = 0
    #: When rescuing, for rows without `leftovers`: the values of unknown columns, by name and as JSON texts.
    unknown: dict[str, pa.Array] = field(default_factory=dict)


def interleaved(odd: Parsed, odd_at: Indices, plain: Parsed, plain_at: Indices) -> Parsed:
    """Rows that took two routes, in the order of their records. `plain` has the origins of all, and no leftovers."""
    record_of = np.concatenate([odd_at, plain_at])
    order = np.argsort(record_of, kind="stable")
    moved = np.empty_like(order)
    moved[order] = np.arange(len(order))
    return Parsed(
        [pa.concat_arrays(pair).take(order) for pair in zip(odd.columns, plain.columns, strict=True)],
        plain.origins.take(record_of[order]),
        lambda row: odd.raw(int(order[row])),
        {int(moved[row]): values for row, values in odd.leftovers.items()},
        {int(moved[row]): reason for row, reason in odd.malformed.items()},
        odd.has_unknown_columns or plain.has_unknown_columns,
        odd.dropped,
        {
            name: texts.take(pa.array(order - len(odd_at), mask=order < len(odd_at)))
            for name, texts in plain.unknown.items()
        },
    )


Job = Callable[[], Parsed]


@dataclass(frozen=True)
class Layout:
    """What is settled from all the files of a read, so that any share of them gives the same rows as in the whole."""

    #: The columns that the user sees, those that are parsed from the files, and those that are written.
    schema: StructType
    data: StructType
    output: StructType
    #: The lower-case names that partition folders give values for, and the folders under which they do.
    keys: set[str]
    bases: set[str]


@dataclass(frozen=True)
class Copy:
    """A request to turn one file into one Parquet file with the columns of `output`.

    A column of `output` is in `data`, or has one value for the whole file in `constants`, or is NULL.
    """

    file: SourceFile
    data: StructType
    output: StructType
    constants: Mapping[str, pa.Scalar]
    target: Path
    #: Whether enough other files are being copied to keep the other cores busy.
    has_company: bool


class Format(ABC):
    #: Whether a record can be malformed, so that `mode` and the corrupt-record column apply.
    is_text = True
    #: Whether values can be left over, so that a rescued column and evolution apply.
    rescues = True
    #: Whether a malformed record still fills the columns that it has. If not, its text is rescued.
    keeps_malformed_fields = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        #: The first record that inference could not read, and why.
        self.first_fault: str | None = None
        self.rescuing = self.rescues and settings.rescued_column is not None

    @abstractmethod
    def infer(self, files: Sequence[SourceFile]) -> StructType:
        """The columns that the files themselves have."""

    @abstractmethod
    def jobs(self, files: Sequence[SourceFile], schema: StructType, scratch: Path) -> Iterator[Job]:
        """The parsing of the files, in order, as jobs that may run at the same time."""

    def has_columns(self, files: Sequence[SourceFile], names: set[str]) -> set[str]:
        """Which of these lower-case names of partition columns the files may have a column for as well."""
        return names

    def spelled_once(self, seen: StructType, join: Join, *, matches_case: bool) -> DataType:
        """Inferred columns of which no two differ only in case. No value may be lost to that."""
        if not matches_case:
            return with_one_spelling(seen, join)
        if not self.rescuing:
            refuse_nested_repeats(seen, "the files' inferred schema")
        return with_one_spelling(seen)

    def open_end(self, file: SourceFile, with_malformed: Container[str]) -> OpenEnd | None:
        """Once, after `jobs` has parsed the file: how more bytes could change its last record, if they could.

        `with_malformed` has the paths of the files that had a malformed record.
        """
        return None

    def may_copy(self, file: SourceFile) -> bool:
        """Whether `copy` is worth trying."""
        return False

    def copy(self, request: Copy) -> int | None:
        """The shortcut for a file in which everything fits. Gives its rows, or None to have it parsed by `jobs`."""
        return None
