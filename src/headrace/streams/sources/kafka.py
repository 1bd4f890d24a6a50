"""Kafka as a source. Offsets live in the checkpoint; none is committed to a consumer group."""

from __future__ import annotations

import json
import logging
import re
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql.connect.proto import Read, Relation
from pyspark.sql.pandas.types import to_arrow_schema

from headrace.errors import HeadraceError, unsupported
from headrace.plans.types import parse_schema
from headrace.query.context import QueryContext
from headrace.query.options import Options
from headrace.query.scans import parquet_rows
from headrace.streams.kafka_client import Connection, invalid
from headrace.streams.model import Backlog
from headrace.streams.sources.base import Position, Reading, Source

_log = logging.getLogger(__name__)

_COLUMNS = (
    "key BINARY, value BINARY, topic STRING, partition INT, offset BIGINT, timestamp TIMESTAMP, timestampType INT"
)
_HEADERS = ", headers ARRAY<STRUCT<key: STRING, value: BINARY>>"
_SELECTORS = ("subscribe", "subscribePattern", "assign")
_EARLIEST, _LATEST = -2, -1
_RECORDS_PER_POLL = 2000
_BYTES_PER_ROW_GROUP = 32 << 20


class KafkaSource(Source):
    """A position is the next offset of each `topic/partition`."""

    kind = "kafka"

    def __init__(self, context: QueryContext, read: Read) -> None:
        self._context = context
        self._options = options = Options(read.data_source.options)
        self._connection = Connection(context, read.data_source.options)
        self._seconds = self._connection.seconds
        selectors = {name: value for name in _SELECTORS if (value := options.text(name))}
        if len(selectors) != 1:
            raise invalid("Give exactly one of the options subscribe, subscribePattern and assign.")
        [(self._selector, self.identity)] = selectors.items()
        self.description = f"KafkaV2[{self._selector}[{self.identity}]]"
        if read.data_source.schema:
            raise invalid("Kafka's columns are fixed, so no schema can be given.")
        if read.is_streaming and (key := next((k for k in read.data_source.options if k.startswith("ending")), None)):
            raise invalid(f"The option {key} is for batch reads only.")
        if options.text("minOffsetsPerTrigger") and options.text("maxTriggerDelay"):
            raise unsupported("the options minOffsetsPerTrigger and maxTriggerDelay")
        self._has_headers = options.flag("includeHeaders")
        self._schema = parse_schema(_COLUMNS + _HEADERS * self._has_headers)
        self._most = options.integer("maxOffsetsPerTrigger")
        self._ends: Position = {}

    def no_rows(self) -> Relation:
        return parquet_rows(self._context.engine, [], self._schema)

    def start(self, earlier: Position | None = None) -> Position:
        return self._chosen("starting", "latest") if earlier is None else earlier

    def discover(self, position: Position) -> Position:
        """A partition that is new since the stream began is read from its first record."""
        ranges = self._ranges()
        for key in position.keys() - ranges.keys():
            self._lose(f"the partition {key} is gone")
        found = {key: position.get(key, low) for key, (low, _) in ranges.items()}
        for key, (low, high) in ranges.items():
            if not low <= found[key] <= high:
                self._lose(f"{key} holds the offsets {low} to {high}, and the stream is at {found[key]}")
                found[key] = low
        self._ends = {key: high for key, (_, high) in ranges.items()}
        return found

    def advance(self, position: Position) -> Position:
        waiting = self.backlog(position).records
        if not self._most or waiting <= self._most:
            return dict(self._ends)
        left = {key: self._ends[key] - offset for key, offset in position.items()}
        return {
            key: offset + max(left[key] * self._most // waiting, min(left[key], 1)) for key, offset in position.items()
        }

    def read(self, start: Position, end: Position, folder: Path) -> Reading:
        wanted = {key: (start[key], offset) for key, offset in end.items() if offset > start[key]}
        if not wanted:
            return Reading(self.no_rows(), 0)
        folder.mkdir(parents=True)
        file, arrow, count = folder / "records.parquet", to_arrow_schema(self._schema, timezone="UTC"), 0
        with self._connection.errors(lambda: self._consumer), pq.ParquetWriter(file, arrow) as writer:
            for rows in self._row_groups(wanted):
                arrays = [
                    pa.array(column, field.type) for column, field in zip(zip(*rows, strict=True), arrow, strict=True)
                ]
                writer.write_table(pa.Table.from_arrays(arrays, schema=arrow))
                count += len(rows)
        return Reading(parquet_rows(self._context.engine, [file], self._schema), count)

    def backlog(self, position: Position) -> Backlog:
        return Backlog(records=sum(max(end - position.get(key, end), 0) for key, end in self._ends.items()))

    def whole(self, folder: Path) -> Relation:
        """For a batch read."""
        with closing(self):
            start, end = self.discover(self._chosen("starting", "earliest")), self._chosen("ending", "latest")
            return self.read(start, {key: min(end[key], self._ends[key]) for key in start if key in end}, folder).rows

    def close(self) -> None:
        if consumer := self.__dict__.pop("_consumer", None):
            consumer.close()

    @cached_property
    def _consumer(self) -> Any:
        from confluent_kafka import Consumer

        defaults = {
            "group.id": f"headrace-{uuid.uuid4()}",
            "isolation.level": "read_uncommitted",
            "fetch.wait.max.ms": 50,
        }
        fixed = {"enable.auto.commit": False, "enable.partition.eof": True, "auto.offset.reset": "error"}
        return Consumer({**defaults, **self._connection.settings, **fixed})

    def _ranges(self) -> dict[str, tuple[int, int]]:
        """Each chosen partition's first offset, and the one after its last."""
        with self._connection.errors(lambda: self._consumer):
            topics = self._consumer.list_topics(timeout=self._seconds).topics
            keys = self._partitions({name: sorted(topic.partitions) for name, topic in topics.items()})
            return {key: self._consumer.get_watermark_offsets(_partition(key), timeout=self._seconds) for key in keys}

    def _partitions(self, known: Mapping[str, list[int]]) -> list[str]:
        if self._selector == "subscribePattern":
            try:
                chosen = {name: known[name] for name in filter(re.compile(self.identity).fullmatch, known)}
            except re.error as error:
                raise invalid(f"subscribePattern is not a regular expression: {error}.") from None
            chosen = {name: numbers for name, numbers in chosen.items() if not name.startswith("__")}
        elif self._selector == "assign":
            chosen = self._json("assign", list)
        else:
            chosen = {name: known.get(name, []) for name in filter(None, map(str.strip, self.identity.split(",")))}
        for name, numbers in chosen.items():
            if name not in known or not all(number in known[name] for number in numbers):
                what = f"the topic {name}" if name not in known else f"all of the partitions {numbers} of {name}"
                raise HeadraceError("KAFKA_UNKNOWN_TOPIC_OR_PARTITION", f"The brokers do not have {what}.")
        return [f"{name}/{number}" for name, numbers in chosen.items() for number in numbers]

    def _chosen(self, side: str, default: str) -> Position:
        """Where the options say to start or to end."""
        options, ranges = self._options, self._ranges()
        if (moment := options.integer(f"{side}Timestamp")) is not None:
            return self._at_times(dict.fromkeys(ranges, moment), ranges, side)
        if options.text(f"{side}OffsetsByTimestamp"):
            return self._at_times(self._by_partition(f"{side}OffsetsByTimestamp", ranges), ranges, side)
        word = {"earliest": _EARLIEST, "latest": _LATEST}.get(
            (options.text(f"{side}Offsets") or default).strip().lower()
        )
        given = dict.fromkeys(ranges, word) if word else self._by_partition(f"{side}Offsets", ranges)
        return {key: ranges[key][offset] if offset in (_EARLIEST, _LATEST) else offset for key, offset in given.items()}

    def _at_times(self, times: Mapping[str, int], ranges: Mapping[str, tuple[int, int]], side: str) -> Position:
        with self._connection.errors(lambda: self._consumer):
            asked = [_partition(key, moment) for key, moment in times.items()]
            found = {
                _key(at.topic, at.partition): at.offset for at in self._consumer.offsets_for_times(asked, self._seconds)
            }
        may_skip = side == "ending" or self._options.text("startingOffsetsByTimestampStrategy") == "latest"
        if not may_skip and (key := next((key for key, offset in found.items() if offset < 0), None)):
            advice = "To start at its end, set startingOffsetsByTimestampStrategy to latest."
            raise invalid(f"{key} has no record at or after the starting time. {advice}")
        return {key: offset if offset >= 0 else ranges[key][1] for key, offset in found.items()}

    def _by_partition(self, option: str, ranges: Mapping[str, object]) -> dict[str, int]:
        given = {
            _key(topic, n): value for topic, values in self._json(option, dict).items() for n, value in values.items()
        }
        if given.keys() != ranges.keys() or not all(isinstance(value, int) for value in given.values()):
            raise invalid(f"The option {option} must give a number for exactly these partitions: {', '.join(ranges)}.")
        return given

    def _json(self, option: str, per_topic: type) -> dict[str, Any]:
        try:
            given = json.loads(self._options.text(option) or "")
        except ValueError:
            given = None
        if not isinstance(given, dict) or not all(isinstance(value, per_topic) for value in given.values()):
            example = '{"topic": [0, 1]}' if per_topic is list else 'earliest, latest or {"topic": {"0": 23}}'
            raise invalid(f"The option {option} must be like {example}.")
        return given

    def _row_groups(self, wanted: Mapping[str, tuple[int, int]]) -> Iterator[list[tuple[Any, ...]]]:
        rows: list[tuple[Any, ...]] = []
        size = 0
        for record in self._records(wanted):
            kind, milliseconds = record.timestamp()
            row = (record.key(), record.value(), record.topic(), record.partition(), record.offset())
            headers = (record.headers(),) if self._has_headers else ()
            rows.append((*row, milliseconds * 1000, kind - 1, *headers))
            if (size := size + len(record) + 300) > _BYTES_PER_ROW_GROUP:
                yield rows
                rows, size = [], 0
        if rows:
            yield rows

    def _records(self, wanted: Mapping[str, tuple[int, int]]) -> Iterator[Any]:
        """Compaction and transactions leave gaps, so a partition also ends at a later offset or at its own end."""
        from confluent_kafka import KafkaError, KafkaException

        consumer, ends = self._consumer, {key: end for key, (_, end) in wanted.items()}
        consumer.assign([_partition(key, start) for key, (start, _) in wanted.items()])
        deadline = time.monotonic() + self._seconds
        while ends:
            if time.monotonic() > deadline:
                raise KafkaException(KafkaError(KafkaError._TIMED_OUT, f"no record came from {', '.join(ends)}"))
            for record in consumer.consume(_RECORDS_PER_POLL, 0.02):
                deadline = time.monotonic() + self._seconds
                key, error = _key(record.topic(), record.partition()), record.error()
                if error and error.code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(error)
                if key not in ends:
                    continue
                if not error and record.offset() < ends[key]:
                    yield record
                if record.offset() + (not error) >= ends[key]:
                    del ends[key]
                    consumer.incremental_unassign([_partition(key)])

    def _lose(self, what: str) -> None:
        message = f"Records may have been lost: {what}."
        if self._options.flag("failOnDataLoss", True):
            raise HeadraceError("KAFKA_DATA_LOSS", f"{message} To go on without them, set failOnDataLoss to false.")
        _log.warning("%s", message)


def _key(topic: str, partition: object) -> str:
    return f"{topic}/{partition}"


def _partition(key: str, offset: int = _LATEST) -> Any:
    from confluent_kafka import TopicPartition

    topic, _, number = key.rpartition("/")
    return TopicPartition(topic, int(number), offset)
