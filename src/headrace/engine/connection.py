"""The one boundary to an engine: resolved plans go in, schemas, rows and Parquet files come out."""

from __future__ import annotations

import atexit
import logging
import os
import shutil
import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import grpc
import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.errors.exceptions.connect import SparkConnectGrpcException
from pyspark.sql.connect import proto
from pyspark.sql.connect.client import ChannelBuilder, SparkConnectClient
from pyspark.sql.connect.proto import Relation
from pyspark.sql.types import StructType

from headrace.engine.barriers import with_barriers
from headrace.engine.conditions import OutOfMemory, engine_error, without_values
from headrace.engine.counted_writes import write_counted
from headrace.engine.embedded import EmbeddedChannelBuilder, can_start_server, forget_channel
from headrace.engine.executors import Executors
from headrace.engine.hidden_nans import HiddenNans
from headrace.engine.memory_limit import Allowance, MemoryLimit
from headrace.engine.merge_joins import for_merge_joins
from headrace.engine.object_reads import ObjectReads
from headrace.engine.operations import Operations, SessionEnded, TrackedStub, has_lapsed
from headrace.engine.references import with_unique_references
from headrace.errors import HeadraceError
from headrace.plans import walk
from headrace.storage.paths import AnyPath

EMBEDDED = "embedded"
#: Giving up early on a dictionary for a column of mostly distinct values halves the time of Sail's Parquet writer.
_DICTIONARY_BYTES = 64 << 10
#: Sail holds a row group in memory for each partition that it writes.
_SMALL_GROUP_ROWS = 16_384
#: Rows that have been passed on cannot be taken back for another attempt, so this much of a result waits for its end.
_HELD_BYTES = 64 << 20
#: After this many queries, a session's go to a server that keeps less of each.
_FEW_QUERIES = 200
_REGISTRATIONS = ("register_function", "register_table_function", "register_data_source")
#: The steps that may hold many rows at once. A window is in a projection, and holds none once it gives rows.
_HOLDING_ROWS = frozenset({"join", "aggregate", "sort", "deduplicate", "set_op", "group_map"})

T = TypeVar("T")
#: To narrow a scan by a join's keys, Sail has the join's partitions wait for each other, and at times for ever.
_NO_JOIN_FILTERS = "SET datafusion.optimizer.enable_join_dynamic_filter_pushdown = false"

# The client logs each error with its JVM stack before raising it.
for _logger in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
    logging.getLogger(_logger).disabled = True


