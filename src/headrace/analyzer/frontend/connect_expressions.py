"""From Spark Connect's expressions to unresolved ones."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import TypeVar

from google.protobuf.message import Message as AnyMessage
from pyspark.sql import types as t
from pyspark.sql.connect import proto
from pyspark.sql.connect.types import proto_schema_to_pyspark_data_type as type_of

from headrace.analyzer.frontend.sql import expression_of
from headrace.analyzer.plan import unresolved as u
from headrace.analyzer.plan.expressions import (
    DISTINCT,
    CastMode,
    Expr,
    PythonFunction,
    Reference,
    WindowFrame,
    alias,
    literal,
    name,
    over,
    sort_key,
    written,
)
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types import kinds
from headrace.plans.literals import decimal_type
from headrace.plans.names import split_name
from headrace.plans.types import parse_type, parse_type_or_schema

M = TypeVar("M", bound=AnyMessage)
Message = proto.Expression
LITERAL_TYPES: dict[str, t.DataType] = {
    **{"boolean": kinds.BOOLEAN, "byte": kinds.BYTE, "short": kinds.SHORT, "integer": kinds.INT, "long": kinds.LONG},
    **{"float": kinds.FLOAT, "double": kinds.DOUBLE, "string": kinds.STRING, "binary": kinds.BINARY},
    **{"date": kinds.DATE, "timestamp": kinds.TIMESTAMP, "timestamp_ntz": kinds.TIMESTAMP_NTZ},
    **{"day_time_interval": kinds.DAY_TIME, "year_month_interval": kinds.YEAR_MONTH},
}
_IS_ANSI = {Message.Cast.EVAL_MODE_ANSI: True, Message.Cast.EVAL_MODE_LEGACY: False}
#: Where the client's name for a function is not the one that its column gets.
_FUNCTIONS = {"negative": "negate", "mean": "avg"}
_FEATURES = {"subquery_expression": "`asTable`", "direct_shuffle_partition_id": "`repartitionById`"}


class ConnectExpressions:
    """`subquery` gives the relation that has a plan id."""

    def __init__(self, subquery: Callable[[int], u.Relation]) -> None:
        self._subquery = subquery

    def all(self, messages: Iterable[Message]) -> u.Exprs:
        return tuple([self.read(message) for message in messages])

    def read(self, message: Message) -> Expr:
        kind = message.WhichOneof("expr_type") or ""
        node = getattr(message, kind)
        match kind:
            case "unresolved_attribute":
                return Expr("name", value=Reference(split_name(node.unparsed_identifier), _plan_id(node)))
            case "unresolved_function" | "call_function":
                function = split_name(node.function_name)[-1].lower() or node.function_name
                is_distinct = kind == "unresolved_function" and node.is_distinct
                return Expr(
                    "call",
                    self.all(node.arguments),
                    (_FUNCTIONS.get(function, function), DISTINCT if is_distinct else None),
                )
            case "literal":
                return read_literal(node)
            case "alias":
                return self.alias(node)
            case "expression_string":
                return expression_of(node.expression)
            case "cast":
                to = parse_type(node.type_str) if node.type_str else type_of(node.type)
                op = "try_cast" if node.eval_mode == node.EVAL_MODE_TRY else "cast"
                return Expr(op, (self.read(node.expr),), CastMode(_IS_ANSI.get(node.eval_mode)), to)
            case "unresolved_star":
                return Expr("star", value=Reference(split_name(node.unparsed_target)[:-1], _plan_id(node)))
            case "unresolved_regex":
                return (
                    Expr("regex", value=Reference((node.col_name.strip("`"),)))
                    if node.col_name[:1] == "`"
                    else name(*split_name(node.col_name))
                )
            case "sort_order":
                return self.sort_key(node)
            case "unresolved_extract_value":
                return written("item", self.read(node.child), self.read(node.extraction))
            case "update_fields":
                given = [node.value_expression] if node.HasField("value_expression") else []
                return Expr("with_field", self.all([node.struct_expression, *given]), split_name(node.field_name))
            case "lambda_function":
                return written("lambda", self.read(node.function), value=tuple(a.name_parts[0] for a in node.arguments))
            case "unresolved_named_lambda_variable":
                return name(*node.name_parts)
            case "named_argument_expression":
                return written("keyword", self.read(node.value), value=node.key)
            case "window":
                keys = self.all(node.partition_spec), map(self.sort_key, node.order_spec)
                return over(self.read(node.window_function), *keys, self._frame(node.frame_spec))
            case "common_inline_user_defined_function":
                function = without(node, "arguments")
                return Expr("python", self.all(node.arguments), PythonFunction(function))
            case "subquery_expression" if node.subquery_type != node.SUBQUERY_TYPE_TABLE_ARG:
                ops = {node.SUBQUERY_TYPE_SCALAR: "scalar", node.SUBQUERY_TYPE_EXISTS: "exists_query"}
                values = self.all(node.in_subquery_values)
                return Expr(ops.get(node.subquery_type, "in_query"), values, self._subquery(node.plan_id))
        raise needs_spark(_FEATURES.get(kind, f"the expression {kind}"))

    def alias(self, node: Message.Alias) -> Expr:
        # pandas finds rows by these numbers in later queries, in which the embedded engine may number them otherwise.
        if node.expr.unresolved_function.function_name == "distributed_sequence_id" and node.name[0].startswith("__"):
            raise needs_spark("the default index of the pandas API on Spark")
        return alias(self.read(node.expr), *node.name, metadata=json.loads(node.metadata) if node.metadata else None)

    def sort_key(self, node: Message.SortOrder) -> Expr:
        nulls_first = node.null_ordering == node.SORT_NULLS_FIRST if node.null_ordering else None
        return sort_key(self.read(node.child), node.direction != node.SORT_DIRECTION_DESCENDING, nulls_first)

    def _frame(self, frame: Message.Window.WindowFrame) -> WindowFrame | None:
        def bound(end: Message.Window.WindowFrame.FrameBoundary) -> Expr | None:
            return None if end.unbounded else literal(0) if end.current_row else self.read(end.value)

        if not frame.frame_type:
            return None
        is_rows = frame.frame_type == frame.FRAME_TYPE_ROW
        return WindowFrame("rows" if is_rows else "range", bound(frame.lower), bound(frame.upper))


def read_literal(node: Message.Literal) -> Expr:
    kind = node.WhichOneof("literal_type") or ""
    if kind in LITERAL_TYPES:
        return literal(getattr(node, kind), LITERAL_TYPES[kind])
    match kind:
        case "null":
            return literal(None, type_of(node.null))
        case "decimal":
            own = decimal_type(number := Decimal(node.decimal.value))
            precision, scale = max(node.decimal.precision, own.precision), max(node.decimal.scale, own.scale)
            return literal(number, t.DecimalType(precision, scale))
        case "array":
            return written("array", *map(read_literal, node.array.elements))
    raise needs_spark(f"a literal of the type {kind}")


def returned_type(message: proto.DataType) -> t.DataType:
    """That of a Python function, which the client may leave as DDL."""
    if not message.HasField("unparsed"):
        return type_of(message)
    text = message.unparsed.data_type_string
    return parse_type_or_schema(text)


def without(message: M, *fields: str) -> M:
    """A copy. Its inputs, which may be deep, are never copied."""
    return type(message)(**{field.name: value for field, value in message.ListFields() if field.name not in fields})


def _plan_id(node: Message.UnresolvedAttribute | Message.UnresolvedStar) -> int | None:
    return node.plan_id if node.HasField("plan_id") else None
