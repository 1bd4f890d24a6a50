"""Statements that create, drop and choose catalog objects."""

from __future__ import annotations

from functools import partial

from msgspec import field
from sqlglot import exp

from headrace.errors import HeadraceError, unsupported
from headrace.plans.cursor import Cursor
from headrace.plans.names import Name, split_name
from headrace.plans.statements.base import (
    CreateReaders,
    Modifiers,
    Readers,
    Statement,
    choose,
    read_properties,
)
from headrace.plans.statements.specs import ExpectationSpec, TableSpec, read_clause, read_table_spec

#: How statements spell each kind of object.
OBJECT_KINDS = {
    "CATALOG": "catalog",
    "SCHEMA": "schema",
    "DATABASE": "schema",
    "NAMESPACE": "schema",
    "TABLE": "table",
    "STREAMING TABLE": "table",
    "VIEW": "view",
    "MATERIALIZED VIEW": "materialized view",
    "VOLUME": "volume",
    "FUNCTION": "function",
}
_HOURS = {"HOUR": 1, "HOURS": 1, "DAY": 24, "DAYS": 24, "WEEK": 168, "WEEKS": 168}
_CONTAINER_CLAUSES = ("COMMENT", "MANAGED LOCATION", "LOCATION", "WITH DBPROPERTIES", "WITH PROPERTIES")
SCHEMA_MODES = ("BINDING", "COMPENSATION", "TYPE EVOLUTION", "EVOLUTION")


class CreateContainer(Statement, frozen=True):
    """A catalog, schema or volume."""

    kind: str
    name: Name
    if_absent: bool
    comment: str | None = None
    location: str | None = None
    properties: dict[str, str] = field(default_factory=dict)
    recovery_hours: int | None = None


class CreateTable(Statement, frozen=True):
    name: Name
    spec: TableSpec
    replace: bool = False
    if_absent: bool = False
    #: REPLACE TABLE
    must_exist: bool = False
    query: exp.Expr | None = None
    like: Name | None = None
    #: A table, perhaps at a version.
    clone: exp.Expr | None = None


class CreateView(Statement, frozen=True):
    """Without a query, `spec` names a format and its options."""

    name: Name
    spec: TableSpec
    modifiers: Modifiers
    if_absent: bool
    query: exp.Expr | None
    #: What follows WITH SCHEMA: how the view takes a change in its query's columns.
    schema_mode: str = "COMPENSATION"


class Drop(Statement, frozen=True):
    kind: str
    name: Name
    if_exists: bool
    cascade: bool = False
    temporary: bool = False
    #: No table that goes with it is kept for UNDROP.
    purge: bool = False


class Use(Statement, frozen=True):
    kind: str
    name: Name


def read_object_kind(cursor: Cursor) -> str:
    return choose(cursor, OBJECT_KINDS) or cursor.fail("expected CATALOG, SCHEMA, TABLE, VIEW, VOLUME or FUNCTION")


def read_recovery_hours(cursor: Cursor, kind: str) -> int:
    """The period of RETAIN DROPPED, within Databricks' bounds."""
    if kind not in ("catalog", "schema"):
        cursor.fail("only a catalog or a schema has RETAIN DROPPED")
    hours = cursor.integer() * _HOURS[cursor.expect(*_HOURS)]
    if hours and not 7 * 24 <= hours <= 30 * 24:
        raise HeadraceError("INVALID_PARAMETER_VALUE", "RETAIN DROPPED takes 0 HOURS, or 7 to 30 DAYS.")
    return hours


