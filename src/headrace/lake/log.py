"""The commit files of a Delta log."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from headrace.errors import HeadraceError
from headrace.storage.operations import write_new
from headrace.storage.paths import AnyPath, StorePath

Action = Mapping[str, Any]
Stamp = tuple[object, ...]

_EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class Commit:
    version: int
    milliseconds: int
    info: Action
    actions: tuple[Action, ...]

    @property
    def timestamp(self) -> datetime:
        return _EPOCH + timedelta(milliseconds=self.milliseconds)

    def of_kind(self, kind: str) -> list[Action]:
        return [action[kind] for action in self.actions if kind in action]


def log_folder(table: AnyPath) -> AnyPath:
    return table / "_delta_log"


def versions(table: AnyPath) -> list[int]:
    """Those whose commit file is still there, oldest first; none if there is no table."""
    stems = (file.name.removesuffix(".json") for file in log_folder(table).glob("*.json"))
    return sorted(int(stem) for stem in stems if stem.isdecimal())


def commit_stamp(table: AnyPath, version: int) -> Stamp | None:
    """Tells a commit from any other that has had its place. None if there is no such commit."""
    if isinstance(file := _commit_file(table, version), StorePath):
        return file.client.facts(file.key)
    try:
        found = file.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def read_commit(table: AnyPath, version: int) -> Commit:
    file = _commit_file(table, version)
    try:
        actions = tuple(json.loads(line) for line in file.read_bytes().splitlines() if line)
    except FileNotFoundError:
        raise HeadraceError("DELTA_VERSION_NOT_FOUND", f"The table's log no longer has version {version}.") from None
    info: Action = next((action["commitInfo"] for action in actions if "commitInfo" in action), {})
    moment = info.get("inCommitTimestamp") or info.get("timestamp")
    return Commit(version, moment or file.stat().st_mtime_ns // 10**6, info, actions)


def check_conditional_writes(table: AnyPath) -> None:
    """Raises for a store in which `write_commit` could overwrite another writer's commit."""
    if isinstance(folder := log_folder(table), StorePath):
        folder.client.probe(folder.key)


def write_commit(table: AnyPath, version: int, actions: Iterable[Action]) -> None:
    """The whole file appears at once, and only if nobody has written that version."""
    lines = "".join(json.dumps(action, separators=(",", ":")) + "\n" for action in actions)
    try:
        write_new(_commit_file(table, version), lines.encode())
    except FileExistsError:
        raise overtaken(version) from None
    except HeadraceError as error:
        if error.name != "STORAGE_UNAVAILABLE":
            raise
        message = (
            f"{error.message} Version {version} of the table may have been committed or not. A stream, a pipeline or "
            "COPY INTO finds out when it runs again; before repeating any other write, see DESCRIBE HISTORY."
        )
        raise HeadraceError("DELTA_COMMIT_UNCONFIRMED", message) from None


def overtaken(version: int, conflict: str = "came first") -> HeadraceError:
    message = f"Another program's commit, version {version}, {conflict}, so nothing was committed. Try again."
    return HeadraceError("DELTA_CONCURRENT_WRITE", message)


def commit_name(version: int) -> str:
    return f"{version:020}.json"


def _commit_file(table: AnyPath, version: int) -> AnyPath:
    return log_folder(table) / commit_name(version)
