"""How much memory this process may have, and how much of it is left: the machine's, or its cgroup's if that is less."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_PROC, _CGROUPS = Path("/proc"), Path("/sys/fs/cgroup")
_PR_SET_THP_DISABLE = 41
_PAGE = os.sysconf("SC_PAGE_SIZE")
#: By the controller that `/proc/self/cgroup` names, which is none in version 2: the files of the limit and of the
#: usage, and how `memory.stat` starts its totals.
_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


@dataclass(frozen=True)
class _Cgroup:
    limit: int
    usage: Path
    prefix: str

    def available(self) -> int:
        """Cached files count as usage, but the kernel drops them before it kills."""
        stat = _numbers(self.usage.with_name("memory.stat"))
        cached = sum(stat.get(f"{self.prefix}{kind}_file", 0) for kind in ("active", "inactive"))
        return self.limit - int(self.usage.read_text()) + cached


def total() -> int:
    return min([_physical(), *(cgroup.limit for cgroup in _cgroups())])


def available() -> int:
    """What can still be taken before the system kills a process. All of it, where the system does not tell."""
    found = [total()]
    with suppress(OSError, KeyError):
        kilobytes = _numbers(_PROC / "meminfo")
        found.append((kilobytes["MemAvailable:"] + kilobytes["SwapFree:"]) << 10)
    for cgroup in _cgroups():
        with suppress(OSError, ValueError):
            found.append(cgroup.available())
    return max(min(found), 0)


def resident() -> int:
    """This process's own memory, without mapped files. 0 where the system does not tell."""
    try:
        _, pages, shared, *_ = Path("/proc/self/statm").read_bytes().split()
    except OSError:
        return 0
    return (int(pages) - int(shared)) * _PAGE


def avoid_huge_pages() -> None:
    """For a process that goes on with small queries. Each of the engine's threads would keep pages of 2 MB."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _physical() -> int:
    return os.sysconf("SC_PHYS_PAGES") * _PAGE


@cache
def _cgroups() -> list[_Cgroup]:
    """This process's cgroup and those above it, as far as they have a limit. A container sees only the top ones."""
    try:
        memberships = [line.split(":", 2) for line in (_PROC / "self/cgroup").read_text().splitlines()]
    except OSError:
        return []
    found = []
    for _, controllers, path in memberships:
        for controller in _FILES.keys() & set(controllers.split(",")):
            limit_file, usage_file, prefix = _FILES[controller]
            own = Path(path.lstrip("/"))
            for folder in (_CGROUPS / controller / each for each in (own, *own.parents)):
                with suppress(OSError, ValueError):  # No such folder, or `max`.
                    if (limit := int((folder / limit_file).read_text())) < _physical():
                        found.append(_Cgroup(limit, folder / usage_file, prefix))
    return found


def _numbers(file: Path) -> dict[str, int]:
    return {name: int(number) for name, number, *_ in map(str.split, file.read_text().splitlines())}
