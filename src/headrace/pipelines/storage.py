"""A pipeline's tables in the catalog: whose they are, setting them up, emptying them and leaving them behind."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from msgspec import structs
from sqlglot import exp

from headrace.errors import HeadraceError
from headrace.home import Home
from headrace.lake import dropped_tables, log, quarantine
from headrace.lake.attempts import may_yet_land
from headrace.lake.definition import Definition
from headrace.lake.entries import Entry, Family, Kind, Parameter
from headrace.lake.snapshot import Snapshot, find_snapshot
from headrace.pipelines.declarations import Role, without_live
from headrace.pipelines.definitions import continued
from headrace.pipelines.graph import Node, folder_name
from headrace.pipelines.queries import PRIVATE_CATALOG
from headrace.plans.dialect import to_sql
from headrace.plans.names import Name, split_name
from headrace.project.pipeline import Pipeline
from headrace.query import access
from headrace.query.binding.table_functions import EVENT_LOG
from headrace.query.context import QueryContext
from headrace.query.writing.specs import entry_with, with_policies_in
from headrace.query.writing.table_policies import check_no_mask_slips, with_declared
from headrace.query.writing.table_write import TableWrite, writing
from headrace.storage.operations import entries, remove_tree
from headrace.storage.paths import AnyPath
from headrace.streams import reset

#: The marker whose number changes with each full refresh.
GENERATION = "headrace.generation"
#: In a table's folder, while a full refresh runs.
DRAFT = "_draft"


def checkpoints_of(home: Home, pipeline: str, name: Name, snapshot: Snapshot | None, generation: int = 0) -> AnyPath:
    """A table that is dropped or fully refreshed has, by that very commit, others. A sink has no snapshot."""
    folder = f"{snapshot.id}-{generation or snapshot.marker(GENERATION) or 0}" if snapshot else "none"
    return home.checkpoints / "pipelines" / pipeline / folder_name(name) / folder


def check_ownership(entry: Entry | None, role: Role, pipeline: str) -> None:
    if entry is None:
        return
    if entry.pipeline is None:
        message = f"{entry.dotted} exists, and no pipeline made it. Drop it, or choose another name."
        raise HeadraceError("TABLE_OR_VIEW_ALREADY_EXISTS", message)
    if entry.pipeline != pipeline:
        message = f"{entry.dotted} belongs to another pipeline ({entry.pipeline}). Drop it, or choose another name."
        raise HeadraceError("TABLE_OWNED_BY_ANOTHER_PIPELINE", message)
    if role != Role.TABLE and entry.kind.value != role.value:
        message = f"{entry.dotted} is a {Role(entry.kind).words}, and cannot become a {role.words}. Drop it first."
        raise HeadraceError("CANNOT_CHANGE_DATASET_TYPE", message)


def described(context: QueryContext, node: Node, pipeline: str, entry: Entry, definition: Definition) -> Entry:
    """What ALTER has set stays. Like any replaced table, a standalone one also keeps what it no longer declares."""
    entry, spec = entry.having(kind=Kind(node.role), pipeline=pipeline), node.dataset.spec
    if statement := node.dataset.statement:
        entry = entry.having(text=statement, namespace=context.namespace)
    declaring = with_policies_in(context, entry.having(row_filter=None, masks={}), spec, definition)
    entry = with_declared(entry, declaring, lifts=not statement)
    if node.snapshot:
        check_no_mask_slips(entry, node.snapshot.definition, definition)
    columns = [structs.replace(column, mask=None) for column in spec.columns]
    return entry_with(context, entry, structs.replace(spec, columns=columns, row_filter=None), definition)


def make_schema(context: QueryContext, node: Node) -> None:
    """A pipeline makes the schemas that it writes to. Of catalogs, it makes only that of private tables."""
    if node.entry is None and not context.catalog.find(Family.SCHEMA, node.stored_name[:2]):
        context.catalog.ensure(node.stored_name[:2])


def set_up(context: QueryContext, node: Node, pipeline: str) -> None:
    """Makes a streaming table as it is declared, in at most one commit. It keeps its rows."""
    wanted, old = node.definition, node.snapshot
    assert wanted is not None
    # A commit in doubt may need what is cleared away here. Writing settles it first.
    if old and node.entry and not may_yet_land(old.path, old.version + 1):
        quarantine.sweep(old)
        is_same = old.definition == wanted and described(context, node, pipeline, node.entry, wanted) == node.entry
        if is_same and not any(_leftovers(context, node, old.path)):
            return
    make_schema(context, node)
    with writing(context, node.stored_name, may_create=True, pipeline=pipeline) as write:
        write.transaction.define(continued(write.definition, wanted) if write.snapshot else wanted)
        commit_described(write, node, pipeline, "SET UP TABLE" if write.snapshot else "CREATE TABLE")


def commit_described(write: TableWrite, node: Node, pipeline: str, operation: str) -> None:
    """Commits a streaming table's definition, and brings the catalog and the node in line with it."""
    context, definition, was_listed = write.context, write.definition, write.is_listed
    assert write.entry is not None
    check_ownership(write.entry if was_listed else None, node.role, pipeline)
    write.describe(lambda entry: described(context, node, pipeline, entry, definition))
    write.commit(operation)
    node.entry, node.snapshot, node.is_reset = write.entry, write.table.latest(), False
    node.definition = node.snapshot.definition
    node.checkpoints = checkpoints_of(context.home, pipeline, node.name, node.snapshot)
    _discard_leftovers(node, write)


