"""One running `writeStream`: its thread, and its progress as Spark reports it."""

from __future__ import annotations

import json
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from datetime import UTC, datetime, timedelta
from typing import Any

from pyspark.errors import PySparkException
from pyspark.errors.exceptions.connect import StreamingQueryException
from pyspark.sql.connect.proto import WriteStreamOperationStart
from pyspark.sql.streaming import listener

from headrace.errors import HeadraceError, unsupported
from headrace.streams import Progress
from headrace.streams.runner import Run
from headrace.streams.stateful.watermarks import milliseconds_in

#: Between two looks for more data, when the trigger names no interval.
_PAUSE_SECONDS = 0.1
_RECENT = 100
_UNMEASURED_STATE = (
    *("numRowsUpdated", "numRowsRemoved", "allUpdatesTimeMs", "allRemovalsTimeMs", "commitTimeMs", "memoryUsedBytes"),
    *("numRowsDroppedByWatermark", "numShufflePartitions", "numStateStoreInstances"),
)


def interval_of(start: WriteStreamOperationStart) -> float | None:
    """The seconds from one round to the next. None for a stream that ends by itself."""
    trigger = start.WhichOneof("trigger")
    if trigger in ("available_now", "once"):
        return None
    if trigger not in (None, "processing_time_interval"):
        raise unsupported("the continuous and real-time triggers", "Use processingTime.")
    return max(milliseconds_in(start.processing_time_interval) / 1000 if trigger else 0, _PAUSE_SECONDS)


class StreamingQuery:
    def __init__(
        self,
        start: WriteStreamOperationStart,
        opening: AbstractContextManager[Run],
        sink: str,
        tell: Callable[[Any], None],
        changed: threading.Condition,
    ) -> None:
        """`tell` is given each event for listeners. `changed` is notified whenever a round or the query ends."""
        self.name, self.interval = start.query_name or None, interval_of(start)
        self._at_once, self._sink, self._tell, self._changed = start.once, sink, tell, changed
        self._closing = ExitStack()
        self._run = self._closing.enter_context(opening)
        self.id, self.run_id = self._run.checkpoint.id, str(uuid.uuid4())
        self.checkpoint = self._run.checkpoint.folder
        self.progress: deque[dict[str, Any]] = deque(maxlen=_RECENT)
        self.is_active, self.is_working = True, True
        self.failure: StreamingQueryException | None = None
        #: Whether user code has been told of the failure.
        self.is_noticed = False
        self._rounds_begun = self._rounds_ended = 0
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._work, name=f"stream {self.name or self.id}", daemon=True)

    def begin(self) -> None:
        self._tell(listener.QueryStartedEvent.fromJson(self._identity()))
        self._thread.start()

    def stop(self) -> None:
        """A batch that has begun is finished first."""
        self._stop.set()
        if self._thread.is_alive() and threading.current_thread() is not self._thread:
            self._thread.join()

    def await_end(self, seconds: float | None = None) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self.is_active, seconds)

    def await_round(self) -> None:
        """Returns once everything that is there now has been loaded."""
        with self._changed:
            wanted = self._rounds_begun + 1
            self._changed.wait_for(lambda: not self.is_active or self._rounds_ended >= wanted)

    def raise_failure(self) -> None:
        if self.failure:
            self.is_noticed = True
            raise self.failure

    def _work(self) -> None:
        try:
            with self._closing:
                for progress in self._batches():
                    self.progress.append(self._report(progress))
                    self._tell(listener.QueryProgressEvent.fromJson({"progress": self.progress[-1]}))
        except BaseException as error:  # `dbutils.notebook.exit` in foreachBatch ends the stream too.
            self.failure = self._as_failure(error)
        ending = {"exception": self.failure and str(self.failure)}
        ending["errorClassOnException"] = self.failure and self.failure.getCondition()
        try:
            self._tell(listener.QueryTerminatedEvent.fromJson(self._identity() | ending))
        finally:
            with self._changed:
                self.is_active = self.is_working = False
                self._changed.notify_all()

    def _batches(self) -> Iterator[Progress]:
        while not self._stop.is_set():
            began, self.is_working = time.monotonic(), True
            self._rounds_begun += 1
            yield from self._run.drain(self._stop, at_once=self._at_once, is_live=self.interval is not None)
            if not self.progress:  # As in Spark, `lastProgress` has a value after the first round.
                self.progress.append(self._report(self._run.idle(time.monotonic() - began)))
            if self.interval is None:
                return
            with self._changed:
                self._rounds_ended, self.is_working = self._rounds_begun, False
                self._changed.notify_all()
            self._stop.wait(began + self.interval - time.monotonic())

    def _as_failure(self, error: BaseException) -> StreamingQueryException:
        cause = (
            str(error) if isinstance(error, HeadraceError | PySparkException) else f"{type(error).__name__}: {error}"
        )
        message = f"[STREAM_FAILED] Query [id = {self.id}, runId = {self.run_id}] terminated with exception: {cause}"
        parameters = {"id": self.id, "runId": self.run_id, "message": cause}
        failure = StreamingQueryException(message=message, errorClass="STREAM_FAILED", messageParameters=parameters)
        failure.__cause__ = None if isinstance(error, HeadraceError) else error
        return failure

    def _identity(self) -> dict[str, Any]:
        return {"id": self.id, "runId": self.run_id, "name": self.name, "timestamp": _text(datetime.now(UTC))}

    def _report(self, progress: Progress) -> dict[str, Any]:
        def counts(rows: int) -> dict[str, Any]:
            return {"numInputRows": rows, "inputRowsPerSecond": None, "processedRowsPerSecond": rows / progress.seconds}

        milliseconds = round(progress.seconds * 1000)
        sources = [
            {
                "description": source.description,
                "startOffset": json.dumps(source.start),
                "endOffset": json.dumps(source.end),
                "latestOffset": None,
                **counts(source.rows),
                "metrics": {
                    "numFilesOutstanding": str(source.backlog.files),
                    "numBytesOutstanding": str(source.backlog.bytes),
                    "numRecordsOutstanding": str(source.backlog.records),
                },
            }
            for source in progress.sources
        ]
        state = [
            {"operatorName": name, "numRowsTotal": rows, **dict.fromkeys(_UNMEASURED_STATE)}
            for name, rows in progress.state_rows
        ]
        return {
            **self._identity(),
            "timestamp": _text(datetime.now(UTC) - timedelta(seconds=progress.seconds)),
            "batchId": progress.batch_id,
            "batchDuration": milliseconds,
            "durationMs": {"triggerExecution": milliseconds},
            **counts(progress.input_rows),
            "eventTime": {"watermark": _text(progress.watermark)} if progress.watermark else {},
            "stateOperators": state,
            "sources": sources,
            "sink": {
                "description": self._sink,
                "numOutputRows": -1 if progress.output_rows is None else progress.output_rows,
            },
        }


def _text(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
