"""What an entry of the function table says, and how a call is checked against it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any

from msgspec import Struct
from pyspark.sql import types as t

from headrace.analyzer.naming import own_name, spelled
from headrace.analyzer.plan.expressions import (
    AGGREGATE,
    CAN_FAIL,
    NONDETERMINISTIC,
    CastMode,
    Column,
    Expr,
    Value,
    as_expr,
    column_for,
    literal,
    new_id,
)
from headrace.analyzer.plan.operators import ONE_ROW, Compute, Query
from headrace.analyzer.session import Session, needs_spark
from headrace.analyzer.types import casts
from headrace.analyzer.types.collations import IMPLICIT, holds_strings, plain, retyped
from headrace.analyzer.types.kinds import BOOLEAN, CONTAINERS, DOUBLE, INT, STRING, TIMESTAMP, VOID, is_orderable, shown
from headrace.analyzer.types.widening import common_type
from headrace.errors import HeadraceError
from headrace.plans.collations import has_collated_keys, has_collation, with_collation

Args = Sequence[Expr]
#: A type; a class for all of its types; or several of those, of which an argument is cast to the first that it can.
Takes = t.DataType | type[t.DataType] | tuple[t.DataType | type[t.DataType], ...]
ANY = t.DataType
#: What NULL becomes where any type of a class would do.
_DEFAULT_TYPES: dict[type[t.DataType], t.DataType] = {
    t.StringType: STRING,
    t.NumericType: DOUBLE,
    t.IntegralType: INT,
    t.DecimalType: t.DecimalType(38, 18),
    t.ArrayType: t.ArrayType(VOID),
    t.MapType: t.MapType(VOID, VOID),
    t.TimestampType: TIMESTAMP,
}
_ORDINALS = ("first", "second", "third")


class Function(Struct, frozen=True):
    name: str
    takes: tuple[Takes, ...]
    #: Given the arguments as they are cast.
    result: t.DataType | Callable[[Args], t.DataType] = VOID
    #: How many of the last arguments may be left out.
    optional: int = 0
    #: The values of the last arguments, where Spark fills them in.
    defaults: tuple[Value, ...] = ()
    #: The last argument may be given any number of times.
    repeats: bool = False
    #: The parameters' names, if it takes named arguments.
    keywords: tuple[str, ...] = ()
    #: The positions of the arguments that must be constants. They become literals.
    constants: tuple[int, ...] = ()
    #: The positions of the arguments that Spark does not cast to what they take, unless they are NULL.
    exact: tuple[int, ...] = ()
    #: None: if an argument is.
    nullable: bool | Callable[[Args], bool] | None = None
    traits: int = CAN_FAIL
    #: It is the same throughout a query, and another in the next.
    reads_clock: bool = False
    #: For what `takes` cannot say. It gives the arguments, or else the whole call in terms of other functions.
    rule: Callable[[Call], Args | Expr] | None = None
    #: Given the arguments before a lambda, the types that its parameters may have.
    lambda_types: Callable[[Args], Sequence[t.DataType]] | None = None
    #: A column's name begins with this, and shows no more than so many arguments.
    label: str | None = None
    shown_arguments: int | None = None


FUNCTIONS: dict[str, Function] = {}
#: Another spelling, and the function that computes it.
SYNONYMS: dict[str, str] = {}


def define(
    names: str, takes: Sequence[Takes], result: t.DataType | Callable[[Args], t.DataType] = VOID, **more: Any
) -> None:
    """`names` are separated by spaces. In `a=b=c`, the later two are synonyms."""
    for spellings in names.split():
        name, *others = spellings.split("=") if spellings[0].isalpha() else (spellings,)
        FUNCTIONS[name] = Function(name, tuple(takes), result, **more)
        SYNONYMS.update(dict.fromkeys(others, name))


def find(name: str) -> Function | None:
    return FUNCTIONS.get(SYNONYMS.get(name, name))


def is_aggregate(name: str) -> bool:
    return (function := find(name)) is not None and bool(function.traits & AGGREGATE)


def call(op: str, *args: Value, value: object = None) -> Expr:
    """A typed call whose arguments are taken as they are."""
    operands, function = tuple(map(as_expr, args)), FUNCTIONS[op]
    result, nullable = function.result, function.nullable
    if nullable is None:
        nullable = any(operand.nullable for operand in operands)
    return Expr(
        op,
        operands,
        new_id() if function.traits & NONDETERMINISTIC else value,
        result if isinstance(result, t.DataType) else result(operands),
        nullable if isinstance(nullable, bool) else nullable(operands),
        function.traits,
    )


def apply(session: Session, name: str, *args: Value, value: object = None) -> Expr:
    """A call of resolved arguments, checked and cast as Spark does it."""
    function = find(name)
    assert function is not None, name
    given = _with_defaults(function, name, list(map(as_expr, args)))
    session.check_followed(name, [arg.type for arg in given])
    site = Call(session, name, given, value)
    if any(has_collation(arg.type) for arg in given):
        from headrace.analyzer.functions.collated_calls import apply_collated

        return apply_collated(function, site)
    return checked_call(function, site)


def checked_call(function: Function, site: Call) -> Expr:
    """The call as the function's entry describes it, which takes no heed of collations."""
    name, value = site.name, site.value
    site.args = given = list(site.args)
    for position, wanted in ((at, function.takes[at]) for at in function.exact if at < len(given)):
        if isinstance(wanted, t.DataType) and not given[position].has(t.NullType, type(wanted)):
            raise site.wrong_type(position, shown(wanted))
    for position in function.constants:
        if position < len(given):
            given[position] = site.constant(site.taken(position, function.takes[position]))
    site.args = [site.taken(at, function.takes[min(at, len(function.takes) - 1)]) for at in range(len(given))]
    outcome = function.rule(site) if function.rule else site.args
    label = function.label or (name if name[0].isalpha() else function.name)
    if isinstance(outcome, Expr):
        if outcome.shown is not None and outcome.shown is site.shown:
            return outcome
    else:
        outcome = call(function.name, *outcome, value=value)
        if label == function.name and function.shown_arguments is None and len(outcome.args) == len(given):
            return outcome
    return outcome.shown_as(Expr(label, tuple(given[: function.shown_arguments]), value))


