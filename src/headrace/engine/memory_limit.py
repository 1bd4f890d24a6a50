"""How much memory a query of the embedded engine gets, and what it tries next when that is too little.

A query first runs all in memory, with hash joins. Then it runs again with sorts and aggregates that spill to disk, and
then with joins that sort and merge, since a hash join cannot spill.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from headrace.engine import machine_memory
from headrace.engine.conditions import OutOfMemory
from headrace.storage.scratch import Scratch, process_scratch

#: Of the machine's memory, for the engine's operators. Python, file parsing and the engine's buffers need the rest.
_FOR_OPERATORS = 0.6
_LEAST = 64 << 20
_LEAST_RESERVE, _MOST_RESERVE = 128 << 20, 2 << 30
_CLAIM_PREFIX = "large-query-"
_FEWEST_BATCH_ROWS = 128
_PATIENCE_SECONDS = 600
#: The engine's operators that hold their rows whatever the size of a batch.
_NEVER_SPILLING = ("HashJoin", "CrossJoin", "NestedLoopJoin", "AggregateStream", "TopK")


@dataclass(frozen=True)
class Allowance:
    """What the engine's operators may hold together."""

    size: int
    spill_folder: Path | None = None
    hashes_joins: bool = True
    #: A merge holds a batch of each of its spills, so smaller batches let it go further.
    batch_rows: int = 8192
    #: Whether its server soon ends an idle session; see `embedded.BRIEF_SESSION_SECONDS`.
    is_brief: bool = False
    #: Whether it follows an attempt that spilled, and for which the machine's memory ran out all the same.
    is_halved: bool = field(default=False, compare=False)


class MemoryLimit:
    """`setting` is `memory_limit`. Without it, the home's tasks share the machine while they run large queries."""

    def __init__(self, setting: int | None, scratch: Path) -> None:
        self._setting, self._scratch = setting, scratch
        self._claim = Scratch(scratch, _CLAIM_PREFIX)
        self._claiming = threading.Lock()
        self._has_claim = False
        #: Whether other tasks were seen to run large queries, since one of ours last ran alone.
        self._has_shared = False

    def for_child(self) -> MemoryLimit:
        """For a forked process, which has no part in this one's claim."""
        return MemoryLimit(self._setting, self._scratch)

    @cached_property
    def first(self) -> Allowance:
        return Allowance(self._setting or self._whole())

    def after(self, failed: Allowance, error: OutOfMemory, *, has_joins: bool) -> Allowance | None:
        """None if the query has no better chance."""
        size = min(self._spilling_size(self._share()), failed.size)
        if failed.spill_folder is None:
            # Memory that ran out between the engine's own checks is most often a hash join's too.
            blames_join = has_joins and bool(error.grown or error.operator.startswith("HashJoin"))
            return self._spilling(min(size, self._spilling_size(error.grown or size * 2)), hashes_joins=not blames_join)
        if failed.hashes_joins and has_joins:
            return self._spilling(size, hashes_joins=False)
        if error.grown:
            can_shrink = size < failed.size or (failed.size > _LEAST and not failed.is_halved)
            return replace(failed, size=min(size, failed.size // 2), is_halved=True) if can_shrink else None
        can_shrink = failed.batch_rows > _FEWEST_BATCH_ROWS and not error.operator.startswith(_NEVER_SPILLING)
        return replace(failed, batch_rows=failed.batch_rows // 8) if can_shrink else None

    def last(self) -> Allowance:
        """For a query that must not run twice."""
        return self._spilling(self._spilling_size(self._share()), hashes_joins=False)

    def was_cramped(self, failed: Allowance, error: OutOfMemory) -> bool:
        """Whether the query that failed last might fit, if it had the machine to itself."""
        if error.grown:
            return self._has_shared
        return self._has_shared and failed.size < min(self._spilling_size(self._whole()), self.first.size)

    @contextmanager
    def alone(self, failed: Allowance) -> Iterator[Allowance]:
        """Waits its turn, and then a while for the large queries of the home's other tasks to end."""
        self.claim_share(is_needed=False)
        with FileLock(self._scratch / "alone.lock"):
            for _ in range(_PATIENCE_SECONDS):
                self.claim_share(is_needed=False)
                self.claim_share(is_needed=True)  # This also clears away the claims of tasks that were killed.
                if self._share() == self._whole():
                    break
                time.sleep(1)
            self._has_shared = False
            room = min(self._whole(), machine_memory.available() + machine_memory.resident() // 2)
            yield replace(failed, size=min(self._spilling_size(room), self.first.size))

    def must_give_way(self, grown: int) -> bool:
        """For a running query, during which the process has grown so much. Those above their share go first."""
        reserve = min(max(machine_memory.total() // 4, _LEAST_RESERVE), _MOST_RESERVE)
        left = machine_memory.available()
        return left < reserve and (grown > self._share() or grown > left < reserve // 2)

    def claim_share(self, *, is_needed: bool) -> None:
        """Tells the home's other tasks whether this one runs a large query."""
        with self._claiming, suppress(OSError):  # A full disk is for the query to report.
            if is_needed != self._has_claim:
                self._has_claim = is_needed
                (self._claim.new_folder if is_needed else self._claim.close)()

    def _spilling(self, size: int, *, hashes_joins: bool) -> Allowance:
        return Allowance(size, self._spill_folder, hashes_joins, 8192 if size >= 4 << 30 else 1024)

    def _share(self) -> int:
        others = sum(1 for _ in self._scratch.glob(f"{_CLAIM_PREFIX}*/")) - self._has_claim
        self._has_shared |= others > 0
        return self._whole() // (max(others, 0) + 1)

    def _whole(self) -> int:
        return int(machine_memory.total() * _FOR_OPERATORS)

    def _spilling_size(self, room: int) -> int:
        """Merging takes more than is counted. Each size needs a server, so sizes are powers of two."""
        room = max(room * 3 // 4, _LEAST)
        return min(self.first.size, 1 << (room.bit_length() - 1))

    @cached_property
    def _spill_folder(self) -> Path:
        return process_scratch(self._scratch).new_folder().with_name("spill")
