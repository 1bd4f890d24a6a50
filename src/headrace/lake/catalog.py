"""The persistent catalog: three-part, case-insensitive names for what a home holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from sqlalchemy import Engine, and_, bindparam, select
from sqlalchemy.exc import IntegrityError

from headrace.errors import HeadraceError, did_you_mean
from headrace.home import Home
from headrace.lake import dropped_tables, table_folders
from headrace.lake.dropped_tables import DroppedTable
from headrace.lake.entries import Entry, Family, Kind
from headrace.lake.system_tables import is_system, refuse_system, system_names, system_table
from headrace.lake.tenancy import check_tenant
from headrace.lake.volumes import local_path
from headrace.plans.names import Name, lowered, quoted
from headrace.state.locks import locked
from headrace.state.schema.catalog import catalog_objects
from headrace.storage.operations import is_folder, remove_tree
from headrace.storage.paths import AnyPath, is_within, parts_below

DEFAULT_NAMESPACE = ("main", "default")

#: What `/Volumes/a/b/c` names at each depth.
_FOLDER_FAMILIES = (Family.CATALOG, Family.SCHEMA, Family.VOLUME)
_ERRORS = {
    Family.CATALOG: ("NO_SUCH_CATALOG_EXCEPTION", "CATALOG_ALREADY_EXISTS", "catalogName"),
    Family.SCHEMA: ("SCHEMA_NOT_FOUND", "SCHEMA_ALREADY_EXISTS", "schemaName"),
    Family.TABLE: ("TABLE_OR_VIEW_NOT_FOUND", "TABLE_OR_VIEW_ALREADY_EXISTS", "relationName"),
    Family.VOLUME: ("UC_VOLUME_NOT_FOUND", "VOLUME_ALREADY_EXISTS", "volumeName"),
    Family.FUNCTION: ("ROUTINE_NOT_FOUND", "ROUTINE_ALREADY_EXISTS", "routineName"),
}
_MAX_NAME_BYTES = 255
# Building a statement takes SQLAlchemy longer than running it, and each query looks up several names.
_HAS_KEY = and_(*(catalog_objects.c[column] == bindparam(column) for column in ("family", "parent", "name")))
_DEFINITION = select(catalog_objects.c.definition).where(_HAS_KEY)


class Catalog:
    """Names are complete. A folder or mount at `/Volumes/c/s/v` makes that catalog, schema and volume exist."""

    def __init__(self, home: Home, database: Engine, *, suggests_names: bool = True) -> None:
        self._suggests_names = suggests_names
        self.home = home
        self.database = database
        check_tenant(home, database, claim=False)

    def find(self, family: Family, name: Name) -> Entry | None:
        name = lowered(name)
        with self.database.connect() as connection:
            stored = connection.scalar(_DEFINITION, _key(family, name))
        if stored is not None:
            return Entry.from_json(stored)
        return _implied_entry(family, name) if name[-1] in self._implied(family, name[:-1]) else None

    def get(self, family: Family, name: Name, as_written: Name | None = None) -> Entry:
        if entry := self.find(family, name):
            return entry
        condition, _, parameter = _ERRORS[family]
        shown = quoted(as_written or name)
        place = f" in {'.'.join(name[:-1])}" if as_written and len(as_written) < len(name) else ""
        others = self.list(family, name[:-1]) if self._suggests_names else []
        hint = did_you_mean(name[-1].lower(), (entry.name[-1] for entry in others))
        if family == Family.CATALOG:
            hint = hint or " Make it with CREATE CATALOG, or list it under `catalogs` in headrace.yml."
        what = "table or view" if family == Family.TABLE else family
        raise HeadraceError(condition, f"The {what} {shown} cannot be found{place}.{hint}", {parameter: shown})

    def list(self, family: Family, parent: Name = ()) -> list[Entry]:
        """By name."""
        parent = lowered(parent)
        columns = catalog_objects.c
        query = select(columns.name, columns.definition).where(
            columns.family == family, columns.parent == quoted(parent)
        )
        entries = {name: _implied_entry(family, (*parent, name)) for name in self._implied(family, parent)}
        with self.database.connect() as connection:
            entries |= {name: Entry.from_json(stored) for name, stored in connection.execute(query)}
        return [entries[name] for name in sorted(entries)]

    def owned_by(self, pipeline: str) -> tuple[Entry, ...]:
        """The tables and views that a pipeline has made."""
        stored = catalog_objects.c.definition
        with self.database.connect() as connection:
            found = connection.scalars(select(stored).where(stored["pipeline"].as_string() == pipeline))
            return tuple(map(Entry.from_json, found))

    def check_new(self, family: Family, name: Name) -> None:
        """Raises unless the name is valid and free, and its parents exist."""
        check_name(name)
        for depth, parent in enumerate(_FOLDER_FAMILIES[: len(name) - 1], 1):
            self.get(parent, name[:depth])
        if self.find(family, name):
            raise already_exists(family, name)
        refuse_system(lowered(name))

    def add(self, entry: Entry, *, if_absent: bool = False) -> None:
        """A managed table's folder must have been reserved."""
        try:
            self.check_new(entry.family, entry.name)
            self._insert(entry)
        except HeadraceError as error:
            if not (if_absent and error.name == _ERRORS[entry.family][1]):
                raise
            return
        if entry.family == Family.VOLUME:
            self.folder(entry).mkdir(parents=True, exist_ok=True)
        elif entry.family == Family.CATALOG:
            self.add(Entry(family=Family.SCHEMA, name=(*entry.name, "default"), owner=entry.owner), if_absent=True)

    def ensure(self, name: Name, comment: str | None = None) -> None:
        """Creates the catalog, schema or volume of one, two or three parts, and its parents, where absent."""
        for depth, family in enumerate(_FOLDER_FAMILIES[: len(name)], 1):
            entry = Entry(family=family, name=lowered(name[:depth]), comment=comment if depth == len(name) else None)
            self.add(entry, if_absent=True)

    def deploy_grants(self, name: Name, deployment: str, grants: frozenset[tuple[str, str]]) -> None:
        """Applies only what changed since `deployment` last gave its grants, so GRANT and REVOKE keep their effect."""

        def edit(entry: Entry) -> Entry:
            before = entry.deployed_grants.get(deployment, frozenset())
            deployed = {**entry.deployed_grants, deployment: grants}
            held = {name.lower(): (name, set(privileges)) for name, privileges in entry.grants.items()}
            for principal, privilege in before.difference(*deployed.values()):
                held.get(principal.lower(), (principal, set()))[1].discard(privilege)
            for principal, privilege in sorted(grants - before):
                held.setdefault(principal.lower(), (principal, set()))[1].add(privilege)
            merged = {name: tuple(sorted(privileges)) for name, privileges in held.values() if privileges}
            return entry.having(grants=merged, deployed_grants=deployed)

        family = _FOLDER_FAMILIES[len(name) - 1]
        if self.get(family, name).deployed_grants.get(deployment, frozenset()) != grants:
            self.change(family, name, edit)

    def change(self, family: Family, name: Name, edit: Callable[[Entry], Entry]) -> None:
        """Stores the edited entry, under a new name if it has one. No concurrent edit is lost."""
        with locked(self.home, "catalog"):
            old = self.get(family, name)
            new = edit(old)
            if is_system(old.name) and new.having(grants=old.grants, deployed_grants=old.deployed_grants) != old:
                refuse_system(old.name)
            if new.name != old.name:
                self.check_new(family, new.name)
            with self.database.begin() as connection:
                connection.execute(catalog_objects.delete().where(_HAS_KEY), _key(family, old.name))
                connection.execute(catalog_objects.insert().values(_row(new)))

    def contents(self, entry: Entry) -> tuple[Entry, ...]:
        """What a catalog or schema directly holds."""
        families = {Family.CATALOG: [Family.SCHEMA], Family.SCHEMA: [Family.TABLE, Family.VOLUME, Family.FUNCTION]}
        return tuple(child for family in families.get(entry.family, []) for child in self.list(family, entry.name))

    def parents(self, name: Name) -> tuple[Entry, ...]:
        """The catalog and the schema above this name, as far as they exist."""
        found = (self.find(family, name[:depth]) for depth, family in enumerate(_FOLDER_FAMILIES[: len(name) - 1], 1))
        return tuple(filter(None, found))

    def drop(self, entry: Entry, *, purge: bool = False) -> None:
        """Removes the object and all within it. Tables can be recovered unless `purge`. Mounted folders keep files."""
        refuse_system(entry.name)
        for child in self.contents(entry):
            self.drop(child, purge=purge)
        with locked(self.home, f"{entry.family} {entry.dotted}"):
            parents = self.parents(entry.name)
            # Under the lock of `change`, which would otherwise store the entry again.
            with locked(self.home, "catalog"), self.database.begin() as connection:
                # By now the table may have another name, and another table this one. The folder goes with the row.
                deletion = catalog_objects.delete().where(_HAS_KEY).returning(catalog_objects.c.definition)
                dropped = connection.scalar(deletion, _key(entry.family, entry.name))
                if dropped and (entry := Entry.from_json(dropped)).family == Family.TABLE and entry.kind != Kind.VIEW:
                    if purge or not dropped_tables.recovery_hours(parents):
                        table_folders.doom(connection, entry)
                    else:
                        dropped_tables.keep(connection, entry, parents)
            if entry.family in _FOLDER_FAMILIES:
                remove_tree(self.home.volumes.joinpath(*entry.name))
            elif entry.has_managed_folder:
                table_folders.sweep(self.home, self.database, entry)

    def undrop(self, table: DroppedTable) -> None:
        """Lists the table again as it was, but as on Databricks without its primary and foreign keys."""
        entry = table.entry.having(keys=())
        with locked(self.home, f"{entry.family} {entry.dotted}"):
            try:
                with self.database.begin() as connection:
                    if not dropped_tables.take(connection, table):
                        message = f"The dropped table {quoted(entry.name)} has just been recovered or purged."
                        raise HeadraceError("TABLE_OR_VIEW_NOT_FOUND", message, {"relationName": quoted(entry.name)})
                    connection.execute(catalog_objects.insert().values(_row(entry)))
            except IntegrityError:
                raise already_exists(entry.family, entry.name, " Rename or drop it, and then UNDROP.") from None

    def purge(self, tables: Iterable[DroppedTable]) -> tuple[DroppedTable, ...]:
        """Deletes dropped tables for good, and all that have expired. Gives those of `tables` that were still there."""
        purged = tuple(table for table in tables if table_folders.doom_dropped(self.database, table))
        table_folders.sweep(self.home, self.database)
        return purged

    def is_dropped(self, *folders: AnyPath) -> bool:
        """Whether one of these is a managed table's that was dropped. Whoever holds on to a folder has to ask."""
        locations = self._managed_locations(folders)
        return bool(locations) and dropped_tables.has_any(self.database, locations)

    def check_external(self, location: str) -> None:
        """Raises if an external table there would lose its files when a managed table's are deleted."""
        folder = local_path(self.home, location).resolve()
        if not (locations := self._managed_locations([folder, *folder.parents])):
            return
        stored = catalog_objects.c.definition["location"].as_string()
        with self.database.connect() as connection:
            is_listed = connection.scalar(select(stored).where(stored.in_(locations))) is not None
        if is_listed or dropped_tables.has_any(self.database, locations):
            whose, advice = ("managed", "Use CLONE or a view") if is_listed else ("dropped", "Use UNDROP TABLE")
            message = f"{location} belongs to a {whose} table, and will be deleted with it. {advice}."
            raise HeadraceError("INVALID_PARAMETER_VALUE.LOCATION_OVERLAP", message)

    def _managed_locations(self, folders: Iterable[AnyPath]) -> Sequence[str]:
        """Those that lie where managed tables do, spelled as an entry's `location` is."""
        roots = {self.home.tables, self.home.tables.resolve()}
        below = (parts_below(folder, root) for folder in folders for root in roots if is_within(folder, root))
        return ["/".join((self.home.tables.name, *parts)) for parts in below]

    def folder(self, entry: Entry) -> AnyPath:
        """Where a table's or volume's files are."""
        if entry.family == Family.VOLUME:
            return local_path(self.home, "/".join(("/Volumes", *entry.name)))
        assert entry.location is not None
        return local_path(self.home, entry.location) if entry.kind == Kind.EXTERNAL else self.home.data / entry.location

    def _insert(self, entry: Entry) -> None:
        check_tenant(self.home, self.database, claim=True)
        try:
            with self.database.begin() as connection:
                connection.execute(catalog_objects.insert().values(_row(entry)))
                if entry.has_managed_folder:
                    table_folders.occupy(connection, entry)
        except IntegrityError:
            raise already_exists(entry.family, entry.name) from None

    def _implied(self, family: Family, parent: Name) -> set[str]:
        depth = len(parent)
        if _FOLDER_FAMILIES[depth : depth + 1] != (family,) or (parent and is_system(parent)):
            return system_names(family, parent)
        known = [DEFAULT_NAMESPACE, *(tuple(name.split(".")) for name in self.home.mounts)]
        names = {name[depth] for name in known if len(name) > depth and name[:depth] == parent}
        names |= system_names(family, parent)
        return names | {child.name for child in self.home.volumes.joinpath(*parent).glob("*") if is_folder(child)}


def check_name(name: Name) -> None:
    for part in name:
        if not 0 < len(part.encode()) <= _MAX_NAME_BYTES or any(c in ". /" or not c.isprintable() for c in part):
            rule = f"1 to {_MAX_NAME_BYTES} characters, without periods, spaces, slashes or control characters"
            raise HeadraceError("INVALID_NAME", f"{quoted(name)} is not a valid name: each part has {rule}.")


def already_exists(family: Family, name: Name, advice: str = "") -> HeadraceError:
    _, condition, parameter = _ERRORS[family]
    return HeadraceError(condition, f"The {family} {quoted(name)} already exists.{advice}", {parameter: quoted(name)})


def _implied_entry(family: Family, name: Name) -> Entry:
    return system_table(name) if family == Family.TABLE else Entry(family=family, name=name, created=0)


def _key(family: Family, name: Name) -> dict[str, object]:
    return {"family": family, "parent": quoted(name[:-1]), "name": name[-1]}


def _row(entry: Entry) -> dict[str, object]:
    return _key(entry.family, entry.name) | {"definition": entry.as_json()}
