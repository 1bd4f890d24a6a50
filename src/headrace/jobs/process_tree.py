"""Ending a task's process together with what it started. A task's process leads its own process group."""

from __future__ import annotations

import os
import signal
from contextlib import suppress


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for a group of zombies
        os.killpg(leader, signal.SIGKILL)


def kill_tree(leader: int) -> None:
    """Kills the group, and also the descendants that have left it."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(leader)
        root.suspend()  # so that it starts nothing while its descendants are listed
        for process in [*root.children(recursive=True), root]:
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                process.kill()
    kill_group(leader)