def _with_defaults(function: Function, name: str, args: list[Expr]) -> list[Expr]:
    most = len(function.takes)
    least = most - max(function.optional, len(function.defaults))
    if len(args) < least or (len(args) > most and not function.repeats):
        wanted = f"at least {least}" if function.repeats else str(least) if least == most else f"{least} to {most}"
        raise wrong_count(name, wanted, len(args))
    missing = most - len(args)
    return args + list(map(as_expr, function.defaults[-missing:])) if 0 < missing <= len(function.defaults) else args


def wrong_count(name: str, wanted: str, given: int) -> HeadraceError:
    message = f"The `{name}` requires {wanted} parameters but the actual number is {given}."
    return HeadraceError("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message, {"functionName": f"`{name}`"})


class Call:
    """A call that is being analyzed, and what a rule may do with it."""

    def __init__(self, session: Session, name: str, args: Args, value: object = None) -> None:
        self.session, self.name, self.args, self.value = session, name, args, value
        self.is_ansi = session.is_ansi
        self.shown: Expr | str | None = None

    def apply(self, name: str, *args: Value) -> Expr:
        return apply(self.session, name, *args)

    def named(self, result: Expr, shown_as: Expr | str) -> Expr:
        """For a result whose column is not named as the call is written."""
        self.shown = shown_as
        return result.shown_as(shown_as)

    def cast(self, value: Expr, to: t.DataType) -> Expr:
        return casts.coerced(value, to, self.is_ansi)

    def written_cast(self, value: Expr, to: t.DataType, op: str = "cast", is_ansi: bool | None = None) -> Expr:
        if has_collation(value.type) or has_collation(to):
            if has_collated_keys(to):
                raise needs_spark("a map whose keys have a collation")
            result = self.written_cast(plain(value), with_collation(to), op, is_ansi)
            result = retyped(result, to, IMPLICIT if holds_strings(value) else None)
            return result.shown_as(value if own_name(value) else Expr(op, (value,), CastMode(), to))
        self.session.check_followed(op, [value.type])
        is_ansi = self.is_ansi or op == "try_cast" if is_ansi is None else is_ansi
        if not casts.can_cast(value.type, to, is_ansi):
            if op == "try_cast" and isinstance(to, CONTAINERS) and casts.can_cast(value.type, to, False):
                raise needs_spark(f'`try_cast` from "{shown(value.type)}" to "{shown(to)}"')
            kind = "CAST_WITH_CONF_SUGGESTION" if casts.can_cast(value.type, to, False) else "CAST_WITHOUT_SUGGESTION"
            raise self.mismatch(kind, f'cannot cast "{shown(value.type)}" to "{shown(to)}"')
        result = casts.cast(value, to, mode := CastMode(is_ansi), op)
        return result.shown_as(Expr(op, (value,), mode, to)) if result.op == "literal" else result

    def taken(self, position: int, takes: Takes) -> Expr:
        """The argument, cast to what the function takes."""
        arg, choices = self.args[position], takes if isinstance(takes, tuple) else (takes,)
        if any(isinstance(arg.type, kind) if isinstance(kind, type) else arg.type == kind for kind in choices):
            return arg
        for kind in choices:
            if isinstance(kind, type) and (arg.type == VOID or (arg.type == STRING and kind is t.NumericType)):
                kind = _DEFAULT_TYPES.get(kind, kind)
            if not isinstance(kind, type) and casts.can_coerce(arg.type, kind):
                return self.cast(arg, kind)
        wanted = " or ".join(k.typeName().upper() if isinstance(k, type) else shown(k) for k in choices)
        raise self.wrong_type(position, wanted)

    def unified(self, values: Iterable[Expr], *, promotes_strings: bool = True, kind: str = "") -> list[Expr]:
        """Each cast to the type that they have in common."""
        values = list(values)
        common = common_type((value.type for value in values), self.is_ansi, promotes_strings=promotes_strings)
        if common is None:
            listed = ", ".join(f'"{shown(value.type)}"' for value in values)
            raise self.mismatch(kind or "DATA_DIFF_TYPES", f"the inputs must have the same type, but are {listed}")
        return [self.cast(value, common) for value in values]

    def condition(self, position: int) -> Expr:
        arg = self.args[position]
        if not arg.has(t.BooleanType, t.NullType) and not (self.is_ansi and arg.type == STRING):
            raise self.wrong_type(position, "BOOLEAN")
        return self.cast(arg, BOOLEAN)

    def check_orderable(self, kind: t.DataType) -> None:
        if not is_orderable(kind):
            raise self.mismatch("INVALID_ORDERING_TYPE", f'values of the type "{shown(kind)}" have no order')

    def constant(self, value: Expr) -> Expr:
        """As a literal, unless it is a container."""
        if not value.is_constant:
            raise self.mismatch("NON_FOLDABLE_INPUT", f'"{spelled(value)}" should be a constant')
        return folded(self.session, value)

    def wrong_type(self, position: int, wanted: str) -> HeadraceError:
        arg, which = self.args[position], _ORDINALS[position] if position < len(_ORDINALS) else f"{position + 1}th"
        detail = f'The {which} parameter requires the "{wanted}" type, however "{spelled(arg)}" has the type'
        return self.mismatch("UNEXPECTED_INPUT_TYPE", f'{detail} "{shown(arg.type)}"')

    def mismatch(self, kind: str, detail: str) -> HeadraceError:
        text = spelled(Expr(self.name, tuple(self.args))) if self.name != "cast" else spelled(self.args[0])
        message = f'Cannot resolve "{text}" due to data type mismatch: {detail}.'
        return HeadraceError(f"DATATYPE_MISMATCH.{kind}", message, {"sqlExpr": f'"{text}"'})


def folded(session: Session, constant: Expr) -> Expr:
    if constant.op == "literal" or not constant.has(t.NumericType, t.StringType, t.BooleanType):
        return constant
    column = column_for(constant, "value")
    value: Decimal | None = session.collect(Query(Compute(ONE_ROW, ((column, constant),)), (column,)))[0][0].as_py()
    return literal(value, constant.type).shown_as(constant)


def function_of(kinds: Sequence[t.DataType], body: Callable[..., Expr]) -> Expr:
    """A lambda. `body` is given its parameters."""
    parameters = tuple(Column(new_id(), "", kind) for kind in kinds)
    result = body(*(Expr("variable", value=parameter, type=parameter.type) for parameter in parameters))
    return Expr("lambda", (result,), parameters, result.type, result.nullable)


def first(args: Args) -> t.DataType:
    return args[0].type


def combined(op: str, conditions: Sequence[Expr]) -> Expr:
    """Joined by `and` or `or`, in their order, as a balanced tree."""
    if len(conditions) < 2:
        return conditions[0] if conditions else literal(op == "and")
    half = len(conditions) // 2
    return call(op, combined(op, conditions[:half]), combined(op, conditions[half:]))
