"""The files that were loaded, in a file that only grows.

Its owner records a length, and whatever lies beyond that length counts for nothing. Paths are kept relative to the
home or the project where they can be, so that moving either loads nothing twice.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from headrace.files import SourceFile
from headrace.home import Home
from headrace.streams.durable import damaged

_PROJECT_HOME = ".headrace"


class Ledger:
    def __init__(self, file: Path, home: Home) -> None:
        self._file = file
        roots = {f"volume {name}": folder for name, folder in home.mounts.items()} | {"home": home.root}
        if home.root.name == _PROJECT_HOME:
            roots["project"] = home.root.parent
        self._roots = [(f"\0{name}:", f"\0{str(folder).rstrip('/')}/") for name, folder in roots.items()]

    def append(self, length: int, files: Sequence[SourceFile]) -> int:
        """Puts the files after the first `length` bytes, and gives the new length."""
        text = "".join(f"\0{file.path}\0{stamp(file)}" for file in files)
        for name, folder in self._roots:
            text = text.replace(folder, name)
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._file.open("ab") as output:
            if output.tell() < length:
                raise damaged(self._file)
            output.truncate(length)
            written = output.write(os.fsencode(text))
            output.flush()
            os.fsync(output.fileno())
        return length + written

    def paths(self, start: int, end: int) -> list[str]:
        return self._fields(start, end)[1::2]

    def files(self, start: int, end: int) -> list[SourceFile]:
        fields = self._fields(start, end)
        stamps = (text.partition(" ") for text in fields[2::2])
        return [
            SourceFile(path, int(size), int(time)) for path, (size, _, time) in zip(fields[1::2], stamps, strict=True)
        ]

    def _fields(self, start: int, end: int) -> list[str]:
        if start == end:
            return []
        if not self._file.exists() or self._file.stat().st_size < end:
            raise damaged(self._file)
        with self._file.open("rb") as contents:
            contents.seek(start)
            text = os.fsdecode(contents.read(end - start))
        for name, folder in self._roots:
            text = text.replace(name, folder)
        return text.split("\0")


def stamp(file: SourceFile) -> str:
    return f"{file.size} {file.modified_ns}"
