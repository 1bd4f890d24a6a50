"""Stored and temporary views."""

from __future__ import annotations

from collections.abc import Callable

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation
from sqlglot import exp

from headrace.analyzer.volatility import is_moving
from headrace.errors import HeadraceError
from headrace.lake.catalog import already_exists
from headrace.lake.definition import check_distinct_names
from headrace.lake.entries import Entry, Family, Kind, Parameter
from headrace.plans import relations
from headrace.plans.dialect import to_sql
from headrace.plans.literals import value_sql
from headrace.plans.names import Name, lowered, quoted
from headrace.plans.statements.objects import CreateView
from headrace.plans.statements.specs import ColumnSpec
from headrace.plans.types import spark_type, type_sql
from headrace.query import access
from headrace.query.binding import bind
from headrace.query.binding.scopes import refers_to_cte
from headrace.query.binding.session_values import put
from headrace.query.binding.table_functions import check_options
from headrace.query.context import QueryContext
from headrace.query.execute import collect, schema_of
from headrace.query.temporaries import GLOBAL_TEMP, TemporaryView
from headrace.query.time_zones import zone_if_it_matters
from headrace.query.writing.specs import column_of
from headrace.session.statements.dispatch import run


@run.register
def _create_view(statement: CreateView, context: QueryContext) -> None:
    spec, modifiers = statement.spec, statement.modifiers
    if statement.query is None:
        schema = t.StructType([column_of(column) for column in spec.columns]) if spec.columns else None
        check_options(spec.options)
        rows = relations.source(spec.format or "", [], spec.options, schema)
    elif not modifiers.temporary:
        return _store(statement, statement.query, context)
    else:
        rows = relations.sql(_with_fixed_moments(statement.query, context))
        rows = relations.renamed(rows, [column.name for column in spec.columns]) if spec.columns else rows
    if statement.if_absent and lowered(statement.name) in context.temporary.views:
        return None
    return create_temporary_view(
        context, statement.name, rows, replace=modifiers.replace, is_global=modifiers.is_global
    )


def _with_fixed_moments(query: exp.Expr, context: QueryContext) -> exp.Expr:
    """A timestamp literal stays the instant that it is now, though the session's time zone changes."""
    query = query.copy()
    literals = [cast for cast in query.find_all(exp.Cast) if _is_timestamp_literal(cast)]
    if literals:
        instants = [exp.Anonymous(this="unix_micros", expressions=[literal.copy()]) for literal in literals]
        try:
            values = collect(relations.sql(exp.Select(expressions=instants)), context).columns
        except HeadraceError:  # It is for the query to fail, if a row ever needs that value.
            return query
        for literal, value in zip(literals, values, strict=True):
            instant = exp.Anonymous(this="timestamp_micros", expressions=[value_sql(value[0].as_py())])
            put(literal, instant, f"TIMESTAMP '{literal.name}'")
    return query


def _is_timestamp_literal(cast: exp.Cast) -> bool:
    is_zoned = cast.to.is_type("timestamp", "timestamptz", "timestampltz") and spark_type(cast.to) == t.TimestampType()
    return is_zoned and cast.this.is_string and not is_moving(cast.name)


def create_temporary_view(context: QueryContext, name: Name, rows: Relation, *, replace: bool, is_global: bool) -> None:
    if len(name) != 1:
        raise HeadraceError(
            "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", f"A temporary view has a one-part name: {quoted(name)}."
        )
    key = lowered((GLOBAL_TEMP, *name) if is_global else name)
    if key in context.temporary.views and not replace:
        message = f"The temporary view {quoted(name)} already exists."
        raise HeadraceError("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", message, {"relationName": quoted(name)})
    schema_of(bind(rows, context.within(key, context.namespace)), context)
    context.temporary.views[key] = TemporaryView(rows, context.namespace)


