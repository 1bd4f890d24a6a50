"""Resolving: each read of a bound plan becomes data that the engine can reach, at one version per table."""

from __future__ import annotations

from dataclasses import dataclass, field

from pyspark.sql.connect.proto import Relation
from pyspark.sql.types import StructType

from headrace.errors import HeadraceError, unsupported
from headrace.lake.entries import Entry, Family, Kind
from headrace.lake.snapshot import Snapshot
from headrace.lake.system_tables import SCHEMA
from headrace.plans import relations, walk
from headrace.plans.cloud_tables import cloud_table_error
from headrace.plans.names import split_name
from headrace.query import access, marks, versions
from headrace.query.analysis import Analysis
from headrace.query.binding import bind
from headrace.query.binding.table_functions import EVENT_LOG, HISTORY, QUARANTINE, READ_FILES
from headrace.query.context import QueryContext, Substitute
from headrace.query.file_reads import paths_of, read_files
from headrace.query.history import history_rows
from headrace.query.options import Options
from headrace.query.pipeline_reads import read_of_pipeline
from headrace.query.policies import guarded, has_past_policies
from headrace.query.scans import no_rows
from headrace.query.stored_queries import stored_query, with_stored_types
from headrace.query.table_files import rows_with_metadata
from headrace.query.table_reads import table_read
from headrace.query.tables import FILE_FORMATS, Table, find_table, path_name, table_of
from headrace.storage.paths import AnyPath


