"""Sail, running inside this process."""

from __future__ import annotations

import atexit
import json
import os
import threading
from functools import cache

import grpc
from pyspark.sql.connect.client import ChannelBuilder

from headrace.engine.memory_limit import Allowance
from headrace.engine.private_port import BrieflyOpenPort, HandedOverPort, port_kind

#: Sail keeps a timer of 3 KB for each call, for as long as it would let the session be idle. So a process that makes
#: many queries moves on to a server that ends an idle session this soon, even if that session has a query running.
BRIEF_SESSION_SECONDS = 30
_SETTINGS = {
    "RUST_LOG": "off",
    # Sail plans by recursion. Only the part of a stack that is used takes memory.
    "SAIL_RUNTIME__STACK_SIZE": str(256 << 20),
    # A stream reads each file once. Its footer would stay for half an hour, with no bound on all of them together.
    "SAIL_PARQUET__FILE_METADATA_CACHE__TTL": "10",
    "SAIL_PARQUET__FILE_METADATA_CACHE__SIZE_LIMIT": str(128 << 20),
    "SAIL_PARQUET__FILE_STATISTICS_CACHE__TTL": "10",
}
_BYTES_A_THREAD = 128 << 20
_starting = threading.Lock()
#: Sail takes a memory limit only when it starts, so there is a server for each allowance. They share their threads.
_servers: dict[Allowance, HandedOverPort | BrieflyOpenPort] = {}
_owner: int | None = None


class EmbeddedChannelBuilder(ChannelBuilder):
    """Gives clients the process's one channel to a server, which the first call starts. No client may close it."""

    host = "embedded"

    def __init__(self, allowance: Allowance) -> None:
        super().__init__()
        self._allowance = allowance

    def toChannel(self) -> grpc.Channel:
        with _starting:
            return _channel(os.getpid(), self._allowance)


def forget_channel() -> None:
    """For a channel that has lost its connection, which it cannot make again. The next client gets a new one."""
    _channel.cache_clear()


def can_start_server() -> bool:
    """Not in a child that was forked once Sail had started, since it lacks Sail's threads."""
    return _owner in (None, os.getpid())


@cache
def _channel(pid: int, allowance: Allowance) -> grpc.Channel:
    """A forked child connects anew, to its parent's server if that had started."""
    if allowance not in _servers and can_start_server():
        # A task may compute in Python for hours between two queries.
        timeout = {"SAIL_SPARK__SESSION_TIMEOUT_SECS": str(BRIEF_SESSION_SECONDS if allowance.is_brief else 10**8)}
        _servers[allowance] = _start(_SETTINGS | timeout | _memory_settings(allowance))
    return (_servers.get(allowance) or next(iter(_servers.values()))).connect()


def _memory_settings(allowance: Allowance) -> dict[str, str]:
    """Each thread's sort needs room of its own, so a small limit gets fewer. With one, Sail would hash after all."""
    size = allowance.size
    if allowance.spill_folder is None:
        return {
            "SAIL_RUNTIME__MEMORY_POOL__TYPE": "greedy",
            "SAIL_RUNTIME__MEMORY_POOL__GREEDY__MAX_SIZE": str(size),
            "SAIL_RUNTIME__TEMPORARY_FILES__MAX_SIZE": "0",
        }
    threads = max(min(size // _BYTES_A_THREAD, os.cpu_count() or 1), 2)
    return {
        "SAIL_RUNTIME__MEMORY_POOL__TYPE": "fair",
        "SAIL_RUNTIME__MEMORY_POOL__FAIR__MAX_SIZE": str(size),
        "SAIL_RUNTIME__TEMPORARY_FILES__PATHS": json.dumps([str(allowance.spill_folder)], ensure_ascii=False),
        "SAIL_RUNTIME__TEMPORARY_FILES__MAX_SIZE": str(1 << 50),
        "SAIL_EXECUTION__DEFAULT_PARALLELISM": str(threads),
        "SAIL_EXECUTION__BATCH_SIZE": str(allowance.batch_rows),
        # Four files are written at once, each with a row group in memory.
        "SAIL_PARQUET__MAX_ROW_GROUP_SIZE": str(min(size >> 14, 1 << 20)),
        "SAIL_OPTIMIZER__PREFER_HASH_JOIN": str(allowance.hashes_joins).lower(),
    }


def _start(settings: dict[str, str]) -> HandedOverPort | BrieflyOpenPort:
    from headrace.engine.sail_library import SparkConnectServer

    global _owner
    port, _owner = port_kind(), os.getpid()
    # Sail takes its settings from the environment only; a task's subprocesses should not inherit ours.
    added = {key: value for key, value in settings.items() if key not in os.environ}
    os.environ.update(added)
    try:
        server = SparkConnectServer(port.host, 0)
        server.start(background=True)
    finally:
        for key in added:
            del os.environ[key]
    atexit.register(server.stop)
    assert server.listening_address is not None
    return port(server.listening_address)
