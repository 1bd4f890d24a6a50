"""Ending a task's process together with what it started. A task's process leads its own process group."""

from __future__ import annotations

import os
import signal
import sys
from collections import defaultdict
from collections.abc import Container
from contextlib import suppress

#: A task may be the one that starts the local Apache Spark, which other tasks and commands go on using.
_SHARED_SCRIPT = "spark_keeper.py"
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """On Linux, a descendant whose parent has ended becomes this process's child."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for a group of zombies
        os.killpg(leader, signal.SIGKILL)


def kill_tree(leader: int) -> None:
    """Kills the group, and also the descendants that have left it."""
    with suppress(ProcessLookupError):
        os.kill(leader, signal.SIGSTOP)  # so that it starts nothing while its descendants are listed
        kill_descendants(leader)
        os.kill(leader, signal.SIGKILL)
    kill_group(leader)


def kill_descendants(root: int, spared: Container[int] = ()) -> None:
    """`spared` processes keep their own descendants too."""
    killed: set[int] = set()
    while found := set(_descendants(root, spared)) - killed:  # One may have forked just before its end.
        for pid in found:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        killed |= found


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value))


def _descendants(root: int, spared: Container[int]) -> list[int]:
    import psutil

    children = defaultdict(list)
    for pid in psutil.pids():
        with suppress(psutil.Error):
            children[psutil.Process(pid).ppid()].append(pid)
    found = [root]
    for parent in found:
        for pid in children.pop(parent, ()):
            command = []
            with suppress(psutil.Error):
                command = psutil.Process(pid).cmdline()
            if pid not in spared and not any(word.endswith(f"/{_SHARED_SCRIPT}") for word in command):
                found.append(pid)
    return found[1:]
