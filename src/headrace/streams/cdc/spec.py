"""What an AUTO CDC flow asks for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pyspark.sql.connect.proto import Expression

from headrace.errors import HeadraceError, did_you_mean
from headrace.plans.names import lowered, quote

START, END = "__START_AT", "__END_AT"


@dataclass(frozen=True)
class Columns:
    """These columns, or with `excepted` all the others."""

    names: tuple[str, ...]
    excepted: bool = False

    def has(self, name: str) -> bool:
        return (name.lower() in lowered(self.names)) != self.excepted


ALL = Columns((), excepted=True)


@dataclass(frozen=True)
class Spec:
    keys: tuple[str, ...]
    #: Snapshots have none: their version orders them.
    sequence_by: Expression | None = None
    scd_type: int = 1
    deletes: Expression | None = None
    truncates: Expression | None = None
    columns: Columns = ALL
    tracked: Columns = ALL
    ignore_nulls: Columns | None = None
    #: An array of the names of the columns that an event writes.
    columns_to_update: Expression | None = None

    def check(self, source: Sequence[str]) -> None:
        """Against the names of the source's columns."""
        if not self.keys:
            raise invalid("It needs at least one key.")
        if self.scd_type not in (1, 2):
            raise invalid(f"The SCD type is 1 or 2, not {self.scd_type}.")
        if self.scd_type == 2 and self.truncates is not None:
            raise invalid("APPLY AS TRUNCATE is for SCD type 1 only.")
        if self.scd_type == 1 and self.tracked != ALL:
            raise invalid("TRACK HISTORY is for SCD type 2 only.")
        if self.ignore_nulls is not None and self.columns_to_update is not None:
            raise invalid("IGNORE NULL UPDATES and COLUMNS TO UPDATE exclude each other.")
        _check_known("KEYS", self.keys, source)
        lists = {"COLUMNS": self.columns, "TRACK HISTORY": self.tracked, "IGNORE NULL UPDATES": self.ignore_nulls}
        for clause, columns in lists.items():
            _check_known(clause, columns.names if columns else (), source)
        if missing := next((key for key in self.keys if not self.columns.has(key)), None):
            raise invalid(f"The key {quote(missing)} must be among the table's COLUMNS.")
        reserved = (name for name in source if name.upper() in (START, END) and self.columns.has(name))
        if self.scd_type == 2 and (name := next(reserved, None)):
            raise invalid(f"The source has a column {quote(name)}, which SCD type 2 writes itself. Leave it out.")


@dataclass(frozen=True)
class Applied:
    """Rows of the table."""

    upserted: int = 0
    deleted: int = 0


def invalid(message: str) -> HeadraceError:
    return HeadraceError("AUTO_CDC_INVALID_FLOW", f"The AUTO CDC flow cannot run. {message}")


def _check_known(clause: str, names: Iterable[str], source: Sequence[str]) -> None:
    for name in names:
        if name.lower() not in lowered(source):
            message = f"{clause} names {quote(name)}, which the source does not have.{did_you_mean(name, source)}"
            raise HeadraceError("UNRESOLVED_COLUMN.WITH_SUGGESTION", message, {"objectName": quote(name)})