def _create_container(kind: str, cursor: Cursor, modifiers: Modifiers) -> Statement:
    if modifiers != Modifiers():
        cursor.fail(f"a {kind} cannot be replaced or temporary")
    if_absent, name = bool(cursor.accept("IF NOT EXISTS")), cursor.name()
    spec, recovery_hours = TableSpec(), None
    while clause := cursor.accept("RETAIN DROPPED FOR", *_CONTAINER_CLAUSES):
        if clause == "RETAIN DROPPED FOR":
            recovery_hours = read_recovery_hours(cursor, kind)
        elif clause == "COMMENT":
            spec.comment = cursor.text()
        elif clause.endswith("LOCATION"):
            spec.location = cursor.text()
        else:
            spec.properties = read_properties(cursor)
    if refused := cursor.accept("USING SHARE", "USING CONNECTION", "DEFAULT COLLATION"):
        raise unsupported(f"CREATE {kind.upper()} with {refused}")
    if kind == "volume" and spec.location:
        raise unsupported("external volumes", "Mount a folder as the volume in headrace.yml.")
    return CreateContainer(kind, name, if_absent, spec.comment, spec.location, spec.properties, recovery_hours)


def _create_table(cursor: Cursor, modifiers: Modifiers, *, must_exist: bool = False) -> Statement:
    if modifiers.temporary:
        raise unsupported("temporary tables", "Use a temporary view.")
    if_absent, name = bool(cursor.accept("IF NOT EXISTS")), cursor.name()
    if if_absent and modifiers.replace:
        cursor.fail("OR REPLACE and IF NOT EXISTS exclude each other")
    like = cursor.name() if cursor.accept("LIKE") else None
    clone = cursor.target() if cursor.accept("DEEP CLONE", "SHALLOW CLONE", "CLONE") else None
    spec = read_table_spec(cursor)
    if any(isinstance(constraint, ExpectationSpec) for constraint in spec.constraints):
        cursor.fail("expectations belong to a pipeline's streaming tables and materialized views")
    query = cursor.query() if cursor.accept("AS") or cursor.at_query() else None
    if untyped := [column.name for column in spec.columns if not column.type and query is None]:
        cursor.fail(f"the column {untyped[0]} needs a type")
    return CreateTable(name, spec, modifiers.replace, if_absent, must_exist, query, like, clone)


def _create_view(cursor: Cursor, modifiers: Modifiers) -> Statement:
    if_absent, name = bool(cursor.accept("IF NOT EXISTS")), cursor.name()
    spec, schema_mode = read_table_spec(cursor), "COMPENSATION"
    while clause := cursor.accept(*(f"WITH SCHEMA {mode}" for mode in SCHEMA_MODES)):
        schema_mode = clause.removeprefix("WITH SCHEMA ")
        while read_clause(cursor, spec):
            pass
    if cursor.at("WITH METRICS"):
        raise unsupported("metric views")
    if spec.constraints or spec.partition_by or spec.row_filter or any(column.mask for column in spec.columns):
        cursor.fail("a view has no constraints, partitions, row filter or masks")
    if spec.format and modifiers.temporary:
        return CreateView(name, spec, modifiers, if_absent, None)
    cursor.expect("AS")
    return CreateView(name, spec, modifiers, if_absent, cursor.query(), schema_mode)


def _drop(cursor: Cursor) -> Statement:
    temporary = bool(cursor.accept("TEMPORARY", "TEMP"))
    kind, if_exists, name = read_object_kind(cursor), bool(cursor.accept("IF EXISTS")), cursor.name()
    cascade = cursor.accept("CASCADE", "RESTRICT") == "CASCADE"
    return Drop(kind, name, if_exists, cascade, temporary, bool(cursor.accept("PURGE")))


def _use(kind: str, cursor: Cursor) -> Statement:
    return Use(kind, split_name(cursor.text()) if cursor.at_text() else cursor.name())


CREATE_READERS: CreateReaders = {
    **{
        word: partial(_create_container, kind)
        for word, kind in OBJECT_KINDS.items()
        if kind in ("catalog", "schema", "volume")
    },
    "TABLE": _create_table,
    "VIEW": _create_view,
}
READERS: Readers = {
    "REPLACE TABLE": partial(_create_table, modifiers=Modifiers(replace=True), must_exist=True),
    "DROP": _drop,
    **dict.fromkeys(("USE CATALOG", "SET CATALOG"), partial(_use, "catalog")),
    **dict.fromkeys(("USE", "USE SCHEMA", "USE DATABASE", "USE NAMESPACE"), partial(_use, "schema")),
}
