"""Where a stream's batches go."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql.connect.proto import Relation

from headrace.errors import HeadraceError
from headrace.lake import log
from headrace.lake.attempts import may_yet_land
from headrace.lake.entries import Family
from headrace.lake.features import stored_properties
from headrace.lake.snapshot import Snapshot, find_snapshot
from headrace.lake.transaction import settled
from headrace.lake.volumes import local_path, shown_path
from headrace.plans.names import Name
from headrace.query.context import QueryContext
from headrace.query.tables import Table, find_table, is_path
from headrace.query.writing.compact import compact_if_due
from headrace.query.writing.save import Save, add_rows
from headrace.query.writing.table_write import TableWrite, writing
from headrace.streams.checkpoint import Step
from headrace.streams.model import Batch
from headrace.streams.upgrading import in_kept_types

_TOKEN = "/token"
_MARKER_RETENTION = "delta.setTransactionRetentionDuration"


@dataclass(frozen=True)
class Written:
    rows: int | None = None
    result: object = None


class Sink(ABC):
    @abstractmethod
    def write(self, context: QueryContext, batch: Batch) -> Written: ...

    def has_taken(self, context: QueryContext, stream_id: str, batch_id: int, token: int) -> bool | None:
        """None if it cannot tell. It is then given the same rows again, under the same number."""
        return None

    def awaits_definition(self, context: QueryContext) -> bool:
        """Whether it needs a batch even though nothing is new."""
        return False

    def table(self, context: QueryContext) -> str:
        """The name or path of the table that it fills, if any."""
        return ""

    def destination(self, context: QueryContext) -> str:
        """The table or folder that it fills, if any. A stream that is given another goes on there with what is new."""
        return ""

    def check_kept(self, context: QueryContext, stream_id: str, done: Step) -> None:
        """Raises if its destination has lost the batches that it took. Writes nothing."""
        return


@dataclass(frozen=True)
class TableSink(Sink):
    """A Delta table. Each batch is one commit, which carries the stream's marker."""

    name: Name
    #: The id of the pipeline that is writing.
    pipeline: str | None = None
    #: Adds a batch's rows to the write's transaction, in place of appending them as `how` says.
    load: Callable[[TableWrite, Relation], object] | None = None
    how: Save = field(default_factory=lambda: Save(merge_schema=True))
    #: These two are for a table that the sink has to create.
    location: str | None = None
    properties: Mapping[str, str] = field(default_factory=dict)
    #: It takes the batches in the table's stead.
    draft: Table | None = None
    #: The table was there when the stream started, so the sink is never to create it.
    must_exist: bool = False
    #: Is given what `load` returned and the batch's number, and gives more to note in the commit.
    note: Callable[[TableWrite, Any, int], Mapping[str, object]] = lambda write, result, number: {}

    def write(self, context: QueryContext, batch: Batch) -> Written:
        with self._writing(context) as write:
            transaction = write.transaction
            if not (write.snapshot and write.is_listed) and (self.must_exist or self.pipeline):
                raise sink_lost(self.destination(context))
            last = write.snapshot.marker(batch.stream_id) if write.snapshot else None
            if last is not None and last >= batch.id:
                batch.confirm()  # Another host may have written it.
                raise _behind(write.table, batch.id)
            if last != batch.id - 1 and self._took_last(context, batch.id, batch.last_sink):
                self._check_holds(context, write.snapshot, batch.stream_id, batch.id - 1)
            batch.begin()  # Any earlier, and the next run could take that marker for this batch's.
            if not write.snapshot:
                transaction.default_properties |= stored_properties(self.properties)
            result = self.load(write, batch.rows) if self.load else self._append(write, batch.rows)
            if batch.mode == "complete":
                transaction.remove(set(transaction.files) - set(transaction.removed))
            transaction.mark(batch.stream_id, batch.id)
            transaction.mark(batch.stream_id + _TOKEN, batch.token)
            parameters = {"outputMode": batch.mode.capitalize(), "queryId": batch.stream_id, "epochId": str(batch.id)}
            note = {"userMetadata": self.how.user_metadata} if self.how.user_metadata else {}
            write.commit("STREAMING UPDATE", parameters, info={**note, **self.note(write, result, batch.id)})
            compact_if_due(write)
        return Written(transaction.rows_in(transaction.written), result if self.load else None)

    def has_taken(self, context: QueryContext, stream_id: str, batch_id: int, token: int) -> bool | None:
        """As a writer, so that the batch cannot land afterwards. Only a table's first commit still can."""
        with self._writing(context) as write:
            if not write.snapshot and may_yet_land(write.table.path, 0):
                return None
            has_landed = _has_marker(write.snapshot, stream_id, batch_id)
            if has_landed and (write.transaction.marker(stream_id + _TOKEN) or 0) != token:
                raise _behind(write.table, batch_id)
            return has_landed

    def awaits_definition(self, context: QueryContext) -> bool:
        return self._latest(context) is None if is_path(self.name) else not self._is_listed(context)

    def table(self, context: QueryContext) -> str:
        return self.name[1] if is_path(self.name) else ".".join(context.complete(self.name))

    def destination(self, context: QueryContext) -> str:
        table = self.table(context)
        return shown_path(context.home, local_path(context.home, table)) if is_path(self.name) else table

    def check_kept(self, context: QueryContext, stream_id: str, done: Step) -> None:
        """A pipeline's own table needs no check at the start, as its checkpoints go by its id."""
        if not self.pipeline and self._took_last(context, done.batch_id, done.sink):
            self._check_holds(context, self._latest(context), stream_id, done.batch_id - 1)

    def _append(self, write: TableWrite, rows: Relation) -> object:
        rows = in_kept_types(rows, write.definition.schema, write.context) if write.snapshot else rows
        return add_rows(write, rows, self.how)

    def _took_last(self, context: QueryContext, batches: int, last_sink: str | None) -> bool:
        return batches > 0 and last_sink in (None, self.destination(context))

    def _check_holds(self, context: QueryContext, snapshot: Snapshot | None, stream_id: str, batch_id: int) -> None:
        if not (
            snapshot and (_has_marker(snapshot, stream_id, batch_id) or _had_marker(snapshot, stream_id, batch_id))
        ):
            raise sink_lost(self.destination(context))

    def _is_listed(self, context: QueryContext) -> bool:
        return context.catalog.find(Family.TABLE, context.complete(self.name)) is not None

    def _latest(self, context: QueryContext) -> Snapshot | None:
        if is_path(self.name):
            return find_snapshot(find_table(context, self.name, "MODIFY").path)
        whole = context.complete(self.name)
        return find_snapshot(find_table(context, whole, "MODIFY").path) if self._is_listed(context) else None

    def _writing(self, context: QueryContext) -> AbstractContextManager[TableWrite]:
        if self.draft:
            return writing_draft(context, self.draft)
        return writing(context, self.name, may_create=True, location=self.location, pipeline=self.pipeline)