def reset_sink(node: Node) -> None:
    """Its flows start over. What they have written stays."""
    reset(node.checkpoints)
    node.is_reset = False


def publish_view(context: QueryContext, node: Node, pipeline: str) -> None:
    flow, spec = node.flows[0].flow, node.dataset.spec
    assert isinstance(flow.query, exp.Expr)
    query = flow.query.copy()
    for named in query.find_all(exp.Table, exp.Column):
        if not named.text("catalog") and not without_live((named.text("db"), ""))[0]:
            named.set("db", None)
    view = node.entry or Entry(family=Family.TABLE, name=node.name, kind=Kind.VIEW, owner=context.identity.authority)
    columns = tuple(Parameter(name=column.name, comment=column.comment) for column in spec.columns)
    view = view.having(text=to_sql(query), namespace=flow.namespace, columns=columns, pipeline=pipeline)
    view = view.having(comment=spec.comment, properties=spec.properties)
    if node.entry is None:
        make_schema(context, node)
        access.require_create(context.identity, Family.TABLE, node.name)
        context.catalog.add(view)
    elif view != node.entry:
        parts = {part: getattr(view, part) for part in ("text", "namespace", "columns", "comment", "properties")}
        context.catalog.change(Family.TABLE, node.name, lambda stored: stored.having(**parts))
    node.entry = view


def event_log_view(context: QueryContext, pipeline: Pipeline) -> Entry | None:
    """The view under which the pipeline's settings publish its event log."""
    if not pipeline.event_log:
        return None
    name = context.complete(split_name(pipeline.event_log))
    check_ownership(context.catalog.find(Family.TABLE, name), Role.VIEW, pipeline.id)
    source = exp.Table(this=exp.Anonymous(this=EVENT_LOG, expressions=[exp.Literal.string(pipeline.id)]))
    view = Entry(family=Family.TABLE, name=name, kind=Kind.VIEW, owner=context.identity.authority, pipeline=pipeline.id)
    return view.having(text=to_sql(exp.select("*").from_(source)), namespace=name[:2])


def retire(context: QueryContext, pipeline: str, declared: Iterable[Name], *, drop: bool) -> list[Entry]:
    """Gives the tables that the sources no longer declare. They stay readable unless `drop`, or private."""
    names = set(declared)
    inactive = [entry for entry in context.catalog.owned_by(pipeline) if entry.name not in names]
    for entry in inactive:
        if drop or entry.name[0] == PRIVATE_CATALOG:
            context.catalog.drop(entry)
    return [entry for entry in inactive if entry.name[0] != PRIVATE_CATALOG]


def remove_drafts(drafts: Iterable[AnyPath]) -> None:
    """Each log goes first, so that a full refresh that still runs elsewhere cannot commit a part of its draft."""
    for draft in drafts:
        remove_tree(log.log_folder(draft))
        remove_tree(draft)


def _leftovers(context: QueryContext, node: Node, table: AnyPath) -> tuple[list[AnyPath], list[AnyPath]]:
    """The checkpoints and drafts of a table that was dropped for good, and of full refreshes, finished or not."""
    checkpoints = [folder for folder in entries(node.checkpoints.parent) if folder != node.checkpoints]
    for dropped in dropped_tables.recoverable(context.catalog.database, node.stored_name) if checkpoints else ():
        with suppress(HeadraceError):  # It may have been dropped because its log is damaged.
            if dropped.entry.pipeline and (snapshot := find_snapshot(context.catalog.folder(dropped.entry))):
                checkpoints = [folder for folder in checkpoints if not folder.name.startswith(snapshot.id)]
    return checkpoints, entries(table / DRAFT)


def _discard_leftovers(node: Node, write: TableWrite) -> None:
    """A checkpoint is of no more use once its draft is gone and no other writer can have committed that draft."""
    checkpoints, drafts = _leftovers(write.context, node, write.table.path)
    if drafts and write.lock.holds():
        remove_drafts(drafts)
        with suppress(OSError):
            (write.table.path / DRAFT).rmdir()
    if checkpoints and write.lock.holds():
        for folder in checkpoints:
            remove_tree(folder)
