"""Sail's native library, whose allocator takes its settings from the environment as it is loaded."""

import os

from headrace.engine import machine_memory

#: The allocator keeps freed memory for four times this many milliseconds, and by default for four seconds. That is
#: quicker, but on a small machine it is memory that a query's next attempt lacks.
_PURGE_DELAY = "MIMALLOC_PURGE_DELAY"
_SMALL_MACHINE = 8 << 30

if _is_set_here := _PURGE_DELAY not in os.environ and machine_memory.total() < _SMALL_MACHINE:
    os.environ[_PURGE_DELAY] = "10"
try:
    from pysail.spark import SparkConnectServer
finally:
    if _is_set_here:
        del os.environ[_PURGE_DELAY]

__all__ = ["SparkConnectServer"]
