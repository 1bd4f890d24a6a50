"""The `rate` source: so many numbered rows for each second since the stream first started."""

from __future__ import annotations

import time
from pathlib import Path

from pyspark.sql import types as t
from pyspark.sql.connect import proto
from pyspark.sql.connect.proto import Read, Relation

from headrace.errors import unsupported
from headrace.plans import expressions as e
from headrace.plans import relations
from headrace.query import marks
from headrace.query.options import Options, illegal_option
from headrace.streams.model import Backlog
from headrace.streams.sources.base import Position, Reading, Source

_MICROSECONDS = 10**6


class RateSource(Source):
    kind = "rate"

    def __init__(self, read: Read) -> None:
        options = Options(read.data_source.options)
        if (rate := options.integer("rowsPerSecond")) == 0:
            raise illegal_option("rowsPerSecond", "0", "at least 1")
        if options.text("rampUpTime") not in (None, "0", "0s"):
            raise unsupported("the option rampUpTime")
        self._rate = rate or 1
        self._seconds = 0
        self.description = f"RateStream[rowsPerSecond={self._rate}]"

    def no_rows(self) -> Relation:
        return self._rows(0, 0, 0, 0)

    def start(self, earlier: Position | None = None) -> Position:
        return earlier or {"since": time.time_ns() // 1000, "seconds": 0, "value": 0}

    def discover(self, position: Position) -> Position:
        self._seconds = (time.time_ns() // 1000 - position["since"]) // _MICROSECONDS
        return position

    def advance(self, position: Position) -> Position:
        more = max(self._seconds - position["seconds"], 0)
        return position | {"seconds": position["seconds"] + more, "value": position["value"] + more * self._rate}

    def read(self, start: Position, end: Position, folder: Path) -> Reading:
        since, span = start["since"] + start["seconds"] * _MICROSECONDS, end["seconds"] - start["seconds"]
        return Reading(self._rows(start["value"], end["value"], since, span), end["value"] - start["value"])

    def backlog(self, position: Position) -> Backlog:
        return Backlog()

    def _rows(self, first: int, end: int, since: int, seconds: int) -> Relation:
        value = e.column("id")
        share = e.call("/", e.call("-", value, e.literal(first)), e.literal(max(end - first, 1)))
        elapsed = e.cast(e.call("round", e.call("*", share, e.literal(seconds * _MICROSECONDS))), t.LongType())
        moment = e.call("timestamp_micros", e.call("+", e.literal(since), elapsed))
        numbers = Relation(range=proto.Range(start=first, end=end, step=1))
        return marks.resolved(relations.select(numbers, [e.aliased(moment, "timestamp"), e.aliased(value, "value")]))
