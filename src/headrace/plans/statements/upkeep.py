"""Statements that look after a table's files and versions."""

from __future__ import annotations

from sqlglot import exp

from headrace.errors import unsupported
from headrace.plans.cursor import Cursor
from headrace.plans.names import Name
from headrace.plans.statements.base import Modifiers, Readers, Statement, read_paths, read_properties
from headrace.plans.statements.objects import CreateView
from headrace.plans.statements.specs import TableSpec


class Optimize(Statement, frozen=True):
    name: Name
    where: exp.Expr | None = None
    zorder_by: tuple[str, ...] = ()


class Vacuum(Statement, frozen=True):
    name: Name
    hours: float | None = None
    dry_run: bool = False


class Purge(Statement, frozen=True):
    name: Name
    where: exp.Expr | None = None


class Restore(Statement, frozen=True):
    name: Name
    version: int | None = None
    timestamp: exp.Expr | None = None


class Hint(Statement, frozen=True):
    """ANALYZE, REFRESH TABLE and CACHE TABLE of a table that must exist. They change no result."""

    name: Name | None


def _optimize(cursor: Cursor) -> Statement:
    name = cursor.name_or_path()
    cursor.accept("FULL")
    where = cursor.value() if cursor.accept("WHERE") else None
    if not cursor.accept("ZORDER BY"):
        return Optimize(name, where)
    return Optimize(name, where, read_paths(cursor) if cursor.at("(") else tuple(cursor.separated(cursor.word)))


def _vacuum(cursor: Cursor) -> Statement:
    name, hours = cursor.name_or_path(), None
    cursor.accept("FULL", "LITE")
    if cursor.accept("RETAIN"):
        hours = float(cursor.number())
        cursor.expect("HOURS")
    return Vacuum(name, hours, bool(cursor.accept("DRY RUN")))


def _restore(cursor: Cursor) -> Statement:
    cursor.accept("TABLE")
    name = cursor.name()
    cursor.accept("TO")
    if cursor.expect("VERSION AS OF", "TIMESTAMP AS OF") == "VERSION AS OF":
        return Restore(name, version=cursor.integer())
    return Restore(name, timestamp=cursor.value())


def _analyze(cursor: Cursor) -> Statement:
    name = cursor.name()
    cursor.expect("COMPUTE STATISTICS", "COMPUTE DELTA STATISTICS")
    if cursor.accept("NOSCAN", "FOR ALL COLUMNS", "FOR COLUMNS") == "FOR COLUMNS":
        cursor.separated(cursor.name)
    return Hint(name)


def _reorganise(cursor: Cursor) -> Statement:
    name = cursor.name()
    where = cursor.value() if cursor.accept("WHERE") else None
    if not cursor.accept("APPLY ( PURGE )"):
        raise unsupported("REORG TABLE other than APPLY (PURGE)")
    return Purge(name, where)


def _cache(cursor: Cursor) -> Statement:
    name = cursor.name()
    if cursor.accept("OPTIONS"):
        read_properties(cursor)
    if cursor.accept("AS") or cursor.at_query():
        return CreateView(name, TableSpec(), Modifiers(temporary=True), False, cursor.query())
    return Hint(name)


def _uncache(cursor: Cursor) -> Statement:
    if_exists, name = cursor.accept("IF EXISTS"), cursor.name()
    return Hint(None if if_exists else name)


READERS: Readers = {
    "OPTIMIZE": _optimize,
    "VACUUM": _vacuum,
    "RESTORE": _restore,
    "ANALYZE TABLE": _analyze,
    **dict.fromkeys(("CACHE TABLE", "CACHE LAZY TABLE"), _cache),
    "REORG TABLE": _reorganise,
    "UNCACHE TABLE": _uncache,
    "CLEAR CACHE": lambda _: Hint(None),
}
