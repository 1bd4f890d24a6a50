"""The queries that run on the embedded engine: stopping one, and making the engine forget one that has ended.

Sail keeps each query until it is interrupted. It ends an interrupted one as if all its rows had come, so a running
query is stopped by cancelling its call.
"""

from __future__ import annotations

import math
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import grpc
from pyspark.sql.connect import proto

from headrace.engine import embedded, machine_memory
from headrace.engine.conditions import OutOfMemory
from headrace.engine.memory_limit import MemoryLimit
from headrace.errors import HeadraceError

_WATCH_SECONDS = 0.02
_IDLE_WATCHES = 50
#: A query is large once the process has grown this much while it runs.
_LARGE = 48 << 20
_Interrupt = proto.InterruptRequest


class SessionEnded(HeadraceError):
    def __init__(self) -> None:
        message = "The engine gave the query up, since this process stood still for half a minute. Run it again."
        super().__init__("ENGINE_UNAVAILABLE", message)


class TrackedStub:
    """In the place of a client's stub."""

    def __init__(self, stub: Any, operations: Operations, *, is_brief: bool) -> None:
        self._stub, self._operations, self._called_at = stub, operations, time.monotonic()
        self._is_brief = is_brief

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(request: Any, **options: Any) -> Any:
            response = getattr(self._stub, method)(request, **options)
            self._called_at = time.monotonic()
            return response

        return call

    def has_been_idle(self, share: float) -> bool:
        """For this share of the time after which Sail ends a brief session. Never, for any other."""
        return self._is_brief and time.monotonic() - self._called_at > share * embedded.BRIEF_SESSION_SECONDS

    def ExecutePlan(self, request: proto.ExecutePlanRequest, **options: Any) -> Iterator[proto.ExecutePlanResponse]:
        def forget(name: str) -> None:
            self.Interrupt(_interrupt_of(name, request), **options)

        def keep_session() -> None:
            if self.has_been_idle(1 / 6):
                with suppress(grpc.RpcError):
                    forget("no query")

        name = request.operation_id = request.operation_id or str(uuid.uuid4())
        self._called_at, has_ended = time.monotonic(), False
        operation = _Operation(request.tags, call := self._stub.ExecutePlan(request, **options), keep_session)
        try:
            with self._operations.running(name, operation):
                yield from call
            has_ended = True
            # The rows just end after a panic too, and with their session. Only this call then reports it.
            forget(name)
        except grpc.RpcError as error:
            if operation.stopped_by:
                raise operation.stopped_by from None
            if self._is_brief and f"session {request.session_id} is not running" in (error.details() or ""):
                self._called_at = -math.inf
                raise SessionEnded from None
            raise
        finally:
            if not has_ended:
                call.cancel()
                with suppress(grpc.RpcError):
                    forget(name)


def has_lapsed(stub: object) -> bool:
    """Whether Sail may end the stub's session before a new call arrives."""
    return isinstance(stub, TrackedStub) and stub.has_been_idle(1 / 2)


@dataclass
class _Operation:
    tags: Sequence[str]
    call: grpc.Call
    keep_session: Callable[[], None]
    #: The process's size when the query was first seen running.
    baseline: int | None = None
    stopped_by: HeadraceError | None = None

    def stop(self, reason: HeadraceError) -> None:
        self.stopped_by = reason
        self.call.cancel()


class Operations:
    """Those of one session. A thread stops a query before the system would kill the process for it."""

    def __init__(self, limit: MemoryLimit) -> None:
        self._limit = limit
        self._running: dict[str, _Operation] = {}
        self._lock = threading.Lock()
        self._is_watched = False

    def interrupt(self, request: proto.InterruptRequest) -> proto.InterruptResponse:
        stopped = proto.InterruptResponse()
        for name, operation in self._running.copy().items():
            is_named = name == request.operation_id or request.operation_tag in operation.tags
            if is_named or request.interrupt_type == _Interrupt.INTERRUPT_TYPE_ALL:
                operation.stop(HeadraceError("OPERATION_CANCELED", "The query was interrupted."))
                stopped.interrupted_ids.append(name)
        return stopped

    def close(self) -> None:
        self._limit.claim_share(is_needed=False)

    @contextmanager
    def running(self, name: str, operation: _Operation) -> Iterator[None]:
        with self._lock:
            self._running[name] = operation
            if not self._is_watched:
                self._is_watched = True
                threading.Thread(target=self._watch, name="headrace-memory-watch", daemon=True).start()
        try:
            yield
        finally:
            self._running.pop(name, None)

    def _watch(self) -> None:
        idle = 0
        while True:
            time.sleep(_WATCH_SECONDS)
            with self._lock:
                running = list(self._running.values())
                if (idle := 0 if running else idle + 1) > _IDLE_WATCHES:
                    self._limit.claim_share(is_needed=False)
                    self._is_watched = False
                    return
            size = machine_memory.resident() if running else 0
            for operation in running:
                operation.keep_session()
                operation.baseline = min(operation.baseline or size, size)
                if (grown := size - operation.baseline) > _LARGE:
                    self._limit.claim_share(is_needed=True)
                    if self._limit.must_give_way(grown):
                        operation.stop(OutOfMemory(grown=grown))


def _interrupt_of(name: str, request: proto.ExecutePlanRequest) -> proto.InterruptRequest:
    return _Interrupt(
        session_id=request.session_id,
        user_context=request.user_context,
        interrupt_type=_Interrupt.INTERRUPT_TYPE_OPERATION_ID,
        operation_id=name,
    )
