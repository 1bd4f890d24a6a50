"""ALTER, COMMENT ON and SET TAG."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from msgspec import Struct
from sqlglot import exp

from headrace.errors import unsupported
from headrace.plans.cursor import Cursor
from headrace.plans.names import Name
from headrace.plans.statements import specs
from headrace.plans.statements.base import Readers, Statement, choose, read_key, read_properties, read_words
from headrace.plans.statements.objects import SCHEMA_MODES, read_object_kind, read_recovery_hours


class Alteration(Struct, frozen=True):
    """One change to an object. A column is named by its path, which goes on into a struct."""


class Alter(Statement, frozen=True):
    kind: str
    name: Name
    alterations: tuple[Alteration, ...]


class Rename(Alteration, frozen=True):
    name: Name


class SetOwner(Alteration, frozen=True):
    principal: str


class SetRecoveryHours(Alteration, frozen=True):
    hours: int


class SetQuery(Alteration, frozen=True):
    query: exp.Expr


class SetSchemaMode(Alteration, frozen=True):
    mode: str


class SetComment(Alteration, frozen=True):
    comment: str | None
    column: Name = ()


class SetProperties(Alteration, frozen=True):
    """None removes a key."""

    properties: Mapping[str, str | None]


class SetTags(Alteration, frozen=True):
    """None removes a key."""

    tags: Mapping[str, str | None]
    column: Name = ()


class SetPolicy(Alteration, frozen=True):
    """A column's mask, or else the row filter. None removes it."""

    policy: specs.PolicySpec | None
    column: Name = ()


class SetClustering(Alteration, frozen=True):
    columns: tuple[str, ...]


class AddConstraint(Alteration, frozen=True):
    constraint: specs.Constraint


class DropConstraint(Alteration, frozen=True):
    """By name, or the foreign key on `columns`, or else the primary key."""

    if_exists: bool
    name: str | None = None
    columns: tuple[str, ...] = ()


class AddColumn(Alteration, frozen=True):
    column: Name
    spec: specs.ColumnSpec


class DropColumn(Alteration, frozen=True):
    column: Name
    if_exists: bool


class RenameColumn(Alteration, frozen=True):
    column: Name
    name: str


class MoveColumn(Alteration, frozen=True):
    """To the front when `after` is None."""

    column: Name
    after: str | None


class SetNullable(Alteration, frozen=True):
    column: Name
    nullable: bool


class SetDefault(Alteration, frozen=True):
    column: Name
    sql: str | None


class SetType(Alteration, frozen=True):
    column: Name
    type: exp.DataType


class SyncIdentity(Alteration, frozen=True):
    column: Name


def _alter(cursor: Cursor) -> Statement:
    kind, name = read_object_kind(cursor), cursor.name()
    if read := choose(cursor, _SINGLE):
        return Alter(kind, name, (read(cursor),))
    if cursor.at("ADD CONSTRAINT", "ADD PRIMARY KEY", "ADD FOREIGN KEY"):
        cursor.expect("ADD")
        return Alter(kind, name, (AddConstraint(specs.read_constraint(cursor)),))
    if cursor.accept("RETAIN DROPPED TO", "SET RETAIN DROPPED TO"):
        return Alter(kind, name, (SetRecoveryHours(read_recovery_hours(cursor, kind)),))
    # Who tunes the files is hosting.
    if cursor.accept(*(f"{word} PREDICTIVE OPTIMIZATION" for word in ("ENABLE", "DISABLE", "INHERIT"))):
        return Alter(kind, name, ())
    if refused := cursor.accept(*_REFUSED):
        raise unsupported(f"ALTER {kind.upper()} ... {refused}")
    verb = cursor.expect("ADD", "DROP", "ALTER", "CHANGE")
    cursor.accept("COLUMNS", "COLUMN")
    if_exists = verb == "DROP" and bool(cursor.accept("IF EXISTS"))

    def column() -> list[Alteration]:
        path = cursor.name()
        if verb == "DROP":
            return [DropColumn(path, if_exists)]
        if verb == "ADD":
            return [AddColumn(path, specs.read_column(cursor, path[-1])), *_read_position(cursor, path)]
        return _read_column_changes(cursor, path)

    groups = cursor.listed(column) if cursor.at("(") else cursor.separated(column)
    return Alter(kind, name, tuple(alteration for group in groups for alteration in group))


def _read_column_changes(cursor: Cursor, path: Name) -> list[Alteration]:
    found: list[Alteration] = []
    while read := choose(cursor, _OF_COLUMN):
        found.append(read(cursor, path))
    if found := found + _read_position(cursor, path):
        return found
    # The older form restates the column.
    restated = specs.read_column(cursor)
    if restated.type is None or restated.name.lower() != path[-1].lower():
        cursor.fail("expected a change to the column")
    comment = [] if restated.comment is None else [SetComment(restated.comment, path)]
    not_null = [SetNullable(path, False)] if restated.not_null else []
    return [SetType(path, restated.type), *comment, *not_null, *_read_position(cursor, path)]


def _read_position(cursor: Cursor, path: Name) -> list[Alteration]:
    where = cursor.accept("FIRST", "AFTER")
    return [MoveColumn(path, cursor.word() if where == "AFTER" else None)] if where else []


