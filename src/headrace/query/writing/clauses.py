"""The clauses of a MERGE, UPDATE or DELETE, and the effect of each on the rows that it takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation

from headrace.errors import HeadraceError
from headrace.lake import definition as keys
from headrace.lake.definition import Definition
from headrace.plans import expressions as e
from headrace.plans import relations as r
from headrace.plans.expressions import Expression
from headrace.plans.names import Name, lowered, quoted
from headrace.plans.positions import located
from headrace.plans.statements.writes import Match
from headrace.plans.syntax_trees import known_tree
from headrace.plans.types import find_field
from headrace.query.execute import schema_of
from headrace.query.writing.conform import check_no_identity_given, conformed
from headrace.query.writing.evolution import fitted, lacks_fields
from headrace.query.writing.store_assignment import assignment_of
from headrace.query.writing.table_write import TableWrite

FILE, ROW, ACTION = "__headrace_file", "__headrace_row", "__headrace_action"
#: Follows the action in the effects of WHEN NOT MATCHED BY SOURCE.
BY_SOURCE = " BY SOURCE"

#: A value of None stands for DEFAULT.
Assignments = tuple[tuple[Name, Expression | None], ...]


@dataclass(frozen=True)
class Clause:
    match: Match
    #: UPDATE, DELETE or INSERT
    action: str
    condition: Expression | None = None
    #: None stands for `*`.
    assignments: Assignments | None = ()
    excepted: tuple[str, ...] = ()


@dataclass(frozen=True)
class Source:
    """`rows` go by `alias`, and must be the same each time they are read."""

    rows: Relation
    alias: str
    schema: t.StructType
    condition: Expression


def kept_source(write: TableWrite, rows: Relation, alias: str, condition: Expression) -> Source:
    kept = write.keep(rows)
    return Source(r.alias(kept, alias), alias, schema_of(kept, write.context), condition)


def check_clauses(clauses: Sequence[Clause]) -> None:
    if not clauses:
        raise HeadraceError("DELTA_MERGE_MISSING_WHEN", "A MERGE needs at least one WHEN clause.")
    for index, clause in enumerate(clauses):
        if clause.condition is None and any(later.match == clause.match for later in clauses[index + 1 :]):
            name = f"NON_LAST_{clause.match.replace(' ', '_')}_CLAUSE_OMIT_CONDITION"
            raise HeadraceError(name, f"Of several WHEN {clause.match} clauses, only the last can omit its condition.")


def evolve_for(write: TableWrite, alias: str, clauses: Sequence[Clause], source: Source) -> None:
    """Adds the source's columns that a clause assigns to the table."""
    assigned: set[str] = set()
    for clause in clauses:
        if clause.assignments is None:
            assigned |= set(lowered(source.schema.names)) - set(lowered(clause.excepted))
        else:
            assigned |= {_unqualified(path, alias, write.definition)[0].lower() for path, _ in clause.assignments}
    used = t.StructType([field for field in source.schema.fields if field.name.lower() in assigned])
    write.transaction.define(fitted(write.definition, used, may_grow=True, casts=True))


def effects_of(
    write: TableWrite, target: Relation, alias: str, clauses: Sequence[Clause], source: Source | None, evolves: bool
) -> Relation:
    """One row for each that a clause takes: its new values, then the file and row that it replaces, and the action."""
    stored, target = target, r.alias(write.visible(target), alias)
    taken: dict[Match, Relation] = {"MATCHED": target}
    if source:
        taken = {
            "MATCHED": r.join(target, source.rows, source.condition),
            "NOT MATCHED": r.join(source.rows, target, source.condition, "LEFT_ANTI"),
            "NOT MATCHED BY SOURCE": r.join(target, source.rows, source.condition, "LEFT_ANTI"),
        }
    effects = []
    for clause in clauses:
        rows = taken[clause.match]
        if clause.condition is not None:
            rows, taken[clause.match] = r.where(rows, clause.condition), r.where(rows, e.not_true(clause.condition))
        assignments = clause.assignments
        if assignments is None:
            assert source is not None
            assignments = _from_source(write.definition, alias, source, clause, evolves)
        values = _values(write.definition, alias, clause.action, assignments)
        masked = (
            set(lowered(write.entry.masks)) if write.entry and write.is_guarded and clause.action == "UPDATE" else set()
        )
        masked -= {_unqualified(path, alias, write.definition)[0].lower() for path, _ in assignments}
        label = clause.action + BY_SOURCE * (clause.match == "NOT MATCHED BY SOURCE")
        effects.append(_effect(write, rows, label, values, stored, masked, evolves))
    return r.union(effects)


