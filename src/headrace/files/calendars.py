"""Parquet's ancient dates and times. Spark 2, Hive, and later Sparks on request, count them by the Julian calendar."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from headrace.errors import HeadraceError, unsupported
from headrace.files.options import Options

_VERSION = "org.apache.spark.version"
#: In a file's footer, this tells Spark and us that no rebase mode applies to the file.
GREGORIAN = {_VERSION: "4.2.0"}

_DAY_MICROS = 86_400_000_000
#: As days since 1970: 15 October 1582, and 1 January 1900, before which the two also differ about time zones.
_FIRST_GREGORIAN_DAY, _FIRST_ZONED_DAY = -141_427, -25_567
_UTC = ("UTC", "Etc/UTC", "GMT", "Z", "+00:00")


@dataclass(frozen=True)
class Rebasing:
    """How one file is read: the mode for dates and timestamps, that for INT96, and the zone of its writer."""

    mode: str
    int96_mode: str
    zone: str
    shown: str

    @classmethod
    def of(cls, footer: Mapping[bytes, bytes], options: Options, shown: str) -> Rebasing | None:
        """None if values are read as they are. The options count only for a file that Spark did not write."""
        version = footer.get(_VERSION.encode(), b"").decode()

        def mode(option: str, since: str, mark: bytes) -> str:
            if not version:
                return options.choice(option, ["CORRECTED", "LEGACY", "EXCEPTION"], "CORRECTED")
            return "LEGACY" if version < since or mark in footer else "CORRECTED"

        dates = mode("datetimeRebaseMode", "3.0.0", b"org.apache.spark.legacyDateTime")
        int96 = mode("int96RebaseMode", "3.1.0", b"org.apache.spark.legacyINT96")
        zone = footer.get(b"org.apache.spark.timeZone", b"UTC").decode()
        return None if dates == int96 == "CORRECTED" else cls(dates, int96, zone, shown)

    def rebased(self, values: pa.Array, int96: Iterator[bool]) -> pa.Array:
        """`int96` tells of each leaf column in turn whether it is stored so."""
        kind = values.type
        if pa.types.is_struct(kind):
            children = [self.rebased(child, int96) for child in values.flatten()]
            return pa.StructArray.from_arrays(children, fields=list(kind), mask=values.is_null())
        if pa.types.is_nested(kind):
            own = values.buffers()[: kind.num_buffers]
            children = [self.rebased(values.values, int96)]
            return pa.Array.from_buffers(kind, len(values), own, offset=values.offset, children=children)
        mode = self.int96_mode if (is_int96 := next(int96)) else self.mode
        is_instant = is_int96 or (pa.types.is_timestamp(kind) and kind.tz is not None and kind.unit != "ns")
        if mode == "CORRECTED" or not (is_instant or pa.types.is_date32(kind)):
            return values
        per_day = _DAY_MICROS // {"us": 1, "ms": 10**3, "s": 10**6}[kind.unit] if is_instant else 1
        stored = values.view(pa.int64() if is_instant else pa.int32())
        first = (_FIRST_ZONED_DAY if is_instant else _FIRST_GREGORIAN_DAY) * per_day
        if (least := pc.min(stored).as_py()) is None or least >= first:
            return values
        self._check(mode, is_instant)
        days, rest = np.divmod(stored.fill_null(0).to_numpy().astype(np.int64), per_day)
        moved = np.where(days < _FIRST_GREGORIAN_DAY, _same_date(days), days) * per_day + rest
        return pa.array(moved, stored.type, mask=values.is_null().to_numpy(zero_copy_only=False)).view(kind)

    def _check(self, mode: str, is_instant: bool) -> None:
        if mode == "EXCEPTION":
            message = (
                f"{self.shown} has dates before 1582-10-15 or timestamps before 1900, and does not tell its calendar. "
                "Set the options datetimeRebaseMode and int96RebaseMode to CORRECTED, or to LEGACY for the Julian."
            )
            raise HeadraceError("INCONSISTENT_BEHAVIOR_CROSS_VERSION.READ_ANCIENT_DATETIME", message)
        if is_instant and self.zone not in _UTC:
            feature = f"rebasing timestamps before 1900 that were written in the zone {self.zone} ({self.shown})"
            raise unsupported(feature, "Give a schema that leaves the column out.")


def may_be_ancient(bounds: pq.Statistics | None, kind: pa.DataType) -> bool:
    """Whether a reader needs to know the calendar of these dates, or of these timestamps in microseconds."""
    first = _FIRST_GREGORIAN_DAY if pa.types.is_date(kind) else _FIRST_ZONED_DAY * _DAY_MICROS
    return bounds is None or not bounds.has_min_max or bool(bounds.min_raw < first)


def _same_date(days: NDArray[np.int64]) -> NDArray[np.int64]:
    """The Gregorian days that have the year, month and day which these have in the Julian calendar."""
    since_march_of_year_zero = days + 719_470
    year = (4 * since_march_of_year_zero + 3) // 1461  # It starts in March, so that a leap day is its last.
    return days - year // 100 + year // 400 + 2
