"""A DataFrame's operations on its columns by name: adding, renaming, dropping, filling and replacing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pyspark.sql import types as t

from headrace.analyzer.functions.collections import field_of, rebuilt
from headrace.analyzer.functions.table import Call, apply, call, combined, function_of
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan import unresolved as u
from headrace.analyzer.plan.expressions import AGGREGATE, Column, Expr, Reference, literal, name, new_id
from headrace.analyzer.resolve.expressions import resolve
from headrace.analyzer.resolve.frames import Frame, is_called
from headrace.analyzer.resolve.projection import Item, computed, items_of
from headrace.analyzer.resolve.scopes import Scope
from headrace.analyzer.types.casts import can_coerce
from headrace.analyzer.types.kinds import FLOATING, INT, STRING, is_same, shown
from headrace.errors import HeadraceError
from headrace.plans.collations import has_collation
from headrace.plans.names import split_name
from headrace.plans.types import contains_type, find_field


def with_columns(node: u.WithColumns, source: Frame, scope: Scope) -> Frame:
    is_case_sensitive, items, replaced = scope.session.is_case_sensitive, list[Item](), dict[int, Column]()
    for written in node.aliases:
        # A later one may use an earlier one, as in a select list.
        added = Frame(source.rows, (item.columns[0] for item in items))
        (item,) = items_of(written, scope.having(frames=(source, added)))
        if item.value.traits & AGGREGATE:
            raise HeadraceError(
                "MISSING_GROUP_BY", f"`{item.columns[0].name}` is an aggregate. Use groupBy, or a window."
            )
        if added.named(item.columns[0].name, is_case_sensitive):
            raise HeadraceError("COLUMN_ALREADY_EXISTS", f"The column `{item.columns[0].name}` is given twice.")
        items.append(item)
        replaced |= {id(old): item.columns[0] for old in source.named(item.columns[0].name, is_case_sensitive)}
    kept = tuple(replaced.get(id(column), column) for column in source.columns) if replaced else source.columns
    new = [item.columns[0] for item in items if not source.named(item.columns[0].name, is_case_sensitive)]
    return source.selecting(computed(source.rows, items, scope.session), (*kept, *new))


def renamed(source: Frame, names: Sequence[str], qualifier: str | None = None) -> Frame:
    """By position. A column with another name is another column."""
    columns = [
        column if name == column.name else column.having(id=new_id(), name=name, qualifier=qualifier)
        for column, name in zip(source.columns, names, strict=True)
    ]
    copies = tuple((new, old.ref) for new, old in zip(columns, source.columns, strict=True) if new is not old)
    return source.selecting(o.Compute(source.rows, copies) if copies else source.rows, columns)


def rename(node: u.Rename, source: Frame, scope: Scope) -> Frame:
    names = [column.name for column in source.columns]
    for old, new in node.renames:
        names = [new if is_called(each, old, scope.session.is_case_sensitive) else each for each in names]
    return renamed(source, names)


def drop(node: u.Drop, source: Frame, scope: Scope) -> Frame:
    """What is not there is passed over."""
    gone = {column.id for name in node.names for column in source.named(name, scope.session.is_case_sensitive)}
    for written in node.columns:
        if written.op == "name" and (found := _to_drop(written.value, source, scope)) and not found[1]:
            gone.add(found[0].id)
    return source.selecting(source.rows, (column for column in source.columns if column.id not in gone))


def _to_drop(reference: Reference, source: Frame, scope: Scope) -> tuple[Column, tuple[str, ...]] | None:
    if reference.plan_id is None or not (frames := scope.occurrences(reference.plan_id)):
        return scope.find_own(reference)
    found = scope.find_own(reference)
    is_own = found and any(found[0].id == column.id for frame, _ in frames for column in frame.columns)
    return found if is_own else None


def carry(node: u.Carry, source: Frame, scope: Scope) -> Frame:
    """As a filter does, it looks down through steps that have one input, and not into a subquery or a view."""
    below = scope.having(frames=tuple(source.chain()))
    lacking = [each for each in node.names if not source.named(each, scope.session.is_case_sensitive)]
    return source.selecting(source.rows, (*source.columns, *(resolve(name(each), below).value for each in lacking)))


def changed(source: Frame, values: Mapping[int, Expr]) -> Frame:
    """With these values in place of the columns that have these ids."""
    new = {
        c.id: c.having(id=new_id(), type=values[c.id].type, nullable=values[c.id].nullable, qualifier=None)
        for c in source.columns
        if c.id in values
    }
    rows = o.Compute(source.rows, tuple((new[key], values[key]) for key in new)) if new else source.rows
    return source.selecting(rows, (new.get(column.id, column) for column in source.columns))


def _chosen(names: Sequence[str], source: Frame, scope: Scope) -> list[Expr]:
    if not names or names == ("*",):
        return [column.ref for column in source.columns]
    return [resolve(name(*split_name(each)), scope) for each in names]


def _is_of_kind(column: Expr, value: Expr) -> bool:
    """Spark passes over a column with a collation."""
    kinds = (t.NumericType, t.StringType, t.BooleanType)
    return any(column.has(kind) and value.has(kind) for kind in kinds) and not has_collation(column.type)


def _present(value: Expr) -> Expr:
    """NULL in place of NaN."""
    return call("when", call("not", call("isnan", value)), value) if value.has(*FLOATING) else value


def fill_nulls(node: u.FillNulls, source: Frame, scope: Scope) -> Frame:
    """One value fills the columns of its kind. Several are cast to their columns' types."""
    site, columns = Call(scope.session, "cast", node.values), _chosen(node.columns, source, scope)
    if len(node.values) > 1:
        pairs = list(zip(columns, node.values, strict=True))
    else:
        pairs = [(column, node.values[0]) for column in columns if _is_of_kind(column, node.values[0])]
    filled = {
        column.value.id: call(
            "coalesce", _present(column), site.written_cast(value, column.type).known_as(column.type, False)
        )
        for column, value in pairs
        if column.op == "column"
    }
    return changed(source, filled)