@dataclass
class Resolver:
    """One action's view of the data."""

    #: Asked about each read before the context's own substitutes are.
    substitute: Substitute | None = None
    #: Only the result's schema is wanted, so nothing is read and a stream counts as a table.
    shape_only: bool = False
    #: The latest version of each table when it was first met. Fill it beforehand to choose.
    snapshots: dict[AnyPath, Snapshot] = field(default_factory=dict)
    #: The rows of each read of plain files, by its reader and the read, so that both sides of a self-join agree.
    file_rows: dict[tuple[str | None, bytes], Relation] = field(default_factory=dict)
    #: The versions that were read, which thus need not be opened again when their files are chosen.
    _held: list[Snapshot] = field(default_factory=list)

    def resolve(self, bound: Relation, context: QueryContext) -> Relation:
        relation = walk.copy(bound)
        pending = [relation]
        while pending:
            node = pending.pop()
            if marks.is_resolved(node):
                continue
            if node.HasField("read"):
                with marks.located(node):
                    walk.replace(node, marks.resolved(self._read(node, context)))
            else:
                pending.extend(walk.inputs(node))
        return relation

    def _read(self, node: Relation, context: QueryContext) -> Relation:
        name = split_name(node.read.named_table.unparsed_identifier)
        context = context.with_authority(marks.authority_of(node, context.identity.authority))
        entry = context.catalog.find(Family.TABLE, name) if name[-1] else None
        if entry:
            access.require(context.identity, entry, "SELECT")
        if not self.shape_only:
            _measure(node, entry, context)
        for substitute in filter(None, (self.substitute, *context.substitutes)):
            if (standing_in := substitute(node)) is not None:
                rows = self.resolve(standing_in, context)
                break
        else:
            if node.read.is_streaming and not self.shape_only:
                message = "Queries with streaming sources must be executed with writeStream.start(), or in a pipeline."
                raise HeadraceError("STREAMING_QUERY_AS_BATCH", message)
            rows = self._named(node, entry, context) if name[-1] else self._source(node, context)
        if has_past_policies(entry) and not (options := Options(node.read.named_table.options)).flag(HISTORY):
            rows = guarded(rows, self._columns(rows, context), entry, context, is_past=_is_past(options))
            rows = self.resolve(rows, context)
        return relations.alias(rows, name[-1]) if name[-1] else walk.copy(rows)

    def _named(self, node: Relation, entry: Entry | None, context: QueryContext) -> Relation:
        table = node.read.named_table
        written = split_name(table.options.get(marks.WRITTEN_NAME, table.unparsed_identifier))
        if not entry and (refusal := cloud_table_error(split_name(table.unparsed_identifier))):
            raise refusal
        entry = entry or context.catalog.get(Family.TABLE, split_name(table.unparsed_identifier), written)
        options = Options(table.options)
        if _is_past(options) or (entry.kind != Kind.VIEW and entry.format == "delta"):
            return self._delta(table_of(context, entry, "SELECT"), options, node, context)
        if entry.name[:2] == SCHEMA:
            from headrace.query.system_tables import read_system_table

            return read_system_table(context, entry.name[2], shape_only=self.shape_only)
        if not self.shape_only:
            context.check_time_zone(entry)
        owner = context.as_owner_of(entry)
        rows = self.resolve(bind(stored_query(entry), owner), owner)
        if entry.kind != Kind.VIEW:
            return rows
        return self._of_view(with_stored_types(entry, rows, lambda: self._schema(entry, rows, owner)), entry, context)

    def _schema(self, view: Entry, rows: Relation, owner: QueryContext) -> StructType:
        """Of a view's resolved rows."""
        return Analysis(owner, schema_only=self.shape_only).schema(rows)

    def _of_view(self, rows: Relation, view: Entry, context: QueryContext) -> Relation:
        """A view's reader computes nothing on what the view leaves out, and no error of the view's own quotes it."""
        context.engine.withholds_values |= not access.manages(context.identity.own, view)
        return relations.barrier(rows)

    def _columns(self, rows: Relation, context: QueryContext) -> list[str]:
        return Analysis(context, schema_only=True).schema(rows).names

    def _source(self, node: Relation, context: QueryContext) -> Relation:
        source = node.read.data_source
        if (rows := context.hooks.read_source(context, node.read, self.shape_only)) is not None:
            return rows
        source_format = source.format.lower() or "delta"
        if source_format in (*FILE_FORMATS, READ_FILES, "cloudfiles"):
            key = (context.identity.authority, node.read.SerializeToString(deterministic=True))
            if key not in self.file_rows:
                self.file_rows[key] = read_files(context, node.read, shape_only=self.shape_only)
            return self.file_rows[key]
        if source_format in (EVENT_LOG, QUARANTINE):
            return read_of_pipeline(context, source, shape_only=self.shape_only)
        if source_format in context.registered.data_sources:
            return walk.copy(node)
        if source_format != "delta":
            raise unsupported(f"reading the format '{source.format}'")
        if len(paths := paths_of(source)) != 1:
            raise HeadraceError("DELTA_MULTIPLE_LOAD_PATHS", "A Delta table is loaded from exactly one path.")
        if source.schema:
            raise HeadraceError("DELTA_UNSUPPORTED_SCHEMA_DURING_READ", "A Delta table is read with its own schema.")
        return self._delta(find_table(context, path_name(paths[0]), "SELECT"), Options(source.options), node, context)

    def _delta(self, table: Table, options: Options, node: Relation, context: QueryContext) -> Relation:
        if table.path not in self.snapshots:
            self.snapshots[table.path] = table.latest()
        latest = self.snapshots[table.path]
        if options.flag(HISTORY):
            return history_rows(context, table, latest)
        if options.flag("readChangeFeed") or options.flag("readChangeData"):
            if node.read.is_streaming:
                return versions.changed_rows(context, latest, [])
            return versions.change_feed(context, latest, options)
        snapshot = versions.chosen_version(context, latest, options)
        definition, with_metadata = snapshot.definition, options.flag(marks.WITH_METADATA)
        if not self.shape_only:
            self._held.append(snapshot)
            return table_read(context.engine, snapshot, with_metadata=with_metadata)
        if with_metadata:
            return rows_with_metadata(context.engine, snapshot.path, definition, ())
        return no_rows(definition.schema)


def _is_past(options: Options) -> bool:
    return any(map(options.text, ("versionAsOf", "timestampAsOf", "readChangeFeed", "readChangeData", HISTORY)))


def _measure(node: Relation, entry: Entry | None, context: QueryContext) -> None:
    """A view counts as the tables that it reads."""
    source = node.read.data_source
    if entry and entry.kind != Kind.VIEW:
        context.meter.read(entry.dotted)
    elif source.format.lower() in ("", "delta"):
        for path in paths_of(source):
            context.meter.read(path_name(path)[1])
    else:
        context.meter.read_files(paths_of(source))
