"""The parts of a session that a query is run with."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
from google.protobuf.message import Message
from pyspark.sql.connect.proto import Read, Relation
from pyspark.sql.types import StructType

from headrace.engine.connection import Engine
from headrace.errors import HeadraceError, unsupported
from headrace.home import Home
from headrace.lake.catalog import DEFAULT_NAMESPACE, Catalog
from headrace.lake.entries import Entry
from headrace.plans.names import Name, lowered, quoted
from headrace.query.caches import Caches
from headrace.query.identity import Identity
from headrace.query.meter import Meter
from headrace.query.settings import Settings
from headrace.query.temporaries import Locals, Temporaries, TemporaryView
from headrace.storage.scratch import Scratch

#: Given a bound read, it may answer with the relation to take its place.
Substitute = Callable[[Relation], Relation | None]


@dataclass(frozen=True)
class Hooks:
    """What the first stages of a query need of the later ones, and of packages above, which they cannot import."""

    #: Binding runs small queries of its own, as for the argument of IDENTIFIER.
    collect: Callable[[Relation, QueryContext], pa.Table]
    schema_of: Callable[[Relation, QueryContext], StructType]
    #: Asked first about each read of a format, and told whether only its shape is wanted.
    read_source: Callable[[QueryContext, Read, bool], Relation | None]


@dataclass
class Secrets:
    #: By scope and key. None where no secret may be read.
    scopes: Mapping[str, Mapping[str, str]] | None = None
    #: The values that SQL has asked for.
    read: set[str] = field(default_factory=set)
    #: Takes secrets out of JSON values that are about to be stored.
    redact: Callable[[Any], Any] = lambda value: value


@dataclass(frozen=True)
class Registered:
    """What user code has registered with the engine, by lower-case name."""

    functions: dict[str, Message] = field(default_factory=dict)
    data_sources: set[str] = field(default_factory=set)


@dataclass
class QueryContext:
    """A session has one. The body of a view is bound in a copy, which shares the session's mutable parts."""

    identity: Identity
    engine: Engine
    settings: Settings
    scratch: Scratch
    hooks: Hooks
    namespace: Name = DEFAULT_NAMESPACE
    temporary: Temporaries = field(default_factory=Temporaries)
    registered: Registered = field(default_factory=Registered)
    caches: Caches = field(default_factory=Caches)
    secrets: Secrets = field(default_factory=Secrets)
    meter: Meter = field(default_factory=Meter)
    substitutes: list[Substitute] = field(default_factory=list)
    #: The tables with a row filter or a mask that the session has met. Once there is one, errors quote no rows.
    protected_tables: set[Name] = field(default_factory=set)
    #: The views whose bodies are being bound, outermost first.
    inside: tuple[Name, ...] = ()

    @property
    def catalog(self) -> Catalog:
        return self.identity.catalog

    @property
    def home(self) -> Home:
        return self.catalog.home

    def complete(self, name: Name, parts: int = 3) -> Name:
        """A name as written, as the whole name of an object that has so many parts."""
        if len(name) > parts:
            message = f"{quoted(name)} has too many parts: at most {parts} are allowed here."
            raise HeadraceError("IDENTIFIER_TOO_MANY_NAME_PARTS", message, {"identifier": quoted(name)})
        return lowered((*self.namespace[: parts - len(name)], *name))

    def within(self, view: Name, namespace: Name) -> QueryContext:
        if view in self.inside:
            cycle = " -> ".join(map(quoted, (*self.inside[self.inside.index(view) :], view)))
            raise HeadraceError("RECURSIVE_VIEW", f"The view {quoted(view)} is defined by itself: {cycle}.")
        return replace(self, namespace=namespace, inside=(*self.inside, view))

    def with_authority(self, authority: str | None) -> QueryContext:
        if authority == self.identity.authority:
            return self
        return replace(self, identity=replace(self.identity, authority=authority))

    def with_views(self, views: Mapping[Name, TemporaryView]) -> QueryContext:
        """A copy that has these temporary views too."""
        return replace(self, temporary=replace(self.temporary, views={**self.temporary.views, **views}))

    def with_locals(self, variables: tuple[Locals, ...]) -> QueryContext:
        return replace(self, temporary=replace(self.temporary, locals=variables))

    @contextmanager
    def seeing(self, variables: tuple[Locals, ...]) -> Iterator[QueryContext]:
        """A copy with these local variables, in which USE still counts for this one."""
        inner, before = self.with_locals(variables), self.namespace
        yield inner
        if inner.namespace != before:
            self.namespace = inner.namespace

    def check_time_zone(self, entry: Entry) -> None:
        """Before the SQL of a view or function is run."""
        if entry.time_zone not in (None, zone := self.settings.time_zone):
            feature = f"{entry.dotted} in the time zone {zone}, since it keeps {entry.time_zone}, in which it was made"
            raise unsupported(feature, "Use that time zone in this session, or replace it in this one.")

    def as_owner_of(self, entry: Entry) -> QueryContext:
        """For the SQL of a stored view or function, which sees nothing temporary."""
        return replace(self.within(entry.name, entry.namespace).with_authority(entry.owner), temporary=Temporaries())