def drop_nulls(node: u.DropNulls, source: Frame, scope: Scope) -> Frame:
    tests = [call("isnotnull", _present(column)) for column in _chosen(node.columns, source, scope)]
    if node.least_present in (None, len(tests)):
        return source.over(o.filtered(source.rows, tests))
    if node.least_present == 1:
        return source.over(o.Filter(source.rows, (combined("or", tests),)))
    count = call("size", call("array_compact", call("array", *(call("when", test, 1) for test in tests))))
    return source.over(o.Filter(source.rows, (call(">=", count, literal(node.least_present, INT)),)))


def replace_values(node: u.Replace, source: Frame, scope: Scope) -> Frame:
    site, replaced = Call(scope.session, "cast", ()), {}
    # Spark resolves these names in any case, but then replaces only in a column that is spelled alike.
    chosen = {column.value.name for column in _chosen(node.columns, source, scope) if column.op == "column"}
    for column in (column.ref for column in source.columns if column.name in chosen):
        if node.pairs and _is_of_kind(column, node.pairs[0][0]):
            tests = (
                (apply(scope.session, "==", column, old), site.written_cast(new, column.type))
                for old, new in node.pairs
            )
            replaced[column.value.id] = call("when", *(part for pair in tests for part in pair), column)
    return changed(source, replaced)


def to_schema(node: u.ToSchema, source: Frame, scope: Scope) -> Frame:
    items = []
    for field in node.schema.fields:
        found = source.find((field.name,), scope.session.is_case_sensitive)
        value = _conformed(found[0].ref if found else None, field, scope)
        metadata = {**(found[0].metadata if found else {}), **field.metadata}
        items.append((Column(new_id(), field.name, field.dataType, field.nullable, None, metadata), value))
    return source.selecting(o.Compute(source.rows, tuple(items)), (column for column, _ in items))


def _conformed(value: Expr | None, field: t.StructField, scope: Scope) -> Expr:
    kind = field.dataType
    if value is None:
        if not field.nullable:
            raise scope.missing((field.name,))
        return literal(None, kind)
    if isinstance(own := value.type, t.StructType) and isinstance(kind, t.StructType):
        parts = ((f, find_field(own, f.name)) for f in kind.fields)
        return rebuilt(
            value, [(f.name, _conformed(field_of(value, old) if old else None, f, scope)) for f, old in parts]
        )
    if isinstance(own, t.ArrayType) and isinstance(kind, t.ArrayType) and contains_type(kind, t.StructType):
        element = t.StructField(field.name, kind.elementType)
        return call("transform", value, function_of([own.elementType], lambda each: _conformed(each, element, scope)))
    if not can_coerce(own, kind) or (own == STRING and not is_same(own, kind)):
        message = f'`{field.name}` is of the type "{shown(own)}", which cannot be stored as "{shown(kind)}".'
        raise HeadraceError("INVALID_COLUMN_OR_FIELD_DATA_TYPE", message)
    return Call(scope.session, "cast", [value]).written_cast(value, kind, is_ansi=True)
