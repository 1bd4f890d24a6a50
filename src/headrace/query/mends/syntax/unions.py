"""Both sides of a set operation get Spark's common types. The engine would go by the left side."""

from __future__ import annotations

from collections.abc import Sequence

from pyspark.sql import types as t
from pyspark.sql.connect import proto
from sqlglot import exp

from headrace.plans import relations
from headrace.query.mends import frame_terms, sql_terms
from headrace.query.mends.scopes import Column, Scope, known
from headrace.query.mends.terms import VOID, Term, cast, literal
from headrace.query.mends.values.casts import converted
from headrace.query.mends.values.widening import common_type


def align_queries(operation: exp.SetOperation, left: Scope, right: Scope, *, is_mending: bool) -> Scope:
    if not is_mending or len(left.visible()) != len(right.visible()):
        return left.aliased(None)
    result = _common(left.visible(), right.visible())
    for key, side in (("this", left), ("expression", right)):
        if values := _conversions(side.visible(), result):
            names = [exp.to_identifier(_position(index)) for index in range(len(values))]
            alias = exp.TableAlias(this=exp.to_identifier("side"), columns=names)
            source = exp.From(this=exp.Subquery(this=operation.args[key], alias=alias))
            operation.set(key, exp.Select(expressions=list(map(sql_terms.write, values)), from_=source))
    return Scope(result)


def align_frames(operation: proto.SetOperation, left: Scope, right: Scope, *, is_mending: bool) -> Scope:
    if not is_mending:
        return left
    lefts, rights = left.visible(), right.visible()
    if operation.by_name and operation.allow_missing_columns:
        lefts, rights = _filled(operation.left_input, lefts, rights), _filled(operation.right_input, rights, lefts)
    names = [column.name.lower() for column in lefts]
    right_names = [column.name.lower() for column in rights] if operation.by_name else names
    if len(lefts) != len(rights) or sorted(names) != sorted(right_names):
        return left
    result = _common(lefts, [rights[right_names.index(name)] for name in names] if operation.by_name else rights)
    for_right = [result[names.index(name)] for name in right_names] if operation.by_name else result
    for side, columns, wanted in ((operation.left_input, lefts, result), (operation.right_input, rights, for_right)):
        if values := _conversions(columns, wanted):
            numbered = relations.renamed(side, map(_position, range(len(values))))
            converted_side = relations.select(numbered, map(frame_terms.write, values))
            if side.common.HasField("plan_id"):
                converted_side.common.plan_id = side.common.plan_id
            side.CopyFrom(converted_side)
    return Scope(result)


def _filled(side: proto.Relation, own: list[Column], other: Sequence[Column]) -> list[Column]:
    """Adds the columns that only the other side has, as typed NULLs."""
    missing = [column for column in other if not Scope(own).find((column.name,))]
    nulls = {
        c.name: literal(None) if (kind := c.typed()) in (None, VOID) else cast(literal(None), kind) for c in missing
    }
    if nulls:
        side.CopyFrom(relations.with_columns(side, {name: frame_terms.write(null) for name, null in nulls.items()}))
    return [*own, *missing]


def _common(lefts: Sequence[Column], rights: Sequence[Column]) -> list[Column]:
    return [
        Column(left.name, known(common_type([left.typed(), right.typed()])), left.qualifier)
        for left, right in zip(lefts, rights, strict=True)
    ]


def _conversions(columns: Sequence[Column], wanted: Sequence[Column]) -> list[Term]:
    """A select list over the numbered columns; empty if they are as wanted."""
    kinds: list[t.DataType | None] = [column.typed() for column in wanted]
    if all(kind is None or column.typed() == kind for column, kind in zip(columns, kinds, strict=True)):
        return []
    values = [Term("column", value=(_position(index),), typed=column.typed) for index, column in enumerate(columns)]
    return [
        Term("alias", (value if kind is None else converted(value, kind),), (column.name,))
        for value, kind, column in zip(values, kinds, columns, strict=True)
    ]


def _position(index: int) -> str:
    return f"_{index}"