def _read_tags(cursor: Cursor) -> dict[str, str]:
    return dict(cursor.listed(lambda: _read_tag(cursor)))


def _read_tag(cursor: Cursor) -> tuple[str, str]:
    return read_key(cursor), read_key(cursor) if cursor.accept("=") else ""


def _read_removed(cursor: Cursor) -> dict[str, None]:
    cursor.accept("IF EXISTS")
    return dict.fromkeys(cursor.listed(lambda: read_key(cursor)))


def _rename_column(cursor: Cursor) -> Alteration:
    path = cursor.name()
    cursor.expect("TO")
    return RenameColumn(path, cursor.word())


def _drop_constraint(cursor: Cursor, kind: str) -> Alteration:
    if_exists = bool(cursor.accept("IF EXISTS"))
    name, columns = cursor.word() if kind == "CONSTRAINT" else None, read_words(cursor) if kind == "FOREIGN" else ()
    cursor.accept("RESTRICT", "CASCADE")
    return DropConstraint(if_exists, name, columns)


def _on_object(cursor: Cursor, read: Callable[[Name], Alteration]) -> Statement:
    """`read` is given the column, if the object is one."""
    if not cursor.accept("COLUMN"):
        return Alter(read_object_kind(cursor), cursor.name(), (read(()),))
    name = cursor.name()
    return Alter("table", name[:-1], (read(name[-1:]),)) if name[:-1] else cursor.fail("expected table.column")


def _comment_on(cursor: Cursor) -> Statement:
    def comment(column: Name) -> Alteration:
        cursor.expect("IS")
        return SetComment(None if cursor.accept("NULL") else cursor.text(), column)

    return _on_object(cursor, comment)


_SINGLE: dict[str, Callable[[Cursor], Alteration]] = {
    "RENAME TO": lambda cursor: Rename(cursor.name()),
    "RENAME COLUMN": _rename_column,
    **{f"WITH SCHEMA {mode}": lambda _, mode=mode: SetSchemaMode(mode) for mode in SCHEMA_MODES},
    "AS": lambda cursor: SetQuery(cursor.query()),
    **dict.fromkeys(("OWNER TO", "SET OWNER TO"), lambda cursor: SetOwner(read_key(cursor))),
    **dict.fromkeys(
        ("SET TBLPROPERTIES", "SET DBPROPERTIES", "SET PROPERTIES"), lambda c: SetProperties(read_properties(c))
    ),
    "UNSET TBLPROPERTIES": lambda cursor: SetProperties(_read_removed(cursor)),
    "SET TAGS": lambda cursor: SetTags(_read_tags(cursor)),
    "UNSET TAGS": lambda cursor: SetTags(_read_removed(cursor)),
    "SET ROW FILTER": lambda cursor: SetPolicy(specs.read_row_filter(cursor)),
    "DROP ROW FILTER": lambda _: SetPolicy(None),
    "CLUSTER BY": lambda cursor: SetClustering(specs.read_clustering(cursor)),
    "DROP CONSTRAINT": lambda cursor: _drop_constraint(cursor, "CONSTRAINT"),
    "DROP PRIMARY KEY": lambda cursor: _drop_constraint(cursor, "PRIMARY"),
    "DROP FOREIGN KEY": lambda cursor: _drop_constraint(cursor, "FOREIGN"),
}
_OF_COLUMN: dict[str, Callable[[Cursor, Name], Alteration]] = {
    "COMMENT": lambda cursor, path: SetComment(cursor.text(), path),
    "SET NOT NULL": lambda _, path: SetNullable(path, False),
    "DROP NOT NULL": lambda _, path: SetNullable(path, True),
    "SET DEFAULT": lambda cursor, path: SetDefault(path, cursor.written(cursor.value)),
    "DROP DEFAULT": lambda _, path: SetDefault(path, None),
    "TYPE": lambda cursor, path: SetType(path, cursor.data_type()),
    "SYNC IDENTITY": lambda _, path: SyncIdentity(path),
    "SET MASK": lambda cursor, path: SetPolicy(specs.read_mask(cursor), path),
    "DROP MASK": lambda _, path: SetPolicy(None, path),
    "SET TAGS": lambda cursor, path: SetTags(_read_tags(cursor), path),
    "UNSET TAGS": lambda cursor, path: SetTags(_read_removed(cursor), path),
}
_REFUSED = (
    *("SET SERDE", "SET SERDEPROPERTIES"),
    *("ADD PARTITION", "ADD IF NOT EXISTS", "DROP PARTITION", "RECOVER PARTITIONS", "PARTITION", "REPLACE COLUMNS"),
    *("SET LOCATION", "SET MANAGED", "DROP FEATURE", "DEFAULT COLLATION", "ADD SCHEDULE", "ALTER SCHEDULE"),
)
READERS: Readers = {
    "ALTER": _alter,
    "COMMENT ON": _comment_on,
    "SET TAG ON": lambda cursor: _on_object(cursor, lambda column: SetTags(dict([_read_tag(cursor)]), column)),
    "UNSET TAG ON": lambda cursor: _on_object(cursor, lambda column: SetTags({read_key(cursor): None}, column)),
}
