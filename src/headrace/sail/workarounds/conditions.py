"""Sail computes both sides of AND and OR for every row, and turns a boolean CASE into those."""

from __future__ import annotations

import operator
import re

from pyspark.sql import types as t

from headrace.analyzer.functions.predicates import branches
from headrace.analyzer.functions.table import apply
from headrace.analyzer.plan.expressions import AGGREGATE, CAN_FAIL, WINDOW, Expr, literal
from headrace.analyzer.types.casts import fits
from headrace.analyzer.types.kinds import BOOLEAN, BYTE, DATETIME_TYPES, STRING
from headrace.sail.build import SESSION, Rules, call, cast, failure, shared

_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
#: Strings whose cast cannot fail.
_PLAIN_NUMBER = re.compile(r"[0-9]")
_PLAIN_DAY = re.compile(
    r"[1-9][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8]|(?<=12-)31)( ([01][0-9]|2[0-3])(:[0-5][0-9]){2})?"
)
_PLAIN_TEXTS: dict[type[t.DataType], re.Pattern[str]] = dict.fromkeys(DATETIME_TYPES, _PLAIN_DAY)


def lazily(*args: Expr) -> Expr:
    """`when`, whose values are computed only where their tests hold."""
    chosen, results = call("when", *args), branches(len(args))
    if chosen.type != BOOLEAN or not any(arg.can_fail for arg in args[1:]):
        return chosen
    numbers = (cast(arg, BYTE) if position in results else arg for position, arg in enumerate(args))
    return cast(call("when", *numbers), BOOLEAN)


def with_failures_deferred(term: Expr) -> Expr:
    """Sail computes constants as it plans, so `1 / 0` would fail in a branch that no row takes.

    An operand of such a constant is made to look different on each row. The result has yet to get its workarounds.
    """

    def deferred(part: Expr) -> Expr | None:
        if not part.traits & CAN_FAIL or part.own & (AGGREGATE | WINDOW):
            return part
        if not _may_fail_in_planning(part):
            return None
        *others, last = (arg.rewritten(deferred) for arg in part.args)
        return part.having(*others, call("when", call("<", call("rand"), 2.0), last).known_as(last.type, last.nullable))

    return term.having(term.args[0], *(arg.rewritten(deferred) for arg in term.args[1:]))


def _may_fail_in_planning(part: Expr) -> bool:
    if part.op in ("/", "%", "div", "pmod"):
        divisor = part.args[1]
        while divisor.op == "cast":
            divisor = divisor.args[0]
        return divisor.is_constant and (divisor.op != "literal" or divisor.value == 0)
    if part.op in _OPERATIONS and part.has(t.IntegralType) and all(arg.integer is not None for arg in part.args):
        return not fits(_OPERATIONS[part.op](*(arg.value for arg in part.args)), part.type)
    text = part.args[0].text if part.op == "cast" and part.own & CAN_FAIL else None
    return text is not None and not _PLAIN_TEXTS.get(type(part.type), _PLAIN_NUMBER).fullmatch(text)


def _when(term: Expr) -> Expr:
    return lazily(*term.args) if term.type == BOOLEAN else term


def _short_circuit(term: Expr) -> Expr:
    first, second = term.args
    if not second.can_fail:
        return term
    return shared(
        first, lambda known: call(term.op, known, lazily(call("not", call("<=>", known, term.op == "or")), second))
    )


def _lists_apart(term: Expr) -> Expr:
    """Sail takes `x IN (1) AND x IN (2)` for false, and its opposite for true, also where `x` is NULL.

    A column may stand for such a test.
    """
    (first, is_first_in), (second, is_second_in) = map(_last_listed, term.args)
    if first is None or second is None or not (first.nullable and second.nullable):
        return term
    is_union = is_first_in == is_second_in == (term.op == "or")
    if second.type == BOOLEAN or (first.key == second.key and not is_union):
        return term.having(term.args[0], cast(cast(term.args[1], BYTE), BOOLEAN))
    return term.having(cast(cast(term.args[0], BYTE), BOOLEAN), term.args[1]) if first.type == BOOLEAN else term


def _last_listed(test: Expr) -> tuple[Expr | None, bool]:
    """The value that the test's last part looks for in a list, and whether it wants it found.

    Sail also makes a list of `x = 1 OR x = 2`. For a part that is a column, the value is that column.
    """
    is_in = True
    while test.op in ("not", "and", "or"):
        test, is_in = test.args[-1], is_in != (test.op == "not")
    if test.op not in ("in", "==", "!="):
        return test if test.op == "column" else None, is_in
    return next((arg for arg in test.args if not arg.is_constant), None), is_in != (test.op == "!=")


def _coalesce(term: Expr) -> Expr:
    """Sail copies each operand but the last, so that nested calls would double in size."""
    first, *others = term.args
    if not others:
        return first
    if term.type == BOOLEAN and any(other.can_fail for other in others):
        return shared(first, lambda known: lazily(call("isnotnull", known), known, _coalesce(term.having(*others))))
    return shared(first, lambda known: term.having(known, *others)) if first.size > 16 else term


def nullif_as_when(term: Expr) -> Expr:
    """Sail's own compares only strings and integers as Spark does. The result has yet to get its workarounds."""
    value, other = term.args
    if value.type == other.type and value.has(t.StringType, t.IntegralType) and value.size <= 16:
        return term
    session = SESSION.get()
    return shared(value, lambda known: apply(session, "when", apply(session, "==", known, other), None, known))


def _whether_nonzero(term: Expr) -> Expr:
    """In a filter, Sail casts the least and the greatest value of a file, and fails if they then change places."""
    is_of_integer = term.type == BOOLEAN and term.args[0].has(t.IntegralType)
    return call("!=", term.args[0], literal(0, term.args[0].type)) if is_of_integer else term


def _raise_condition(term: Expr) -> Expr:
    """The message depends on the row, or Sail would raise it while it plans."""
    condition, message, value = term.args
    return failure(condition.value, message, call("left", cast(value, STRING), 0))


RULES: Rules = [
    ("cast try_cast", _whether_nonzero),
    ("when", _when),
    ("and or", _short_circuit),
    ("and or", _lists_apart),
    ("coalesce", _coalesce),
    ("raise_error", lambda term: failure("USER_RAISED_EXCEPTION", call("coalesce", term.args[0], "null"))),
    ("raise_condition", _raise_condition),
]
