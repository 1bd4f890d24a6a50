"""Locks shared by all processes and threads that use a home. They end with the process that holds them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from headrace.home import Home


@contextmanager
def locked(home: Home, subject: str) -> Iterator[None]:
    """Waits for the lock on `subject`. Not re-entrant."""
    home.locks.mkdir(parents=True, exist_ok=True)
    with FileLock(home.locks / f"{hashlib.sha256(subject.encode()).hexdigest()[:32]}.lock").acquire(poll_interval=0.01):
        yield
