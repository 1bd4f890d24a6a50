"""A plan as Sail must get it when its joins sort and merge. The plan is the emitter's, so no two columns share a name.

Each key becomes an expression. Otherwise Sail drops unused columns below the join, and the rest of its condition reads
the wrong ones. Its semi and anti joins also compare only plain types.

Each column of the condition becomes one that Sail knows nothing about. Otherwise it does not sort by a constant that an
earlier outer join has padded with NULLs, and fails when it pads a column that it holds to have none.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Expression, Relation

from headrace.plans import expressions as e
from headrace.plans import relations, walk

_PLAIN = (t.NumericType, t.StringType, t.BinaryType, t.BooleanType, t.DateType, t.TimestampNTZType, t.NullType)


def for_merge_joins(relation: Relation, schema_of: Callable[[Relation], t.StructType]) -> Relation:
    relation = walk.copy(relation)
    for join in reversed([node.join for node in walk.subtree(relation) if node.HasField("join")]):
        used, types = set(map(_name, _parts(join.join_condition))), dict[str, t.DataType]()
        for side in (join.left, join.right):
            types |= (own := {field.name: field.dataType for field in schema_of(side) if field.name in used})
            if own:
                side.CopyFrom(relations.with_columns(side, {name: _opaque(e.column(name)) for name in own}))
        for equality in list(_equalities(join.join_condition)):
            equality.CopyFrom(_computed(walk.copy(equality), types[_name(equality.unresolved_function.arguments[0])]))
    return relation


def _parts(value: Expression) -> Iterator[Expression]:
    yield value
    for operand in walk.operands(value):
        yield from _parts(operand)


def _name(column: Expression) -> str:
    return column.unresolved_attribute.unparsed_identifier.strip("`")


def _opaque(column: Expression) -> Expression:
    return e.call("when", e.call(">=", e.call("rand"), e.literal(0)), column)


def _equalities(condition: Expression) -> Iterator[Expression]:
    """Those of two columns, among the conditions that must all hold."""
    call = condition.unresolved_function
    if call.function_name == "and":
        for argument in call.arguments:
            yield from _equalities(argument)
    elif call.function_name in ("==", "<=>") and all(each.HasField("unresolved_attribute") for each in call.arguments):
        yield condition


def _computed(equality: Expression, data_type: t.DataType) -> Expression:
    def of(key: Callable[[Expression], Expression]) -> Expression:
        return e.call(equality.unresolved_function.function_name, *map(key, equality.unresolved_function.arguments))

    if isinstance(data_type, _PLAIN):
        return of(lambda column: e.call("greatest", column, e.null(data_type)))
    if isinstance(data_type, t.TimestampType):
        return of(lambda column: e.call("unix_micros", column))
    # Unequal values may print alike, so the equality stays, in a form that Sail does not take for a key.
    printed = of(lambda column: e.cast(column, t.StringType()))
    return e.call("and", printed, e.call("coalesce", equality, e.literal(False)))
