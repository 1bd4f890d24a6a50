"""What a stream's operators keep, as one batch finds and leaves it. The checkpoint records it with the batch."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec
from pyspark.sql.connect.proto import Relation
from pyspark.sql.types import StructType

from headrace.errors import HeadraceError
from headrace.query.context import QueryContext
from headrace.query.typed_plans import TypedPlans
from headrace.storage.fencing import Confirm
from headrace.storage.paths import AnyPath
from headrace.streams.checkpoint import Step
from headrace.streams.row_files import RowFiles, kept_together

_FORMAT = 1


@dataclass
class Kept:
    """One operator's state."""

    kind: str
    #: The operator must stay the same for its state to mean the same.
    outline: str
    files: dict[str, int] = field(default_factory=dict)
    count: int = 0


@dataclass
class _Record:
    operators: list[Kept] = field(default_factory=list)
    #: Milliseconds since 1970. As in Spark, a batch closes windows by the watermark that the batch before it left,
    #: and drops late rows by the one before that.
    current: int = 0
    late: int = 0
    #: Each watermark operator's own. The slowest is the stream's.
    watermarks: list[int] = field(default_factory=list)
    awaits_flush: bool = False
    #: 0 in a record of release 0.1.0; see `upgrading`.
    format: int = 0


class State:
    def __init__(self, context: QueryContext, folder: AnyPath, done: Step, scratch: Path, input_rows: int) -> None:
        self.context, self.input_rows = context, input_rows
        self.files, self.plans = RowFiles(context, folder), TypedPlans(context)
        self._scratch, self._is_first = scratch, done.batch_id == 0
        self._before = msgspec.convert(done.state, _Record)
        self.current, self.late = self._before.current, self._before.late
        self._operators: list[Kept] = []
        self._watermarks: list[int] = []
        #: Set by an operator that holds rows back until the watermark passes them.
        self.holds_rows = False

    @staticmethod
    def awaits_flush(record: Mapping[str, Any]) -> bool:
        return bool(record.get("awaits_flush"))

    @property
    def watermark(self) -> datetime | None:
        return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=self.current) if self._watermarks else None

    def new_folder(self) -> Path:
        """A path that is cleared away after the batch."""
        return self._scratch / uuid.uuid4().hex

    def keep(self, *parts: Relation) -> Relation:
        """The rows computed once, for as long as the batch lasts."""
        return kept_together(self.context, parts, self.new_folder())

    def next_operator(
        self,
        kind: str,
        outline: str,
        schema: StructType | None,
        upgraded: Callable[[Kept], Relation | None] | None = None,
    ) -> Kept:
        """The state of the next operator in the plan, which changes it in place.

        `upgraded` is given a record of an earlier format, and gives its rows under `schema` if it is this operator's.
        """
        types = ", ".join(column.dataType.simpleString() for column in schema or ())
        kept, earlier = Kept(kind, f"{outline} [{types}]"), self._before.operators[len(self._operators) :][:1]
        is_older = bool(earlier) and earlier[0].kind == kind and self._before.format < _FORMAT
        # The files of an older aggregation have other columns, whatever its outline says.
        if (
            earlier
            and (earlier[0].kind, earlier[0].outline) == (kind, kept.outline)
            and not (is_older and kind == "aggregation")
        ):
            kept = earlier[0]
        elif is_older and upgraded and (rows := upgraded(earlier[0])) is not None:
            kept.files = self.files.write(rows)
        elif not self._is_first:
            raise _changed(earlier[0] if earlier else None, kept)
        self._operators.append(kept)
        return kept

    def check_all_used(self) -> None:
        if unused := self._before.operators[len(self._operators) :]:
            raise _changed(unused[0], None)

    def note_watermark(self, milliseconds: int | None) -> None:
        """What the next watermark operator in the plan makes of this batch's rows."""
        earlier = self._before.watermarks[len(self._watermarks) :][:1]
        self._watermarks.append(max(*earlier, milliseconds or 0, 0))

    def record(self, *, is_last: bool) -> dict[str, Any]:
        """`is_last`: no more input waits, so the new watermark is to take effect without any."""
        policy = self.context.settings.own("spark.sql.streaming.multipleWatermarkPolicy") or ""
        chosen = max if policy.lower() == "max" else min
        current = max(self.current, chosen(self._watermarks, default=0))
        flushes = is_last and current > self.current
        late = current if flushes and not self.holds_rows else self.current
        record = _Record(self._operators, current, late, self._watermarks, flushes and self.holds_rows, _FORMAT)
        return dict(msgspec.to_builtins(record))

    def sweep(self, confirm: Confirm) -> None:
        """Once the record is committed."""
        self.files.sweep((name for kept in self._operators for name in kept.files), confirm)

    def sizes(self) -> tuple[tuple[str, int], ...]:
        return tuple((kept.kind, sum(kept.files.values()) or kept.count) for kept in self._operators)


def _changed(before: Kept | None, now: Kept | None) -> HeadraceError:
    was, is_now = (f"{kept.kind} {kept.outline}" if kept else "nothing" for kept in (before, now))
    message = (
        f"The query has changed in a way that its state cannot follow: it kept state for {was}, and now needs it for "
        f"{is_now}. Change it back, or start over with a full refresh or a new checkpoint."
    )
    return HeadraceError("STREAMING_STATEFUL_OPERATOR_NOT_MATCH_IN_STATE_METADATA", message)
