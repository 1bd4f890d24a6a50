"""Sail, running inside this process."""

from __future__ import annotations

import atexit
import os
import threading
from functools import cache

_HOST = "127.0.0.1"
_SETTINGS = {
    "RUST_LOG": "off",
    # A task may compute in Python for hours between two queries.
    "SAIL_SPARK__SESSION_TIMEOUT_SECS": str(365 * 24 * 3600),
}
_starting = threading.Lock()


def embedded_address() -> str:
    """The `sc://` address of this process's server, which the first call starts."""
    with _starting:
        return _start()


@cache
def _start() -> str:
    from pysail.spark import SparkConnectServer

    # Sail takes its settings from the environment only; a task's subprocesses should not inherit ours.
    added = {key: value for key, value in _SETTINGS.items() if key not in os.environ}
    os.environ.update(added)
    try:
        server = SparkConnectServer(_HOST, 0)
        server.start(background=True)
    finally:
        for key in added:
            del os.environ[key]
    atexit.register(server.stop)
    assert server.listening_address is not None
    return f"sc://{_HOST}:{server.listening_address[1]}"
