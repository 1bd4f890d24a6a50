"""Builds expressions as Sail is to get them. Nothing here is checked or cast, and no workaround applies to it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Protocol

from pyspark.sql import types as t

from headrace.analyzer import session as analysis
from headrace.analyzer.functions import table
from headrace.analyzer.functions.collections import element_of, entry_of, field_of, struct_of
from headrace.analyzer.plan.expressions import CAN_FAIL, PYTHON, CastMode, Expr, Value, as_expr, column_for
from headrace.analyzer.types import casts
from headrace.plans.types import relaxed

#: A workaround is given a call whose operands are as Sail is to get them. It may give that call back.
Rule = Callable[[Expr], Expr]
Rules = Sequence[tuple[str, Rule]]

#: The `value` of a cast that is Sail's own.
_AS_IS = CastMode(True, is_implicit=True)
_WORTH_REPEATING = 4
#: These read a column's elements from the start of its buffer. But after an OFFSET, a window or a large grouping,
#: a batch is a slice of a longer one, and its rows would get the elements of other rows.
MISREADING_SLICES = ("array_compact", "map_from_arrays", "map_from_entries")


class Session(analysis.Session, Protocol):
    def register(self, source: str, name: str, returns: t.DataType) -> str:
        """Gives the name by which the engine calls that function of this Python source."""


#: Set while a plan is being emitted.
SESSION: ContextVar[Session] = ContextVar("session")


def is_ansi() -> bool:
    return SESSION.get().is_ansi


def call(op: str, *args: Value) -> Expr:
    return table.call(op, *(map(_copied, map(as_expr, args)) if op in MISREADING_SLICES else args))


def _copied(array: Expr) -> Expr:
    """Into values of its own, from the first on."""
    if array.op == "array" or element_of(array.type) == t.NullType():
        return array
    return call("slice", cast(array, relaxed(array.type)), 1, 1 << 30).known_as(array.type)


def calling(aggregate: Expr, function: str, *args: Value) -> Expr:
    """Another aggregate, which is of distinct values if that one is."""
    return table.call(function, *args, value=aggregate.value)


def only_sails(function: str, returns: t.DataType, *args: Value) -> Expr:
    """A call of a function that Spark lacks."""
    return Expr(function, tuple(map(as_expr, args)), None, returns, True, CAN_FAIL)


def in_python(function: str, returns: t.DataType, *args: Value) -> Expr:
    """A call of a function of the module `workarounds.in_python`."""
    name = SESSION.get().register(python_source(), function, relaxed(returns))
    return Expr(name, tuple(map(as_expr, args)), None, returns, True, CAN_FAIL | PYTHON)


@cache
def python_source() -> str:
    return (Path(__file__).parent / "workarounds" / "in_python.py").read_text(encoding="utf-8")


def cast(value: Expr, to: t.DataType, op: str = "cast") -> Expr:
    """Sail's own cast, which fails on a bad value in any mode."""
    return casts.cast(value, to, _AS_IS, op)


def as_type(value: Expr, to: t.DataType) -> Expr:
    return value if value.type == to else cast(value, to)


def widened(value: Expr, to: t.DataType) -> Expr:
    """A cast that cannot fail. Planning nested plain casts takes Sail exponential time; these it does not."""
    return value if value.type == to else cast(value, to, "cast" if value.op == "literal" else "try_cast")


def item(container: Expr, key: str | int) -> Expr:
    """A struct's field, or an array's element counted from 0."""
    if isinstance(kind := container.type, t.StructType):
        return field_of(container, kind[key])
    return Expr(
        "item", (container, as_expr(key)), None, element_of(kind) if isinstance(key, int) else entry_of(kind)[1]
    )


def struct_unless_null(source: Expr, fields: Iterable[tuple[str, Expr]]) -> Expr:
    """A struct of these fields, or NULL where the `source` that they come from is."""
    return call("when", call("isnotnull", source), struct_of(list(fields)))


def each(array: Expr, body: Callable[[Expr], Expr]) -> Expr:
    return call("transform", array, table.function_of([element_of(array.type)], body))


def shared(value: Expr, body: Callable[[Expr], Expr]) -> Expr:
    """`body` of a value that it uses several times. The value is computed once, unless that is not worth a column."""
    if value.size <= _WORTH_REPEATING and not value.traits & ~CAN_FAIL and not any(arg.args for arg in value.args):
        return body(value)
    column = column_for(value)
    result = body(column.ref)
    return Expr("let", (value, result), (column,), result.type, result.nullable)


def unfoldable(value: Expr) -> Expr:
    """The same value, which Sail cannot tell to be a constant and so has for each row."""
    return call("get", call("array", value), cast(only_sails("rand", t.DoubleType()), t.IntegerType()))


def failure(condition: str, *message: Value) -> Expr:
    """Raises the condition for each row that evaluates it. With a constant message, Sail raises it as it plans."""
    text = call("concat", f"[{condition}] ", *message)
    # Where there is no row, Sail computes a CASE's first branch, and `raise_error` fails.
    return Expr("when", (call("==", text, ""), as_expr(None), call("raise_error", text)), own=CAN_FAIL)