class Engine:
    """`name` is `embedded`, `spark` or an `sc://` address. Connects on first use; safe to share between threads.

    `new_folder` gives a temporary path in the home. `memory` is for the embedded engine, which needs it.
    """

    def __init__(self, name: str, new_folder: Callable[[], Path], memory: MemoryLimit | None = None) -> None:
        if name not in (EMBEDDED, "spark") and not name.startswith("sc://"):
            raise HeadraceError(
                "UNKNOWN_ENGINE", f"'{name}' is not an engine. Use auto, embedded, spark or sc://host:port."
            )
        self.name = name
        self.new_folder = new_folder
        self._settings: dict[str, str] = {}
        self._registrations: dict[tuple[str, str], proto.Command] = {}
        self._memory = memory if name == EMBEDDED else None
        self._operations = self._memory and Operations(self._memory)
        #: The session under None, and its like on each server other than the first that a query has needed.
        self._connected: dict[Allowance | None, SparkConnectClient] = {}
        self._connecting = threading.Lock()
        self._queries = 0
        self._pid = os.getpid()
        self._objects = ObjectReads(is_in_process=name == EMBEDDED)
        self.nans = HiddenNans(new_folder)
        self.executors = Executors(self)
        #: Whether the errors of running a query keep their messages to themselves.
        self.withholds_values = False

    @cached_property
    def is_embedded(self) -> bool:
        """Whether it is the embedded kind of engine, as a Sail server at an `sc://` address is too."""
        if not self.name.startswith("sc://"):
            return self.name == EMBEDDED
        is_sail = self.setting("spark.app.id") is None
        self._check_shared_files(is_sail)
        return is_sail

    def configure(self, settings: Mapping[str, str]) -> None:
        with self._connecting, self._errors(reads_rows=False):
            for client in self._live_clients().values():
                self._send_settings(client, settings)
            self._settings.update(settings)

    def reset(self, key: str) -> None:
        with self._connecting, self._errors():
            self._settings.pop(key, None)
            for client in self._live_clients().values():
                client.config(proto.ConfigRequest.Operation(unset=proto.ConfigRequest.Unset(keys=[key])))

    def setting(self, key: str) -> str | None:
        """The engine's own value, which is its default unless `configure` set one."""
        operation = proto.ConfigRequest.Operation(get_option=proto.ConfigRequest.GetOption(keys=[key]))
        with self._errors():
            return self._client.config(operation).pairs[0][1]

    def schema(self, relation: Relation) -> StructType:
        with self._errors(reads_rows=False):
            return self._client.schema(self._plan(relation))

    def collect(self, relation: Relation) -> pa.Table:
        with self._errors():
            table, schema, _ = self._within_memory(self._plan(relation), lambda on, plan, _: on.to_table(plan, {}))
        return table if schema is None else table.rename_columns(schema.names)

    def collect_in_session(self, session_id: str, relation: Relation) -> pa.Table:
        """In a session that others may share, which has none of our settings and stays open."""
        with self._errors(), closing(self._new_client()) as client:
            client._session_id = session_id
            return client.to_table(proto.Plan(root=relation), {})[0]

    def write_parquet(
        self, relation: Relation, folder: Path, partition_by: Sequence[str] = (), *, for_table: bool = False
    ) -> list[Path]:
        """The files written under the new `folder`; there may be none when there are no rows.

        Sail notes its own types in a file, which it needs to read intervals back. They hold the session's time zone,
        and it cannot read files of two zones together, so files `for_table` go without.
        """
        options = {"compression": "snappy", "skipArrowMetadata": str(for_table).lower()}
        if self.is_embedded:
            options["dictionary_page_size_limit"] = str(_DICTIONARY_BYTES)
            options |= {"max_row_group_size": str(_SMALL_GROUP_ROWS)} if partition_by and not for_table else {}
        operation = proto.WriteOperation(
            source="parquet",
            path=self.location(folder) + "/",
            mode=proto.WriteOperation.SAVE_MODE_APPEND,
            partitioning_columns=partition_by,
            options=options,
        )
        if self.executors.are_of_cluster:
            operation.input.CopyFrom(self.shipped(relation))
            write_counted(operation, folder, self._run_observed)
            return sorted(folder.rglob("*.parquet"))
        earlier = set(folder.rglob("*.parquet"))

        def write(client: SparkConnectClient, plan: proto.Plan, is_retry: bool) -> None:
            """A failed attempt may finish a file after it has reported, so the next writes somewhere else."""
            place = folder.with_name(f"{folder.name}-{uuid.uuid4().hex}") if is_retry else folder
            command = proto.Command(write_operation=operation)
            command.write_operation.input.CopyFrom(plan.root)
            command.write_operation.path = self.location(place) + "/"
            try:
                client.execute_command(command)
                if is_retry:
                    _replace_files(folder, earlier, place)
            finally:
                if is_retry:
                    shutil.rmtree(place, ignore_errors=True)

        with self._errors():
            self._within_memory(self._plan(relation), write)
        return sorted(folder.rglob("*.parquet"))

    def run(self, command: proto.Command) -> None:
        """Never twice, since what a Python data source has written cannot be taken back."""
        with self._errors():
            if (kind := command.WhichOneof("command_type") or "") in _REGISTRATIONS:
                self._register(kind, command)
            elif self._memory and can_start_server() and _kinds(command.write_operation.input) & _HOLDING_ROWS:
                rows = (command := walk.copy(command)).write_operation.input
                rows.CopyFrom(for_merge_joins(rows, self.schema))
                self._client_with(self._memory.last()).execute_command(command)
            else:
                self._client.execute_command(command)

    def add_artifacts(self, uris: Sequence[str], *, are_archives: bool) -> None:
        with self._errors():
            self._client.add_artifacts(*uris, pyfile=False, archive=are_archives, file=not are_archives)

    def stream(self, relation: Relation, asked: proto.ExecutePlanRequest) -> Iterator[proto.ExecutePlanResponse]:
        """The engine's responses as they come, under the operation id and tags of `asked`."""

        def begin(client: SparkConnectClient, plan: proto.Plan, _: bool) -> tuple[deque[Any], Iterator[Any]]:
            request = client._execute_plan_request_with_metadata(asked.operation_id or None)
            request.plan.CopyFrom(plan)
            request.tags.extend(asked.tags)
            rest, held, size = client._stub.ExecutePlan(request, metadata=client._builder.metadata()), deque[Any](), 0
            for response in rest if self._memory else ():
                held.append(response)
                size += response.ByteSize() if response.HasField("arrow_batch") else 0
                if size > _HELD_BYTES or (size and not may_fail_late):
                    break
            return held, rest

        with self._errors():
            plan = self._plan(relation)
            may_fail_late = self._queries >= _FEW_QUERIES or bool(_kinds(plan.root) & _HOLDING_ROWS)
            held, rest = self._within_memory(plan, begin)
            while held:
                yield held.popleft()
            yield from rest

    def forward(self, method: str, request: Any) -> Any:
        """Sends a unary request of the user's client on, in our session."""
        if method == "Interrupt" and self._operations:
            return self._operations.interrupt(request)
        with self._errors(reads_rows=False):
            request.session_id = self._client._session_id
            request.user_context.user_id = self._client._user_id or ""
            request.ClearField("client_observed_server_side_session_id")
            return self._call(method, request)

    def shipped(self, relation: Relation) -> Relation:
        """The relation as this engine must be sent it."""
        relation = self._objects.readable(relation)
        if self.is_embedded:
            return self.nans.readable(relation)
        return with_unique_references(with_barriers(relation), self.run)

    def location(self, path: AnyPath) -> str:
        """A Parquet file or folder as the engine's reader takes it literally, whatever characters it holds."""
        if isinstance(path, Path):
            return _location(path, self.is_embedded)
        return self._objects.location(path, self.location)

    def close(self) -> None:
        clients, self._connected = self._live_clients(), {}
        for client in clients.values():
            with suppress(PySparkException):
                client.release_session()
            if self.name != EMBEDDED:
                client.close()
        if self._operations:
            self._operations.close()

    def _within_memory(self, plan: proto.Plan, attempt: Callable[[SparkConnectClient, proto.Plan, bool], T]) -> T:
        """Makes the attempt again, and tells it so, for as long as another server may let it succeed."""
        if not (memory := self._memory):
            return attempt(self._client, plan, False)
        self._queries += 1
        is_busy = self._queries > _FEW_QUERIES and can_start_server()
        allowance, is_retry = replace(memory.first, is_brief=is_busy), False

        def under(allowance: Allowance, is_retry: bool) -> T:
            sent = plan if allowance.hashes_joins else proto.Plan(root=for_merge_joins(plan.root, self.schema))
            with self._errors():
                return attempt(self._client_with(None if allowance == memory.first else allowance), sent, is_retry)

        while True:
            try:
                return under(allowance, is_retry)
            except SessionEnded:
                allowance = memory.first
            except OutOfMemory as error:
                following = memory.after(allowance, error, has_joins="join" in _kinds(plan.root))
                if not (can_start_server() and (following or memory.was_cramped(allowance, error))):
                    raise
                if not following:
                    with memory.alone(allowance) as allowance:
                        return under(allowance, True)
                allowance = following
            is_retry = True

    def _register(self, kind: str, command: proto.Command) -> None:
        defined, own = getattr(command, kind), self._client
        name = defined.name if kind == "register_data_source" else defined.function_name
        with self._connecting:
            for client in {own, *self._live_clients().values()}:
                client.execute_command(command)
            self._registrations = self._registrations | {(kind, name.lower()): command}

    @property
    def _client(self) -> SparkConnectClient:
        return self._client_with(None)

    def _client_with(self, allowance: Allowance | None) -> SparkConnectClient:
        with self._connecting:
            if not (client := self._live_clients().get(allowance)):
                client = self._new_client(allowance)
                self._send_settings(client, self._settings)
                if self.name == EMBEDDED:
                    client.execute_command(proto.Command(sql_command=proto.SqlCommand(sql=_NO_JOIN_FILTERS)))
                for command in self._registrations.values():
                    client.execute_command(command)
                self._connected[allowance] = client
            return client

    def _live_clients(self) -> dict[Allowance | None, SparkConnectClient]:
        """The embedded engine's channels are of no use after a fork, and its queries are the parent's.

        A session that Sail may soon end is given up. The next has its settings and functions.
        """
        if self._memory and self._pid != os.getpid():
            self._pid, self._connected, self._memory = os.getpid(), {}, self._memory.for_child()
            self._operations = Operations(self._memory)
        if self._memory:
            self._connected = {key: own for key, own in self._connected.items() if not has_lapsed(own._stub)}
        return self._connected

    def _new_client(self, allowance: Allowance | None = None) -> SparkConnectClient:
        options = [("grpc.enable_http_proxy", 0)] if self.name == "spark" else None  # A proxy would see the token.
        client = SparkConnectClient(self._address(allowance), "headrace", options, use_reattachable_execute=False)
        atexit.unregister(client._on_exit)
        client.set_retry_policies([])
        client._plan_compression_threshold, client._plan_compression_algorithm = -1, "NONE"
        if self._operations:
            stub: Any = TrackedStub(client._stub, self._operations, is_brief=bool(allowance and allowance.is_brief))
            client._stub = stub
        return client

    def _address(self, allowance: Allowance | None) -> str | ChannelBuilder:
        if self.name == "spark":
            from headrace.engine.spark import local_spark_address

            return local_spark_address()
        return EmbeddedChannelBuilder(allowance or self._memory.first) if self._memory else self.name

    def _check_shared_files(self, is_sail: bool) -> None:
        """A server with a disk of its own would take every write and leave our tables empty."""
        folder, row = self.new_folder(), Relation(range=proto.Range(end=1, step=1))
        path = _location(folder, is_sail) + "/"
        self.run(proto.Command(write_operation=proto.WriteOperation(input=row, source="parquet", path=path)))
        if not any(folder.rglob("*.parquet")):
            message = f"The engine does not see this machine's files. It needs {folder.parent} at that same path."
            raise HeadraceError("ENGINE_CANNOT_REACH_HOME", message)

    def _plan(self, relation: Relation) -> proto.Plan:
        plan = proto.Plan()
        plan.root.CopyFrom(self.shipped(relation))
        return plan

    def _run_observed(self, command: proto.Command) -> list[proto.ExecutePlanResponse]:
        with self._errors():
            request = self._client._execute_plan_request_with_metadata()
            request.plan.command.CopyFrom(command)
            return list(self._call("ExecutePlan", request))

    def _call(self, method: str, request: Any) -> Any:
        return getattr(self._client._stub, method)(request, metadata=self._client._builder.metadata())

    @staticmethod
    def _send_settings(client: SparkConnectClient, settings: Mapping[str, str]) -> None:
        pairs = [proto.KeyValue(key=key, value=value) for key, value in settings.items()]
        client.config(proto.ConfigRequest.Operation(set=proto.ConfigRequest.Set(pairs=pairs)))

    @contextmanager
    def _errors(self, *, reads_rows: bool = True) -> Iterator[None]:
        try:
            try:
                yield
            except grpc.RpcError as error:
                self._client._handle_error(error)
        except SparkConnectGrpcException as error:
            if error.getGrpcStatusCode() == grpc.StatusCode.UNAVAILABLE:
                if self.name == EMBEDDED:
                    forget_channel()
                    self._connected = {}
                server = self.name.partition("/;")[0]  # What follows may hold a token.
                raise HeadraceError("ENGINE_UNAVAILABLE", f"The engine {server} does not answer.") from None
            named = engine_error(error)
            raise (without_values(named) if reads_rows and self.withholds_values else named) from None


def _kinds(relation: Relation) -> set[str | None]:
    return {node.WhichOneof("rel_type") for node in walk.subtree(relation)}


def _replace_files(folder: Path, kept: set[Path], source: Path) -> None:
    for file in folder.rglob("*"):
        if file not in kept and not file.is_dir():
            file.unlink(missing_ok=True)
    for file in list(source.rglob("*.parquet")):
        (moved := folder / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        file.rename(moved)


def _location(path: Path, is_sail: bool) -> str:
    return path.as_uri() if is_sail else f"file:{path}"
