"""What the catalog knows of one object."""

from __future__ import annotations

import time
from enum import StrEnum
from typing import Any, Self

import msgspec

from headrace.plans.names import Name


class Family(StrEnum):
    """Objects of one family and parent share a space of names."""

    CATALOG = "catalog"
    SCHEMA = "schema"
    TABLE = "table"
    VOLUME = "volume"
    FUNCTION = "function"


class Kind(StrEnum):
    """Unity Catalog's table types."""

    MANAGED = "MANAGED"
    EXTERNAL = "EXTERNAL"
    VIEW = "VIEW"
    MATERIALIZED_VIEW = "MATERIALIZED_VIEW"
    STREAMING_TABLE = "STREAMING_TABLE"


class Stored(msgspec.Struct, frozen=True, omit_defaults=True):
    """Kept as JSON in the state database, so a new field needs a default."""

    @classmethod
    def from_json(cls, stored: object) -> Self:
        """Raises `msgspec.ValidationError` if it is of another form."""
        return msgspec.convert(stored, cls)

    def as_json(self) -> Any:
        return msgspec.to_builtins(self)

    def having(self, **changes: object) -> Self:
        return msgspec.structs.replace(self, **changes)


class Policy(Stored, frozen=True):
    """A row filter or column mask: a function and its arguments, as SQL expressions."""

    function: Name
    arguments: tuple[str, ...] = ()
    #: The masked column's type.
    type: str | None = None


class Key(Stored, frozen=True):
    """An informational primary key, or a foreign key when it has a `parent`."""

    name: str
    columns: tuple[str, ...]
    parent: Name | None = None
    parent_columns: tuple[str, ...] = ()


class Parameter(Stored, frozen=True):
    """A function's parameter, or a column of a view or of a table function's result."""

    name: str
    type: str | None = None
    default: str | None = None
    comment: str | None = None


class Entry(Stored, frozen=True):
    family: Family
    #: In lower case.
    name: Name
    kind: Kind = Kind.MANAGED
    #: None stands for the local user.
    owner: str | None = None
    created: float = msgspec.field(default_factory=time.time)
    #: A Delta table keeps its comment and properties in its log instead.
    comment: str | None = None
    properties: dict[str, str] = {}
    #: Relative to the home for a managed table, otherwise as the user spelled it.
    location: str | None = None
    #: Anything but `delta` is a read-only table over files, read with `properties` as options.
    format: str = "delta"
    #: The SQL of a view or function, and the catalog and schema in which its names are completed.
    text: str | None = None
    namespace: Name = ()
    #: A function's text as calls take it, with its parameters qualified.
    body: str | None = None
    columns: tuple[Parameter, ...] = ()
    #: What a view's query called its columns, if the query has a `*`.
    query_columns: tuple[str, ...] = ()
    #: WITH SCHEMA BINDING: a column whose type has changed must fit the one that the view was made with.
    binds_schema: bool = False
    #: That in which a view or a function was made, if its result depends on one.
    time_zone: str | None = None
    parameters: tuple[Parameter, ...] = ()
    returns: str | None = None
    #: The id of the pipeline that alone may write the table.
    pipeline: str | None = None
    tags: dict[str, str] = {}
    column_tags: dict[str, dict[str, str]] = {}
    keys: tuple[Key, ...] = ()
    #: Principal to privileges.
    grants: dict[str, tuple[str, ...]] = {}
    #: What each bundle's target granted when it was last run, so that what it stops listing can be taken back.
    deployed_grants: dict[str, frozenset[tuple[str, str]]] = {}
    row_filter: Policy | None = None
    masks: dict[str, Policy] = {}
    #: The masks of columns that were dropped or renamed, by the old name in lower case. Earlier versions have those.
    former_masks: dict[str, Policy] = {}
    #: What the table's source declared at its last update, so that the next can tell it from what ALTER has set.
    #: Masks are under their column's lower-case name, and the row filter under the empty name.
    declared_policies: dict[str, Policy] = {}
    #: RETAIN DROPPED of a catalog or schema: for how long the tables dropped from it can be recovered.
    recovery_hours: int | None = None

    @property
    def dotted(self) -> str:
        return ".".join(self.name)

    @property
    def has_managed_folder(self) -> bool:
        return self.family == Family.TABLE and self.location is not None and self.kind != Kind.EXTERNAL
