"""The files that were loaded, in a file that only grows.

Its owner records a length, and whatever lies beyond that length counts for nothing. Paths are kept relative to the
home or the project where they can be, so that moving either loads nothing twice.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from headrace.files import KnownFiles, SourceFile
from headrace.home import Home
from headrace.streams.durable import damaged

_PROJECT_HOME = ".headrace"


class Ledger:
    """A record is a folder, the names of some files in it, and their sizes and times. NUL ends each of the three."""

    def __init__(self, file: Path, home: Home) -> None:
        self._file = file
        roots = {f"volume {name}": folder for name, folder in home.mounts.items()} | {"home": home.root}
        if home.root.name == _PROJECT_HOME:
            roots["project"] = home.root.parent
        self._real = {f"{name}:": str(folder).rstrip("/") + "/" for name, folder in roots.items()}
        self._stored = {folder: name for name, folder in self._real.items()}

    def append(self, length: int, files: Sequence[SourceFile]) -> int:
        """Puts the files after the first `length` bytes, and gives the new length."""
        fields = []
        for folder, group in groupby(files, key=lambda file: file.path[: file.path.rindex("/") + 1]):
            names, stamps = zip(*((f.path[len(folder) :], f"{f.size} {f.modified_ns}") for f in group), strict=True)
            fields += [_rebased(folder, self._stored), "/".join(names), "/".join(stamps)]
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._file.open("ab") as output:
            if output.tell() < length:
                raise damaged(self._file)
            output.truncate(length)
            written = output.write(os.fsencode("\0".join([*fields, ""])))
            output.flush()
            os.fsync(output.fileno())
        return length + written

    def add_to(self, known: KnownFiles, start: int, end: int) -> KnownFiles:
        for folder, names, _ in self._records(start, end):
            known.add(folder, names.split("/"))
        return known

    def files(self, start: int, end: int) -> list[SourceFile]:
        return [
            SourceFile(folder + name, *map(int, stamp.split()))
            for folder, names, stamps in self._records(start, end)
            for name, stamp in zip(names.split("/"), stamps.split("/"), strict=True)
        ]

    def _records(self, start: int, end: int) -> Iterator[tuple[str, str, str]]:
        if start == end:
            return
        if not self._file.exists() or self._file.stat().st_size < end:
            raise damaged(self._file)
        with self._file.open("rb") as contents:
            contents.seek(start)
            *fields, rest = os.fsdecode(contents.read(end - start)).split("\0")
        if rest or len(fields) % 3:
            raise damaged(self._file)
        yield from zip((_rebased(f, self._real) for f in fields[::3]), fields[1::3], fields[2::3], strict=True)


def _rebased(folder: str, prefixes: dict[str, str]) -> str:
    return next((new + folder[len(old) :] for old, new in prefixes.items() if folder.startswith(old)), folder)