def with_query(
    context: QueryContext, view: Entry, query: exp.Expr, columns: list[ColumnSpec], schema_mode: str
) -> Entry:
    """The view defined by this query, which is checked as the view's owner would run it."""
    view = view.having(text=to_sql(query), namespace=context.namespace)
    for table in query.find_all(exp.Table):
        if lowered(part.name for part in table.parts) in context.temporary.views and not refers_to_cte(table):
            message = f"The stored view {view.dotted} cannot read the temporary view {table.name}."
            raise HeadraceError("INVALID_TEMP_OBJ_REFERENCE", message)
    schema = schema_of(relations.sql(query), context.as_owner_of(view))
    view = view.having(time_zone=zone_if_it_matters(relations.sql(query), context.as_owner_of(view)))
    if columns and len(columns) != len(schema):
        message = f"{len(columns)} columns are named, but the query has {len(schema)}."
        raise HeadraceError("CREATE_VIEW_COLUMN_ARITY_MISMATCH", message)
    named = [Parameter(name=c.name, comment=c.comment) for c in columns] or [Parameter(name=n) for n in schema.names]
    check_distinct_names(t.StructType([t.StructField(column.name, t.NullType()) for column in named]))
    if schema_mode != "TYPE EVOLUTION":
        named = [column.having(type=type_sql(field.dataType)) for column, field in zip(named, schema, strict=True)]
    evolves, view = schema_mode == "EVOLUTION", view.having(binds_schema=schema_mode == "BINDING")
    by_name = query.find(exp.Star) and len(set(lowered(schema.names))) == len(schema) and not evolves
    if evolves and columns:  # Names that are given stay, so only the types evolve.
        return with_query(context, view, query, columns, "TYPE EVOLUTION")
    return view.having(columns=() if evolves else tuple(named), query_columns=tuple(schema.names) if by_name else ())


def with_schema_mode(view: Entry, mode: str, schema: Callable[[], t.StructType]) -> Entry:
    """`schema` gives the view's columns as they are now, which it keeps where it has kept none so far."""
    if mode == "EVOLUTION":
        return view.having(columns=(), query_columns=(), binds_schema=False)
    if schema_mode_of(view).endswith("EVOLUTION"):
        fields = schema()
        named = view.columns or [Parameter(name=field.name) for field in fields]
        columns = (column.having(type=type_sql(field.dataType)) for column, field in zip(named, fields, strict=True))
        view = view.having(
            columns=tuple(columns), query_columns=view.query_columns if view.columns else tuple(fields.names)
        )
    if mode == "TYPE EVOLUTION":
        view = view.having(columns=tuple(column.having(type=None) for column in view.columns))
    return view.having(binds_schema=mode == "BINDING")


def schema_mode_of(view: Entry) -> str:
    if not any(column.type for column in view.columns):
        return "TYPE EVOLUTION" if view.columns else "EVOLUTION"
    return "BINDING" if view.binds_schema else "COMPENSATION"


def _store(statement: CreateView, query: exp.Expr, context: QueryContext) -> None:
    spec, name = statement.spec, context.complete(statement.name)
    if old := context.catalog.find(Family.TABLE, name):
        if statement.if_absent:
            return
        if not statement.modifiers.replace:
            raise already_exists(Family.TABLE, name)
        if old.kind != Kind.VIEW:
            raise HeadraceError("EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE", f"{old.dotted} is a table, not a view.")
        access.require(context.identity, old, "MANAGE")
    access.require_create(context.identity, Family.TABLE, name)
    view = Entry(family=Family.TABLE, name=name, kind=Kind.VIEW, owner=context.identity.authority)
    view = view.having(comment=spec.comment, properties=spec.properties)
    view = with_query(context, view, query, spec.columns, statement.schema_mode)
    if old:
        # As on Databricks, a replaced view loses its grants; ALTER VIEW ... AS keeps them.
        context.catalog.change(Family.TABLE, name, lambda _: view)
    else:
        context.catalog.add(view, if_absent=statement.if_absent)
