"""What a daemon's imports depend on: the variables that they read, and the files that they came from."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_IMPORTABLE = (".py", ".pyc", ".so", ".pth", ".egg-link", "-info")
#: File systems keep a coarse clock, and the interpreter reads files before it comes here.
_MARGIN_NANOSECONDS = 100_000_000


class Imports:
    def __init__(self, load: Callable[[], None]) -> None:
        began, before = time.time_ns() - _MARGIN_NANOSECONDS, dict(os.environ)
        listings = _listings()
        #: Those that Python code looked up. What compiled code reads is known only by `context.STARTUP_PREFIXES`.
        self.variables_read = _variables_read_by(load)
        self.variables_set = dict(os.environ.items() - before.items())
        self._files = _files_in_use()
        self._state = (listings, stamps := _stamps(self._files))
        self._were_changing = any(stamp and began <= stamp[0] <= time.time_ns() for stamp in stamps)

    def are_current(self) -> bool:
        """Whether a new interpreter would import the same."""
        return not self._were_changing and self._state == (_listings(), _stamps(self._files))


def _variables_read_by(load: Callable[[], None]) -> set[str]:
    names: set[str] = set()
    kind = type(os.environ)
    look_up = kind.__getitem__

    def noting(environment: os._Environ[str], name: str) -> str:
        names.add(os.fsdecode(name))
        return look_up(environment, name)

    kind.__getitem__ = noting  # type: ignore[method-assign]
    try:
        load()
    finally:
        kind.__getitem__ = look_up  # type: ignore[method-assign]
    return names


def _files_in_use() -> list[bytes]:
    modules = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    mappings = os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines()
    libraries = [line[line.index("/") :] for line in mappings if ".so" in line and "/" in line]
    search_rules = [str(file) for folder in sys.path for file in Path(folder).glob("*.pth")]
    others = [sys.executable, f"{sys.prefix}/pyvenv.cfg", "/etc/localtime"]
    return sorted({os.fsencode(file) for file in (*modules, *libraries, *search_rules, *others) if file})


def _stamps(files: list[bytes]) -> list[tuple[int, int, int] | None]:
    """Not by ctime, which moves whenever uv links the same file into another environment."""
    stamps: list[tuple[int, int, int] | None] = []
    for file in files:
        try:
            found = os.stat(file)  # noqa: PTH116  There are two thousand, before each command.
            stamps.append((found.st_mtime_ns, found.st_ino, found.st_size))
        except OSError:
            stamps.append(None)
    return stamps


def _listings() -> list[set[str]]:
    """What could be imported from each folder of the search path."""
    listings = []
    for folder in sys.path:
        with suppress(OSError):
            names = os.listdir(folder)  # noqa: PTH208
            listings.append(
                {name for name in names if name.isidentifier() or name.endswith(_IMPORTABLE)} - {"__pycache__"}
            )
    return listings
