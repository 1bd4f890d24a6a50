"""Keeping a Delta log from growing for ever: its expired commits go, and most of its old checkpoints."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile
from pathlib import Path

from headrace.lake import log
from headrace.lake.definition import Definition
from headrace.lake.features import property_of
from headrace.lake.properties import interval_seconds
from headrace.lake.replay import LogState
from headrace.storage.paths import AnyPath

_OF_A_VERSION = re.compile(r"(\d{20})\.(.+)")
_CHECKPOINT = "checkpoint.parquet"
_CHECKPOINTS_PER_STRIDE = 5
#: AUTO CDC, a view's refresh and COPY INTO each read the commits since their own last one.
_READERS_OF_HISTORY = ("headrace.cdc", "headrace.refresh", "headrace.copy.to")


def clean_log(table: AnyPath, definition: Definition, latest: int, interval: int) -> None:
    """Once the version `latest` has its checkpoint, as every `interval`-th has."""
    if property_of(definition, "delta.enableExpiredLogCleanup") == "false":
        return
    if property_of(definition, "delta.requireCheckpointProtectionBeforeVersion") not in ("", "0"):
        return
    folder = log.log_folder(table)
    # A path for each commit would cost more than the listing.
    names = os.listdir(folder) if isinstance(folder, Path) else [file.name for file in folder.glob("[0-9]*")]  # noqa: PTH208
    found = list(filter(None, map(_OF_A_VERSION.fullmatch, sorted(names))))
    checkpoints = {int(each[1]): each[0] for each in found if each[2] == _CHECKPOINT}
    start = _first_kept(table, definition, checkpoints, int(found[0][1]))
    # Oldest first, so that a kill leaves no gap.
    expired = [each[0] for each in takewhile(lambda each: int(each[1]) < start, found)]
    # The oldest that is left may be all that the later commits rest on.
    later = [version for version in checkpoints if version >= start][1:]
    for name in (*expired, *(checkpoints[version] for version in _superseded(later, latest, interval))):
        (folder / name).unlink(missing_ok=True)


def _first_kept(table: AnyPath, definition: Definition, checkpoints: Mapping[int, str], first: int) -> int:
    """The last checkpoint that has expired itself, so that every version within the retention can still be read."""
    seconds = interval_seconds(property_of(definition, "delta.logRetentionDuration") or "30 days")
    if seconds is None:
        return first
    limit = (time.time() - seconds) * 1000
    later = (version for version in checkpoints if version > first)
    expired = list(takewhile(lambda version: log.read_commit(table, version).milliseconds < limit, later))
    if not expired:
        return first
    markers = LogState.read(table, None).markers
    needed = {(writer, markers.get(writer)) for writer in _READERS_OF_HISTORY if writer in markers}

    def is_needed(version: int) -> bool:
        return any((txn["appId"], txn["version"]) in needed for txn in log.read_commit(table, version).of_kind("txn"))

    last = next(filter(is_needed, range(first, expired[-1]) if needed else ()), expired[-1])
    return max((version for version in expired if version <= last), default=first)


def _superseded(checkpoints: Iterable[int], latest: int, interval: int) -> Iterator[int]:
    """All but the last five, five of every tenth, five of every hundredth and so on. Each lists all the table's files.

    The versions between stay readable, from an earlier checkpoint and more commits.
    """
    for version in checkpoints:
        stride = interval
        while version % (stride * 10) == 0:
            stride *= 10
        if latest - version >= _CHECKPOINTS_PER_STRIDE * stride:
            yield version
