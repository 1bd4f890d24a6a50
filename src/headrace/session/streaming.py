"""`writeStream` and `spark.streams`: the commands that start, ask and stop a session's streaming queries."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from typing import Any

from pyspark.sql.connect import proto
from pyspark.sql.connect.proto import Command, ExecutePlanResponse
from pyspark.sql.connect.session import SparkSession

from headrace.errors import HeadraceError, unsupported
from headrace.query.context import QueryContext
from headrace.session.streaming_query import StreamingQuery, interval_of
from headrace.session.streaming_sinks import format_of, sink_of, stream_of
from headrace.streams import stream_schema
from headrace.streams.runner import started

_Instance = proto.StreamingQueryManagerCommandResult.StreamingQueryInstance


class Streams:
    def __init__(self, context: QueryContext, spark: SparkSession) -> None:
        self._context, self._spark = context, spark
        self._queries: dict[str, StreamingQuery] = {}
        #: Those that `awaitAnyTermination` no longer counts.
        self._forgotten: set[str] = set()
        self._changed = threading.Condition()
        self.commands: dict[str, Callable[[Command], ExecutePlanResponse]] = {
            "write_stream_operation_start": self._start,
            "streaming_query_command": self._ask_query,
            "streaming_query_manager_command": self._ask_manager,
            "streaming_query_listener_bus_command": self._listen,
        }

    def await_finite(self) -> None:
        """Waits for the queries that end by themselves."""
        for query in self._active():
            if query.interval is None:
                query.await_end()

    def await_all(self) -> None:
        """Waits until no query runs. Raises as soon as one has failed without user code having been told."""

        def unnoticed() -> list[StreamingQuery]:
            last_runs = {query.id: query for query in list(self._queries.values())}
            return [query for query in last_runs.values() if query.failure and not query.is_noticed]

        with self._changed:
            self._changed.wait_for(lambda: unnoticed() or not self._active())
        for query in unnoticed():
            query.raise_failure()

    def close(self) -> None:
        for query in self._active():
            query.stop()

    def _active(self) -> list[StreamingQuery]:
        return [query for query in list(self._queries.values()) if query.is_active]

    def _start(self, command: Command) -> ExecutePlanResponse:
        start, context = command.write_stream_operation_start, self._context
        stream = stream_of(start, context)
        interval_of(start)
        for other in self._active():
            if other.checkpoint == stream.checkpoint:  # As in Spark, a new run of a query ends the old one.
                other.stop()
            elif start.query_name and other.name == start.query_name:
                message = f"A query with the name {other.name} is already active in this session."
                raise HeadraceError("STREAMING_QUERY_NAME_IN_USE", message)
        sink = sink_of(start, stream, stream_schema(context, stream), self._spark, context)
        described = f"{format_of(start, context)}[{start.table_name or start.path}]"
        query = StreamingQuery(start, started(context, stream, sink), described, self._tell, self._changed)
        self._queries[query.run_id] = query
        query.begin()
        result = proto.WriteStreamOperationStartResult(query_id=_instance(query).id, name=start.query_name)
        return ExecutePlanResponse(write_stream_operation_start_result=result)

    def _tell(self, event: Any) -> None:
        self._spark.streams._sqlb.post_to_all(event)

    def _listen(self, _: Command) -> ExecutePlanResponse:
        """The client keeps the listeners, and `_tell` reaches them without a connection."""
        result = proto.StreamingQueryListenerEventsResult(listener_bus_listener_added=True)
        return ExecutePlanResponse(streaming_query_listener_events_result=result)

    def _ask_query(self, command: Command) -> ExecutePlanResponse:
        asked = command.streaming_query_command
        query, result = self._queries[asked.query_id.run_id], proto.StreamingQueryCommandResult(query_id=asked.query_id)
        match kind := asked.WhichOneof("command"):
            case "status":
                waiting = "Waiting for data to arrive" if query.is_active else "Stopped"
                result.status.status_message = "Processing new data" if query.is_working else waiting
                result.status.is_active = query.is_active
                result.status.is_data_available = result.status.is_trigger_active = query.is_working
            case "last_progress" | "recent_progress":
                reports = list(query.progress)[-1 if kind == "last_progress" else 0 :]
                result.recent_progress.recent_progress_json.extend(map(json.dumps, reports))
            case "stop":
                query.stop()
            case "process_all_available":
                query.await_round()
                query.raise_failure()
            case "await_termination":
                result.await_termination.terminated = query.await_end(_seconds(asked.await_termination))
                query.raise_failure()
            case "exception" if query.failure:
                query.is_noticed = True
                result.exception.exception_message = f"StreamingQueryException: {query.failure}"
                result.exception.error_class = "STREAM_FAILED"
            case "explain":
                raise unsupported("explain() of a streaming query")
        return ExecutePlanResponse(streaming_query_command_result=result)

    def _ask_manager(self, command: Command) -> ExecutePlanResponse:
        asked, result = command.streaming_query_manager_command, proto.StreamingQueryManagerCommandResult()

        def ended() -> list[StreamingQuery]:
            return [q for q in list(self._queries.values()) if not q.is_active and q.run_id not in self._forgotten]

        match kind := asked.WhichOneof("command"):
            case "active":
                result.active.active_queries.extend(map(_instance, self._active()))
            case "get_query":
                if found := next((query for query in self._active() if query.id == asked.get_query), None):
                    result.query.CopyFrom(_instance(found))
            case "await_any_termination":
                with self._changed:
                    self._changed.wait_for(ended, _seconds(asked.await_any_termination))
                result.await_any_termination.terminated = bool(ended())
                for query in ended():
                    query.raise_failure()
            case "reset_terminated":
                self._forgotten.update(query.run_id for query in ended())
            case _:
                raise unsupported(f"spark.streams: {kind}")
        return ExecutePlanResponse(streaming_query_manager_command_result=result)


def _instance(query: StreamingQuery) -> _Instance:
    return _Instance(id=proto.StreamingQueryInstanceId(id=query.id, run_id=query.run_id), name=query.name)


def _seconds(waiting: Any) -> float | None:
    return waiting.timeout_ms / 1000 if waiting.HasField("timeout_ms") else None
