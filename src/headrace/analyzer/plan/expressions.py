"""Expressions, before and after analysis. A resolved one has a type, and its columns are known by their ids."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace
from pyspark.sql import types as t

from headrace.analyzer.types.kinds import BINARY, BOOLEAN, DOUBLE, INT, LONG, STRING, VOID
from headrace.plans.literals import decimal_type
from headrace.plans.names import Name

#: Traits. An expression has its own and those of all its parts.
AGGREGATE, WINDOW, GENERATOR, SUBQUERY, NONDETERMINISTIC, CAN_FAIL, PYTHON, TIME_WINDOWED = (1 << n for n in range(8))
#: A call that the function table does not vouch for. Spark has told its type, and Spark alone may compute it.
SPARK_ONLY = 1 << 8
_PER_ROW = AGGREGATE | WINDOW | GENERATOR | SUBQUERY | NONDETERMINISTIC | PYTHON | TIME_WINDOWED
#: The `value` of an aggregate of distinct values.
DISTINCT = "distinct"

_COMMUTATIVE = frozenset(["+", "*", "==", "&", "|", "^"])
_ids = itertools.count(1)
_NO_IDS = frozenset[int]()


def new_id() -> int:
    return next(_ids)


class Column(Struct, frozen=True):
    """The same id may be known by another name or qualifier further up."""

    id: int
    name: str
    type: t.DataType
    nullable: bool = True
    qualifier: str | None = None
    metadata: Mapping[str, Any] = {}

    @property
    def ref(self) -> Expr:
        return Expr("column", value=self, type=self.type, nullable=self.nullable)

    def having(self, **changes: object) -> Column:
        return replace(self, **changes)


class Reference(Struct, frozen=True):
    """A name or a star as it is written. `plan_id` is that of the DataFrame in `df["name"]`."""

    parts: Name
    plan_id: int | None = None


class WindowFrame(Struct, frozen=True):
    """A bound is a literal that is negative for PRECEDING and 0 for CURRENT ROW, or None for UNBOUNDED."""

    kind: Literal["rows", "range"]
    lower: Expr | None
    upper: Expr | None


class Over(Struct, frozen=True):
    partition_count: int
    frame: WindowFrame | None = None


class PythonFunction(Struct, frozen=True):
    #: That of a function or a table function, without its arguments.
    message: Any
    #: For each argument: its keyword, if it has one.
    keywords: tuple[str | None, ...] = ()

    def __repr__(self) -> str:
        return f"{hash(self.message.SerializeToString())} {self.keywords}"


class CastMode(Struct, frozen=True):
    #: A bad value is an error. None follows the session.
    is_ansi: bool | None = None
    #: The analyzer added it, so it is no part of a column's name.
    is_implicit: bool = False


class Expr:
    """`op` is a function's lower-case name, an operator as PySpark spells it, or one of:

    | op | `value` | `args` | |
    |---|---|---|---|
    | literal | a Python value; days, microseconds or months for dates, timestamps and intervals | | |
    | cast, try_cast | `CastMode` | the operand | |
    | lambda | its parameters: names, and `Column`s once resolved | the body | |
    | item | whether it was written with a dot | the container, the key | |
    | sort | whether ascending, whether NULLs are first | the key | |
    | over | `Over` | the function, its partition keys, its sort keys | |
    | python | `PythonFunction` | its arguments | |
    | scalar, exists_query, in_query | the subquery | what IN looks for | |
    | name, star | `Reference` | the names after `* EXCEPT` | unresolved |
    | alias | the names, and the metadata | the operand | unresolved |
    | keyword | the parameter's name | the argument | unresolved |
    | filter_clause, within_group, ignore_nulls | | the call, then its clause | unresolved |
    | column, variable | `Column` | | resolved |

    It is never changed once it is built.
    """

    traits: int
    size: int
    depth: int
    __slots__ = (
        "_refs",
        "args",
        "depth",
        "key",
        "nullable",
        "op",
        "own",
        "shown",
        "size",
        "syntax",
        "traits",
        "type",
        "value",
    )

    def __init__(
        self,
        op: str,
        args: tuple[Expr, ...] = (),
        value: Any = None,
        type: t.DataType = VOID,
        nullable: bool = True,
        own: int = 0,
        shown: Expr | str | None = None,
    ) -> None:
        self.op, self.args, self.value, self.type, self.nullable = op, args, value, type, nullable
        #: The traits of this node alone.
        self.own = own
        #: What names a column of it, if it stands for something else that the user wrote.
        self.shown = shown
        #: The SQL that it was read from, which only an error looks at, for its line. Its reader sets it.
        self.syntax: Any = None
        self._refs: frozenset[int] | None = None
        traits, size, depth = own, 1, 0
        for arg in (*args[0].args, *args[1:]) if op == "over" else args:  # A window's function is no aggregate.
            traits, size, depth = traits | arg.traits, size + arg.size, max(depth, arg.depth)
        self.traits, self.size, self.depth = traits, size, depth + 1
        #: Equal for resolved expressions that mean the same.
        keys = [arg.key for arg in args]
        self.key: int = hash((op, _identity(self), *(sorted(keys) if op in _COMMUTATIVE else keys)))

    @property
    def refs(self) -> frozenset[int]:
        """The ids of the columns and free variables in it."""
        if self._refs is None:
            if self.op in ("column", "variable"):
                self._refs = frozenset([self.value.id])
            else:
                refs = _NO_IDS.union(*[arg.refs for arg in self.args])
                self._refs = refs - {bound.id for bound in self.value} if self.op in ("lambda", "let") else refs
        return self._refs

    @property
    def is_constant(self) -> bool:
        return not self.traits & _PER_ROW and not self.refs

    @property
    def can_fail(self) -> bool:
        """On some rows and not on others, or with an effect that shows which rows it was given."""
        return bool(self.traits & CAN_FAIL) and not self.is_constant

    @property
    def is_null(self) -> bool:
        return self.op == "literal" and self.value is None

    @property
    def text(self) -> str | None:
        """The value of a string literal."""
        return self.value if self.op == "literal" and isinstance(self.value, str) else None

    @property
    def integer(self) -> int | None:
        """The value of an integer literal."""
        return self.value if self.op == "literal" and isinstance(self.type, t.IntegralType) else None

    @property
    def called(self) -> str:
        """The name of the function or operator, before analysis as after it."""
        return str(self.value[0]) if self.op == "call" else self.op

    def has(self, *kinds: Any) -> bool:
        return isinstance(self.type, kinds)

    def having(self, *args: Expr) -> Expr:
        """The same operation over other operands."""
        if args == self.args:
            return self
        return Expr(self.op, args, self.value, self.type, self.nullable, self.own, self.shown)

    def known_as(self, kind: t.DataType, nullable: bool | None = None) -> Expr:
        nullable = self.nullable if nullable is None else nullable
        return Expr(self.op, self.args, self.value, kind, nullable, self.own, self.shown)

    def shown_as(self, shown: Expr | str | None) -> Expr:
        return Expr(self.op, self.args, self.value, self.type, self.nullable, self.own, shown)

    def parts(self) -> Iterator[Expr]:
        pending = [self]
        while pending:
            yield (part := pending.pop())
            pending += reversed(part.args)

    def rewritten(self, change: Callable[[Expr], Expr | None]) -> Expr:
        """From the top. Where `change` gives an expression, the walk goes no deeper."""
        if (changed := change(self)) is not None:
            return changed
        if self.op == "over":
            function, *keys = self.args
            function = function.having(*[arg.rewritten(change) for arg in function.args])
            return self.having(function, *[key.rewritten(change) for key in keys])
        return self.having(*[arg.rewritten(change) for arg in self.args])

    def substituted(self, values: Mapping[int, Expr]) -> Expr:
        """With these expressions in place of the columns and variables that have these ids."""

        def change(part: Expr) -> Expr | None:
            if values.keys().isdisjoint(part.refs):
                return part
            return values[part.value.id] if part.op in ("column", "variable") else None

        return self.rewritten(change)


def _identity(node: Expr) -> object:
    op, value = node.op, node.value
    if op in ("column", "variable"):
        return value.id
    if op in ("cast", "try_cast", "literal"):
        return repr(value.is_ansi if op != "literal" else value), node.type.simpleString()
    if op == "over" and (frame := value.frame):
        return value.partition_count, frame.kind, *(bound and bound.key for bound in (frame.lower, frame.upper))
    if op in ("scalar", "exists_query", "in_query"):
        return id(value)
    return None if value is None or op == "item" else repr(value)


Value = Expr | str | int | float | Decimal | bytes | None


def literal(value: Any, kind: t.DataType | None = None) -> Expr:
    return Expr("literal", value=value, type=kind or _literal_type(value), nullable=value is None)


def as_expr(value: Value) -> Expr:
    return value if isinstance(value, Expr) else literal(value)


def _literal_type(value: object) -> t.DataType:
    match value:
        case bool():
            return BOOLEAN
        case int() if -(2**31) <= value < 2**31:
            return INT
        case int() if -(2**63) <= value < 2**63:
            return LONG
        case int() | Decimal():
            return decimal_type(Decimal(value))
        case float():
            return DOUBLE
        case bytes():
            return BINARY
    return VOID if value is None else STRING


def written(op: str, *args: Value, value: object = None) -> Expr:
    """An unresolved call."""
    return Expr(op, tuple(map(as_expr, args)), value)


def name(*parts: str) -> Expr:
    return Expr("name", value=Reference(parts))


STAR = Expr("star", value=Reference(()))


def alias(value: Expr, *names: str, metadata: Mapping[str, Any] | None = None) -> Expr:
    return Expr("alias", (value,), (names, metadata))


def sort_key(value: Expr, is_ascending: bool = True, nulls_first: bool | None = None) -> Expr:
    return Expr("sort", (value,), (is_ascending, is_ascending if nulls_first is None else nulls_first), value.type)


def over(function: Expr, partition: Iterable[Expr], order: Iterable[Expr], frame: WindowFrame | None = None) -> Expr:
    keys = tuple(partition)
    args = (function, *keys, *order)
    return Expr("over", args, Over(len(keys), frame), function.type, function.nullable, WINDOW)


def window_keys(window: Expr) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
    """Its partition keys and its sort keys."""
    end = 1 + window.value.partition_count
    return window.args[1:end], window.args[end:]


def column_for(value: Expr, name: str = "") -> Column:
    return Column(new_id(), name, value.type, value.nullable)


def refs_of(values: Iterable[Expr]) -> frozenset[int]:
    return _NO_IDS.union(*[value.refs for value in values])


def conjuncts(condition: Expr | None) -> list[Expr]:
    """In the order in which they are written."""
    found, pending = [], [condition] if condition else []
    while pending:
        if (part := pending.pop()).op == "and":
            pending += reversed(part.args)
        elif not (part.op == "literal" and part.value is True):
            found.append(part)
    return found
