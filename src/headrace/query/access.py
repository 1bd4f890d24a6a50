"""Who may do what. Every route to a stored object or a path asks here."""

from __future__ import annotations

from pathlib import Path

from headrace.errors import HeadraceError
from headrace.lake.entries import Entry, Family
from headrace.lake.volumes import shown_path
from headrace.plans.names import Name
from headrace.query.context import QueryContext


def require(context: QueryContext, entry: Entry, privilege: str) -> None:
    """`privilege` is spelled as in GRANT. MANAGE stands for what only an owner may do."""
    if not holds(context, entry, privilege):
        raise _denied(context, privilege, f"{entry.family} '{entry.dotted}'")


def require_create(context: QueryContext, family: Family, name: Name) -> None:
    if family == Family.CATALOG:
        if context.authority is not None:
            raise _denied(context, "CREATE CATALOG", "the metastore")
        return
    parent = context.catalog.get(Family.CATALOG if family == Family.SCHEMA else Family.SCHEMA, name[:-1])
    require(context, parent, f"CREATE {family.upper()}")


def require_path(context: QueryContext, path: Path, privilege: str) -> None:
    """`privilege` is READ VOLUME or WRITE VOLUME."""
    if context.authority is not None:
        raise _denied(context, privilege, f"the path {shown_path(context.home, path)}")


def is_visible(context: QueryContext, entry: Entry) -> bool:
    """Whether listings show the object and it can be described."""
    return holds(context, entry, "BROWSE")


def holds(context: QueryContext, entry: Entry, privilege: str) -> bool:
    return context.authority is None or context.authority == entry.owner


def _denied(context: QueryContext, privilege: str, subject: str) -> HeadraceError:
    message = f"Insufficient privileges: {context.authority} does not have {privilege} on {subject}."
    return HeadraceError("INSUFFICIENT_PERMISSIONS", message)
