"""Telling whether the process that owns a run still lives: it holds a lock, which dies with it."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from headrace.home import Home


@contextmanager
def become_owner(home: Home) -> Iterator[str]:
    owner = uuid.uuid4().hex
    with FileLock(path := _lock_file(home, owner)):
        try:
            yield owner
        finally:
            path.unlink(missing_ok=True)


def is_alive(home: Home, owner: str) -> bool:
    try:
        with FileLock(path := _lock_file(home, owner), blocking=False):
            path.unlink(missing_ok=True)
    except Timeout:
        return True
    return False


def _lock_file(home: Home, owner: str) -> Path:
    return home.locks / f"owner-{owner}.lock"
