"""CREATE, DROP and USE."""

from __future__ import annotations

from dataclasses import replace

from msgspec import structs
from pyspark.sql.connect.proto import Relation
from sqlglot import exp

from headrace.errors import HeadraceError, unsupported
from headrace.lake.definition import Definition
from headrace.lake.entries import Entry, Family
from headrace.lake.features import stored_properties
from headrace.lake.snapshot import Snapshot
from headrace.plans import relations
from headrace.plans.cursor import table_node
from headrace.plans.names import lowered, quoted
from headrace.plans.statements.objects import CreateContainer, CreateTable, Drop, Use
from headrace.query import access, versions
from headrace.query.binding import Markers
from headrace.query.context import QueryContext
from headrace.query.options import Options
from headrace.query.policies import has_past_policies, is_hidden_from_caller
from headrace.query.table_reads import table_read
from headrace.query.tables import find_table, is_path
from headrace.query.writing.create import Creation, create_table, register_files
from headrace.session.statements.dispatch import check_kind, entry_named, run, whole_name
from headrace.session.statements.writes import inserted


@run.register
def _create_container(statement: CreateContainer, context: QueryContext) -> None:
    family, name = whole_name(context, statement.kind, statement.name)
    if statement.if_absent and context.catalog.find(family, name):
        return
    access.require_create(context.identity, family, name)
    details = {"comment": statement.comment, "location": statement.location, "properties": statement.properties}
    entry = Entry(family=family, name=name, owner=context.identity.authority, recovery_hours=statement.recovery_hours)
    context.catalog.add(entry.having(**details), if_absent=statement.if_absent)


@run.register
def _create_table(statement: CreateTable, context: QueryContext) -> Relation | None:
    spec = statement.spec
    creation = Creation(spec, statement.replace, statement.if_absent, statement.must_exist)
    if spec.format not in (None, "delta"):
        if statement.query or statement.replace:
            raise unsupported(f"CREATE TABLE USING {spec.format} with a query or OR REPLACE", "Use a Delta table.")
        register_files(context, statement.name, creation)
        return None
    options = dict(spec.options)
    location = spec.location or options.pop("path", None)
    located = structs.replace(spec, location=location, properties={**options, **spec.properties})
    creation = replace(creation, spec=located)
    rows = relations.sql(statement.query) if statement.query else None
    if model := statement.clone or (statement.like and table_node(statement.like)):
        entry, snapshot = _model_of(model, context)
        definition = _copied_definition(snapshot.definition, creation)
        creation = replace(creation, define=lambda: definition, operation="CLONE" if statement.clone else None)
        rows = relations.sql(exp.select("*").from_(model)) if statement.clone else None
        # Files at a path have no policies, and whoever owns the clone can lift them.
        is_managed = not location and not is_path(statement.name)
        if rows and is_managed and has_past_policies(entry) and not is_hidden_from_caller(entry, context):
            rows, creation = table_read(context.engine, snapshot), replace(creation, policies_of=entry)
    written = create_table(context, statement.name, creation, rows)
    return inserted(written) if statement.clone else None


def _model_of(model: exp.Expr, context: QueryContext) -> tuple[Entry | None, Snapshot]:
    assert isinstance(model, exp.Table)
    table = find_table(context, tuple(part.name for part in model.parts), "SELECT")
    options = {}
    if version := model.args.get("version"):
        options[f"{version.name}AsOf"] = Markers(context).text_of(version.expression)
    return table.entry, versions.chosen_version(context, table.latest(), Options(options))


def _copied_definition(definition: Definition, creation: Creation) -> Definition:
    ours = dict.fromkeys(key for key in definition.properties if key.startswith("headrace.") and ".delta." not in key)
    spec = creation.spec
    if spec.columns or spec.constraints or spec.partition_by or spec.cluster_by:
        raise unsupported("columns, constraints, PARTITIONED BY or CLUSTER BY together with LIKE or CLONE")
    definition = replace(definition, comment=spec.comment or definition.comment)
    return definition.with_properties({**ours, **stored_properties(spec.properties)})


@run.register
def _drop(statement: Drop, context: QueryContext) -> None:
    if statement.kind in ("view", "table") and lowered(statement.name) in context.temporary.views:
        del context.temporary.views[lowered(statement.name)]
        return
    if statement.kind == "function" and lowered(statement.name) in context.temporary.functions:
        del context.temporary.functions[lowered(statement.name)]
        return
    if statement.temporary:
        if statement.if_exists:
            return
        condition = "ROUTINE_NOT_FOUND" if statement.kind == "function" else "TABLE_OR_VIEW_NOT_FOUND"
        raise HeadraceError(condition, f"There is no temporary {statement.kind} {quoted(statement.name)}.")
    if statement.if_exists and not context.catalog.find(*whole_name(context, statement.kind, statement.name)):
        return
    entry = entry_named(context, statement.kind, statement.name)
    access.require(context.identity, entry, "MANAGE")
    check_kind(entry, "DROP", statement.kind)
    if not statement.cascade and _holds_anything(entry, context):
        message = f"The {entry.family} {quoted(entry.name)} is not empty. To drop all that it holds too, add CASCADE."
        raise HeadraceError(f"{entry.family.upper()}_NOT_EMPTY", message)
    context.catalog.drop(entry, purge=statement.purge)


def _holds_anything(entry: Entry, context: QueryContext) -> bool:
    """A catalog's own empty `default` schema does not count."""
    contents = context.catalog.contents(entry)
    return any(c.family != Family.SCHEMA or c.name[1] != "default" or _holds_anything(c, context) for c in contents)


@run.register
def _use(statement: Use, context: QueryContext) -> None:
    kind, name = statement.kind, statement.name
    is_schema = context.catalog.find(*whole_name(context, kind, name))
    if kind == "schema" and len(name) == 1 and not is_schema and context.catalog.find(Family.CATALOG, name):
        kind = "catalog"
    entry = entry_named(context, kind, name)
    access.require(context.identity, entry, f"USE {kind.upper()}")
    context.namespace = (*entry.name, "default")[:2]
