"""UNION, INTERSECT and EXCEPT, and the rows of VALUES."""

from __future__ import annotations

from pyspark.sql import types as t

from headrace.analyzer.functions.collections import field_of, rebuilt
from headrace.analyzer.functions.table import call, function_of
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan import unresolved as u
from headrace.analyzer.plan.expressions import (
    AGGREGATE,
    GENERATOR,
    SUBQUERY,
    WINDOW,
    Column,
    Expr,
    WindowFrame,
    literal,
    new_id,
    over,
    sort_key,
)
from headrace.analyzer.resolve.distinct import distinct, with_keys
from headrace.analyzer.resolve.expressions import resolve
from headrace.analyzer.resolve.frames import Frame
from headrace.analyzer.resolve.scopes import Environment
from headrace.analyzer.session import Session, needs_spark
from headrace.analyzer.types.casts import coerced
from headrace.analyzer.types.kinds import shown
from headrace.analyzer.types.widening import common_type, named_like
from headrace.errors import HeadraceError
from headrace.plans.types import contains_type, find_field


def resolve_values(node: u.Values, environment: Environment) -> Frame:
    if node.rows == ((),):
        return Frame(o.ONE_ROW, ())
    scope, is_ansi = environment.scope(Frame(o.ONE_ROW, ())), environment.session.is_ansi
    rows = [[resolve(value, scope) for value in row] for row in node.rows]
    if len({len(row) for row in rows}) > 1:
        raise HeadraceError("INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH", "The rows of VALUES differ in their length.")
    if any(value.traits & (AGGREGATE | WINDOW | GENERATOR | SUBQUERY) for row in rows for value in row):
        message = "VALUES cannot hold an aggregate, a window function, a generator or a subquery."
        raise HeadraceError("INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE", message)
    columns = []
    for position, (values, first) in enumerate(zip(zip(*rows, strict=True), node.rows[0], strict=True), 1):
        name = first.value[0][0] if first.op == "alias" else f"col{position}"
        kind = common_type(dict.fromkeys(value.type for value in values), is_ansi, promotes_strings=False)
        if kind is None:
            message = f"The values of the column `{name}` have no type in common."
            raise HeadraceError("INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE", message)
        columns.append(Column(new_id(), name, kind, any(value.nullable for value in values)))
    typed = (tuple(coerced(v, c.type, is_ansi) for v, c in zip(row, columns, strict=True)) for row in rows)
    return Frame(o.Constants(tuple(columns), tuple(typed)), columns)


def resolve_set_operation(node: u.SetOperation, environment: Environment) -> Frame:
    session, left, right = environment.session, environment.resolve(node.left), environment.resolve(node.right)
    names, ours, theirs = left.columns, [c.ref for c in left.columns], [c.ref for c in right.columns]
    if node.by_name:
        names, ours, theirs = _by_name(left, right, node.allows_missing, session)
    if len(ours) != len(theirs):
        message = (
            f"{node.kind.upper()} needs inputs with the same number of columns, not {len(ours)} and {len(theirs)}."
        )
        raise HeadraceError("NUM_COLUMNS_MISMATCH", message)
    kinds = [_common(node, position, pair, session) for position, pair in enumerate(zip(ours, theirs, strict=True), 1)]
    (first, first_keys), (second, second_keys) = (
        o.computed(
            side.rows, (coerced(value, kind, session.is_ansi) for value, kind in zip(values, kinds, strict=True))
        )
        for side, values in ((left, ours), (right, theirs))
    )
    if node.kind != "union":
        rows = _compared(first, first_keys, second, second_keys, node)
        return Frame(
            rows, (name.having(id=key.id, type=key.type) for name, key in zip(names, first_keys, strict=True)), (left,)
        )
    # The first input's columns keep their ids, so that `df["name"]` still finds them.
    ids = [key.id if first_keys.count(key) == 1 else new_id() for key in first_keys]
    columns = tuple(
        name.having(id=ids[at], type=kinds[at], nullable=first_keys[at].nullable or second_keys[at].nullable)
        for at, name in enumerate(names)
    )
    inputs = first.inputs if isinstance(first, o.Union) and first.columns == first_keys else ((first, first_keys),)
    rows = o.Union((*inputs, (second, second_keys)), columns)
    return Frame(rows if node.is_all else distinct(rows, columns), columns, (left,))


