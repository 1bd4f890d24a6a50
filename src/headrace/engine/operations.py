"""The queries that run on the embedded engine: stopping one, and making the engine forget one that has ended.

Sail keeps each query until it is interrupted. It ends an interrupted one as if all its rows had come, so a running
query is stopped by cancelling its call.
"""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import grpc
from pyspark.sql.connect import proto

from headrace.engine import machine_memory
from headrace.engine.conditions import OutOfMemory
from headrace.engine.memory_limit import MemoryLimit
from headrace.errors import HeadraceError

_WATCH_SECONDS = 0.02
_IDLE_WATCHES = 50
#: A query is large once the process has grown this much while it runs.
_LARGE = 48 << 20
_Interrupt = proto.InterruptRequest


@dataclass
class _Operation:
    tags: Sequence[str]
    call: grpc.Call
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

    def track(self, stub: Any) -> None:
        """From now on, for each query that goes through a client's stub."""
        execute, interrupt = stub.ExecutePlan, stub.Interrupt

        def tracked(request: proto.ExecutePlanRequest, **options: Any) -> Iterator[proto.ExecutePlanResponse]:
            request.operation_id = request.operation_id or str(uuid.uuid4())
            operation = _Operation(request.tags, call := execute(request, **options))
            self._add(request.operation_id, operation)
            has_ended = False
            try:
                yield from call
                has_ended = True
                # After a panic, too, the rows just end. Only this call then reports it.
                interrupt(_forgetting(request), **options)
            except grpc.RpcError:
                if operation.stopped_by:
                    raise operation.stopped_by from None
                raise
            finally:
                if not has_ended:
                    call.cancel()
                    with suppress(grpc.RpcError):
                        interrupt(_forgetting(request), **options)
                self._running.pop(request.operation_id, None)

        stub.ExecutePlan = tracked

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

    def _add(self, name: str, operation: _Operation) -> None:
        with self._lock:
            self._running[name] = operation
            if not self._is_watched:
                self._is_watched = True
                threading.Thread(target=self._watch, name="headrace-memory-watch", daemon=True).start()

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
                operation.baseline = min(operation.baseline or size, size)
                if (grown := size - operation.baseline) > _LARGE:
                    self._limit.claim_share(is_needed=True)
                    if self._limit.must_give_way(grown):
                        operation.stop(OutOfMemory(grown=grown))


def _forgetting(request: proto.ExecutePlanRequest) -> proto.InterruptRequest:
    return _Interrupt(
        session_id=request.session_id,
        user_context=request.user_context,
        interrupt_type=_Interrupt.INTERRUPT_TYPE_OPERATION_ID,
        operation_id=request.operation_id,
    )
