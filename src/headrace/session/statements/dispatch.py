"""The function with which each kind of statement registers its handler."""

from __future__ import annotations

from functools import singledispatch

from pyspark.sql.connect.proto import Relation

from headrace.errors import unsupported
from headrace.lake.entries import Entry, Family, Kind
from headrace.plans.names import Name
from headrace.plans.statements import Statement
from headrace.query.context import QueryContext

_FAMILIES = {"view": Family.TABLE, "materialized view": Family.TABLE}
_PARTS = {Family.CATALOG: 1, Family.SCHEMA: 2}


@singledispatch
def run(statement: Statement, context: QueryContext) -> Relation | None:
    """The result as local rows, if there is one."""
    raise unsupported(f"the statement {type(statement).__name__} outside a pipeline")


def whole_name(context: QueryContext, kind: str, name: Name) -> tuple[Family, Name]:
    """`kind` is a value of `OBJECT_KINDS`."""
    family = _FAMILIES.get(kind) or Family(kind)
    return family, context.complete(name, _PARTS.get(family, 3))


def entry_named(context: QueryContext, kind: str, name: Name) -> Entry:
    return context.catalog.get(*whole_name(context, kind, name), name)


def is_delta(entry: Entry) -> bool:
    return entry.family == Family.TABLE and entry.kind != Kind.VIEW and entry.format == "delta"
