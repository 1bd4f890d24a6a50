"""ALTER TABLE: changes to a Delta table's definition, all in one commit.

Changing a column's type writes the rows again, and so does dropping or renaming one, unless another program gave the
table column mapping. As in Delta, that counts as no change of data.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from pyspark.sql import types as t

from headrace.errors import HeadraceError, unsupported
from headrace.lake import definition as keys
from headrace.lake import schema_changes
from headrace.lake.column_mapping import mapping_mode
from headrace.lake.column_names import check_column_names
from headrace.lake.definition import Definition, with_metadata
from headrace.lake.entries import Entry
from headrace.lake.features import has_column_mapping, stored_properties
from headrace.plans.collations import with_collation
from headrace.plans.names import Name, lowered, quoted
from headrace.plans.statements import alterations as a
from headrace.plans.statements.specs import Check, ColumnSpec
from headrace.plans.types import SIZED_TYPE, find_field, parse_type, spark_type
from headrace.query.scans import file_rows
from headrace.query.writing.conform import reshaped
from headrace.query.writing.constraints import check_rules, rules_of
from headrace.query.writing.specs import check_expressions, check_policies, column_of
from headrace.query.writing.table_policies import with_moved_masks
from headrace.query.writing.table_write import TableWrite

#: Given the fields beside a column and its place among them, gives the new fields.
_Edit = Callable[[list[t.StructField], int], list[t.StructField]]

_OPERATIONS = {
    a.AddColumn: "ADD COLUMNS",
    a.DropColumn: schema_changes.DROP,
    a.RenameColumn: schema_changes.RENAME,
    a.AddConstraint: "ADD CONSTRAINT",
    a.DropConstraint: "DROP CONSTRAINT",
    a.SetProperties: "SET TBLPROPERTIES",
    a.SetClustering: "CLUSTER BY",
}
_OF_THE_QUERY = (a.AddColumn, a.DropColumn, a.RenameColumn, a.MoveColumn, a.SetType)
_WHOLE_DIGITS: dict[t.DataType, int] = {t.ByteType(): 3, t.ShortType(): 5, t.IntegerType(): 10, t.LongType(): 20}


def alter_table(write: TableWrite, changes: Sequence[a.Alteration]) -> None:
    transaction, before = write.transaction, write.definition
    if write.entry and write.entry.pipeline and any(isinstance(change, _OF_THE_QUERY) for change in changes):
        message = f"The columns of {write.table.shown} follow from its query. Change that, and refresh it."
        raise HeadraceError("STREAMING_TABLE_OPERATION_NOT_ALLOWED", message)
    steps = []
    for change in changes:
        old = write.definition
        transaction.define(_altered(old, change))
        if isinstance(change, a.SyncIdentity):
            write.advance_identities(transaction.files)
        if old.schema.simpleString() != write.definition.schema.simpleString():
            steps.append((change, old.schema, write.definition.schema))
    if has_column_mapping(before):  # It may have been switched off.
        check_column_names(write.definition)
    check_expressions(write.context, write.definition)
    check_policies(write.entry, write.definition)
    known = list(rules_of(before))
    new_rules = [rule for rule in rules_of(write.definition) if rule not in known]
    rewriting = (a.SetType,) if mapping_mode(before) else (a.RenameColumn, a.SetType, a.DropColumn)
    rewrites = any(isinstance(change, rewriting) for change, *_ in steps)
    if rewrites or new_rules:
        rows = file_rows(write.context.engine, write.table.path, before, transaction.files)
        for change, old_schema, new_schema in steps:
            rows = reshaped(rows, old_schema, new_schema, by_position=isinstance(change, a.RenameColumn))
        renamed = {"DELTA_VIOLATE_CONSTRAINT_WITH_VALUES": "DELTA_NEW_CHECK_CONSTRAINT_VIOLATION"}
        check_rules(write.context, rows, [replace(rule, name=renamed.get(rule.name, rule.name)) for rule in new_rules])
        if rewrites:
            transaction.add(write.write_files(rows))
            transaction.remove(transaction.files)
    write.describe(partial(_following_columns, changes))
    write.commit(_OPERATIONS.get(type(changes[0]), schema_changes.CHANGE), metrics={}, data_change=False)


def _altered(definition: Definition, change: a.Alteration) -> Definition:
    match change:
        case a.SetComment(column=()):
            return replace(definition, comment=change.comment)
        case a.SetProperties():
            if any(key.lower().startswith(keys.CHECK_PREFIX) and sql for key, sql in change.properties.items()):
                raise HeadraceError(
                    "DELTA_ADD_CONSTRAINTS", "Use ALTER TABLE ADD CONSTRAINT to add a CHECK constraint."
                )
            return definition.with_properties(stored_properties(change.properties))
        case a.SetClustering():
            return definition.clustered(change.columns)
        case a.AddConstraint(Check(name, sql)):
            if name.lower() in definition.checks:
                raise HeadraceError("DELTA_CONSTRAINT_ALREADY_EXISTS", f"The constraint {name} already exists.")
            return definition.with_properties({keys.CHECK_PREFIX + name.lower(): sql})
        case a.DropConstraint(name=str(name)):
            if name.lower() not in definition.checks and not change.if_exists:
                raise HeadraceError("DELTA_CONSTRAINT_DOES_NOT_EXIST", f"The table has no constraint {name}.")
            return definition.with_properties({keys.CHECK_PREFIX + name.lower(): None})
        case a.AddColumn():
            return _with_added(definition, change.column, change.spec)
        case a.DropColumn():
            return _without(definition, change)
        case a.RenameColumn(path, name):
            return _renamed(definition, path, name)
        case a.MoveColumn():
            return _edited(definition, change.column, lambda fields, at: _moved(fields, at, change.after))
        case a.SetComment():
            return _changed(definition, change.column, lambda c: with_metadata(c, {keys.COMMENT: change.comment}))
        case a.SetDefault():
            return _changed(definition, change.column, lambda c: with_metadata(c, {keys.DEFAULT: change.sql}))
        case a.SetNullable(path, nullable):
            return _changed(definition, path, lambda c: t.StructField(c.name, c.dataType, nullable, c.metadata))
        case a.SetType():
            return _changed(definition, change.column, lambda column: _widened(column, change))
        case a.SyncIdentity():
            return _changed(definition, change.column, lambda column: column)
    raise unsupported("this ALTER TABLE on a table that is known only by its path")


def _with_added(definition: Definition, path: Name, spec: ColumnSpec) -> Definition:
    if spec.not_null or spec.default or spec.generated or spec.identity or spec.mask or spec.keys:
        message = f"The new column {spec.name} can have a type and a comment only. Set the rest with ALTER COLUMN."
        raise HeadraceError("DELTA_OPERATION_NOT_ALLOWED", message)

    def added(struct: t.StructType) -> t.StructType:
        return t.StructType([*struct.fields, column_of(spec)])

    return replace(definition, schema=_in_struct(definition.schema, path[:-1], added))


def _without(definition: Definition, change: a.DropColumn) -> Definition:
    if change.if_exists and not find_field(definition.schema, change.column[0]):
        return definition
    if len(change.column) == 1 and definition.column(change.column[0]).name in definition.partition_by:
        raise HeadraceError("DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN", "A partition column cannot be dropped.")
    dropped = _edited(definition, change.column, lambda fields, at: fields[:at] + fields[at + 1 :])
    return dropped.clustered(definition.cluster_by)


def _renamed(definition: Definition, path: Name, name: str) -> Definition:
    def follow(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(".".join((*path[:-1], name)) if old.lower() == ".".join(path).lower() else old for old in names)

    renamed = _changed(definition, path, lambda c: t.StructField(name, c.dataType, c.nullable, c.metadata))
    return renamed.partitioned(follow(definition.partition_by)).clustered(follow(definition.cluster_by))


def _moved(fields: list[t.StructField], at: int, after: str | None) -> list[t.StructField]:
    others = fields[:at] + fields[at + 1 :]
    place = 0 if after is None else _index(t.StructType(others), after) + 1
    return [*others[:place], fields[at], *others[place:]]


def _widened(column: t.StructField, change: a.SetType) -> t.StructField:
    old = parse_type(column.metadata[SIZED_TYPE]) if SIZED_TYPE in column.metadata else column.dataType
    if not _holds_every_value(old, spark_type(change.type)):
        message = (
            f"{column.name} cannot change from {old.simpleString()} to a type that is not wider. Rewrite the table."
        )
        raise HeadraceError("DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP", message)
    new = column_of(ColumnSpec(column.name, change.type, not column.nullable))
    return with_metadata(new, {**column.metadata, SIZED_TYPE: new.metadata.get(SIZED_TYPE)})


def _holds_every_value(old: t.DataType, new: t.DataType) -> bool:
    match old, new:
        case t.IntegralType(), t.IntegralType():
            return _WHOLE_DIGITS[old] <= _WHOLE_DIGITS[new]
        case t.IntegralType(), t.DecimalType():
            return _WHOLE_DIGITS[old] <= new.precision - new.scale
        case t.DecimalType(), t.DecimalType():
            return old.scale <= new.scale and old.precision - old.scale <= new.precision - new.scale
        case t.CharType() | t.VarcharType(), t.VarcharType():
            return old.length <= new.length
        case (
            (t.ByteType() | t.ShortType() | t.IntegerType() | t.FloatType(), t.DoubleType())
            | (t.CharType() | t.VarcharType(), t.StringType())
            | (t.DateType(), t.TimestampNTZType())
        ):
            return True
    return with_collation(old) == with_collation(new)


def _changed(definition: Definition, path: Name, change: Callable[[t.StructField], t.StructField]) -> Definition:
    return _edited(definition, path, lambda fields, at: [*fields[:at], change(fields[at]), *fields[at + 1 :]])


def _edited(definition: Definition, path: Name, edit: _Edit) -> Definition:
    def edited(struct: t.StructType) -> t.StructType:
        if not (fields := edit(struct.fields, _index(struct, path[-1]))):
            message = f"{quoted(path)} cannot be dropped, since no other column or field would be left beside it."
            raise HeadraceError("CANNOT_DROP_ALL_FIELDS", message)
        return t.StructType(fields)

    return replace(definition, schema=_in_struct(definition.schema, path[:-1], edited))


def _in_struct(struct: t.StructType, path: Name, change: Callable[[t.StructType], t.StructType]) -> t.StructType:
    if not path:
        return change(struct)
    fields, at = list(struct.fields), _index(struct, path[0])
    old = fields[at]
    fields[at] = t.StructField(old.name, _in_type(old.dataType, path, change), old.nullable, old.metadata)
    return t.StructType(fields)


def _in_type(inner: t.DataType, path: Name, change: Callable[[t.StructType], t.StructType]) -> t.DataType:
    """`path` begins with the name of what has this type."""
    match inner, lowered(path[1:2]):
        case t.StructType(), _:
            return _in_struct(inner, path[1:], change)
        case t.ArrayType(), ("element",):
            return t.ArrayType(_in_type(inner.elementType, path[1:], change), inner.containsNull)
        case t.MapType(), ("key",):
            return t.MapType(_in_type(inner.keyType, path[1:], change), inner.valueType, inner.valueContainsNull)
        case t.MapType(), ("value",):
            return t.MapType(inner.keyType, _in_type(inner.valueType, path[1:], change), inner.valueContainsNull)
    message = f"{quoted(path[:1])} is not a struct. A struct in an array or map is named by element, key or value."
    raise HeadraceError("INVALID_FIELD_NAME", message)


def _index(struct: t.StructType, name: str) -> int:
    return struct.fields.index(Definition(struct).column(name))


def _following_columns(changes: Sequence[a.Alteration], entry: Entry) -> Entry:
    """Moves masks, tags and keys to renamed columns, and takes them from dropped ones."""
    moves = {
        change.column[0].lower(): change.name if isinstance(change, a.RenameColumn) else None
        for change in changes
        if isinstance(change, a.RenameColumn | a.DropColumn) and len(change.column) == 1
    }
    tags = {new.lower(): tags for name, tags in entry.column_tags.items() if (new := moves.get(name.lower(), name))}
    columns = [(key, tuple(moves.get(name.lower(), name) for name in key.columns)) for key in entry.keys]
    kept = tuple(key.having(columns=names) for key, names in columns if None not in names)
    return with_moved_masks(entry, moves).having(column_tags=tags, keys=kept)