def _common(node: u.SetOperation, position: int, pair: tuple[Expr, Expr], session: Session) -> t.DataType:
    one, other = (value.type for value in pair)
    if (kind := common_type((one, other), session.is_ansi)) is None:
        kind = common_type((one, named_like(other, one)), session.is_ansi)
        if kind is not None and node.by_name:
            raise needs_spark("`unionByName` of maps whose structs differ in their fields")
    if kind is None:
        message = (
            f'{node.kind.upper()} cannot bring "{shown(one)}" and "{shown(other)}" together, in column {position}.'
        )
        raise HeadraceError("INCOMPATIBLE_COLUMN_TYPE", message)
    return kind


def _compared(
    left: o.Operator, keys: o.Columns, right: o.Operator, others: o.Columns, node: u.SetOperation
) -> o.Operator:
    """With ALL, the n-th copy of a row matches the n-th on the other side."""

    def numbered(rows: o.Operator, columns: o.Columns) -> tuple[o.Operator, o.Columns]:
        rows, compared = with_keys(rows, columns)
        refs = [column.ref for column in compared]
        copy = over(call("row_number"), refs, [sort_key(refs[0])], WindowFrame("rows", None, literal(0)))
        return o.computed(rows, [*refs, copy])

    def once(rows: o.Operator, columns: o.Columns) -> tuple[o.Operator, o.Columns]:
        return with_keys(distinct(rows, columns), columns)

    prepared = numbered if node.is_all else once
    (left, keys), (right, others) = prepared(left, keys), prepared(right, others)
    same = tuple(call("<=>", one.ref, other.ref) for one, other in zip(keys, others, strict=True))
    return o.Join(left, right, "semi" if node.kind == "intersect" else "anti", same)


def _by_name(
    left: Frame, right: Frame, allows_missing: bool, session: Session
) -> tuple[o.Columns, list[Expr], list[Expr]]:
    def found(side: Frame, column: Column) -> Expr:
        match side.named(column.name, session.is_case_sensitive):
            case [one]:
                return one.ref
            case [] if allows_missing:
                return literal(None, column.type)
            case []:
                listed = ", ".join(other.name for other in side.columns)
                raise HeadraceError(
                    "UNRESOLVED_COLUMN_AMONG_FIELD_NAMES",
                    f'Cannot resolve column name "{column.name}" among ({listed}).',
                )
        raise HeadraceError("COLUMN_ALREADY_EXISTS", f"The column `{column.name}` occurs twice.")

    extra = [column for column in right.columns if not left.named(column.name, session.is_case_sensitive)]
    columns = (*left.columns, *(extra if allows_missing else ()))
    ours, theirs = [], []
    for column in columns:
        one, other = found(left, column), found(right, column)
        ours.append(one := _with_fields_of(one, _all_fields(one.type, other.type) if allows_missing else one.type))
        theirs.append(_with_fields_of(other, one.type, must_have=not allows_missing))
    return columns, ours, [*theirs, *(column.ref for column in extra if not allows_missing)]


def _all_fields(kind: t.DataType, other: t.DataType) -> t.DataType:
    match kind, other:
        case t.StructType(), t.StructType():
            own = [
                t.StructField(f.name, _all_fields(f.dataType, (find_field(other, f.name) or f).dataType)) for f in kind
            ]
            return t.StructType([*own, *(field for field in other if not find_field(kind, field.name))])
        case t.ArrayType(), t.ArrayType():
            return t.ArrayType(_all_fields(kind.elementType, other.elementType))
    return kind


def _with_fields_of(value: Expr, model: t.DataType, *, must_have: bool = False) -> Expr:
    """Its structs' fields in the model's order, with NULL for those that they lack."""
    kind = value.type
    if isinstance(kind, t.ArrayType) and isinstance(model, t.ArrayType) and contains_type(kind, t.StructType):
        each = function_of(
            [kind.elementType], lambda item: _with_fields_of(item, model.elementType, must_have=must_have)
        )
        return value if each.args[0].op == "variable" else call("transform", value, each)
    if not isinstance(kind, t.StructType) or not isinstance(model, t.StructType):
        return value
    fields: list[tuple[str, Expr]] = []
    for wanted in model.fields:
        own = find_field(kind, wanted.name)
        if own is None and must_have:
            raise HeadraceError("FIELD_NOT_FOUND", f"No such struct field `{wanted.name}` in {', '.join(kind.names)}.")
        part = _with_fields_of(field_of(value, own), wanted.dataType, must_have=must_have) if own else None
        fields.append((wanted.name, part or literal(None, wanted.dataType)))
    fields += [(own.name, field_of(value, own)) for own in kind.fields if not find_field(model, own.name)]
    is_unchanged = [name for name, _ in fields] == kind.names and all(part.op == "item" for _, part in fields)
    return value if is_unchanged else rebuilt(value, fields)