@dataclass(frozen=True)
class FunctionSink(Sink):
    """Calls `function(rows, batch_id)`, at least once for each batch."""

    function: Callable[[Relation, int], object]

    def write(self, context: QueryContext, batch: Batch) -> Written:
        batch.begin()
        return Written(result=self.function(batch.rows, batch.id))


@contextmanager
def writing_draft(context: QueryContext, draft: Table, *, is_new: bool = False) -> Iterator[TableWrite]:
    """Only its maker knows of a draft, so it needs no lock."""
    if not (snapshot := settled(find_snapshot(draft.path))) and not is_new:
        message = f"Another update has cleared away this full refresh of {draft.shown}. Run it again."
        raise HeadraceError("FULL_REFRESH_OVERTAKEN", message)
    write = TableWrite(context, draft, snapshot, is_listed=True)
    write.is_measured = False  # Its rows count when they take the table's place.
    try:
        yield write
    finally:
        write.tidy()


def sink_lost(destination: str) -> HeadraceError:
    cause, remedy = ("deleted", "Restore it") if "/" in destination else ("dropped", "Bring it back with UNDROP TABLE")
    message = (
        f"{destination} no longer holds what this stream wrote: it was {cause}, or another has taken its place. "
        f"{remedy}, or load everything again with a full refresh or a new checkpoint."
    )
    return HeadraceError("STREAMING_SINK_LOST", message)


def _had_marker(snapshot: Snapshot, stream_id: str, batch_id: int) -> bool:
    """A table can let markers expire. The commits that carried them still tell."""
    if _MARKER_RETENTION not in snapshot.definition.properties:
        return False
    commits = (log.read_commit(snapshot.path, version) for version in reversed(log.versions(snapshot.path)))
    markers = (marker for commit in commits for marker in commit.of_kind("txn"))
    return any(marker["appId"] == stream_id and marker["version"] >= batch_id for marker in markers)


def _behind(table: Table, batch_id: int) -> HeadraceError:
    message = (
        f"{table.shown} already holds batch {batch_id} of this stream, so its checkpoint is an old copy. "
        "Restore the latest, or start over with a full refresh or a new checkpoint."
    )
    return HeadraceError("STREAMING_CHECKPOINT_BEHIND_TABLE", message)


def _has_marker(snapshot: Snapshot | None, stream_id: str, batch_id: int) -> bool:
    last = snapshot.marker(stream_id) if snapshot else None
    return last is not None and last >= batch_id
