"""A Delta table as a stream: its rows as they first stand, then what each commit adds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pyspark.sql.connect.proto import Read, Relation

from headrace.errors import HeadraceError
from headrace.files.model import Reader
from headrace.files.options import Options as SizeOptions
from headrace.lake import log
from headrace.lake.changes import Change, changes
from headrace.lake.data_files import DataFile
from headrace.lake.definition import CHANGE_COLUMNS, CHANGE_FEED
from headrace.lake.schema_changes import CHANGE, COLUMN_OPERATIONS, DROP, RENAME, SchemaChange, breaking_changes
from headrace.lake.snapshot import Snapshot
from headrace.plans import relations
from headrace.query import versions
from headrace.query.context import QueryContext
from headrace.query.execute import materialise
from headrace.query.options import Options, illegal_option
from headrace.query.scans import file_rows
from headrace.query.writing.conform import reshaped
from headrace.streams.model import Backlog
from headrace.streams.sources.base import Position, Reading, Source
from headrace.streams.sources.tables import streamed_table

#: Such a commit counts as two, as on Databricks: one that deletes every row, and one that appends.
FULL_REFRESH = "FULL REFRESH"

_FILES_PER_BATCH = 1000
_START_OVER = "start over with a full refresh or a new checkpoint"
#: The options, and the settings under `_SETTINGS`, that let a stream go on past each change of a column.
_PERMISSIONS = {
    RENAME: ("allowSourceColumnRename", "allowSourceColumnRenameAndDrop"),
    DROP: ("allowSourceColumnDrop", "allowSourceColumnRenameAndDrop"),
    CHANGE: ("allowSourceColumnTypeChange",),
}
_SETTINGS = "spark.databricks.delta.streaming."


@dataclass(frozen=True)
class _Piece:
    """Files that are read together, and the position after them."""

    commit: Change
    files: tuple[DataFile, ...]
    end: Position


class DeltaSource(Source):
    """A position is the next file to read: an index into what a version added, or with `whole` into all its files."""

    kind = "delta"

    def __init__(self, context: QueryContext, read: Read) -> None:
        self._context = context
        self._table, given = streamed_table(context, read)
        self._options = options = Options(given)
        self._latest = self._table.latest()
        self.identity = self._latest.id
        self.description = f"DeltaSource[{self._table.shown}]"
        options.refuse("streaming from tables")
        self._is_feed = options.flag("readChangeFeed") or options.flag("readChangeData")
        if self._is_feed:
            context.settings.require("change feeds")
        if (most_files := options.integer("maxFilesPerTrigger")) == 0:
            raise illegal_option("maxFilesPerTrigger", "0", "at least 1")
        limit = {key: value for key, value in given.items() if key.lower() == "maxbytespertrigger"}
        self._most_bytes = SizeOptions(Reader.SPARK_READ, limit).size("maxBytesPerTrigger")
        self._most_files = most_files or _FILES_PER_BATCH
        # One batch for the whole first version has no row come late, which is what this option is for.
        is_ordered = context.settings.is_on("spark.databricks.delta.withEventTimeOrder.enabled")
        self._starts_at_once = options.flag("withEventTimeOrder", is_ordered)
        self._waiting: list[_Piece] = []

    def no_rows(self) -> Relation:
        if self._is_feed:
            return versions.changed_rows(self._context, self._latest, [])
        return file_rows(self._context.engine, self._latest.path, self._latest.definition, ())

    def start(self, earlier: Position | None = None) -> Position:
        latest, options = self._latest, self._options
        version, timestamp = options.text("startingVersion"), options.text("startingTimestamp")
        if earlier and (version or "").lower() == "latest":
            return earlier
        if version is not None and timestamp is not None:
            message = "Give startingVersion or startingTimestamp, not both."
            raise HeadraceError("DELTA_STARTING_VERSION_AND_TIMESTAMP_BOTH_SET", message)
        if timestamp is not None:
            first = versions.first_version_since(latest, versions.moment_of(self._context, timestamp))
            if first > latest.version:
                message = f"{timestamp} is after the latest version of {self._table.shown}."
                raise HeadraceError("DELTA_TIMESTAMP_GREATER_THAN_COMMIT", message)
        elif version is None:
            return self._at(latest.version, whole=True)
        else:
            first = latest.version + 1 if version.lower() == "latest" else options.integer("startingVersion") or 0
            if first != latest.version + 1:
                latest.at(first)
        if first <= latest.version and log.read_commit(latest.path, first).info.get("operation") in COLUMN_OPERATIONS:
            return self._at(first + 1)  # The stream never knew the columns from before.
        return self._at(first)

    def discover(self, position: Position) -> Position:
        if self._context.catalog.is_dropped(self._table.path):
            message = f"{self._table.shown} was dropped while this stream read it. UNDROP it, or {_START_OVER}."
            raise HeadraceError("TABLE_OR_VIEW_NOT_FOUND", message, {"relationName": self._table.shown})
        self._latest = self._table.latest()
        self._context.meter.read(self._table.shown)
        if self._latest.id != self.identity or self._latest.version + 1 < position["version"]:
            raise different_table(self._table.shown)
        end = self._at(self._latest.version + 1)
        self._waiting = self._pieces(position, end)
        if not self._waiting:
            return end
        self._waiting[-1] = replace(self._waiting[-1], end=end)
        return position

    def advance(self, position: Position) -> Position:
        taken = files = size = 0
        for piece in self._waiting:
            if files >= self._most_files or size >= (self._most_bytes or size + 1):
                break
            taken, files, position = taken + 1, files + len(piece.files), piece.end
            size += sum(file.size for file in piece.files)
        del self._waiting[:taken]
        return position

    def read(self, start: Position, end: Position, folder: Path) -> Reading:
        latest = self._latest
        pieces = self._pieces(start, end)
        files = [file for piece in pieces for file in piece.files]
        count = sum(file.rows(latest.path) for file in files)
        if self._is_feed:
            versions.check_feed_is_on(latest, _commits(pieces))
        steps = list(breaking_changes(latest, pieces[0].commit.version, latest.version)) if pieces else []
        for step in steps:
            self._check_allowed(step)
        return Reading(self._rows(latest, pieces, steps, folder), count)

    def _rows(self, table: Snapshot, pieces: Sequence[_Piece], steps: Sequence[SchemaChange], folder: Path) -> Relation:
        """Under the columns of `table`. Rows from before one of the `steps` are taken through it."""
        earlier = [piece for piece in pieces if steps and piece.commit.version < steps[-1].version]
        later = pieces[len(earlier) :]
        if self._is_feed:
            rows = versions.changed_rows(self._context, table, _commits(later))
        else:
            files = [file for piece in later for file in piece.files]
            rows = file_rows(self._context.engine, table.path, table.definition, files)
        if not earlier:
            return rows
        step, carried = steps[-1], CHANGE_COLUMNS if self._is_feed else ()
        old = self._rows(table.at(step.version - 1), earlier, steps[:-1], folder)
        old = reshaped(old, step.before, step.after, by_position=step.operation == RENAME, carried=carried)
        old = reshaped(old, step.after, table.definition.schema, carried=carried)
        # Stored, because Sail breaks on a union of unions whose types differ in the least.
        parts = [materialise(part, self._context, folder / f"{len(steps)}-{n}") for n, part in enumerate((old, rows))]
        return relations.union(parts)

    def backlog(self, position: Position) -> Backlog:
        files = [file for piece in self._waiting for file in piece.files]
        records = sum(file.known_rows or 0 for file in files)
        since = self._waiting[0].commit.timestamp.timestamp() if files else None
        return Backlog(len(files), sum(file.size for file in files), records, since)

    def _at(self, version: int, index: int = 0, *, whole: bool = False) -> Position:
        return {"version": version, "index": index, "whole": whole}

    def _pieces(self, start: Position, end: Position) -> list[_Piece]:
        if start == end:
            return []
        first, last = start["version"], end["version"] - (not end["index"])
        commits = [self._whole(first)] if start["whole"] else []
        commits += changes(self._latest.path, first + len(commits), last)
        pieces = []
        for commit in commits:
            if commit.operation in COLUMN_OPERATIONS:
                for step in breaking_changes(self._latest, commit.version - 1, commit.version):
                    self._check_allowed(step)
            is_whole = start["whole"] and commit.version == first
            files, after = self._files_of(commit), self._at(commit.version + 1)
            if self._starts_at_once if is_whole else self._is_feed and bool(commit.removed or commit.change_files):
                pieces += [_Piece(commit, files, after)] if files else []
                continue
            stop = end["index"] if commit.version == end["version"] else len(files)
            for index in range(start["index"] if commit.version == first else 0, stop):
                position = after if index + 1 == len(files) else self._at(commit.version, index + 1, whole=is_whole)
                pieces.append(_Piece(replace(commit, added=(files[index],)), (files[index],), position))
        return pieces

    def _whole(self, version: int) -> Change:
        """A version's rows as though one commit had added them."""
        snapshot = self._latest.at(version)
        if self._is_feed and not snapshot.definition.is_on(CHANGE_FEED):
            message = f"{self._table.shown} records no change data. Set its table property {CHANGE_FEED}."
            raise HeadraceError("DELTA_MISSING_CHANGE_DATA", message)
        moment = log.read_commit(snapshot.path, version).timestamp
        return Change(version, moment, "", snapshot.files_in_fixed_order(), (), (), redefined=False)

    def _files_of(self, commit: Change) -> tuple[DataFile, ...]:
        flag = self._options.flag
        if self._is_feed:
            return commit.change_files or (*commit.removed, *commit.added)
        only_deletes = not commit.added or commit.operation == FULL_REFRESH
        if commit.removed and flag("skipChangeCommits"):
            return commit.added if only_deletes else ()
        if not commit.removed or flag("ignoreChanges") or (flag("ignoreDeletes") and only_deletes):
            return commit.added
        name, what = ("IGNORE_DELETE", "deleted") if only_deletes else ("TABLE_IGNORE_CHANGES", "changed")
        raise HeadraceError(
            f"DELTA_SOURCE_{name}",
            f"Rows of {self._table.shown} were {what} by {commit.operation or 'a commit'} at version {commit.version}, "
            f"and a stream takes only appended rows. To pass over such commits, set the option skipChangeCommits to "
            f"true. To take the changes in, read the change feed, use a materialized view, or {_START_OVER}.",
            {"version": str(commit.version)},
        )

    def _check_allowed(self, step: SchemaChange) -> None:
        """As in Delta, a stream passes a renamed, dropped or widened column only if it is told to."""
        names, options = _PERMISSIONS.get(step.operation, ()), self._options
        given = [*map(options.text, names[:1]), *(self._context.settings.own(_SETTINGS + name) for name in names)]
        is_tracked = options.text("schemaTrackingLocation") or options.text("schemaLocation")
        if is_tracked and {"always", str(step.version)} & {value.lower() for value in given if value}:
            return
        way_on = f"set the options schemaTrackingLocation and {names[0]} = {step.version}, or " if names else ""
        message = (
            f"{step.operation or 'A commit'} at version {step.version} changed the columns of {self._table.shown} from "
            f"{step.before.simpleString()} to {step.after.simpleString()}, and the stream began before that. "
            f"To go on, {way_on}{_START_OVER}."
        )
        raise HeadraceError("DELTA_STREAMING_INCOMPATIBLE_SCHEMA_CHANGE", message)


def different_table(shown: str) -> HeadraceError:
    message = f"{shown} is not the table that this stream began with: it was made anew. To go on, {_START_OVER}."
    return HeadraceError("DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE", message)


def _commits(pieces: Sequence[_Piece]) -> list[Change]:
    """The commits again, each with as many of its files as the pieces hold."""
    merged: dict[int, Change] = {}
    for piece in pieces:
        known = merged.get(piece.commit.version)
        merged[piece.commit.version] = replace(known, added=known.added + piece.files) if known else piece.commit
    return list(merged.values())
