"""One write to one table, from taking its writer lock to its commit."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation
from sqlalchemy.exc import SQLAlchemyError

from headrace.errors import HeadraceError
from headrace.files.shuffling import one_file_each
from headrace.lake import definition as keys
from headrace.lake import deletion_vectors, log, table_folders
from headrace.lake.attempts import Attempt, paths_of
from headrace.lake.column_mapping import mapping_mode
from headrace.lake.data_files import DataFile, adopt
from headrace.lake.definition import Definition, stored_columns, with_metadata
from headrace.lake.deletion_vectors import DeletionVector
from headrace.lake.entries import Entry, Family, Kind
from headrace.lake.features import stored_properties
from headrace.lake.layouts import layout_tag, tag_in
from headrace.lake.parquet_copies import write_mapped
from headrace.lake.properties import default_properties
from headrace.lake.snapshot import Snapshot, find_snapshot
from headrace.lake.tenancy import check_tenant
from headrace.lake.transaction import Transaction, settled
from headrace.lake.volumes import local_path, writable_path
from headrace.plans import expressions as e
from headrace.plans import relations
from headrace.plans.expressions import Expression
from headrace.plans.names import Name, lowered
from headrace.plans.types import contains_type
from headrace.query import access
from headrace.query.context import QueryContext
from headrace.query.execute import collect, materialise, prepare
from headrace.query.history import redacted
from headrace.query.policies import guarded, has_policies
from headrace.query.scans import file_rows
from headrace.query.tables import Table, find_table, is_path, table_of, watching_reads
from headrace.query.writing.conform import identity_columns
from headrace.query.writing.constraints import Rule, check_rules, rules_of
from headrace.query.writing.measuring import RowCounts, is_load, row_counts
from headrace.query.writing.passing import parsed_files
from headrace.query.writing.table_policies import with_policies_of
from headrace.state.locks import Lock, locked
from headrace.storage.operations import for_each, move, settle
from headrace.storage.paths import AnyPath

_PARTITION = "headrace_partition"
_LARGE_REWRITE = 50_000
_USER_METADATA = "spark.databricks.delta.commitInfo.userMetadata"
#: A pipeline defines its tables anew at each update. This property keeps the defaults that a table was made with.
_DEFAULTS = "headrace.defaults"


class TableWrite:
    """Nothing shows until `commit`. A new table enters the catalog only then, with its rows."""

    def __init__(self, context: QueryContext, table: Table, snapshot: Snapshot | None, *, is_listed: bool) -> None:
        self.context = context
        self.table = table
        #: What a table that is not yet listed will be listed as.
        self.entry = table.entry
        self.is_listed = is_listed
        self.snapshot = snapshot
        self.transaction = Transaction(table.path, snapshot)
        self.transaction.takes_any_names = bool(table.entry and table.entry.pipeline)
        self._attempt = Attempt(table.path, self.transaction.version, context.scratch.new_folder)
        self._lost_attempts: list[Attempt] = []
        #: The deletion vectors that it has saved, each as it was before.
        self._unsaved: dict[DeletionVector, DeletionVector] = {}
        #: Whether it may commit after another program has. A pipeline keeps records under the version that it expects.
        self.may_retry = False
        #: The folders of the tables that its queries have read.
        self.read_tables: set[AnyPath] = set()
        #: For the run's measures: what really changes, or else how many of the added rows only move between files.
        self.counts: RowCounts | None = None
        self.copied_rows = 0
        self.is_measured = True
        self.lock = Lock()
        #: Its row filter and masks bind the write. They do not bind a pipeline, which has to keep every row right.
        self.is_guarded = False
        self._edit: Callable[[Entry], Entry] | None = None
        if table.entry and has_policies(table.entry):
            context.protected_tables.add(table.entry.name)
        self._began = time.monotonic()

    @property
    def definition(self) -> Definition:
        return self.transaction.definition

    def take_default_properties(self) -> None:
        """For a table that is being made or replaced, before it is defined."""
        self.transaction.default_properties = stored_properties(default_properties(self.context.settings.all()))

    def rows(self, files: Iterable[DataFile]) -> Relation:
        return file_rows(self.context.engine, self.table.path, self.definition, files)

    def visible(self, rows: Relation) -> Relation:
        """Of the table's rows, what the statement's own expressions may see."""
        return guarded(rows, self.definition.schema.names, self.entry, self.context) if self.is_guarded else rows

    def describe(self, edit: Callable[[Entry], Entry]) -> None:
        """Has the table's entry in the catalog change with the commit."""
        if self.entry:
            self.entry, self._edit = edit(self.entry), edit

    def store_entry(self) -> None:
        if self.entry and self._edit and self.is_listed and self.entry != self.table.entry:
            self.context.catalog.change(Family.TABLE, self.entry.name, self._edit)

    def _protect(self) -> None:
        """Before a commit, the new policies join the old, so that no kill leaves a column without its mask."""
        new, old = self.entry, self.table.entry
        if new and old and self.is_listed and (new.row_filter, new.masks) != (old.row_filter, old.masks):
            self.context.catalog.change(Family.TABLE, new.name, lambda stored: with_policies_of(stored, new))

    def keep(self, rows: Relation) -> Relation:
        """The rows computed once, for as long as this write lasts."""
        return materialise(rows, self.context, self.new_folder())

    def new_folder(self) -> Path:
        """A path on this machine that is cleared away after this write."""
        return self._attempt.new_folder()

    def stage(self, rows: Relation, rules: Sequence[Rule] = ()) -> list[DataFile]:
        """Writes conformed rows as files of the table and checks them. They count once the transaction adds them."""
        return self.checked(self.write_files(rows), rules)

    def checked(self, files: list[DataFile], rules: Sequence[Rule] = ()) -> list[DataFile]:
        if files:
            check_rules(self.context, self.rows(files), [*rules_of(self.definition), *rules])
            self.advance_identities(files)
        return files

    def write_files(self, rows: Relation, *, change_data: bool = False, together: bool = False) -> list[DataFile]:
        """As `stage`, for rows that need no check. Change data has `_change_type` after the table's columns.

        `together` makes one file of what the engine would deal out among several.
        """
        definition = self.definition
        if not definition.schema.fields:
            raise HeadraceError("DELTA_EMPTY_DATA", "The rows to write need at least one column.")
        if untyped := set(definition.schema.names) - set(stored_columns(definition.schema).names):
            rows = relations.without(rows, sorted(untyped))
        engine, by = self.context.engine, definition.partition_by
        # Sail would keep a writer open for each partition, at more than a megabyte each.
        is_split_here = bool(by) and engine.is_embedded
        helper = {_PARTITION: e.literal("all")} if together or is_split_here else {}
        helper |= {_PARTITION: _partition_key(definition)} if by and not is_split_here else {}
        prepared = prepare(relations.with_columns(rows, helper), self.context)
        parsed = None if helper else parsed_files(self.context, prepared, definition.schema, self.new_folder())
        staged = parsed or engine.write_parquet(prepared, self.new_folder(), list(helper), for_table=True)
        if is_split_here:
            staged = [file for whole in staged for file in one_file_each(whole, by, self.new_folder())]
        return self.take_in(staged, change_data=change_data)

    def take_in(self, staged: Iterable[Path], *, change_data: bool = False) -> list[DataFile]:
        """Makes files of the table from Parquet files that each hold conformed rows of one partition."""
        table, definition, engine = self.table.path, self.definition, self.context.engine
        if mapping_mode(definition):
            staged = (write_mapped(file, definition) for file in staged)
        elif not isinstance(table, Path) and engine.is_embedded:  # A read through the gateway cannot check its files.
            staged = map(engine.nans.truthful, staged)
        paths = {file: self._attempt.new_path(layout_tag(file), change_data=change_data) for file in staged}
        return list(filter(None, for_each(table, lambda file: adopt(file, table, paths[file], definition), paths)))

    def take_over(self, files: Iterable[DataFile], draft: AnyPath) -> list[DataFile]:
        """Makes files of the table from those of its draft."""
        unsaved = (file.without(deletion_vectors.bitmap(), draft) if file.vector else file for file in files)
        return self._moved(unsaved, draft)

    def _moved(self, files: Iterable[DataFile], source: AnyPath, *, change_data: bool = False) -> list[DataFile]:
        table, new_path = self.table.path, self._attempt.new_path
        moved = {file: replace(file, path=new_path(tag_in(file.path), change_data=change_data)) for file in files}
        for_each(table, lambda file: move(file.location(source), moved[file].location(table)), moved)
        return list(moved.values())

    def records_changes(self, removed: Iterable[DataFile], changed_rows: int) -> bool:
        """Whether to write change data: for a change feed, or to spare views from comparing large files."""
        rewritten = self.transaction.rows_in(removed)
        return self.definition.is_on(keys.CHANGE_FEED) or (
            rewritten >= max(_LARGE_REWRITE, 10 * changed_rows)
            and not set(lowered(self.definition.schema.names)) & set(keys.CHANGE_COLUMNS)
        )

    def advance_identities(self, files: Iterable[DataFile]) -> None:
        """Makes sure that no value in these files is handed out again."""
        for column in identity_columns(self.definition):
            start, step = column.metadata[keys.IDENTITY_START], column.metadata[keys.IDENTITY_STEP]
            furthest = e.call("max" if step > 0 else "min", e.column(column.name))
            found = collect(relations.aggregate(self.rows(files), [], [furthest]), self.context)[0][0].as_py()
            last = column.metadata.get(keys.IDENTITY_MARK, start - step)
            if found is not None and (steps := -((last - found) // step)) > 0:
                advanced = with_metadata(column, {keys.IDENTITY_MARK: last + steps * step})
                self.transaction.define(self.definition.with_column(advanced))

    def commit(
        self,
        operation: str,
        parameters: Mapping[str, str] | None = None,
        metrics: Mapping[str, int] | None = None,
        *,
        data_change: bool = True,
        info: Mapping[str, object] | None = None,
        always: bool = False,
    ) -> None:
        """Makes no version if nothing would change, unless `always`."""
        self._check_settings(operation, is_empty=not (always or self.transaction.has_changes))
        self._save_vectors()
        self._confirm_turn()
        self._protect()
        if always or self.transaction.has_changes:
            who = {"userName": self.context.identity.user, "userMetadata": self.context.settings.own(_USER_METADATA)}
            self.transaction.has_read |= any(path.resolve() == self.table.path.resolve() for path in self.read_tables)
            redact, info = self.context.secrets.redact, who | dict(info or {})
            info["userMetadata"], parameters = redact(info["userMetadata"]), redacted(parameters or {}, redact)
            self.context.settings.last_commit_version = self.transaction.commit(
                operation,
                parameters,
                metrics,
                data_change=data_change,
                info=info,
                before_retry=self._prepare_retry if self.may_retry else None,
            )
        else:
            self.check_not_overtaken()
        self.store_entry()
        if self.entry and not self.is_listed:
            self.context.catalog.add(self.entry)
            self.is_listed = True
        if data_change and self.is_measured:
            self._measure(operation, metrics or {})

    def _save_vectors(self) -> None:
        """All new ones go into one file of the present attempt."""
        transaction = self.transaction
        vectors = [file.vector and self._unsaved.get(file.vector, file.vector) for file in transaction.added]
        if not (new := [vector for vector in vectors if vector and vector.unsaved]):
            return
        contents, saved = deletion_vectors.packed(new, name := self._attempt.new_vectors_name())
        (folder := self.new_folder()).mkdir(parents=True)
        (staged := folder / deletion_vectors.file_name(name)).write_bytes(contents)
        settle(staged, self.table.path / staged.name)
        self._unsaved = {after: before for before, after in saved.items()}
        pairs = zip(transaction.added, vectors, strict=True)
        transaction.added = [replace(file, vector=saved[own]) if own in saved else file for file, own in pairs]

    def _check_settings(self, operation: str, *, is_empty: bool) -> None:
        if not (settings := self.context.settings).refused:
            return
        if not is_empty:
            settings.require(operation, "writing tables")
        elif operation != "CREATE TABLE":  # A stream that starts on a table which is there has nothing to commit.
            settings.require("empty commits")
        if self.transaction.added and contains_type(self.definition.schema, t.TimestampType):
            settings.require("writing timestamps")

    def _confirm_turn(self) -> None:
        if self.lock.can_be_lost:
            self.transaction.announce()
        self.check_lock()

    def _prepare_retry(self) -> None:
        """Moves the new files out of reach of writers that clear away what was meant for the lost version."""
        transaction, table, lost = self.transaction, self.table.path, self._attempt
        if not lost.can_make(transaction.version):
            self._lost_attempts.append(lost)
            self._attempt = Attempt(table, transaction.version, self.context.scratch.new_folder, is_retry=True)
            try:
                new = list(filter(lost.has_made, transaction.added))  # RESTORE adds files that are there already.
                moved = dict(zip(new, self._moved(new, table), strict=True))
                transaction.added = [moved.get(file, file) for file in transaction.added]
                transaction.change_files = self._moved(transaction.change_files, table, change_data=True)
                self._save_vectors()
            except FileNotFoundError:  # Another writer has cleared one away.
                raise log.overtaken(transaction.version - 1) from None
            if lost.has_lost_folder:
                raise log.overtaken(transaction.version - 1)
        self._confirm_turn()

    def _measure(self, operation: str, metrics: Mapping[str, int]) -> None:
        transaction, meter = self.transaction, self.context.meter
        name = self.entry.dotted if self.entry else self.table.shown
        if transaction.added or transaction.removed:
            counts = self.counts or row_counts(transaction, metrics, self.copied_rows)
            meter.wrote(
                name,
                self._began,
                operation=operation,
                version=transaction.version,
                rows=counts.written,
                rows_deleted=counts.deleted,
                files=len(written := transaction.written),
                bytes=sum(file.size for file in written),
            )
        elif is_load(operation):
            meter.found_current(name)

    def check_lock(self) -> None:
        """Before a commit, or a change to the records beside the log. The lock's next holder clears our files away."""
        if not self.lock.holds():
            message = (
                f"The lock on {self.table.shown} ended with its connection to the state database, so nothing was "
                "committed. Try again."
            )
            raise HeadraceError("STATE_DATABASE_ERROR", message)

    def check_not_overtaken(self) -> None:
        """A writer that shares no lock with us may have cleared our files away, so nothing else can be trusted."""
        if not self.transaction.may_have_landed and self._attempt.is_overtaken:
            raise log.overtaken(self.transaction.version)

    def tidy(self) -> None:
        transaction, is_managed = self.transaction, bool(self.entry and self.entry.has_managed_folder)
        taken = paths_of((*transaction.added, *transaction.change_files) if transaction.has_landed else ())
        is_known = transaction.has_landed or not transaction.may_have_landed
        for lost in self._lost_attempts:
            lost.end((), is_alone=lambda: False)
        self._attempt.end(taken if is_known else None, is_alone=lambda: is_managed and self.lock.holds())
        if self.entry and is_managed and not self.is_listed:
            with suppress(HeadraceError, SQLAlchemyError):  # The write's own failure is the one to report.
                table_folders.sweep(self.context.home, self.context.catalog.database, self.entry)


@contextmanager
def writing(
    context: QueryContext,
    name: Name,
    *,
    may_create: bool = False,
    location: str | None = None,
    reshapes: bool = False,
    pipeline: str | None = None,
    changes_rows: bool = True,
) -> Iterator[TableWrite]:
    """Waits for other writers of the table, or of delta.`path`. `pipeline` is the id of the one that is writing.

    A write that `reshapes` the table could move data out from under its masks or filter, so it takes their owner.
    """
    with ExitStack() as stack:
        whole = name if is_path(name) else context.complete(name)
        if not is_path(name):
            stack.enter_context(locked(context.home, f"{Family.TABLE} {'.'.join(whole)}"))
        is_new = may_create and not is_path(name) and not context.catalog.find(Family.TABLE, whole)
        if is_new:
            table = _new_table(context, whole, location, pipeline)
        else:
            table = find_table(context, whole if may_create else name, "MODIFY")
            if location and local_path(context.home, location).resolve() != table.path.resolve():
                message = f"{table.shown} already exists, and not at {location}. Drop it first, or give no location."
                raise HeadraceError("DELTA_TABLE_LOCATION_MISMATCH", message)
            if reshapes and table.entry and has_policies(table.entry):
                access.require(context.identity, table.entry, "MANAGE")
            if changes_rows:
                _check_writer(table, pipeline)
        if table.entry is None:
            writable_path(context.home, table.shown)
            if context.catalog.is_dropped(table.path.resolve()):
                message = f"{table.shown} belongs to a dropped table, and will be deleted with it. Use UNDROP TABLE."
                raise HeadraceError("TABLE_OR_VIEW_NOT_FOUND", message, {"relationName": table.shown})
        lock = stack.enter_context(locked(context.home, f"path {table.path.resolve()}"))
        snapshot = find_snapshot(table.path) if may_create else table.latest()
        if snapshot and not is_new:  # Giving a name to another program's table changes nothing in it.
            snapshot.protocol.check_writable()
        check_tenant(context.home, context.catalog.database, claim=True)
        write = TableWrite(context, table, settled(snapshot), is_listed=not is_new)
        write.lock, write.may_retry = lock, pipeline is None
        write.is_guarded = pipeline is None and has_policies(table.entry)
        write.read_tables = stack.enter_context(watching_reads())
        if pipeline:
            _keep_first_defaults(write)
        elif not snapshot:
            write.take_default_properties()
        if is_new and table.entry and table.entry.has_managed_folder:
            table_folders.reserve(context.home, context.catalog.database, table.entry)
        stack.callback(write.tidy)
        try:
            yield write
        except (HeadraceError, OSError) as error:
            if getattr(error, "name", None) != "DELTA_CONCURRENT_WRITE":
                write.check_not_overtaken()
            raise


def _keep_first_defaults(write: TableWrite) -> None:
    if write.snapshot:
        defaults = json.loads(write.snapshot.definition.properties.get(_DEFAULTS, "{}"))
    else:
        defaults = default_properties(write.context.settings.all())
    if defaults:
        write.transaction.default_properties = {**stored_properties(defaults), _DEFAULTS: json.dumps(defaults)}


def _new_table(context: QueryContext, name: Name, location: str | None, pipeline: str | None) -> Table:
    context.catalog.check_new(Family.TABLE, name)
    access.require_create(context.identity, Family.TABLE, name)
    if location:
        access.require_path(context.identity, writable_path(context.home, location), "WRITE VOLUME")
        context.catalog.check_external(location)
    entry = Entry(
        family=Family.TABLE,
        name=name,
        kind=Kind.EXTERNAL if location else Kind.MANAGED,
        owner=context.identity.authority,
        location=location or table_folders.new_location(name),
        pipeline=pipeline,
    )
    return table_of(context, entry, "MODIFY")


def _check_writer(table: Table, pipeline: str | None) -> None:
    entry = table.entry
    if entry and entry.kind == Kind.MATERIALIZED_VIEW and pipeline is None:
        message = f"{table.shown} is a materialized view: only a refresh changes its rows."
        raise HeadraceError("MATERIALIZED_VIEW_OPERATION_NOT_ALLOWED", message)


def _partition_key(definition: Definition) -> Expression:
    """A folder name that differs between partitions, which the engines' own spellings of values do not always."""
    parts = []
    for name in definition.partition_by:
        value = e.column(name)
        text = e.cast(
            e.call("unix_micros", value) if definition.column(name).dataType == t.TimestampType() else value,
            t.StringType(),
        )
        parts.append(e.call("coalesce", e.call("md5", text), e.literal("null")))
    return e.call("md5", e.call("concat", *parts))