def _effect(
    write: TableWrite,
    rows: Relation,
    action: str,
    values: dict[str, Expression],
    stored: Relation,
    masked: set[str],
    evolves: bool,
) -> Relation:
    """The `masked` columns, which the clause saw masked and left alone, keep their `stored` values."""
    place = {FILE: t.IntegerType(), ROW: t.LongType()}
    extra = [e.null(kind) if action == "INSERT" else e.cast(e.column(name), kind) for name, kind in place.items()]
    selected = [*values.values(), *extra, e.literal(action)]
    rows = r.select(rows, [e.aliased(value, f"_v{index}") for index, value in enumerate(selected)])
    if unmasked := {f"_v{index}": e.column(name) for index, name in enumerate(values) if name.lower() in masked}:
        same = e.all_of(e.call("==", e.column(f"_v{i}"), e.column(name)) for i, name in enumerate(place, len(values)))
        rows = r.with_columns(r.join(rows, stored, same), unmasked)
    schema = schema_of(rows, write.context)
    given = t.StructType([t.StructField(name, field.dataType) for name, field in zip(values, schema, strict=False)])
    for field in given.fields:
        if not evolves and lacks_fields(field.dataType, own := write.definition.column(field.name).dataType):
            message = (
                f"Cannot cast {field.dataType.simpleString()} to {own.simpleString()}, the type of {field.name}. "
                "All nested columns must match."
            )
            raise HeadraceError("DELTA_UPDATE_SCHEMA_MISMATCH_EXPRESSION", message)
    fitted(write.definition, given, may_grow=False, casts=True)
    positions = {name: index for index, name in enumerate(values)}
    carried = {name: index for index, name in enumerate((FILE, ROW, ACTION), len(values))}
    return conformed(
        rows, schema, write.definition, positions, carried=carried, assign=assignment_of(write.context.settings)
    )


def _from_source(definition: Definition, alias: str, source: Source, clause: Clause, evolves: bool) -> Assignments:
    assignments = []
    for column in definition.schema.fields:
        if column.name.lower() in lowered(clause.excepted):
            continue
        if found := find_field(source.schema, column.name):
            value = e.column(source.alias, found.name)
            if evolves and clause.action == "UPDATE":
                value = _overlaid(e.column(alias, column.name), column.dataType, value, found.dataType)
            assignments.append(((column.name,), value))
        elif not evolves and not {keys.GENERATED, keys.IDENTITY_START} & column.metadata.keys():
            message = f"Cannot resolve {column.name} for `*`: the source has only {', '.join(source.schema.names)}."
            raise HeadraceError("DELTA_MERGE_UNRESOLVED_EXPRESSION", message)
    return tuple(assignments)


def _overlaid(old: Expression, own: t.DataType, new: Expression, given: t.DataType) -> Expression:
    """`new`, with the old values in the fields of structs that it lacks."""
    if not (isinstance(own, t.StructType) and isinstance(given, t.StructType) and lacks_fields(given, own)):
        return new
    parts = []
    for field in own.fields:
        part = e.field_of(old, field.name)
        if found := find_field(given, field.name):
            part = _overlaid(part, field.dataType, e.field_of(new, found.name), found.dataType)
        parts += [e.literal(field.name), part]
    return e.call("when", e.any_of(e.call("isnotnull", side) for side in (old, new)), e.call("named_struct", *parts))


def _values(definition: Definition, alias: str, action: str, assignments: Assignments) -> dict[str, Expression]:
    """By column. One that is left out gets its default or generated value."""
    kept = [] if action == "INSERT" else [c.name for c in definition.schema.fields if keys.GENERATED not in c.metadata]
    values = {name: e.column(alias, name) for name in kept}
    paths: dict[str, list[Name]] = {}
    for written, value in assignments:
        first, *fields = _unqualified(written, alias, definition)
        # The column's name has kept no line, but its new value has, if that is SQL.
        with located(known_tree(value.expression_string.expression) if value else None):
            column = definition.column(first)
        path = lowered((first, *fields))
        if any(path[: len(other)] == other[: len(path)] for other in paths.setdefault(path[0], [])):
            raise HeadraceError("DELTA_CONFLICT_SET_COLUMN", f"{quoted(path)} is assigned more than once.")
        paths[path[0]].append(path)
        if action == "UPDATE" and keys.IDENTITY_START in column.metadata:
            message = f"The identity column {column.name} cannot be updated."
            raise HeadraceError("DELTA_IDENTITY_COLUMNS_UPDATE_NOT_SUPPORTED", message)
        if value is None:
            values.pop(column.name, None)
        else:
            whole = values.get(column.name, e.null(column.dataType))
            values[column.name] = _with_field(whole, column.dataType, fields, value)
    if action == "INSERT":
        check_no_identity_given(definition, values)
    return values


def _with_field(whole: Expression, data_type: t.DataType, path: Sequence[str], value: Expression) -> Expression:
    if not path:
        return value
    if not isinstance(data_type, t.StructType) or not find_field(data_type, path[0]):
        raise HeadraceError("FIELD_NOT_FOUND", f"There is no field {path[0]} in {data_type.simpleString()}.")
    parts = []
    for field in data_type.fields:
        part = e.field_of(whole, field.name)
        is_on_path = field.name.lower() == path[0].lower()
        parts += [e.literal(field.name), _with_field(part, field.dataType, path[1:], value) if is_on_path else part]
    return e.call("named_struct", *parts)


def _unqualified(path: Name, alias: str, definition: Definition) -> Name:
    for depth in (1, 2, 3):
        if len(path) > depth and path[depth - 1].lower() == alias.lower():
            is_struct = (found := find_field(definition.schema, path[0])) and isinstance(found.dataType, t.StructType)
            return path if is_struct and not find_field(definition.schema, path[depth]) else path[depth:]
    return path
