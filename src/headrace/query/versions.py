"""Reading a table's past: time travel and the change feed."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation

from headrace.errors import HeadraceError
from headrace.lake import log
from headrace.lake.changes import Change, changes, narrowed
from headrace.lake.data_files import DataFile
from headrace.lake.definition import CHANGE_COLUMNS, CHANGE_FEED
from headrace.lake.features import has_column_mapping
from headrace.lake.schema_changes import COLUMN_OPERATIONS, breaking_changes
from headrace.lake.snapshot import Snapshot
from headrace.plans import relations
from headrace.plans.expressions import call, cast, literal
from headrace.query import marks
from headrace.query.context import QueryContext
from headrace.query.options import Options
from headrace.query.scans import file_rows

CHANGE_TYPE = t.StructField(CHANGE_COLUMNS[0], t.StringType())

_STAMP = [CHANGE_TYPE, *map(t.StructField, CHANGE_COLUMNS[1:], (t.LongType(), t.TimestampType()))]
_PAST_THE_END = "spark.databricks.delta.changeDataFeed.timestampOutOfRange.enabled"


def chosen_version(context: QueryContext, latest: Snapshot, options: Options) -> Snapshot:
    version, timestamp = options.integer("versionAsOf"), options.text("timestampAsOf")
    if version is not None and timestamp is not None:
        raise HeadraceError("INVALID_TIME_TRAVEL_SPEC", "Give a version or a timestamp, not both.")
    if timestamp is not None:
        moment = moment_of(context, timestamp)
        if moment > (last := log.read_commit(latest.path, latest.version).timestamp):
            message = f"{timestamp} is after the table's latest version, of {last}. Use that time or earlier."
            raise HeadraceError("DELTA_TIMESTAMP_GREATER_THAN_COMMIT", message)
        version = version_at(latest, moment)
    return latest if version is None else latest.at(version)


def version_at(latest: Snapshot, moment: datetime) -> int:
    version = latest.version_at(moment)
    if version is None:
        message = f"{moment} is before the table's earliest version."
        raise HeadraceError("DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION", message)
    return version


def first_version_since(latest: Snapshot, moment: datetime) -> int:
    """One more than the latest version if none was committed at or after `moment`."""
    before = latest.version_at(moment - timedelta(microseconds=1))
    return log.versions(latest.path)[0] if before is None else before + 1


def moment_of(context: QueryContext, text: str) -> datetime:
    """A timestamp as the engine reads it, in the session's time zone."""
    value = call("unix_micros", cast(literal(text), t.TimestampType()))
    one_row = relations.rows("one INT", [(1,)])
    microseconds = context.engine.collect(relations.select(one_row, [value]))[0][0].as_py()
    return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=microseconds)


def change_feed(context: QueryContext, latest: Snapshot, options: Options) -> Relation:
    context.settings.require("change feeds")
    first, last = options.integer("startingVersion"), options.integer("endingVersion")
    if (start := options.text("startingTimestamp")) is not None:
        first = first_version_since(latest, moment_of(context, start))
    if (end := options.text("endingTimestamp")) is not None:
        last = version_at(latest, moment_of(context, end))
    if first is None:
        raise HeadraceError("DELTA_NO_START_FOR_CDC_READ", "A change feed needs startingVersion or startingTimestamp.")
    if first > latest.version and context.settings.is_on(_PAST_THE_END):
        return changed_rows(context, latest, [])
    last = latest.version if last is None else min(last, latest.version)
    if first > last:
        message = f"The change feed is asked to start at version {first}, after its end at version {last}."
        raise HeadraceError("DELTA_INVALID_CDC_RANGE", message)
    commits = changes(latest.path, first, last)
    check_feed_is_on(latest, commits)
    return changed_rows(context, _schema_version(latest, commits), commits)


def check_feed_is_on(latest: Snapshot, commits: list[Change]) -> None:
    for commit in commits:
        if (commit is commits[0] or commit.redefined) and not latest.at(commit.version).definition.is_on(CHANGE_FEED):
            message = f"No change data was recorded for version {commit.version}. Set the table property {CHANGE_FEED}."
            raise HeadraceError("DELTA_MISSING_CHANGE_DATA", message)


def _schema_version(latest: Snapshot, commits: list[Change]) -> Snapshot:
    """The version whose columns a feed of these commits has. Raises unless their rows can all be read under them.

    In Delta that is the last of them if the table has column mapping, and otherwise the latest. A table whose columns
    were renamed, dropped or widened counts as having it, since here it need not say so.
    """
    first, last = commits[0].version, commits[-1].version
    later = list(breaking_changes(latest, last, latest.version))
    is_mapped = has_column_mapping(latest.definition) or any(step.operation in COLUMN_OPERATIONS for step in later)
    chosen = latest.at(last) if is_mapped else latest
    # The rows that RESTORE deletes are in files of the version before it.
    since = first - (commits[0].operation == "RESTORE" and commits[0].redefined and bool(commits[0].removed))
    if not (breaks := [*breaking_changes(latest, since, last), *([] if is_mapped else later)]):
        return chosen
    step = breaks[-1]
    is_inside = any(commit.redefined and commit.version < step.version for commit in commits[1:])
    advice = "Read the versions before it and those after it apart."
    if step.version > last:
        advice = "Without column mapping a feed has the table's latest columns, so start at that version or later."
    message = (
        f"The changes of versions {first} to {last} cannot be read under one schema: {step.operation or 'a commit'} "
        f"at version {step.version} made {step.after.simpleString()} of {step.before.simpleString()}. {advice}"
    )
    raise HeadraceError(
        f"DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_{'SCHEMA_CHANGE' if is_inside else 'DATA_SCHEMA'}", message
    )


def changed_rows(context: QueryContext, table: Snapshot, commits: list[Change]) -> Relation:
    """These commits as Delta's change feed gives them, under the columns of `table`."""

    def stamped(files: Iterable[DataFile], change: str | None, commit: Change | None) -> Relation:
        """Change files state each row's type themselves."""
        own = [] if change else [CHANGE_TYPE]
        stamp = (change, commit and commit.version, commit and commit.timestamp)
        # As literals, these break Sail's planner when the union is filtered and sorted.
        stamps = relations.rows(t.StructType(_STAMP[len(own) :]), [stamp[len(own) :]])
        rows = file_rows(context.engine, table.path, table.definition, files, *own)
        return relations.join(rows, stamps, literal(True))

    parts = []
    for commit in commits:
        kinds: dict[str | None, tuple[DataFile, ...]] = {None: commit.change_files}
        if not commit.change_files:
            added, removed = narrowed(table.path, commit.added, commit.removed)
            kinds = {"delete": removed, "insert": added}
        parts += [stamped(files, change, commit) for change, files in kinds.items() if files]
    return marks.resolved(relations.union(parts or [stamped((), None, None)]))
